// Kernels without a fault, in forms that are easy to get wrong when they are checked.
// The arguments are as in faulty.cl.
#define PARAMETERS global const int *in, global int *out, local int *room, int n
#define G ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#define ROUNDS 2

typedef global int *Numbers;
typedef struct __attribute__((packed)) {
    char tag;
    int value, more[1];
} Packed;
typedef struct {
    char tag;
    int values[1];
} Header;

static int twice(int);
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void called(PARAMETERS) {
    out[G] += twice(n);
}
static int twice(int value) {
    return 2 * value;
}
static void point_to(Numbers *pointer, Numbers target) {
    *pointer = target;
}

kernel void pointers(PARAMETERS) {
    global const int *end = &in[n], *one_based = in - 1, *either = G % 2 ? in : 0;
    Numbers mine;
    point_to(&mine, out + G);
    *mine = end[-1] + one_based[G + 1] + (either ? *either++ : 0) + sizeof in[5000] + in[in[in[G]]];
    *mine += ((global const Packed *)in)[G / 4].value + ((global const Header *)in)->values[G / 2];
    *mine += *(global const int *)((size_t)in + 4) + (G ?: in[1]) + in[twice(G / 2)];
    int chk = *((global const Packed *)in)->more;
#define LARGEST UINT_MAX
#if LARGEST < 65536
    chk = in[5000];
#endif
    *mine += chk;
    called(in, out, room, n);
}

kernel void vectors(PARAMETERS) {
    local int4 lanes[16];
    global const int4 *wide = (global const int4 *)in;
    int grid[2][2] = {{1}}, flat[8] = {in[0]}, exponent, set = (exponent = 1);
    if (L < 16) lanes[L] = 2 * (int4)(in[G]);
    WAIT;
    if (L % 4 == 0) lanes[L / 4].x = wide->y;
    if (L % 4 == 1) lanes[L / 4].yz = ((int2)wide[1].z).yx;
    if (L % 4 == 2) lanes[L / 4].hi.y = wide[G / 4].hi.x;
    WAIT;
    int4 all = (int4)lanes[L / 4].w + vload4(1, flat) + vload3(84, in).xyzz;
    frexp(vload_half(G, (global const half *)in) + 1, &exponent);
    out[G] = all[G % 4] + ((int *)grid)[G % 4] + exponent + set + as_int(as_uint(in[G]) & UINT_MAX);
}

kernel void shared_values(PARAMETERS) {
    local int any, count, largest[1];
    local char bytes[64];
    local float total;
    any = n;
    int seen = any, dropped = room[L];
    bytes[L] = L;
    if (L == 0) total = count = *largest = 0;
    WAIT;
    atomic_inc(&count);
    if (L > *largest) atomic_max(largest, L);
    volatile local uint *bits = (volatile local uint *)&total;
    for (uint old = *bits; atomic_cmpxchg(bits, old, as_uint(as_float(old) + 1)) != old;) old = *bits;
    WAIT;
    out[G] = seen + count + *largest + total + bytes[63 - L] + (n < 0 ? dropped : 0);
}

static int sum_of_group(local int *numbers) {
    for (int half_size = 32; half_size > 0; half_size /= 2) {
        WAIT;
        if (L >= half_size) continue;
        numbers[L] += numbers[L + half_size];
    }
    WAIT;
    return numbers[0];
}

kernel void barriers(PARAMETERS) {
    if (get_group_id(0) == 3) return;
    int sum = 0;
#pragma unroll ROUNDS
    for (int round = 0;; round++) {
        if (round == ROUNDS) break;
        event_t copy = async_work_group_copy(room, in + round, 64, 0);
        wait_group_events(1, &copy);
        for (int i = 0; i < L; i++)
            if (i == 7) break;
        if (n > 0) sum += sum_of_group(room);
        else WAIT;
        WAIT;
    }
    if (L > 9) return;
    out[G] = sum;
}

