// Checks an access against the object that its pointer was derived from.
//
// A macro gets an expression twice: once with its own checks, to be evaluated, and once `plain`,
// only for its type. Using one text for both would double the code at each level of nesting.
// `__extension__` keeps `(float4)CHK_AT(...).x` from being read as a vector literal.

// Where generic pointers exist, all addresses are generic ones, so that any two can be compared.
#if CHK_HAS_GENERIC
#define CHK_ADDRESS(pointer) ((size_t)(const volatile generic void *)(pointer))
#else
#define CHK_ADDRESS(pointer) ((size_t)(pointer))
#endif
#define CHK_ADDRESS_global CHK_ADDRESS
#define CHK_ADDRESS_local CHK_ADDRESS
#define CHK_ADDRESS_private CHK_ADDRESS
#define CHK_ADDRESS_generic CHK_ADDRESS
#define CHK_ADDRESS_constant(pointer) ((size_t)(pointer))

// The same pointer, but never a constant. The CPU drivers of PoCL and Intel give each group its local
// variables by replacing their addresses in the code, and get that wrong in a constant expression.
#define CHK_OPAQUE(space, pointer)                                                  \
    (CHK_SPACE_##space == CHK_SPACE_local || CHK_SPACE_##space == CHK_SPACE_generic \
         ? (space uchar *)(pointer) + _chk->zero : (space uchar *)(pointer))

constant ulong16 chk_spare_constant = (ulong16)(0);
#define CHK_SPARE_global ((global void *)(_chk->log + CHK_SPARE_WORD))
#define CHK_SPARE_generic CHK_SPARE_global
#define CHK_SPARE_local _chk->spare_local
#define CHK_SPARE_private _chk->spare_private
#define CHK_SPARE_constant (&chk_spare_constant)

CHK_INLINE chk_bounds chk_object(ulong start, ulong size, uint object, uint space) {
    chk_bounds bounds = {start, size, object, space, 0, 0};
    return bounds;
}

