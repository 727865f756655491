// What a work-item knows while it runs, and how it reports a fault.
//
// The rewriter puts these files before the user's code, and before them the constants that it shares
// with the host (see protocol.rs) and the switches of the variant (see rewrite/mod.rs). Each name starts
// with `chk_` or `CHK_`, so that it is none of the user's. The work-item's state is `_chk`.

#if __OPENCL_C_VERSION__ >= 120
#define CHK_STATIC static
#else
#define CHK_STATIC
#endif
// What each access runs is inlined, so that the state stays in registers. The rest is not, which
// keeps the build short.
#define CHK_INLINE CHK_STATIC __attribute__((always_inline))
#define CHK_CALLED CHK_STATIC __attribute__((noinline))
#if CHK_IS_LARGE
#define CHK_INLINE_IF_SMALL CHK_CALLED
#else
#define CHK_INLINE_IF_SMALL CHK_INLINE
#endif

#if CHK_HAS_GLOBAL_TABLE
#define CHK_TABLE global
#else
#define CHK_TABLE local
#endif

// The type of an expression's value. The comma drops its qualifiers and makes an array a pointer.
#define CHK_TYPE(expression) __typeof__((void)0, (expression))

// The object that a pointer was derived from. Each pointer variable has one of these beside it.
typedef struct {
    ulong start, size;
    uint object, space, is_read_only;
    // Where its bytes start in the table of races.
    uint first_cell;
} chk_bounds;

// Nothing that is computed from a member which changes may be kept across a barrier. PoCL 7.1 would
// compute it again there, from the member's new value.
typedef struct {
    global const ulong *settings;
    global ulong *log;
    // A 0 that the compiler does not know. See CHK_OPAQUE.
    uint zero;
    // The kernel's arguments and local variables, for pointers whose origin is not known.
    private chk_bounds *objects;
    uint object_count;
    // Among all work-items, and within its group.
    uint number, local_number, group_size;
    // A bit for each slot of the log in which this work-item has been counted.
    ulong reported;
    // Whether an access of its own has gone to the spare bytes.
    bool has_strayed;
    bool has_unlogged_fault, has_seen_nan, is_mirrored;
    // The site of a query for a dimension that the launch lacks, plus 1.
    uint missing_dimension;

    // An access that is a fault goes here instead, so that the kernel can run on.
    local void *spare_local;
    private void *spare_private;

    // Its group's part of the table of races.
    volatile CHK_TABLE ulong *cells;
    uint is_tracking, barriers_passed;
    // A bit for each cell that it has stored to since the latest barrier, by the cell's index modulo 32.
    uint stored_cells;

    volatile local uint *ballots;
    uint votes_taken, is_outvoted, split_region, split_site;
    // The events of asynchronous copies that have not been waited for, and the latest copy.
    uint pending_events, copy_site;
    // The barriers that had been passed at the latest `wait_group_events`.
    uint barriers_at_wait;
} chk_item;

// Gives the old value, or another than the expected one if the exchange has failed. Without 64-bit
// atomics an update can be lost. Reading the word again prevents that for work-items in lockstep.
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define CHK_MAY_LOSE_UPDATES 0
#define chk_compare_exchange atom_cmpxchg
#else
#define CHK_MAY_LOSE_UPDATES 1
#define chk_compare_exchange(word, expected, value)   \
    __extension__({                                   \
        ulong chk_old = *(word);                      \
        if (chk_old == (expected)) *(word) = (value); \
        ulong chk_new = *(word);                      \
        chk_new == (value) ? chk_old : chk_new;       \
    })
#endif

// Each detail has the work-item's number in its upper half, and the log keeps the smallest. So all
// details come from the first work-item with the fault, in whatever order the work-items run.
CHK_INLINE void chk_keep_first(volatile global ulong *word, uint item, uint detail) {
    ulong mine = (ulong)item << 32 | detail;
    for (ulong seen = *word; mine < seen;) seen = chk_compare_exchange(word, seen, mine);
}

