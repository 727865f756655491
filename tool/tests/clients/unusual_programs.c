/* Programs that do what could expose the layer, or keep it from the tool. */
#include "scenarios.h"
#include <setjmp.h>

static void poll_until_done(cl_event polled) {
    cl_int state = CL_QUEUED;
    while (state > 0) {
        clGetEventInfo(polled, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        usleep(100);
    }
}

/* A call that takes no lock in the driver, so that only the layer could be harmed in it. */
static void query(void) {
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(cl_device_type), numbers, NULL);
}

static void polling(void) {
    for (int round = 0; round < 50; round++) {
        cl_mem one = clCreateBuffer(context, 0, 1 << 20, NULL, NULL);
        clSetMemObjectDestructorCallback(one, note_destruction, NULL);
        clEnqueueWriteBuffer(queue, one, CL_FALSE, 0, 4, numbers, 0, NULL, &event);
        clFlush(queue);
        poll_until_done(event);
        clReleaseEvent(event);
        clReleaseMemObject(one);
        while (destroyed <= round) usleep(100);
    }
    puts("all destroyed");
}

/* Ends once the driver has destroyed a buffer on which a command was waiting at its release. */
static void awaited_destructor(void) {
    clSetMemObjectDestructorCallback(buffer, note_destruction, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, numbers, 1, &gate, &event);
    clFlush(queue);
    clReleaseEvent(event);
    clReleaseMemObject(buffer);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    while (!destroyed) usleep(1000);
    puts("destroyed");
}

static _Atomic int step;

static void await_step(int wanted) {
    while (step != wanted) usleep(100);
}

static void release_and_wait(cl_event ended, cl_int status, void *memory) {
    clReleaseMemObject(memory);
    step = 1;
    await_step(2);
    step = 3;
}

static void callback_that_waits(void) {
    cl_mem other = clCreateBuffer(context, 0, 4, NULL, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, numbers, 1, &gate, &event);
    clSetEventCallback(event, CL_COMPLETE, release_and_wait, buffer);
    clFlush(queue);
    clSetUserEventStatus(gate, CL_COMPLETE);
    await_step(1);
    clReleaseMemObject(other);
    step = 2;
    await_step(3);
    puts("done");
}

/* A driver lets go of a command a little after its end, so this prints the least of many counts. */
#define SHOW_REFERENCES(function, object, name) \
    do { \
        cl_uint count = 0, least = -1; \
        for (int round = 0; round < 100; round++) { \
            function(object, name, sizeof count, &count, NULL); \
            if (count < least) least = count; \
            usleep(1000); \
        } \
        printf("%s %u\n", #object, least); \
    } while (0)

static void reference_counts(void) {
    cl_sampler sampler = clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);
    set_arguments();
    for (int round = 0; round < 6; round++) {
        launch(8, 0, &event);
        clReleaseEvent(event);
    }
    launch(8, 0, &event);
    clFlush(queue);
    poll_until_done(event);
    SHOW_REFERENCES(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT);
    SHOW_REFERENCES(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT);
    SHOW_REFERENCES(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT);
    SHOW_REFERENCES(clGetSamplerInfo, sampler, CL_SAMPLER_REFERENCE_COUNT);
    SHOW_REFERENCES(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT);
}

static void query_at_exit(void) {
    query();
    puts("ended");
}

static void quit(int number) {
    exit(0);
}

static void exit_in_signal_handler(void) {
    atexit(query_at_exit);
    signal(SIGALRM, quit);
    ualarm(20000, 0);
    for (;;) query();
}

static void *query_until_cancelled(void *unused) {
    for (;;) {
        query();
        pthread_testcancel();
    }
    return NULL;
}

static void cancelled_threads(void) {
    for (int round = 0; round < 5; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, query_until_cancelled, NULL);
        usleep(5000);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    printf("%d", clFinish(queue));
}

static void *allocate_and_fail(void *unused) {
    clReleaseMemObject(clCreateBuffer(context, 0, 4, NULL, NULL));
    printf("%d", clSetKernelArg(kernel, 1, 8, numbers));
    return NULL;
}

static void small_stack(void) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 32 << 10);
    pthread_t thread;
    pthread_create(&thread, &small, allocate_and_fail, NULL);
    pthread_join(thread, NULL);
}

static jmp_buf before_build;

static void leave(cl_program built, void *unused) {
    longjmp(before_build, 1);
}

/* These calls come from deeper on the stack than the build, as those of its callback would. */
static void calls_from_deeper(void) {
    volatile char room[1 << 16];
    room[0] = 0;
    for (int round = room[0]; round < 6; round++) {
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, numbers, 0, NULL, &event);
        clReleaseEvent(event);
    }
    clFinish(queue);
    SHOW_REFERENCES(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT);
    awaited_destructor();
}

static void callback_left_by_longjmp(void) {
    if (!setjmp(before_build)) clBuildProgram(program_of("kernel void empty() {}"), 0, NULL, "", leave, NULL);
    calls_from_deeper();
}

#define SHOW_ERRNO(call) \
    do { \
        errno = EDOM; \
        call; \
        printf("%d ", errno); \
        fflush(stdout); \
    } while (0)

static void errno_after_calls(void) {
    SHOW_ERRNO(clSetKernelArg(kernel, 9, 8, (void *)4096));
    SHOW_ERRNO(set_arguments());
    SHOW_ERRNO(clFlush(NULL));
    SHOW_ERRNO(clRetainContext(context));
    SHOW_ERRNO(clCreateBuffer(context, 0, 0, NULL, NULL));
    if (fork() == 0) {
        SHOW_ERRNO(clRetainContext(context));
        _exit(0);
    }
    wait(NULL);
}