#define CHK_UNKNOWN chk_object(0, 0, CHK_NO_OBJECT, CHK_SPACE_generic)
#define CHK_VARIABLE(space, variable, object)                                              \
    chk_object(CHK_ADDRESS_##space(CHK_OPAQUE(space, &variable)), sizeof variable, object, \
               CHK_SPACE_##space)

// Makes an argument or a local variable known to `chk_find`.
CHK_INLINE chk_bounds chk_register(private chk_item *_chk, private uint *cells_used, chk_bounds bounds) {
    if (bounds.space == CHK_SPACE_local) bounds.first_cell = chk_allot_cells(cells_used, bounds.size);
    return _chk->objects[_chk->object_count++] = bounds;
}

CHK_INLINE chk_bounds chk_argument(private chk_item *_chk, uint index, ulong address, uint space) {
    global const ulong *given = _chk->settings + CHK_FIRST_ARGUMENT + index * CHK_ARGUMENT_WORDS;
    chk_bounds bounds = chk_object(address - given[0], given[1], index, space);
    bounds.is_read_only = (uint)given[2];
    bounds.first_cell = (uint)given[3];
    return bounds;
}

// For a pointer whose origin is not known, such as one that was kept in a structure: the object
// that its address lies in. Arguments may overlap, so one that has room for the access is best.
CHK_CALLED chk_bounds chk_find(private chk_bounds *objects, uint count, global const ulong *settings,
                               uint space, ulong address, ulong size) {
    chk_bounds best = CHK_UNKNOWN;
    for (uint i = 0; i < count; i++) {
        ulong offset = address - objects[i].start;
        bool is_reachable = objects[i].space == space ||
                            (space == CHK_SPACE_generic && objects[i].space != CHK_SPACE_constant);
        if (!is_reachable || offset >= objects[i].size) continue;
        best = objects[i];
        if (size <= best.size - offset && !best.is_read_only) return best;
    }
    if (best.object != CHK_NO_OBJECT || (space != CHK_SPACE_global && space != CHK_SPACE_generic))
        return best;
    global const ulong *block = settings + settings[CHK_FIRST_BLOCK];
    for (; block[1] != 0; block += 2)
        if (address - block[0] < block[1])
            return chk_object(block[0], block[1], CHK_SOME_BLOCK, CHK_SPACE_global);
    return best;
}

// Whether the access may go ahead. It touches `size` bytes, from `skip` bytes after `address`.
CHK_INLINE bool chk_allows(private chk_item *_chk, uint site, uint use, uint space, chk_bounds bounds,
                           ulong address, ulong skip, ulong size, ulong alignment,
                           private chk_place *place) {
    place->size = 0;
    if (bounds.object == CHK_NO_OBJECT) {
        bounds = chk_find(_chk->objects, _chk->object_count, _chk->settings, space, address + skip, size);
        // Only of global and local memory are all objects known.
        if (bounds.object == CHK_NO_OBJECT && space != CHK_SPACE_global && space != CHK_SPACE_local) {
            chk_note(_chk->log, CHK_UNKNOWN_POINTER, site + 1);
            return true;
        }
    }
    ulong start = address - bounds.start;
    place->offset = start + skip;
    bool is_outside = place->offset >= (size > bounds.size ? 0 : bounds.size - size + 1);
    // Only an address that is off as well proves a fault, since an object may start anywhere. A run
    // without a log need not be that exact, as any doubt there leads to a run with one.
    uint mask = (uint)alignment - 1;
    bool is_misaligned = ((uint)start & mask) && (!CHK_LOGS_ACCESSES || ((uint)address & mask));
    bool is_allowed = !(is_outside | is_misaligned);
    uint kind = is_outside ? CHK_OUTSIDE : is_misaligned ? CHK_MISALIGNED : CHK_READ_ONLY;
    ulong detail = is_outside ? bounds.size << 16 | min(size, 0xFFFFul) : alignment;
    bool is_fault = !is_allowed | ((use != CHK_READ) & (bounds.is_read_only != 0));
    _chk->has_strayed |= !is_allowed;
    chk_report_access(_chk, is_fault, site, kind, bounds.object, place->offset, detail);
    if (is_allowed && (space == CHK_TRACKED_SPACE || space == CHK_SPACE_generic) &&
        bounds.space == CHK_TRACKED_SPACE && bounds.object != CHK_SOME_BLOCK)
        place->size = (uint)size;
    place->object = bounds.object;
    place->first_cell = bounds.first_cell;
    return is_allowed;
}

// In a run that explains a changed result: reports a read that finds the filler still there.
#if CHK_EXPLAINS
#define CHK_WATCH(space, site, use, object, offset, bytes, size)                            \
    if (use != CHK_WRITE && chk_filler(_chk, object) != 0) {                                \
        uint chk_seen = 0, chk_same = 0, chk_wanted = min((uint)(size), 4u);                \
        while (chk_seen < (size) && chk_same < chk_wanted)                                  \
            chk_same = (bytes)[chk_seen++] == chk_filler(_chk, object) ? chk_same + 1 : 0;  \
        if (chk_same == chk_wanted)                                                         \
            chk_report(_chk, site, CHK_UNWRITTEN, object, offset + chk_seen - chk_same, 0); \
    }
#else
#define CHK_WATCH(space, site, use, object, offset, bytes, size)
#endif

// What is done with the place of an access: it is tracked now, by CHK_STORE, or never.
#define CHK_TRACK_NOW(site, use) chk_track(_chk, site, use, chk_at, 0, false)
#define CHK_TRACK_LATER(site, use) chk_target = chk_at
#define CHK_TRACK_NEVER(site, use)

// Gives the pointer, or one to spare bytes if the access is a fault. `skip`, `size` and `alignment`
// may use `chk_pointer`. What is too large for the spare bytes goes to the start of its object.
#define CHK_POINTER(pointer, type, space, site, use, bounds, skip, size, alignment, tracking)        \
    __extension__({                                                                                  \
        type chk_pointer = (pointer);                                                                \
        chk_pointer = (__typeof__(chk_pointer))CHK_OPAQUE(space, chk_pointer);                       \
        chk_place chk_at = {0, 0, CHK_NO_OBJECT, 0};                                                 \
        if (chk_allows(_chk, site, use, CHK_SPACE_##space, bounds, CHK_ADDRESS_##space(chk_pointer), \
                       skip, size, alignment, &chk_at)) {                                            \
            CHK_WATCH(space, site, use, chk_at.object, chk_at.offset,                                \
                      (space const uchar *)chk_pointer + (skip), size)                               \
        } else if ((size) <= sizeof(ulong16)) {                                                      \
            chk_pointer = (__typeof__(chk_pointer))CHK_SPARE_##space;                                \
        } else {                                                                                     \
            chk_pointer = (__typeof__(chk_pointer))((space uchar *)chk_pointer - chk_at.offset);     \
        }                                                                                            \
        tracking(site, use);                                                                         \
        chk_pointer;                                                                                 \
    })

#define CHK_AT(lvalue, plain, space, site, use, bounds, skip, size, tracking)                   \
    __extension__(*CHK_POINTER(&(lvalue), __typeof__(&(plain)), space, site, use, bounds, skip, \
                               size, __alignof__(*chk_pointer), tracking))

// For a member of a packed structure, which may lie at any address. Its type has its address space
// already, and NVIDIA's compiler 470 refuses a second mention.
#define CHK_PACKED_AT(lvalue, plain, space, site, use, bounds, skip, size, tracking)       \
    __extension__(*({                                                                      \
        typedef __typeof__(plain) __attribute__((aligned(1))) chk_unaligned;               \
        (chk_unaligned *)CHK_POINTER(&(lvalue), chk_unaligned *, space, site, use, bounds, \
                                     skip, size, 1, tracking);                             \
    }))

// Goes around a store whose target has CHK_TRACK_LATER, since the value is needed to tell a race.
// The store leaves its value in `chk_stored`, of which all but the first `known_size` bytes are padding.
#define CHK_STORE(store, type, known_size, site)                                                 \
    __extension__({                                                                              \
        chk_place chk_target;                                                                    \
        type chk_stored;                                                                         \
        store;                                                                                   \
        if (chk_target.size != 0) chk_target.size = known_size;                                  \
        chk_track(_chk, site, CHK_WRITE, chk_target, (private const uchar *)&chk_stored, false); \
        chk_stored;                                                                              \
    })

// Gives the pointer, and keeps its bounds in a variable.
#define CHK_KEEP_BOUNDS(pointer, plain, variable, bounds) \
    __extension__({                                       \
        CHK_TYPE(plain) chk_kept = (pointer);             \
        variable = bounds;                                \
        chk_kept;                                         \
    })

// Checking the index, and not the address, lets a private array stay in registers.
CHK_INLINE long chk_index(private chk_item *_chk, long index, uint site, uint object, ulong size,
                          ulong element_size) {
    bool is_outside = (ulong)index >= size / element_size;
    _chk->has_strayed |= is_outside;
    chk_report_access(_chk, is_outside, site, CHK_OUTSIDE, object, index * element_size,
                      size << 16 | min(element_size, 0xFFFFul));
    return is_outside ? 0 : index;
}

#define CHK_INDEX(index, array, site, object) \
    chk_index(_chk, index, site, object, sizeof array, sizeof array[0])

// An image and a sampler have bounds too. A sampler's size says what it does outside an image.
#define CHK_SAMPLER(mode) chk_object(0, mode, 0, CHK_SPACE_constant)

// `limits` is 0 for a lane that holds no coordinate.
CHK_INLINE bool chk_has_pixel(private chk_item *_chk, uint site, chk_bounds image, chk_bounds sampler,
                              float4 at, int4 limits) {
    if (sampler.object == CHK_NO_OBJECT) chk_note(_chk->log, CHK_UNKNOWN_POINTER, site + 1);
    if (sampler.size == CHK_DEFINED_OUTSIDE) return true;
    int4 is_beyond = sampler.size == CHK_UNDEFINED_NORMALIZED ? at > 1 : at >= convert_float4(limits);
    bool is_outside = any(((at < 0) | is_beyond) & (limits != 0));
    uint4 pixel = as_uint4(convert_int4_sat_rtn(at));
    chk_report_access(_chk, is_outside, site, CHK_OUTSIDE_IMAGE, image.object,
                      upsample(pixel.y, pixel.x), pixel.z);
    return !is_outside;
}

#define CHK_WIDEN_1(at) (float4)((float)(at), 0, 0, 0)
#define CHK_WIDEN_2(at) (float4)(convert_float2(at), 0, 0)
#define CHK_WIDEN_4(at) convert_float4(at)

#define CHK_PIXEL(coordinates, type, lanes, site, image, sampler, limits)                     \
    __extension__({                                                                           \
        type chk_pixel = (coordinates);                                                       \
        if (!chk_has_pixel(_chk, site, image, sampler, CHK_WIDEN_##lanes(chk_pixel), limits)) \
            chk_pixel = 0;                                                                    \
        chk_pixel;                                                                            \
    })

// One side of an asynchronous copy. The group's first work-item stands for the whole copy.
CHK_INLINE bool chk_allows_copy(private chk_item *_chk, uint site, uint use, uint space,
                                chk_bounds bounds, ulong address, ulong count, ulong stride,
                                ulong size) {
    if (count == 0) return true;
    if (space == CHK_SPACE_local) stride = 1;
    chk_place place;
    bool is_allowed = chk_allows(_chk, site, use, space, bounds, address, 0,
                                 ((count - 1) * stride + 1) * size, size, &place);
    // As an update it conflicts with any store, whatever the values are.
    if (_chk->local_number == 0 && stride == 1)
        chk_track(_chk, site, use == CHK_READ ? CHK_READ : CHK_UPDATE, place, 0, true);
    return is_allowed;
}

// The site of its source follows that of its target.
#define CHK_STRIDED_COPY(to, from, count, stride, event, plain_to, to_space, to_bounds, plain_from, \
                         from_space, from_bounds, site, is_new)                                     \
    __extension__({                                                                                 \
        CHK_TYPE(plain_to) chk_to = (to);                                                           \
        CHK_TYPE(plain_from) chk_from = (from);                                                     \
        chk_to = (__typeof__(chk_to))CHK_OPAQUE(to_space, chk_to);                                  \
        chk_from = (__typeof__(chk_from))CHK_OPAQUE(from_space, chk_from);                          \
        size_t chk_count = (count), chk_stride = (stride);                                          \
        bool chk_is_allowed =                                                                       \
            chk_allows_copy(_chk, site, CHK_WRITE, CHK_SPACE_##to_space, to_bounds,                 \
                            CHK_ADDRESS(chk_to), chk_count, chk_stride, sizeof *chk_to) &           \
            chk_allows_copy(_chk, site + 1, CHK_READ, CHK_SPACE_##from_space, from_bounds,          \
                            CHK_ADDRESS(chk_from), chk_count, chk_stride, sizeof *chk_from);        \
        _chk->copy_site = site;                                                                     \
        _chk->pending_events += is_new || _chk->pending_events == 0;                                \
        async_work_group_strided_copy(chk_to, chk_from, chk_is_allowed ? chk_count : 0,             \
                                      chk_stride, event);                                           \
    })

CHK_INLINE int chk_await(private chk_item *_chk, int count) {
    _chk->pending_events = sub_sat(_chk->pending_events, (uint)count);
    // The table does not tell which copy an event stands for, so this ends them all.
    _chk->barriers_at_wait = _chk->barriers_passed;
    if (_chk->pending_events) chk_note(_chk->log, CHK_OVERLAPPING_COPY, _chk->copy_site + 1);
    return count;
}
