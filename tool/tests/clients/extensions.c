// Uses the functions that drivers hand out by name, on each platform in turn.
// Usage: extensions SCENE [misuse]. With `misuse`, a scene also uses what it has released.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 4096, ROUNDS = 3, MOST_PLATFORMS = 4 };

// The types are spelt out, since each release of the headers has other versions of them.
#define LOOK_UP(result, name, ...) \
    result (CL_API_CALL *name)(__VA_ARGS__) = clGetExtensionFunctionAddressForPlatform(platform, #name)
#define EVENTS cl_uint, const cl_event *, cl_event *

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static int misuses;
static const size_t one = 1;

static void expect(int is_true, int line) {
    if (!is_true) {
        printf("line %d has failed\n", line);
        exit(9);
    }
}
#define SUCCEEDS(status) expect((status) == CL_SUCCESS, __LINE__)

static cl_int launch(cl_command_queue on) {
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
}

static void unified_memory(void) {
    LOOK_UP(void *, clDeviceMemAllocINTEL, cl_context, cl_device_id, void *, size_t, cl_uint, cl_int *);
    LOOK_UP(cl_int, clEnqueueMemcpyINTEL, cl_command_queue, cl_bool, void *, void *, size_t, EVENTS);
    LOOK_UP(cl_int, clSetKernelArgMemPointerINTEL, cl_kernel, cl_uint, void *);
    LOOK_UP(cl_int, clMemBlockingFreeINTEL, cl_context, void *);
    char sent[BYTES] = "text", received[BYTES] = "";
    cl_int status;
    void *block = clDeviceMemAllocINTEL(context, device, NULL, BYTES, 0, &status);
    SUCCEEDS(status);
    SUCCEEDS(clEnqueueMemcpyINTEL(queue, CL_FALSE, block, sent, BYTES, 0, NULL, NULL));
    SUCCEEDS(clEnqueueMemcpyINTEL(queue, CL_TRUE, received, block, BYTES, 0, NULL, NULL));
    SUCCEEDS(strcmp(sent, received));
    SUCCEEDS(clSetKernelArgMemPointerINTEL(kernel, 0, block));
    SUCCEEDS(clMemBlockingFreeINTEL(context, block));
    if (misuses) {
        launch(queue);
        clMemBlockingFreeINTEL(context, block);
        clDeviceMemAllocINTEL(context, device, NULL, 777, 0, NULL);
    }
}

static void command_buffer(void) {
    LOOK_UP(void *, clCreateCommandBufferKHR, cl_uint, cl_command_queue *, void *, cl_int *);
    LOOK_UP(cl_int, clCommandNDRangeKernelKHR, void *, void *, void *, cl_kernel, cl_uint, void *,
            const size_t *, void *, cl_uint, void *, void *, void *);
    LOOK_UP(cl_int, clFinalizeCommandBufferKHR, void *);
    LOOK_UP(cl_int, clEnqueueCommandBufferKHR, cl_uint, void *, void *, EVENTS);
    LOOK_UP(cl_int, clReleaseCommandBufferKHR, void *);
    cl_int status;
    void *commands = clCreateCommandBufferKHR(1, &queue, NULL, &status);
    SUCCEEDS(status);
    SUCCEEDS(clCommandNDRangeKernelKHR(commands, NULL, NULL, kernel, 1, NULL, &one, NULL, 0, NULL, NULL, NULL));
    SUCCEEDS(clFinalizeCommandBufferKHR(commands));
    for (int round = 0; round < ROUNDS; round++) {
        SUCCEEDS(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL));
        SUCCEEDS(clFinish(queue));
    }
    // The command buffer keeps the old one.
    SUCCEEDS(clReleaseMemObject(buffer));
    buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    SUCCEEDS(clReleaseCommandBufferKHR(commands));
    SUCCEEDS(clReleaseMemObject(buffer));
    buffer = clCreateBuffer(context, 0, BYTES + 8, NULL, NULL);
    if (misuses)
        clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL);
}

