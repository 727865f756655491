// Finds two work-items that use the same bytes with no barrier between them, one of them to write.
//
// A table has a cell for each word, or each byte, of a group's local memory. A run that explains a
// changed result keeps the table for global memory instead. A cell describes the accesses in one
// interval between barriers. From its top bits down:
//
//   barriers passed, plus 1 | work-item | site (16) | several work-items (1) | use (3)
//       | asynchronous copy (1) | value (10)
//
// A store's value is a hash of its bytes, or 0 if they are not known. A read's value is 0 if its
// work-item has certainly not stored to the cell in this interval.

#if CHK_EXPLAINS
#define CHK_TRACKED_SPACE CHK_SPACE_global
#define CHK_ITEM_BITS 26
#else
#define CHK_TRACKED_SPACE CHK_SPACE_local
#define CHK_ITEM_BITS 13
#endif
#define CHK_LAST_INTERVAL ((1u << (33 - CHK_ITEM_BITS)) - 1)

#define CHK_CELL_INTERVAL(cell) ((uint)((cell) >> (31 + CHK_ITEM_BITS)))
#define CHK_CELL_ITEM(cell) ((uint)((cell) >> 31) & ((1u << CHK_ITEM_BITS) - 1))
#define CHK_CELL_SITE(cell) ((uint)((cell) >> 15) & 0xFFFF)
#define CHK_SEVERAL (1ul << 14)
#define CHK_CELL_USE(cell) ((uint)((cell) >> 11) & 7)
#define CHK_BY_COPY (1ul << 10)
#define CHK_CELL_VALUE(cell) ((uint)(cell) & 0x3FF)
// No cell looks like this, since its interval is at least 1.
#define CHK_CONFLICT 1ul

CHK_INLINE uint chk_hash_cell(private const uchar *bytes) {
    uint word = 0;
    for (uint i = 0; i < CHK_CELL_BYTES; i++) word |= (uint)bytes[i] << 8 * i;
    return max(word * 0x9E3779B1u >> 22, 1u);
}

// Whether the cell's accesses are over before mine. No barrier orders two groups, and none ends an
// asynchronous copy.
CHK_INLINE bool chk_is_ordered(ulong old, ulong mine, uint group_size, uint barriers_at_wait) {
    uint then = CHK_CELL_INTERVAL(old), now = CHK_CELL_INTERVAL(mine);
    if (CHK_EXPLAINS && old != 0 && CHK_CELL_ITEM(old) / group_size != CHK_CELL_ITEM(mine) / group_size)
        return false;
    return old & CHK_BY_COPY ? then <= barriers_at_wait | then > now : then != now;
}

CHK_INLINE bool chk_is_shareable(uint use) {
    return use != CHK_WRITE && use != CHK_UPDATE;
}

// What a cell becomes through a further access before the next barrier, or else CHK_CONFLICT.
CHK_INLINE ulong chk_combine(global ulong *log, ulong old, ulong mine) {
    uint before = CHK_CELL_USE(old), use = CHK_CELL_USE(mine);
    if (old & CHK_BY_COPY) return before == CHK_READ && use == CHK_READ ? old : CHK_CONFLICT;
    bool is_alone = !(old & CHK_SEVERAL) && CHK_CELL_ITEM(old) == CHK_CELL_ITEM(mine);
    // An atomic such as `atomic_min` goes with reads and with other atomics, so it yields to either.
    if (before == CHK_TOLERANT_ATOMIC && chk_is_shareable(use)) return is_alone ? mine : mine | CHK_SEVERAL;
    if (use == CHK_TOLERANT_ATOMIC && chk_is_shareable(before)) use = before;
    if (is_alone) {
        if (before == use) return use == CHK_WRITE ? mine : old;
        if (use == CHK_READ && before != CHK_ATOMIC) return old;
        return mine & ~(7ul << 11) | (ulong)CHK_UPDATE << 11;
    }
    if (before == use && chk_is_shareable(use)) return old | CHK_SEVERAL;
    // Several work-items may store one value, and each of those may then read it.
    if (before == CHK_WRITE && use == CHK_WRITE) {
        uint first = CHK_CELL_VALUE(old), second = CHK_CELL_VALUE(mine);
        if (first != 0 && second != 0) return first == second ? old | CHK_SEVERAL : CHK_CONFLICT;
        // If a result is known to change, values that cannot be compared are a likely cause.
        if (CHK_EXPLAINS) return CHK_CONFLICT;
        chk_note(log, CHK_UNCOMPARED_STORE, CHK_CELL_SITE(first == 0 ? old : mine) + 1);
        return old | CHK_SEVERAL;
    }
    bool may_have_stored = CHK_EXPLAINS || CHK_CELL_VALUE(mine) != 0;
    if (before != CHK_WRITE || use != CHK_READ || !may_have_stored) return CHK_CONFLICT;
    if (old & CHK_SEVERAL) return old;
    if (CHK_EXPLAINS || !CHK_MAY_LOSE_UPDATES) return CHK_CONFLICT;
    // The entry of the reader's own store may have been lost.
    chk_note(log, CHK_UNDECIDED_READ, CHK_CELL_SITE(mine) + 1);
    return old;
}

