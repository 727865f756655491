/* Loads for timing `check`.
   time_checks heat SIDE STEPS         a stencil on a square, with a small read after every tenth step
   time_checks commands COUNT QUEUES   tiny launches on one buffer, which events pass from queue to queue
   Prints the microseconds of a step or a launch, and the peak of memory in MiB. */
#include "fixture.h"
#include <time.h>

enum { MOST_QUEUES = 100 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* Both give the time at which they had warmed up. */
static double heat(size_t side, long steps) {
    double began = 0;
    cl_mem plates[2];
    program = build("kernel void spread(global const float *old, global float *new) {"
                    "    size_t width = get_global_size(0) + 2;"
                    "    size_t cell = (get_global_id(1) + 1) * width + get_global_id(0) + 1;"
                    "    new[cell] = 0.25f * (old[cell - 1] + old[cell + 1] + old[cell - width] + old[cell + width]); }");
    kernel = clCreateKernel(program, "spread", NULL);
    for (int index = 0; index < 2; index++) {
        size_t size = (side + 2) * (side + 2) * sizeof(float);
        plates[index] = clCreateBuffer(context, 0, size, NULL, NULL);
        clEnqueueFillBuffer(queue, plates[index], &(float){1}, sizeof(float), 0, size, 0, NULL, NULL);
    }
    for (long step = -10; step < steps; step++) {
        if (step == 0) began = now();
        for (int index = 0; index < 2; index++) clSetKernelArg(kernel, index, sizeof(cl_mem), &plates[(step + index) & 1]);
        if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){side, side}, NULL, 0, NULL, NULL)) exit(1);
        if ((step + 1) % 10 == 0) clEnqueueReadBuffer(queue, *plates, CL_TRUE, 0, 4, numbers, 0, NULL, NULL);
    }
    return began;
}

static double commands(long count, long queue_count) {
    double began = 0;
    cl_command_queue queues[MOST_QUEUES] = {0};
    for (int index = 0; index < queue_count; index++) queues[index] = clCreateCommandQueue(context, device, 0, NULL);
    set_arguments();
    launch(1, 0, &event);
    clFinish(queue);
    for (long done = -100; done < count; done++) {
        cl_event earlier = event;
        cl_command_queue next = queues[(done + 100) % queue_count];
        if (done == 0) began = now();
        if (clEnqueueNDRangeKernel(next, kernel, 1, NULL, &(size_t){1}, NULL, 1, &earlier, &event)) exit(1);
        clReleaseEvent(earlier);
        (done + 1) % 100 ? clFlush(next) : clFinish(next);
    }
    return began;
}

int main(int count, char **words) {
    struct rusage usage;
    if (count != 4) return 2;
    long first = atol(words[2]), second = atol(words[3]);
    int is_heat = !strcmp(words[1], "heat");
    if (first < 1 || second < 1 || (!is_heat && second > MOST_QUEUES)) return 2;
    start();
    double began = is_heat ? heat(first, second) : commands(first, second);
    double each = (now() - began) / (double)(is_heat ? second : first);
    getrusage(RUSAGE_SELF, &usage);
    printf("%.2f %.1f\n", each, (double)usage.ru_maxrss / 1024);
    return 0;
}