// The log has a slot for each pair of a site and a kind of fault. Gives `reported` with its bit set.
CHK_CALLED ulong chk_log(global ulong *log, uint item, ulong reported, uint key, uint object,
                         ulong first, ulong second) {
    for (uint attempt = 0; attempt < CHK_SLOTS; attempt++) {
        uint index = (key + attempt) % CHK_SLOTS;
        volatile global ulong *slot = log + CHK_FIRST_SLOT + index * CHK_SLOT_WORDS;
        volatile global uint *key_and_count = (volatile global uint *)slot;
        uint owner = key_and_count[0];
        if (owner == 0) owner = atomic_cmpxchg(key_and_count, 0, key);
        if (owner != 0 && owner != key) continue;
        if (reported >> index & 1) break;
        atomic_inc(key_and_count + 1);
        uint details[] = {object, (uint)first, (uint)(first >> 32), (uint)second, (uint)(second >> 32)};
        for (uint i = 0; i < 5; i++) chk_keep_first(slot + 1 + i, item, details[i]);
        return reported | 1ul << index;
    }
    return reported;
}

// What `first` and `second` mean depends on the kind: see `Log::read` in protocol.rs.
CHK_INLINE void chk_report(private chk_item *_chk, uint site, uint kind, uint object, ulong first,
                           ulong second) {
    // What an outvoted work-item does is not what the kernel would have done.
    if (_chk->is_outvoted) return;
    uint key = site * CHK_KINDS + kind;
    _chk->reported = chk_log(_chk->log, _chk->number, _chk->reported, key, object, first, second);
}

// A branch at each access would make both the build and the run slow, and most kernels have no fault.
// So at first a kernel only tells whether it has one.
CHK_INLINE void chk_report_access(private chk_item *_chk, bool is_fault, uint site, uint kind,
                                  uint object, ulong first, ulong second) {
#if CHK_LOGS_ACCESSES
    if (is_fault) chk_report(_chk, site, kind, object, first, second);
#else
    _chk->has_unlogged_fault |= is_fault;
#endif
}

// Tells the host of something that is no fault, such as a limit that was reached.
CHK_INLINE void chk_note(global ulong *log, uint note, uint value) {
    volatile global uint *word = (volatile global uint *)log + note;
    if (*word < value) atomic_max(word, value);
}

CHK_INLINE uint chk_flatten(uint x, uint y, uint z, uint width, uint height) {
    return x + width * (y + height * z);
}

CHK_INLINE uint chk_group_number(void) {
    return chk_flatten(get_group_id(0), get_group_id(1), get_group_id(2), get_num_groups(0),
                       get_num_groups(1));
}

