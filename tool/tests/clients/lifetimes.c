/* Programs that use an object after its release, and correct ones that only seem to. */
#include "scenarios.h"

/* In each faulty one, the creation, the release and the misuse stand on consecutive lines. */

static void buffer_released_twice(void) {
    cl_mem own = clCreateBuffer(context, 0, 64, NULL, NULL);
    clReleaseMemObject(own);
    expect(clReleaseMemObject(own) < 0);
}

static void released_buffer_retained(void) {
    cl_mem own = clCreateBuffer(context, 0, 64, NULL, NULL);
    clReleaseMemObject(own);
    expect(clRetainMemObject(own) < 0);
}

static void released_buffer_as_argument(void) {
    cl_mem own = clCreateBuffer(context, 0, 64, NULL, NULL);
    clReleaseMemObject(own);
    expect(clSetKernelArg(kernel, 0, sizeof own, &own) < 0);
}

static cl_mem as_argument(cl_mem memory) {
    set_arguments();
    clSetKernelArg(kernel, 0, sizeof memory, &memory);
    return memory;
}

static void argument_released_before_launch(void) {
    cl_mem own = as_argument(clCreateBuffer(context, 0, 64, NULL, NULL));
    clReleaseMemObject(own);
    expect(launch(8, 0, NULL) < 0);
}

static void released_event_awaited(void) {
    clEnqueueMarker(queue, &event);
    clReleaseEvent(event);
    expect(clEnqueueBarrierWithWaitList(queue, 1, &event, NULL) < 0);
}

static cl_context with_buffer(cl_context owner) {
    clCreateBuffer(owner, 0, 8, NULL, NULL);
    return owner;
}

static void context_with_buffer_released_twice(void) {
    cl_context own = with_buffer(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    clReleaseContext(own);
    expect(clReleaseContext(own) < 0);
}

static void block_freed_twice(void) {
    void *own = clSVMAlloc(context, 0, 64, 0);
    clSVMFree(context, own);
    clSVMFree(context, own);
}

/* The rest are correct, and leak nothing. */

static void failed_queries(void) {
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    clGetDeviceInfo(device, 0x4000, 4, numbers, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 4, numbers, NULL);
    finish();
}

static void release_at_exit(void) {
    atexit(finish);
}

static void free_first_block(cl_command_queue its, cl_uint count, void **blocks, void *unused) {
    clSVMFree(context, *blocks);
}

static void free_in_callback(void) {
    void *block = clSVMAlloc(context, 0, 64, 0);
    clEnqueueSVMFree(queue, 1, &block, free_first_block, NULL, 0, NULL, NULL);
    clFinish(queue);
    finish();
}

static void ask_program(cl_program linked, void *unused) {
    expect(clGetProgramInfo(linked, CL_PROGRAM_NUM_DEVICES, 4, numbers, NULL) == CL_SUCCESS);
}

static void program_used_before_link_returns(void) {
    cl_program part = program_of("kernel void k() {}");
    clCompileProgram(part, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
    for (int round = 0; round < 12; round++)
        clReleaseProgram(clLinkProgram(context, 0, NULL, NULL, 1, &part, ask_program, NULL, NULL));
    clReleaseProgram(part);
    finish();
}

static void search_for_a_device_type(void) {
    finish();
    for (int round = 0; round < 40; round++) {
        cl_device_type type = round % 2 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
        context = clCreateContextFromType(NULL, type, NULL, NULL, NULL);
        if (context) clReleaseContext(context);
    }
}

/* The queue keeps the context, and the kernel the program. */
static void parents_kept_by_children(void) {
    clReleaseContext(context);
    clReleaseProgram(program);
    clRetainProgram(program);
    clRetainContext(context);
    finish();
}

static void buffer_kept_by_sub_buffer(void) {
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8}, NULL);
    clReleaseMemObject(buffer);
    set_arguments();
    launch(8, 0, NULL);
    clFinish(queue);
    buffer = part;
    finish();
}

static void queue_kept_by_event(void) {
    clEnqueueMarker(queue, &event);
    clReleaseCommandQueue(queue);
    clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    clRetainCommandQueue(queue);
    clReleaseEvent(event);
    finish();
}

static void ask_event(cl_event ended, cl_int state, void *unused) {
    expect(clGetEventInfo(ended, CL_EVENT_COMMAND_TYPE, 4, numbers, NULL) == CL_SUCCESS);
}

static void event_kept_by_callback(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueMarkerWithWaitList(queue, 1, &gate, &event);
    clSetEventCallback(event, CL_COMPLETE, ask_event, NULL);
    clReleaseEvent(event);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
    finish();
}

static void *create_and_release(void *unused) {
    for (int round = 0; round < 20000; round++) clReleaseMemObject(clCreateBuffer(context, 0, 8, NULL, NULL));
    return NULL;
}

static void addresses_reused_by_two_threads(void) {
    pthread_t other;
    pthread_create(&other, NULL, create_and_release, NULL);
    create_and_release(NULL);
    pthread_join(other, NULL);
    finish();
}

static void number_like_a_released_handle(void) {
    cl_program other = build("kernel void k(ulong number) {}");
    cl_kernel plain = kernel_in(other, "k");
    finish();
    expect(clSetKernelArg(plain, 0, sizeof buffer, &buffer) == CL_SUCCESS);
    clReleaseKernel(plain);
    clReleaseProgram(other);
}

static void release_in_child_and_parent(void) {
    if (fork() == 0) {
        clReleaseKernel(kernel);
        _exit(0);
    }
    wait(NULL);
    finish();
}

int main(void) {
    return run_scenario((struct scenario[]){
        SCENARIO(buffer_released_twice), SCENARIO(released_buffer_retained), SCENARIO(released_buffer_as_argument),
        SCENARIO(argument_released_before_launch), SCENARIO(released_event_awaited),
        SCENARIO(context_with_buffer_released_twice), SCENARIO(block_freed_twice), SCENARIO(failed_queries),
        SCENARIO(release_at_exit), SCENARIO(free_in_callback), SCENARIO(program_used_before_link_returns),
        SCENARIO(search_for_a_device_type), SCENARIO(parents_kept_by_children), SCENARIO(buffer_kept_by_sub_buffer),
        SCENARIO(queue_kept_by_event), SCENARIO(event_kept_by_callback), SCENARIO(addresses_reused_by_two_threads),
        SCENARIO(number_like_a_released_handle), SCENARIO(release_in_child_and_parent), {0}});
}