// As `cl_khr_command_buffer` was before 0.9.5.
static void old_command_buffer(void) {
    LOOK_UP(void *, clCreateCommandBufferKHR, cl_uint, cl_command_queue *, void *, cl_int *);
    LOOK_UP(cl_int, clCommandBarrierWithWaitListKHR, void *, void *, cl_uint, void *, cl_uint *, void *);
    cl_uint sync_point = 0;
    void *commands = clCreateCommandBufferKHR(1, &queue, NULL, NULL);
    SUCCEEDS(clCommandBarrierWithWaitListKHR(commands, NULL, 0, NULL, &sync_point, NULL));
    expect(sync_point != 0, __LINE__);
}

static void sharing(void) {
    LOOK_UP(void *, clCreateSemaphoreWithPropertiesKHR, cl_context, const cl_ulong *, cl_int *);
    LOOK_UP(cl_int, clEnqueueSignalSemaphoresKHR, cl_command_queue, cl_uint, void **, void *, EVENTS);
    LOOK_UP(cl_int, clEnqueueWaitSemaphoresKHR, cl_command_queue, cl_uint, void **, void *, EVENTS);
    LOOK_UP(cl_int, clReleaseSemaphoreKHR, void *);
    LOOK_UP(cl_int, clEnqueueAcquireExternalMemObjectsKHR, cl_command_queue, cl_uint, cl_mem *, EVENTS);
    LOOK_UP(cl_int, clEnqueueReleaseExternalMemObjectsKHR, cl_command_queue, cl_uint, cl_mem *, EVENTS);
    const cl_ulong binary[] = {0x203D, 1, 0};
    void *semaphore = clCreateSemaphoreWithPropertiesKHR(context, binary, NULL);
    SUCCEEDS(clEnqueueSignalSemaphoresKHR(queue, 1, &semaphore, NULL, 0, NULL, NULL));
    SUCCEEDS(clEnqueueWaitSemaphoresKHR(queue, 1, &semaphore, NULL, 0, NULL, NULL));
    SUCCEEDS(clEnqueueAcquireExternalMemObjectsKHR(queue, 1, &buffer, 0, NULL, NULL));
    SUCCEEDS(clEnqueueReleaseExternalMemObjectsKHR(queue, 1, &buffer, 0, NULL, NULL));
    SUCCEEDS(clFinish(queue));
    SUCCEEDS(clReleaseSemaphoreKHR(semaphore));
    if (misuses) {
        clEnqueueWaitSemaphoresKHR(queue, 1, &semaphore, NULL, 0, NULL, NULL);
        clReleaseMemObject(buffer);
        clEnqueueAcquireExternalMemObjectsKHR(queue, 1, &buffer, 0, NULL, NULL);
        buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    }
}

static void use_queue_from(const char *function) {
    cl_command_queue (CL_API_CALL *create)(cl_context, cl_device_id, void *, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(platform, function);
    cl_command_queue made = create(context, device, NULL, NULL);
    SUCCEEDS(launch(made));
    SUCCEEDS(clFinish(made));
    SUCCEEDS(clReleaseCommandQueue(made));
    if (misuses)
        clFlush(made);
}

static void khr_forms(void) {
    LOOK_UP(cl_program, clCreateProgramWithILKHR, cl_context, const void *, size_t, cl_int *);
    use_queue_from("clCreateCommandQueueWithPropertiesKHR");
    cl_program program = clCreateProgramWithILKHR(context, "code", 4, NULL);
    if (!misuses)
        clReleaseProgram(program);
}

static void unknown_function(void) {
    use_queue_from("clCreateQueueFAKE");
}

static void play(void (*scene)(void)) {
    const char *source = "kernel void square(global int *out) { *out *= *out; }";
    SUCCEEDS(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    SUCCEEDS(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    kernel = clCreateKernel(program, "square", NULL);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, (char[BYTES]){0}, NULL);
    SUCCEEDS(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    scene();
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(int count, char **words) {
#define SCENE(name) {#name, name}
    const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(unified_memory), SCENE(command_buffer), SCENE(old_command_buffer),
                  SCENE(sharing),        SCENE(khr_forms),      SCENE(unknown_function)};
    size_t scene = 0;
    while (count < 2 || strcmp(words[1], scenes[scene].name))
        expect(++scene < sizeof scenes / sizeof *scenes, __LINE__);
    misuses = count > 2;

    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    SUCCEEDS(clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count));
    for (cl_uint index = 0; index < platform_count && index < MOST_PLATFORMS; index++) {
        platform = platforms[index];
        play(scenes[scene].run);
    }
    return 0;
}
