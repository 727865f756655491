/* The programs that capturing and replaying are timed on. Each prints its peak memory in MiB.
   Usage: time_capture smooth SIDE ROUNDS   many launches of a five-point stencil
          time_capture typical SIDE         one launch of each kernel in typical.cl
          time_capture large [floor]        one launch with 1 GiB of buffers
   With "floor" it reads and writes those bytes itself, before the launch and after it. */
#include "scenarios.h"
#include <sys/resource.h>

enum { BUFFERS = 4, BUFFER_SIZE = 256 << 20, PIECE = 4 << 20 };

static cl_mem filled(size_t size) {
    cl_mem made = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    assert(!clEnqueueFillBuffer(queue, made, &(float){1}, sizeof(float), 0, size, 0, NULL, NULL));
    return made;
}

static void smooth(size_t side, int rounds) {
    cl_kernel step = clCreateKernel(build(
        "kernel void smooth(global const float *old, global float *new) {"
        "    size_t x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), i = y * n + x;"
        "    if (min(x, y) == 0 || max(x, y) == n - 1) new[i] = 2;"
        "    else new[i] = 0.25f * (old[i - n] + old[i - 1] + old[i + 1] + old[i + n]); }"), "smooth", NULL);
    cl_mem planes[] = {filled(side * side * sizeof(float)), filled(side * side * sizeof(float))};
    for (int round = 0; round < rounds; round++) {
        for (int index = 0; index < 2; index++)
            clSetKernelArg(step, index, sizeof(cl_mem), &planes[(round + index) % 2]);
        assert(!clEnqueueNDRangeKernel(queue, step, 2, NULL, (size_t[]){side, side}, NULL, 0, NULL, NULL));
        if (round % 10 == 9) clFinish(queue);
    }
}

static void typical(size_t side) {
    cl_kernel all[16];
    cl_uint count = 0;
    clCreateKernelsInProgram(build(text_of("typical.cl")), 16, all, &count);
    size_t size = side * side * sizeof(float);
    cl_mem a = filled(size), b = filled(size), out = filled(size);
    for (cl_uint index = 0; index < count; index++) {
        SET_OBJECTS(all[index], a, b, out);
        clSetKernelArg(all[index], 3, sizeof(int), &(int){(int)side});
        clEnqueueNDRangeKernel(queue, all[index], 2, NULL, (size_t[]){side, side}, (size_t[]){16, 16}, 0, NULL, NULL);
    }
}

static void dump(const cl_mem *buffers, const char *name) {
    static char piece[PIECE];
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (int index = 0; index < BUFFERS; index++)
        for (size_t offset = 0; offset < BUFFER_SIZE; offset += PIECE) {
            assert(!clEnqueueReadBuffer(queue, buffers[index], CL_TRUE, offset, PIECE, piece, 0, NULL, NULL));
            assert(write(file, piece, PIECE) == PIECE);
        }
    close(file);
}

static void large(int is_floor) {
    cl_kernel add = clCreateKernel(build(
        "kernel void add(global float *sum, global float *a, global float *b, global float *c) {"
        "    size_t i = get_global_id(0); sum[i] = a[i] + b[i] + c[i]; }"), "add", NULL);
    cl_mem buffers[BUFFERS];
    for (int index = 0; index < BUFFERS; index++) {
        buffers[index] = filled(BUFFER_SIZE);
        clSetKernelArg(add, index, sizeof(cl_mem), &buffers[index]);
    }
    if (is_floor) dump(buffers, "before");
    assert(!clEnqueueNDRangeKernel(queue, add, 1, NULL, &(size_t){BUFFER_SIZE / sizeof(float)}, NULL, 0, NULL, NULL));
    if (is_floor) dump(buffers, "after");
}

int main(int argc, char **argv) {
    struct rusage usage;
    start();
    if (argc == 4) smooth(atol(argv[2]), atoi(argv[3]));
    else if (argc == 3 && !strcmp(argv[1], "typical")) typical(atol(argv[2]));
    else large(argc == 3);
    clFinish(queue);
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss >> 10);
    return 0;
}
