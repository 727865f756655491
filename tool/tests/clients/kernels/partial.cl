// For the scenarios of self_checks.c in which a kernel writes only a part of a new buffer.
#ifndef SHIFT
#define SHIFT 0
#endif

kernel void fill(global int *numbers) {
    numbers[get_global_id(0) + SHIFT] = 1;
}

kernel void make_list(global int *list, global int *length) {
    list[0] = *length = 1;
}

kernel void use(global const int *numbers, global int *sums) {
    sums[get_global_id(0)] = numbers[get_global_id(0)] + 1;
}
