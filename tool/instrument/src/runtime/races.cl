// Finds two work-items that use the same bytes with no barrier between them, one of them to write.
//
// A table has a cell for each word, or each byte, of a group's local memory. A run
// that explains a changed result keeps the table for global memory instead. A cell describes the
// accesses since the last barrier. From its top bits down:
//
//   barriers passed, plus 1 | work-item | site (16) | several work-items (1) | use (2) | value (12)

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
#define CHK_CELL_USE(cell) ((uint)((cell) >> 12) & 3)
#define CHK_CELL_VALUE(cell) ((uint)(cell) & 0xFFF)
// No cell looks like this, since its interval is at least 1.
#define CHK_CONFLICT 1ul

// Sums up a stored value: its size in 3 bits, and a hash in 9. 0 stands for an unknown value.
CHK_INLINE uint chk_value(private const uchar *bytes, uint size) {
    uint hash = 0;
    for (uint i = 0; i < size; i++) hash = (hash + bytes[i]) * 0x9E3779B1u;
    return (31 - clz(size)) << 9 | max(hash >> 23, 1u);
}

CHK_INLINE bool chk_values_differ(uint first, uint second) {
    return first != 0 && second != 0 && first >> 9 == second >> 9 && first != second;
}

// Whether a barrier lies between the cell's accesses and mine. None orders two groups.
CHK_INLINE bool chk_is_ordered(ulong old, ulong mine, uint group_size) {
    if (CHK_EXPLAINS && old != 0 && CHK_CELL_ITEM(old) / group_size != CHK_CELL_ITEM(mine) / group_size)
        return false;
    return CHK_CELL_INTERVAL(old) != CHK_CELL_INTERVAL(mine);
}

// What a cell becomes through a further access before the next barrier, or else CHK_CONFLICT.
CHK_INLINE ulong chk_combine(ulong old, ulong mine) {
    uint before = CHK_CELL_USE(old), use = CHK_CELL_USE(mine);
    if (!(old & CHK_SEVERAL) && CHK_CELL_ITEM(old) == CHK_CELL_ITEM(mine)) {
        if (before == use) return use == CHK_WRITE ? mine : old;
        if (use == CHK_READ && before != CHK_ATOMIC) return old;
        return mine & ~(3ul << 12) | (ulong)CHK_UPDATE << 12;
    }
    if (before == use && (use == CHK_READ || use == CHK_ATOMIC)) return old | CHK_SEVERAL;
    // Several work-items may store one value, and each of those may then read it.
    if (before == CHK_WRITE && use == CHK_WRITE)
        return chk_values_differ(CHK_CELL_VALUE(old), CHK_CELL_VALUE(mine)) ? CHK_CONFLICT
                                                                            : old | CHK_SEVERAL;
    if (before == CHK_WRITE && use == CHK_READ && (old & CHK_SEVERAL)) return old;
    return CHK_CONFLICT;
}

// Enters an access in some cells. Gives the first cell that it conflicts with, or 0.
CHK_CALLED ulong chk_enter(volatile CHK_TABLE ulong *cells, uint count, ulong mine, uint group_size,
                           uint tolerates_reads) {
    for (uint i = 0; i < count; i++) {
        for (ulong old = cells[i];;) {
            bool is_ordered = chk_is_ordered(old, mine, group_size);
            if (tolerates_reads && (is_ordered || CHK_CELL_USE(old) == CHK_READ)) break;
            ulong next = is_ordered ? mine : chk_combine(old, mine);
            if (next == CHK_CONFLICT) return old;
            if (next == old || tolerates_reads) break;
            ulong found = chk_compare_exchange(cells + i, old, next);
            if (found == old) break;
            old = found;
        }
    }
    return 0;
}

// The bytes that an access has touched. `size` is 0 if they are not to be tracked.
typedef struct {
    ulong offset;
    uint size, object, first_cell;
} chk_place;

CHK_INLINE void chk_track(private chk_item *chk, uint site, uint use, chk_place place, uint value) {
    if (place.size == 0 || !chk->is_tracking) return;
    if (place.offset % CHK_CELL_BYTES || place.size % CHK_CELL_BYTES) {
        chk_note(chk, CHK_NEEDS_BYTE_CELLS, 1);
        return;
    }
    uint first_item = CHK_EXPLAINS ? chk_group_number() * chk->group_size : 0;
    ulong interval = (CHK_EXPLAINS ? chk->barriers_passed % CHK_LAST_INTERVAL : chk->barriers_passed) + 1;
    ulong item = (first_item + chk->local_number) & ((1u << CHK_ITEM_BITS) - 1);
    uint tolerates_reads = use == CHK_TOLERANT_ATOMIC;
    ulong mine = (interval << CHK_ITEM_BITS | item) << 31 | (ulong)min(site, 0xFFFFu) << 15 |
                 (tolerates_reads ? CHK_ATOMIC : use) << 12 | value;
    volatile CHK_TABLE ulong *cells = chk->cells + place.first_cell + (uint)place.offset / CHK_CELL_BYTES;
    // Most accesses take one of two short ways: the first since a barrier, and one more of many reads.
    if (place.size == CHK_CELL_BYTES && !tolerates_reads) {
        ulong old = *cells;
        if (chk_is_ordered(old, mine, chk->group_size)) {
            if (chk_compare_exchange(cells, old, mine) == old) return;
        } else if (use == CHK_READ && CHK_CELL_USE(old) == CHK_READ && (old & CHK_SEVERAL)) {
            return;
        }
    }
    ulong other = chk_enter(cells, place.size / CHK_CELL_BYTES, mine, chk->group_size, tolerates_reads);
    if (other) chk_report(chk, site, CHK_RACE, place.object, place.offset, CHK_CELL_SITE(other));
}

// Gives a local object its cells.
CHK_INLINE uint chk_allot_cells(private chk_item *chk, ulong size) {
    uint first = chk->cells_used;
    if (!CHK_EXPLAINS) chk->cells_used += (uint)size / CHK_CELL_BYTES + 1;
    return first;
}

// Once all local objects have their cells. If the host has given too few, it runs the kernel again.
// A barrier must follow.
CHK_INLINE void chk_begin_tracking(private chk_item *chk, CHK_TABLE ulong *table) {
    uint group = chk_group_number();
    if (group == 0 && chk->local_number == 0) {
        chk_note(chk, CHK_CELLS_NEEDED, chk->cells_used);
        chk_note(chk, CHK_GROUPS, get_num_groups(0) * get_num_groups(1) * get_num_groups(2));
    }
    ulong cells_per_group = chk->settings[CHK_CELLS_PER_GROUP];
    chk->is_tracking = group < chk->settings[CHK_TRACKED_GROUPS] && chk->cells_used <= cells_per_group;
#if CHK_HAS_GLOBAL_TABLE
    chk->cells = table + group * cells_per_group;
#else
    chk->cells = table;
    uint count = chk->is_tracking ? chk->cells_used : 0;
    for (uint i = chk->local_number; i < count; i += chk->group_size) table[i] = 0;
#endif
}

CHK_INLINE void chk_pass_barrier(private chk_item *chk) {
    chk->barriers_passed++;
    // From here on the intervals would repeat, and accesses long ago would look recent.
    if (!CHK_EXPLAINS && chk->barriers_passed == CHK_LAST_INTERVAL) {
        chk_note(chk, CHK_TOO_MANY_BARRIERS, 1);
        chk->is_tracking = 0;
    }
}