kernel void sum_of_pairs(PARAMETERS) {
    room[L] = in[G];
    for (uint step = 1; step < 64; step <<= 1) {
        WAIT;
        uint mask = (step << 1) - 1;
        if ((L & mask) == 0) room[L] += room[L + step];
    }
    if (L == 0) out[get_group_id(0)] = room[0];
}

static Header header(int value) {
    return (Header){1, {value}};
}

kernel void temporaries_and_padding(PARAMETERS) {
    Header padded;
    padded.tag = ((int[]){1, 2, 3})[G % 3];
    padded.values[0] = header(G).values[G / n];
    if (G < n / 2) ((global Header *)out)[G] = padded;
}

kernel void lone_local(PARAMETERS) {
    local char shared[1];
    if (L == 0) *shared = 5;
    WAIT;
    out[G] = *shared;
}

kernel void fixed_lane(PARAMETERS) {
    local int4 shared[2];
    shared[0].y = n;
    WAIT;
    out[G] = shared[0].y;
}

kernel void equal_stores(PARAMETERS) {
    local int flags;
    local bool is_done;
    local float3 corner;
    flags = 0;
    WAIT;
    flags |= 4;
    is_done = true;
    corner = (float3)(n);
    vstore4(vload4(0, in + min(L, 60)), 0, room + min(L, 60));
    WAIT;
    out[G] = flags + is_done + corner.z + room[L];
}

static int4 sign_of(int number) {
    if (number < 0) return -1;
    else return 1;
}

kernel void copies_in_turn(PARAMETERS) {
    local int tiles[2][64];
    int sum = 0;
    event_t copy = async_work_group_copy(tiles[0], in, 64, 0);
    for (int round = 0; round < 3; round++) {
        wait_group_events(1, &copy);
        copy = async_work_group_copy(tiles[(round + 1) % 2], in + 64 * (round + 1), 64, 0);
        sum += tiles[round % 2][63 - L] * sign_of(n).y;
        WAIT;
    }
    wait_group_events(1, &copy);
    room[L] = sum;
    WAIT;
    copy = async_work_group_copy(out + get_group_id(0) * 64, room, 64, 0);
    sum = room[63 - L];
    wait_group_events(1, &copy);
    room[L] = sum;
}

kernel void three_lanes(PARAMETERS) {
    int3 point;
    point.x = point.y = point.z = G;
    if (G < 64) ((global int3 *)out)[G] = point * 2;
}

// PoCL 3.1 miscompiles the next two kernels once they are checked, unless that is done with care.
static float window(local const float *tile, int middle) {
    float sum = 0;
    for (int i = -1; i <= 1; i++) sum += tile[middle + 3 + i];
    return sum;
}
static float windows(local const float *tile) {
    float sum = 0;
    for (int i = -2; i <= 2; i++) sum += window(tile, L + i);
    return sum;
}

kernel void local_array_in_helpers(PARAMETERS) {
    local float tile[70];
    tile[L] = G;
    if (L < 6) tile[64 + L] = G;
    WAIT;
    out[G] = windows(tile) + windows(tile);
}

kernel void ragged_rows(PARAMETERS) {
    for (uint block = get_group_id(0); block < in[1]; block += get_num_groups(0)) {
        uint first = in[block + 215], end = in[block + 254];
        if (end - first > 1) {
            for (uint i = first + L; i < end; i += get_local_size(0)) room[i - first] = in[i];
            WAIT;
            for (uint row = first + L; row < end; row += get_local_size(0)) {
                int sum = 0;
                for (uint i = in[row] - first; i < in[row + 1] - first; i++) sum += room[i];
                out[row] = sum;
            }
        } else {
            room[L] = in[L];
            for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
                WAIT;
                if (L < step) room[L] += room[L + step];
            }
            if (L == 0) out[first] = room[0];
        }
        WAIT;
    }
}
