/* Prints the microseconds of a tiny launch with its three arguments, and of one clSetKernelArg.
   Usage: time_launches LAUNCHES CALLS THREADS [floor]
   With "floor" it takes the time of each launch itself, which no profiler can beat. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 100, MOST_THREADS = 64 };

static long launches, calls;
static int is_floor;
static cl_device_id device;
static cl_context context;
static cl_program program;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void run_batch(cl_command_queue queue, cl_kernel kernel, cl_mem sums) {
    const size_t width = 32;
    cl_event events[BATCH];
    for (int index = 0; index < BATCH; index++) {
        const float weight = 0.5f;
        clSetKernelArg(kernel, 0, sizeof sums, &sums);
        clSetKernelArg(kernel, 1, sizeof index, &index);
        clSetKernelArg(kernel, 2, sizeof weight, &weight);
        cl_event *event = is_floor ? &events[index] : NULL;
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &width, NULL, 0, NULL, event)) exit(1);
    }
    clFinish(queue);
    for (int index = 0; is_floor && index < BATCH; index++) {
        cl_ulong time;
        clGetEventProfilingInfo(events[index], CL_PROFILING_COMMAND_START, sizeof time, &time, NULL);
        clGetEventProfilingInfo(events[index], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
        clReleaseEvent(events[index]);
    }
}

static void *measure(void *result) {
    cl_command_queue queue =
        clCreateCommandQueue(context, device, is_floor ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    cl_mem sums = clCreateBuffer(context, CL_MEM_READ_WRITE, 1024, NULL, NULL);
    run_batch(queue, kernel, sums);

    double start = now();
    for (long done = 0; done < launches; done += BATCH) run_batch(queue, kernel, sums);
    double middle = now();
    for (int done = 0; done < calls; done++) clSetKernelArg(kernel, 1, sizeof done, &done);
    ((double *)result)[0] = (middle - start) / (double)launches;
    ((double *)result)[1] = (now() - middle) / (double)calls;

    clReleaseMemObject(sums);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    return NULL;
}

int main(int count, char **arguments) {
    const char *source = "kernel void add(global float *sums, int term, float weight) {"
                         "    sums[get_global_id(0)] += term * weight; }";
    if (count < 4) return 2;
    launches = atol(arguments[1]), calls = atol(arguments[2]), is_floor = count > 4;
    int threads = atoi(arguments[3]) % MOST_THREADS;
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL)) return 1;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;

    pthread_t others[MOST_THREADS];
    double results[MOST_THREADS][2];
    for (int index = 1; index < threads; index++)
        pthread_create(&others[index], NULL, measure, results[index]);
    measure(results[0]);
    for (int index = 1; index < threads; index++) pthread_join(others[index], NULL);
    printf("%.4f %.4f\n", results[0][0], results[0][1]);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