static void bad_pointers(void) {
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, &buffer, sizeof buffer);
    clSetKernelArg(kernel, 0, sizeof buffer, page);
    mprotect(page, 4096, PROT_NONE);
    printf("%d ", !clCreateKernel(NULL, page, NULL));
    printf("%d ", clGetDeviceInfo(device, 0, 8, page, page));
    printf("%d ", clEnqueueReadBufferRect(queue, NULL, CL_TRUE, page, page, page, 0, 0, 0, 0, page, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(NULL, kernel, 3, page, page, page, 2, page, page));
    printf("%d ", clSetKernelArg(kernel, 1, 8, page));
    printf("%d ", clSetKernelArg(kernel, 9, 8, page));
}

/* A program from a binary has no source to tell its parameters' types. */
static cl_program through_binary(const char *source) {
    cl_program built = build(source);
    size_t size;
    clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    built = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    clBuildProgram(built, 0, NULL, "", NULL, NULL);
    return built;
}

static void seeming_misuse(void) {
    /* The number only looks like a released buffer. */
    cl_kernel tag = kernel_in(through_binary("kernel void tag(ulong number) {}"), "tag");
    clReleaseMemObject(buffer);
    expect(clSetKernelArg(tag, 0, sizeof buffer, &buffer) == CL_SUCCESS);
    expect(clEnqueueTask(queue, tag, 0, NULL, NULL) == CL_SUCCESS);
    clFinish(queue);
    /* The first free fails, so the second is no double free. */
    void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
    expect(clEnqueueSVMFree(queue, 1, &block, NULL, NULL, 1, NULL, NULL) != CL_SUCCESS);
    clSVMFree(context, block);
}

static void set_wrong_size(void) {
    clSetKernelArg(kernel, 1, sizeof(double), &(double){0});
}

static void mistake_at_exit(void) {
    atexit(set_wrong_size);
    kernel = kernel_in(build("kernel void late(int a, int b) {}"), "late");
}

/* A failed call, by which a test knows that a process was seen. */
static void mistake(void) {
    clCreateBuffer(context, 0, 0, NULL, NULL);
}

static void many_mistakes(void) {
    for (int round = 0; round < 50000; round++) mistake();
}

static void forty_workers(void) {
    int gate[2];
    expect(pipe(gate) == 0);
    for (int worker = 0; worker < 40; worker++) {
        if (fork() != 0) continue;
        close(gate[1]);
        mistake();
        _exit(read(gate[0], numbers, 1));
    }
    usleep(200000);
    close(gate[1]);
    while (wait(NULL) > 0) {}
}

/* The worker gives up each right that the variable CONFINE names, and then makes a mistake. */
static void confined_worker(void) {
    const char *names = getenv("CONFINE");
    if (names && fork() == 0) {
        if (strstr(names, "network")) expect(syscall(SYS_unshare, CLONE_NEWNET) == 0);
        if (strstr(names, "root")) expect(chroot("home") == 0);
        if (strstr(names, "user")) expect(setuid(65534) == 0);
        if (strstr(names, "file-size")) expect(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0}) == 0);
        if (strstr(names, "descriptors")) expect(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}) == 0);
        mistake();
        _exit(0);
    }
    wait(NULL);
}

static void stopping_the_tool(void) {
    kill(getppid(), SIGSTOP);
    for (int round = 0; round < 200000; round++) query();
    kill(getppid(), SIGCONT);
}

static volatile sig_atomic_t caught;

static void note_signal(int number) {
    caught = number;
}

static void uncommon_signals(void) {
    const int all[] = {SIGXCPU, SIGIO, SIGRTMIN, SIGRTMAX};
    for (size_t index = 0; index < sizeof all / sizeof *all; index++) {
        signal(all[index], note_signal);
        kill(getppid(), all[index]);
        while (caught != all[index]) usleep(1000);
    }
    puts("all caught");
}

static void killing_the_tool(void) {
    kill(getppid(), SIGKILL);
    for (int round = 0; round < 100000; round++) set_arguments();
    const char *settings = getenv("OCL_LOADER_INSPECT");
    if (settings) puts(strchr(settings, '/'));
}

/* Prints the peak memory of this process and of the tool, after ROUNDS launches. */
static void many_launches(void) {
    const char *rounds = getenv("ROUNDS");
    for (int left = rounds ? atoi(rounds) : 0; left > 0; left--) {
        set_arguments();
        launch(1, 0, &event);
        clReleaseEvent(event);
        if (left % 1000 == 0) {
            usleep(100);
            clFinish(queue);
        }
    }
    char command[99];
    sprintf(command, "grep -h VmHWM /proc/%d/status /proc/%d/status", getpid(), getppid());
    expect(system(command) == 0);
}

int main(void) {
    return run_scenario((struct scenario[]){
        SCENARIO(polling), SCENARIO(awaited_destructor), SCENARIO(callback_that_waits), SCENARIO(reference_counts),
        SCENARIO(exit_in_signal_handler), SCENARIO(cancelled_threads),
        SCENARIO(small_stack), SCENARIO(callback_left_by_longjmp), SCENARIO(errno_after_calls),
        SCENARIO(bad_pointers), SCENARIO(seeming_misuse), SCENARIO(mistake_at_exit), SCENARIO(mistake),
        SCENARIO(many_mistakes), SCENARIO(forty_workers), SCENARIO(confined_worker), SCENARIO(stopping_the_tool),
        SCENARIO(uncommon_signals), SCENARIO(killing_the_tool), SCENARIO(many_launches), {0}});
}
