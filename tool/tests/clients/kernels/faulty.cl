// Each kernel has one fault. The comment on the guilty line has the rule, and a part of the cause.
// `in` has the numbers 0 to 255 and `out` as many zeros, `room` has 64 numbers, and `n` is 256.
// There are four groups of 64.
#define PARAMETERS global const int *in, global int *out, local int *room, int n
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

kernel void read_past(PARAMETERS) {
    out[G] = in[G + 1]; // read-outside: work-item 255 reads 4 bytes at offset 1024 of in (argument 0)
}

kernel void write_before(PARAMETERS) {
    *(out + G - 3) = 1; // buffer-overrun: work-item 0 writes 4 bytes at offset -12 of out
}

int element(global const int *from, int index) {
    return from[index]; // read-outside: work-item 130 reads 4 bytes at offset 4096 of in
}

kernel void into_another_buffer(PARAMETERS) {
    global const int *from = 0;
    from = n > 0 ? in : out;
    out[G] = element(from, G == 130 ? 1024 : G);
}

typedef struct {
    global const int *start;
} View;

kernel void pointer_in_structure(PARAMETERS) {
    View view = {in};
    out[G] = view.start[G - 1]; // read-outside: outside all memory
}

kernel void vector_load(PARAMETERS) {
    out[G] = vload4(G / 4, in + 1).x; // read-outside: work-item 252 reads 16 bytes at offset 1012
}

kernel void atomic_past(PARAMETERS) {
    atomic_inc(&out[G + 2]); // buffer-overrun: work-item 254 atomically updates
}

kernel void reinterpreted(PARAMETERS) {
    out[G] = as_int(as_float(in[G + 1]) + 1); // read-outside: offset 1024 of in
}

kernel void search_without_end(PARAMETERS) {
    int at = 0;
    while (out[at] != 255) at--; // read-outside: offset -4 of out
    room[L] = at;
}

constant int table[4] = {1, 2, 3, 4};

kernel void constant_table(PARAMETERS) {
    out[G] = table[G % 5]; // read-outside: of the constant variable table
}

int last(const int *numbers, int count) {
    return numbers[count]; // read-outside: of the private variable mine
}

kernel void private_array(PARAMETERS) {
    int mine[4] = {G, G, G, G};
    out[G] = last(mine, n / 64);
}

kernel void local_neighbour(PARAMETERS) {
    local int first[64], second[64];
    first[L] = second[L] = L;
    WAIT;
    out[G] = first[L + 1] + second[L]; // local-overrun: of the local variable first
}

kernel void copy_too_long(PARAMETERS) {
    event_t copy = async_work_group_copy(room, in + get_group_id(0) * 65, 64, 0); // read-outside: reads 256 bytes
    wait_group_events(1, &copy);
    out[G] = room[L];
}

kernel void copy_forgotten(PARAMETERS) {
    event_t first = async_work_group_copy(room, in, 32, 0);
    wait_group_events(1, &first);
    async_work_group_copy(room + 32, in, 32, 0); // copy-not-awaited: wait_group_events
}

kernel void read_only_changed(PARAMETERS) {
    *(global int *)&in[G] = G; // read-only-written: of in (argument 0)
}

kernel void misaligned(PARAMETERS) {
    out[G] = *(global const int *)((global const char *)in + G); // misaligned-access: offset 1 of in
}

kernel void read_write_race(PARAMETERS) {
    room[L] = G;
    out[G] = get_group_id(0) == 2 ? room[63 - L] : 0; // data-race: with no barrier
}

kernel void wrong_fence(PARAMETERS) {
    local int chosen;
    if (L == 0) chosen = G;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[G] = *&chosen; // data-race: of the local variable chosen
}

kernel void vector_index(PARAMETERS) {
    int4 lanes = G;
    out[G] = lanes[G % 5]; // read-outside: of the private variable lanes
}

kernel void write_write_race(PARAMETERS) {
    local char winner[2];
    winner[L % 2] = L; // data-race: of the local variable winner
    WAIT;
    out[G] = winner[0];
}

kernel void vector_store_race(PARAMETERS) {
    vstore2((int2)(0, G), L / 2, room); // data-race: of room
}

typedef struct {
    int2 place;
    int id;
} Best;

kernel void structure_race(PARAMETERS) {
    local Best best;
    best = (Best){0, G}; // data-race: at offset 8 of the local variable best
    WAIT;
    out[G] = best.id;
}

kernel void copy_awaited_late(PARAMETERS) {
    local int tile[64];
    event_t copy = async_work_group_copy(tile, in, 64, 0);
    WAIT;
    out[G] = tile[L]; // data-race: before `wait_group_events`
    wait_group_events(1, &copy);
}

kernel void global_race(PARAMETERS) {
    out[0] = G; // data-race: changes with the order of the work-items
}

kernel void early_return(PARAMETERS) {
    if (G >= n - 10) return; // divergent-barrier: reaches a barrier that others
    for (int round = 0; round < n / 128; round++) WAIT;
}

void synchronize(void) {
    WAIT; // divergent-barrier: work-item 0
}

kernel void barrier_in_function(PARAMETERS) {
    if (in[G] < 5) synchronize();
}

kernel void unwritten_local(PARAMETERS) {
    if (L < 60) room[L] = G;
    WAIT;
    out[G] = room[L] + 1; // unwritten-read: bytes of room (argument 2, in local memory)
}

kernel void unwritten_private(PARAMETERS) {
    int unused, written;
    int sum; // unwritten-read: of the private variable sum
    unused = written = G;
    for (int i = 0; i < n; i++) *&sum += in[i];
    out[G] = sum + written + unused;
}

#pragma clang diagnostic ignored "-Wreturn-type"
int positive_part(int number) { if (number > 0) return number; } // unwritten-read: without `return`

kernel void missing_return(PARAMETERS) {
    out[G] = positive_part(G) + 1;
}

kernel void second_dimension(PARAMETERS) {
    out[get_global_id(1) * 16 + G] = 1; // missing-dimension: it has 1
}

bool is_positive(int number) { if (number > 0) return true; } // unwritten-read: without `return`

kernel void missing_truth(PARAMETERS) {
    out[G] = is_positive(G) ? 5 : 7;
}

#pragma clang diagnostic ignored "-Wuninitialized"
kernel void read_in_own_initializer(PARAMETERS) {
    int total = total + in[G]; // unwritten-read: of the private variable total
    out[G] = total;
}

kernel void half_vector_race(PARAMETERS) {
    local int4 pairs[64];
    pairs[L].lo = G;
    out[G] = pairs[63 - L].x; // data-race: the local variable pairs
}

kernel void flag_read_early(PARAMETERS) {
    if (L < 2) room[0] = 1;
    out[G] = room[0]; // data-race: room (argument 2
}

kernel void store_beside_atomic(PARAMETERS) {
    if (L == 63) room[1] = 0; // data-race: at offset 4 of room
    atomic_max(room + 1, L);
}

void wait_with(cl_mem_fence_flags fences) {
    barrier(fences);
}

kernel void fence_from_caller(PARAMETERS) {
    local int mirror[64];
    mirror[L] = G;
    wait_with(CLK_GLOBAL_MEM_FENCE);
    out[G] = mirror[63 - L]; // data-race: the local variable mirror
}