// Enters an access in a cell. Gives what the cell holds if that conflicts with it, or else 0.
CHK_CALLED ulong chk_enter(global ulong *log, volatile CHK_TABLE ulong *cell, ulong mine,
                           uint group_size, uint barriers_at_wait) {
    for (ulong old = *cell;;) {
        bool is_ordered = chk_is_ordered(old, mine, group_size, barriers_at_wait);
        ulong next = is_ordered ? mine : chk_combine(log, old, mine);
        if (next == CHK_CONFLICT) return old;
        if (next == old) return 0;
        ulong found = chk_compare_exchange(cell, old, next);
        if (found == old) return 0;
        old = found;
    }
}

// The bytes that an access has touched. `size` is 0 if they are not to be tracked.
typedef struct {
    ulong offset;
    uint size, object, first_cell;
} chk_place;

// `stored` has the bytes that the access has written, or is null if they are not known.
CHK_INLINE_IF_SMALL void chk_track(private chk_item *_chk, uint site, uint use, chk_place place,
                                   private const uchar *stored, bool is_copy) {
    if (place.size == 0 || !_chk->is_tracking) return;
    if (place.offset % CHK_CELL_BYTES || place.size % CHK_CELL_BYTES) {
        chk_note(_chk->log, CHK_NEEDS_BYTE_CELLS, 1);
        return;
    }
    uint first_item = CHK_EXPLAINS ? chk_group_number() * _chk->group_size : 0;
    ulong interval = (CHK_EXPLAINS ? _chk->barriers_passed % CHK_LAST_INTERVAL : _chk->barriers_passed) + 1;
    ulong item = (first_item + _chk->local_number) & ((1u << CHK_ITEM_BITS) - 1);
    ulong access = (interval << CHK_ITEM_BITS | item) << 31 | (ulong)min(site, 0xFFFFu) << 15 |
                   use << 11 | (is_copy && !CHK_EXPLAINS ? CHK_BY_COPY : 0);
    uint index = place.first_cell + (uint)place.offset / CHK_CELL_BYTES;
#pragma unroll 1
    for (uint at = 0; at < place.size; at += CHK_CELL_BYTES, index++) {
        volatile CHK_TABLE ulong *cell = _chk->cells + index;
        ulong old = *cell, mine = stored ? access | chk_hash_cell(stored + at) : access;
        if (use == CHK_WRITE) _chk->stored_cells |= 1u << index % 32;
        // Most accesses are the first since a barrier, or one more of many reads.
        if (chk_is_ordered(old, mine, _chk->group_size, _chk->barriers_at_wait)) {
            if (chk_compare_exchange(cell, old, mine) == old) continue;
        } else if (use == CHK_READ && CHK_CELL_USE(old) == CHK_READ && (old & CHK_SEVERAL)) {
            continue;
        }
        if (use == CHK_READ) mine |= _chk->stored_cells >> index % 32 & 1;
        ulong other = chk_enter(_chk->log, cell, mine, _chk->group_size, _chk->barriers_at_wait);
        if (other) {
            chk_report(_chk, site, CHK_RACE, place.object, place.offset + at, CHK_CELL_SITE(other));
            return;
        }
    }
}

// Gives a local object its cells.
CHK_INLINE uint chk_allot_cells(private uint *cells_used, ulong size) {
    uint first = *cells_used;
    if (!CHK_EXPLAINS) *cells_used += (uint)size / CHK_CELL_BYTES + 1;
    return first;
}

// Once all local objects have their cells. If the host has given too few, it runs the kernel again.
// A barrier must follow.
CHK_INLINE void chk_begin_tracking(private chk_item *_chk, CHK_TABLE ulong *table, uint cells_used) {
    uint group = chk_group_number();
    if (group == 0 && _chk->local_number == 0) {
        chk_note(_chk->log, CHK_CELLS_NEEDED, cells_used);
        chk_note(_chk->log, CHK_GROUPS, get_num_groups(0) * get_num_groups(1) * get_num_groups(2));
    }
    ulong cells_per_group = _chk->settings[CHK_CELLS_PER_GROUP];
    _chk->is_tracking = group < _chk->settings[CHK_TRACKED_GROUPS] && cells_used <= cells_per_group;
#if CHK_HAS_GLOBAL_TABLE
    _chk->cells = table + group * cells_per_group;
#else
    _chk->cells = table;
    uint count = _chk->is_tracking ? cells_used : 0;
    for (uint i = _chk->local_number; i < count; i += _chk->group_size) table[i] = 0;
#endif
}

CHK_INLINE void chk_pass_barrier(private chk_item *_chk, cl_mem_fence_flags fences) {
    if (!CHK_EXPLAINS && !(fences & CLK_LOCAL_MEM_FENCE)) return;
    _chk->barriers_passed++;
    _chk->stored_cells = 0;
    // From here on the intervals would repeat, and accesses long ago would look recent.
    if (!CHK_EXPLAINS && _chk->barriers_passed == CHK_LAST_INTERVAL) {
        chk_note(_chk->log, CHK_TOO_MANY_BARRIERS, 1);
        _chk->is_tracking = 0;
    }
}
