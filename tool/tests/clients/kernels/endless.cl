// It ends in the program, where `in` lies before `out` in one buffer. A checked kernel reads 0
// outside `out`, so there it does not. The arguments are as in faulty.cl.
kernel void endless(volatile global const int *in, global int *out, local int *room, int n) {
    out[get_global_id(0)] = 1;
    while (((volatile global int *)out)[-3 * n - 1] == 0) room[get_local_id(0)] = *in;
}
