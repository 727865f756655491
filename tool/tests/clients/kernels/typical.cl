// Kernels of the usual kinds, on which the checks of `--deep` are timed. Each runs over n by n
// work-items in groups of 16 by 16, and each buffer has as many floats.
#define PARAMETERS global const float *a, global const float *b, global float *out, int n
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define COLUMN get_local_id(0)
#define ROW get_local_id(1)
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
enum { TILE = 16, DEPTH = 64 };

kernel void add(PARAMETERS) {
    out[Y * n + X] = 2 * a[Y * n + X] + b[Y * n + X];
}

kernel void stencil(PARAMETERS) {
    int at = Y * n + X;
    bool is_edge = min(X, Y) == 0 || max(X, Y) == n - 1;
    out[at] = is_edge ? 1 : (a[at - 1] + a[at + 1] + a[at - n] + a[at + n]) / 4;
}

kernel void convolve(PARAMETERS) {
    float sum = 0;
    for (int y = 0; y < 5; y++)
        for (int x = 0; x < 5; x++) sum += b[y * 5 + x] * a[min(Y + y, n - 1) * n + min(X + x, n - 1)];
    out[Y * n + X] = sum;
}

kernel void attract(PARAMETERS) {
    float own = a[Y * n + X], force = 0;
    for (int i = 0; i < DEPTH; i++) force += (b[i] - own) * rsqrt(1 + (b[i] - own) * (b[i] - own));
    out[Y * n + X] = force;
}

kernel void multiply(PARAMETERS) {
    float sum = 0;
    for (int i = 0; i < DEPTH; i++) sum += a[Y * n + i] * b[i * n + X];
    out[Y * n + X] = sum;
}

kernel void transpose(PARAMETERS) {
    local float tile[TILE][TILE + 1];
    tile[ROW][COLUMN] = a[Y * n + X];
    WAIT;
    out[(X - COLUMN + ROW) * n + Y - ROW + COLUMN] = tile[COLUMN][ROW];
}

kernel void reduce(PARAMETERS) {
    local float sums[TILE * TILE];
    int own = ROW * TILE + COLUMN;
    sums[own] = a[Y * n + X];
    for (int step = TILE * TILE / 2; step > 0; step /= 2) {
        WAIT;
        if (own < step) sums[own] += sums[own + step];
    }
    if (own == 0) out[Y * n + X] = sums[0];
}

kernel void multiply_tiled(PARAMETERS) {
    local float left[TILE][TILE], right[TILE][TILE];
    float sum = 0;
    for (int start = 0; start < DEPTH; start += TILE) {
        left[ROW][COLUMN] = a[Y * n + start + COLUMN];
        right[ROW][COLUMN] = b[(start + ROW) * n + X];
        WAIT;
        for (int i = 0; i < TILE; i++) sum += left[ROW][i] * right[i][COLUMN];
        WAIT;
    }
    out[Y * n + X] = sum;
}
