/* Correct programs that look wrong, or that a checker could break. Each prints what it has seen. */
#include "scenarios.h"

enum { SIZE = sizeof numbers };

static _Atomic int is_freed;

/* Keeps the queue busy for a while, so that the commands behind it are certainly pending. */
static void enqueue_slow_kernel(cl_event *done) {
    cl_kernel slow = kernel_in(
        build("kernel void slow(global volatile int *a) { for (int i = 0; i < 50000000; i++) a[255] = 0; }"), "slow");
    SET_OBJECTS(slow, buffer);
    assert(!clEnqueueTask(queue, slow, 0, NULL, done));
}

static char *new_source(void) {
    char *source = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(source, 7, SIZE);
}

static void free_source(void *source) {
    memset(source, 1, SIZE);
    mprotect(source, SIZE, PROT_NONE);
    is_freed = 1;
}

static void wait_until_freed(void) {
    clFlush(queue);
    while (!is_freed) usleep(1000);
    printf("%d\n", clFinish(queue));
}

static void on_destruction(cl_mem memory, void *source) {
    (void)memory;
    free_source(source);
}

static void source_freed_by_destructor(void) {
    char *source = new_source();
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, source, 0, NULL, NULL);
    set_arguments();
    launch(256, 0, NULL);
    clSetMemObjectDestructorCallback(buffer, on_destruction, source);
    clReleaseMemObject(buffer);
    wait_until_freed();
}

static void on_free(cl_command_queue own, cl_uint count, void **blocks, void *source) {
    cl_context its = NULL;
    assert(count == 1 && !clGetCommandQueueInfo(own, CL_QUEUE_CONTEXT, sizeof its, &its, NULL));
    clSVMFree(its, blocks[0]);
    free_source(source);
}

/* The callback also uses its queue, which the program has released by then. */
static void source_freed_with_a_block(void) {
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    char *source = new_source();
    void *block = clSVMAlloc(context, 0, SIZE, 0);
    clEnqueueSVMMemcpy(other, CL_FALSE, block, source, SIZE, 0, NULL, NULL);
    clEnqueueSVMFree(other, 1, &block, on_free, source, 1, &gate, NULL);
    clReleaseCommandQueue(other);
    clSetUserEventStatus(gate, CL_COMPLETE);
    wait_until_freed();
}

static void source_reused_once_a_later_command_runs(void) {
    cl_int status = CL_QUEUED;
    char *source = new_source();
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, source, 0, NULL, NULL);
    enqueue_slow_kernel(&event);
    clFlush(queue);
    while (status > CL_RUNNING) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    source[0]++;
    show();
}

static void source_reused_once_a_kernel_says_so(void) {
    volatile int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(int), 0);
    cl_kernel tell = kernel_in(build("kernel void tell(global volatile int *flag) { *flag = 1; }"), "tell");
    char *source = new_source();
    *flag = 0;
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, source, 0, NULL, NULL);
    clSetKernelArgSVMPointer(tell, 0, (void *)flag);
    clEnqueueTask(queue, tell, 0, NULL, NULL);
    clFlush(queue);
    while (!*flag) usleep(100);
    free_source(source);
    show();
}

/* There are more tiles than the model keeps accesses of. */
static void many_tiles_read_and_then_written(void) {
    enum { TILES = 3000 };
    static int tiles[TILES];
    clEnqueueFillBuffer(queue, buffer, &(int){5}, sizeof(int), 0, SIZE, 0, NULL, NULL);
    enqueue_slow_kernel(NULL);
    for (int at = 0; at < TILES; at++) clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &tiles[at], 0, NULL, NULL);
    for (int at = 0; at < TILES; at++) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &tiles[at], 0, NULL, NULL);
    show();
}

static cl_event launch_behind(cl_event gate) {
    cl_event done = NULL;
    set_arguments();
    assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){256}, NULL, 1, &gate, &done));
    return done;
}

static void unmapped_before_the_gate_opens(void) {
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    int *mapped = clEnqueueMapBuffer(other, buffer, CL_TRUE, CL_MAP_WRITE, 0, SIZE, 0, NULL, NULL, NULL);
    launch_behind(gate);
    mapped[0] = 40;
    clEnqueueUnmapMemObject(other, buffer, mapped, 0, NULL, NULL);
    clFinish(other);
    clSetUserEventStatus(gate, CL_COMPLETE);
    show();
}

static void source_filled_before_the_gate_opens(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    char *source = new_source();
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, source, 1, &gate, NULL);
    source[0]++;
    clSetUserEventStatus(gate, CL_COMPLETE);
    show();
}

