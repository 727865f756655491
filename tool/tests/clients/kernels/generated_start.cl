// What the generated kernels of deep_property.rs have in common. The arguments are as in faulty.cl.
#define PARAMETERS global const uint *in, global uint *out, local uint *tile, int n
#define G ((uint)get_global_id(0))
#define L ((uint)get_local_id(0))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
#define BEGIN                           \
    uint sum = 1, own[4] = {G, L, 3};   \
    global const uint *walker = in + L; \
    tile[L] = G;                        \
    WAIT;
#define END                                                         \
    sum = (sum + own[0] + own[1] + own[2] + own[3] + *walker) | 1;  \
    if (out[G] != 0 && out[G] != sum) tile[n] = 0;                  \
    out[G] = sum;

typedef struct {
    uint first, second;
} Pair;

constant uint table[4] = {2, 3, 5, 7};

uint element(global const uint *from, uint index) {
    return from[index];
}

void store(uint *to, uint value) {
    *to = value;
}