CHK_INLINE void chk_begin(private chk_item *_chk, global const ulong *settings, global ulong *log,
                          private chk_bounds *objects) {
    _chk->settings = settings;
    _chk->log = log;
    _chk->zero = (uint)settings[CHK_ZERO];
    _chk->objects = objects;
    _chk->number = chk_flatten(get_global_id(0) - get_global_offset(0),
                              get_global_id(1) - get_global_offset(1),
                              get_global_id(2) - get_global_offset(2), get_global_size(0),
                              get_global_size(1));
    _chk->local_number = chk_flatten(get_local_id(0), get_local_id(1), get_local_id(2),
                                    get_local_size(0), get_local_size(1));
    _chk->group_size = (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
    _chk->is_mirrored = settings[CHK_IS_MIRRORED];
}

CHK_INLINE void chk_end(private chk_item *_chk) {
    if (_chk->has_unlogged_fault) chk_note(_chk->log, CHK_UNLOGGED_FAULT, 1);
    if (_chk->missing_dimension) chk_note(_chk->log, CHK_MISSING_DIMENSION, _chk->missing_dimension);
    if (_chk->pending_events) chk_report(_chk, _chk->copy_site, CHK_COPY_NOT_AWAITED, 0, 0, 0);
}

// The byte that an object holds until the kernel writes it. The host varies it between runs.
CHK_INLINE uchar chk_filler(private chk_item *_chk, uint object) {
    bool is_chosen = object >= _chk->settings[CHK_FIRST_FILLED] && object < _chk->settings[CHK_END_FILLED];
    return is_chosen ? (uchar)_chk->settings[CHK_FILLER] : 0;
}

// No kernel can write the fourth lane of a vector of three, so that gets no filler. `lane_size` is 0
// for any other type.
CHK_INLINE void chk_fill_private(private chk_item *_chk, uint object, private uchar *bytes, uint size,
                                 uint lane_size) {
    uchar filler = chk_filler(_chk, object);
    for (uint i = 0; i < size; i++) bytes[i] = lane_size && i / lane_size % 4 == 3 ? 0 : filler;
}

#define CHK_FILL(variable, object, lane_size) \
    chk_fill_private(_chk, object, (private uchar *)&variable, sizeof variable, lane_size)

// Goes right after a declarator, as a further one. A statement would come too late for `a` in
// `int a, b = set(&a);`.
#define CHK_FILL_PRIVATE(variable, object, lane_size) \
    , *chk_filled_##object = (CHK_FILL(variable, object, lane_size), (__typeof__(chk_filled_##object))0)

// A barrier must follow.
CHK_INLINE void chk_fill_local(private chk_item *_chk, uint object, local uchar *bytes, uint size) {
    uchar filler = chk_filler(_chk, object);
    // PoCL 3.1 makes a kernel that crashes if it knows that this loop has at most one round.
    for (uint i = _chk->local_number; i < size + _chk->zero; i += _chk->group_size) bytes[i] = filler;
}

// In a mirrored run the last work-item does the work of the first, and so on. That changes the order
// of their accesses, and the results only if they race.
CHK_INLINE size_t chk_mirror(private chk_item *_chk, size_t id, size_t first, size_t count) {
    return _chk->is_mirrored ? first + (count - 1) - (id - first) : id;
}

#define CHK_GLOBAL_ID(dimension) chk_global_id(_chk, dimension)
#define CHK_LOCAL_ID(dimension) chk_local_id(_chk, dimension)
#define CHK_GROUP_ID(dimension) chk_group_id(_chk, dimension)

CHK_INLINE size_t chk_global_id(private chk_item *_chk, uint dimension) {
    return chk_mirror(_chk, get_global_id(dimension), get_global_offset(dimension),
                      get_global_size(dimension));
}

CHK_INLINE size_t chk_local_id(private chk_item *_chk, uint dimension) {
    return chk_mirror(_chk, get_local_id(dimension), 0, get_local_size(dimension));
}

CHK_INLINE size_t chk_group_id(private chk_item *_chk, uint dimension) {
    return chk_mirror(_chk, get_group_id(dimension), 0, get_num_groups(dimension));
}

CHK_INLINE uint chk_dimension(private chk_item *_chk, uint dimension, uint site) {
    if (dimension >= get_work_dim()) _chk->missing_dimension = site + 1;
    return dimension;
}

// `test` is `any` for a vector, and empty for a scalar.
#define CHK_NUMBER(value, plain, site, kind, test)                                              \
    __extension__({                                                                             \
        CHK_TYPE(plain) chk_number = (value);                                                   \
        if (test(isnan(chk_number))) {                                                          \
            if (!_chk->has_seen_nan) chk_report(_chk, site, kind, 0, _chk->barriers_passed, 0); \
            _chk->has_seen_nan = 1;                                                             \
        } else if (kind == CHK_NAN_STORED && test(isinf(chk_number))) {                         \
            chk_report(_chk, site, CHK_INFINITY_STORED, 0, _chk->barriers_passed, 0);           \
        }                                                                                       \
        chk_number;                                                                             \
    })