static void empty_launch_on_a_mapped_buffer(void) {
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, SIZE, 0, NULL, NULL, NULL);
    set_arguments();
    printf("%d\n", launch(0, 0, NULL));
    clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
    show();
}

/* The new buffer's guard is yet to be written. */
static void cancelled_launch(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    buffer = clCreateBuffer(context, 0, SIZE, NULL, NULL);
    event = launch_behind(gate);
    clFlush(queue);
    clSetUserEventStatus(gate, -1);
    printf("%d\n", clWaitForEvents(1, &event));
}

static void build_as_a_probe(void) {
    cl_program trial = program_of("kernel void k() { newer_builtin(); }");
    printf("%d\n", clBuildProgram(trial, 0, NULL, "", NULL, NULL));
    if (getenv("GIVES_UP")) exit(9);
}

/* An intermediate result, whose guard can be read only after the program has let go of it. */
static void released_while_pending(void) {
    for (int round = 0; round < 200; round++) {
        cl_mem own = clCreateBuffer(context, 0, 64 << 20, NULL, NULL);
        SET_OBJECTS(kernel, own);
        clSetKernelArg(kernel, 1, sizeof(int), &(int){1});
        launch(256, 0, NULL);
        clReleaseMemObject(own);
    }
    printf("%d\n", clFinish(queue));
}

static void block_used_while_its_free_waits(void) {
    void *block = clSVMAlloc(context, 0, SIZE, 0);
    cl_event gate = clCreateUserEvent(context, NULL);
    set_arguments();
    clSetKernelArgSVMPointer(kernel, 0, block);
    clEnqueueSVMFree(clCreateCommandQueue(context, device, 0, NULL), 1, &block, NULL, NULL, 1, &gate, NULL);
    run_and_wait(kernel, 256, 0);
    printf("%d\n", clSetUserEventStatus(gate, CL_COMPLETE));
}

static void destructor_set_after_the_release(void) {
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, SIZE}, NULL);
    set_arguments();
    SET_OBJECTS(kernel, part);
    launch(256, 0, NULL);
    clReleaseMemObject(buffer);
    clSetMemObjectDestructorCallback(buffer, on_destruction, new_source());
    clReleaseMemObject(part);
    wait_until_freed();
}

static void raise_flag(void *unused) {
    (void)unused;
    is_freed = 1;
}

static void ordered_by_a_native_kernel(void) {
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, numbers, 0, NULL, NULL);
    clEnqueueNativeKernel(queue, raise_flag, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);
    clFlush(queue);
    while (!is_freed) usleep(1000);
    clEnqueueWriteBuffer(clCreateCommandQueue(context, device, 0, NULL), buffer, CL_TRUE, 0, SIZE, numbers, 0, NULL, NULL);
    show();
}

static void listed_block_is_mapped(void) {
    void *block = clSVMAlloc(context, 0, SIZE, 0);
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof block, &block);
    clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, block, SIZE, 0, NULL, NULL);
    set_arguments();
    launch(256, 0, NULL);
    show();
}

static void first_launches_in_two_queues(void) {
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    buffer = clCreateBuffer(context, 0, SIZE, NULL, NULL);
    set_arguments();
    launch(256, 0, NULL);
    clEnqueueTask(other, kernel, 0, NULL, NULL);
    clFinish(queue);
    clFinish(other);
}

static void exit_without_handlers(void) {
    set_arguments();
    launch(256, 0, NULL);
    _exit(0);
}

int main(void) {
    static const struct scenario scenarios[] = {
        SCENARIO(source_freed_by_destructor),
        SCENARIO(source_freed_with_a_block),
        SCENARIO(source_reused_once_a_later_command_runs),
        SCENARIO(source_reused_once_a_kernel_says_so),
        SCENARIO(many_tiles_read_and_then_written),
        SCENARIO(unmapped_before_the_gate_opens),
        SCENARIO(source_filled_before_the_gate_opens),
        SCENARIO(empty_launch_on_a_mapped_buffer),
        SCENARIO(cancelled_launch),
        SCENARIO(build_as_a_probe),
        SCENARIO(released_while_pending),
        SCENARIO(block_used_while_its_free_waits),
        SCENARIO(destructor_set_after_the_release),
        SCENARIO(ordered_by_a_native_kernel),
        SCENARIO(listed_block_is_mapped),
        SCENARIO(first_launches_in_two_queues),
        SCENARIO(exit_without_handlers),
        {0},
    };
    return run_scenario(scenarios);
}
