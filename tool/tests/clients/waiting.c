/* Launches that wait for the host, hang or crash. */
#include "scenarios.h"

static volatile int *new_flag(void) {
    volatile int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(int), 0);
    *flag = 0;
    return flag;
}

static void start_on_flag(const char *source, const char *name, volatile int *flag) {
    cl_kernel made = kernel_in(build(source), name);
    clSetKernelArgSVMPointer(made, 0, (void *)flag);
    assert(!clEnqueueTask(queue, made, 0, NULL, NULL));
    clFlush(queue);
}

static void behind_a_user_event(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
    set_arguments();
    launch(256, 0, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    show();
}

static void behind_an_unflushed_queue(void) {
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    clEnqueueFillBuffer(other, buffer, &(int){4}, sizeof(int), 0, sizeof numbers, 0, NULL, &event);
    set_arguments();
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){256}, NULL, 1, &event, NULL);
    clFlush(other);
    show();
}

static void kernel_waits_for_the_host(void) {
    volatile int *flag = new_flag();
    start_on_flag("kernel void spin(global volatile int *flag) { while (!*flag); }", "spin", flag);
    set_arguments();
    launch(256, 0, NULL);
    *flag = 1;
    show();
}

static void crash(void) {
    /* The loop gives the host the time to begin its wait. */
    const char *source = "kernel void crash(global volatile int *a, long at) {"
                         "    for (int i = 0; i < 1 << 28; i++) a[0] = i;"
                         "    a[at] = 1;"
                         "}";
    build("kernel void broken() { oops; }");
    cl_kernel made = kernel_in(build(source), "crash");
    SET_OBJECTS(made, buffer);
    clSetKernelArg(made, 1, sizeof(cl_long), &(cl_long){(cl_long)1 << 39});
    run_and_wait(made, 1, 0);
}

static void host_crashes(void) {
    set_arguments();
    launch(256, 0, NULL);
    *(volatile int *)8 = 1;
}

static void hang(void) {
    volatile int *flag = new_flag();
    start_on_flag("kernel void hang(global volatile int *flag) { for (*flag = 1; *flag;); }", "hang", flag);
    while (!*flag) sched_yield();
    raise(SIGKILL);
}

int main(void) {
    static const struct scenario scenarios[] = {
        SCENARIO(behind_a_user_event),
        SCENARIO(behind_an_unflushed_queue),
        SCENARIO(kernel_waits_for_the_host),
        SCENARIO(crash),
        SCENARIO(host_crashes),
        SCENARIO(hang),
        {0},
    };
    return run_scenario(scenarios);
}
