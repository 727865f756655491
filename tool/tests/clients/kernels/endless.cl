// It ends in the program, where `in` lies before `out` in one buffer. A checked kernel reads 0
// outside `out`, so there it does not. The arguments are as in faulty.cl.
kernel void endless(global const int *in, volatile global int *out, local int *room, int n) {
    while (out[-3 * n - 1] == 0) barrier(CLK_LOCAL_MEM_FENCE);
}
