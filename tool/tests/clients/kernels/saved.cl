/* Kernels with each kind of argument that a capture saves. */

typedef struct { char small; int large; } Pair;
typedef struct { ulong address; } Link;

kernel void idle(global int *unused) {}

kernel void mixed(global volatile int *low, global volatile int *high, global int *out, global int *none,
                  local int *room, Pair pair) {
    room[0] = pair.small + pair.large + get_global_id(0);
    low[128] = room[0];
    out[0] = high[0] + high[255] + !none;
}

kernel void sample(read_only image3d_t in, sampler_t sampler, write_only image2d_t out) {
    int i = get_global_id(0);
    write_imagef(out, (int2)(i, 2), read_imagef(in, sampler, (float4)(i * 0.3f, 0.6f, 0.7f, 0)));
}

kernel void follow(global int *out, Link link, global ulong *table) {
    out[0] = *(global int *)link.address += *(global int *)table[0];
    table[1] = link.address + 4;
}

kernel void roomy(constant int *table, global int *out, local int *room) {
    if (get_local_id(0) == 0) *out = *room = *table;
}
