/* What the small programs in the tests of check, trace and profile start from. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem buffer;
static cl_event event;
static int numbers[256];
static _Atomic int destroyed;

static void note_destruction(cl_mem memory, void *unused) {
    destroyed++;
}

static cl_program build(const char *source) {
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(built, 0, NULL, "-w", NULL, NULL);
    return built;
}

static void start(void) {
    assert(!clGetPlatformIDs(1, &platform, NULL));
    assert(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = build("kernel void grow(global int *numbers, int amount) {"
                    "    numbers[get_global_id(0)] += amount; }");
    kernel = clCreateKernel(program, "grow", NULL);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
}

static void set_arguments(void) {
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, sizeof(int), &(int){1});
}

static cl_int launch(size_t global, size_t local, cl_event *done) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, done);
}

static void finish(void) {
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
