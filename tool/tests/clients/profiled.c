/* Programs for the tests of profile. The tests find some lines by the comments at their ends. */
#include "scenarios.h"

static cl_ulong time_of(cl_event command, cl_profiling_info moment) {
    cl_ulong time = 0;
    clGetEventProfilingInfo(command, moment, sizeof time, &time, NULL);
    return time;
}

static cl_command_queue queue_with(cl_queue_properties flags) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags, 0};
    return clCreateCommandQueueWithProperties(context, device, properties, NULL);
}

static void one_launch(void) {
    set_arguments();
    launch(8, 0, NULL);
    clFinish(queue);
}

static void own_timing(void) {
    cl_ulong total = 0;
    queue = queue_with(CL_QUEUE_PROFILING_ENABLE);
    set_arguments();
    for (int round = 0; round < 700; round++) {
        launch(256, 0, &event);
        clWaitForEvents(1, &event);
        total += time_of(event, CL_PROFILING_COMMAND_END) - time_of(event, CL_PROFILING_COMMAND_START);
    }
    printf("%lu", total);
}

/* Prints all that would show that the tool has turned profiling on, or holds an event. */
static void queries(void) {
    const cl_command_queue queues[] = {queue, clCreateCommandQueueWithProperties(context, device, NULL, NULL),
                                       queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                       queue_with(CL_QUEUE_PROFILING_ENABLE)};
    set_arguments();
    for (int index = 0; index < 4; index++) {
        cl_ulong flags, list[3] = {0};
        size_t size;
        cl_uint references;
        queue = queues[index];
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
        printf("%d ", clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
        cl_event gate = clCreateUserEvent(context, NULL);
        clEnqueueTask(queue, kernel, 1, &gate, &event);
        clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL);
        clSetUserEventStatus(gate, CL_COMPLETE);
        clFinish(queue);
        int is_timed = time_of(event, CL_PROFILING_COMMAND_END) != 0;
        printf("%lu %zu %lu %u %d\n", flags, size, list[1], references, is_timed);
    }
}

static void wasteful(void) {
    for (int round = 0; round < 2000; round++)
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, numbers, 0, NULL, NULL);
    for (int round = 0; round < 3; round++) build("kernel void again() {}");
    clFinish(queue);
}

static void idle(void) {
    set_arguments();
    launch(8, 0, NULL);
    usleep(900000);
}

static void out_of_order(void) {
    queue = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    set_arguments();
    for (int round = 0; round < 300; round++) launch(256, 0, NULL);
    clFinish(queue);
}

static void use_spin(void) {
    kernel = kernel_in(build(text_of("profiled.cl")), "spin");
    set_arguments();
}

static void spin(int turns) {
    clSetKernelArg(kernel, 1, sizeof turns, &turns);
    clEnqueueTask(queue, kernel, 0, NULL, NULL); /* the wrapper's launch */
}

static void wrapper(void) {
    use_spin();
    for (int round = 0; round < 2; round++) spin(1); /* the short spins */
    spin(100000000); /* the long spin */
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, numbers, 0, NULL, NULL); /* the write */
    clFinish(queue); /* the wait */
}

static void slow_first_launch(void) {
    use_spin();
    for (int round = 0; round < 9; round++) spin(round ? 1 : 500000000);
    clFinish(queue);
}

/* It has the symbol of the C++ function `fill(int, char *)`. */
void mangled(void) __asm__("_Z4filliPc");
void mangled(void) {
    set_arguments();
    launch(8, 0, NULL);
    clFinish(queue);
}

static void only_compiled(void) {
    for (int round = 0; round < 3; round++)
        clCompileProgram(program_of("kernel void k() {}"), 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
}

static void build_and_run(cl_program built, const char *options) {
    clBuildProgram(built, 0, NULL, options, NULL, NULL);
    run_and_wait(kernel_in(built, "k"), 64, 8);
}

static cl_program from_binary_of(cl_program built) {
    size_t size;
    clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    cl_program loaded =
        clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    return loaded;
}

static void same_name(void) {
    const char *first = "kernel void k() {\n int a = 1;\n}", *second = "kernel void k() {\n\n int a = 2;\n}";
    cl_program one = program_of(first), two = program_of(second);
    build_and_run(one, "-w");
    build_and_run(two, "-w");
    build_and_run(program_of(first), "-w");
    build_and_run(program_of("kernel void k() {}"), "-w -D SIDE=3");
    build_and_run(program_of("kernel void k() {}"), "-w -D SIDE=21");
    build_and_run(from_binary_of(one), "-w -D LOADED");
    build_and_run(from_binary_of(two), "-w -D LOADED");
}

static void work_sizes(void) {
    /* On the heap, since the layer reads the stack in another way. */
    size_t *sizes = memcpy(malloc(4 * sizeof *sizes), (size_t[]){16, 4, 8, 2}, 4 * sizeof *sizes);
    set_arguments();
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, sizes, sizes + 2, 0, NULL, NULL);
    free(sizes);
    launch(32, 0, NULL);
    launch(32, 0, NULL);
    clFinish(queue);
}

static void pauses(void) {
    for (int round = 0; round < 2; round++) {
        one_launch();
        usleep(400000);
    }
}

static void blocked_command(void) {
    cl_event gate = clCreateUserEvent(context, NULL), done[1000];
    cl_mem other = clCreateBuffer(context, 0, 4, NULL, NULL);
    queue = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    clEnqueueReadBuffer(queue, other, CL_FALSE, 0, 4, numbers, 1, &gate, NULL);
    set_arguments();
    for (int round = 0; round < 1000; round++) launch(8, 0, &done[round]);
    clWaitForEvents(1000, done);
    _exit(0);
}

static void device_queue(void) {
    queue_with(CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    one_launch();
}

static void nothing(void) {}

static void gpu_device(void) {
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &(cl_uint){0});
}

static void gpu_context(void) {
    clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, NULL);
}

static void cpu_fallback(void) {
    gpu_device();
    one_launch();
}

/* Makes one error, and runs until it has seen a report in the file `out` that has its buffer. */
static void service(void) {
    one_launch();
    clFlush(NULL);
    clReleaseMemObject(buffer);
    buffer = clCreateBuffer(context, 0, 777777, NULL, NULL);
    while (system("grep -q ':777777[,}]' out")) usleep(10000);
    finish();
}

static cl_mem part_of(cl_mem whole) {
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}, NULL);
}

static void peak_in_the_middle(void) {
    clReleaseMemObject(buffer);
    clReleaseMemObject(clCreateBuffer(context, 0, 9000, NULL, NULL));
    void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 5000, 0);
    cl_mem parts[3];
    for (int index = 0; index < 3; index++) parts[index] = clCreateBuffer(context, 0, 2000, NULL, NULL);
    part_of(parts[0]);
    clEnqueueSVMFree(queue, 1, &block, NULL, NULL, 0, NULL, NULL);
    clFinish(queue);
    clCreateBuffer(context, 0, 4000, NULL, NULL);
}

/* Makes and releases ten buffers. `hold` makes an object that keeps one alive. */
static void release_held_buffers(cl_mem (*hold)(cl_mem), int releases_holder) {
    clReleaseMemObject(buffer);
    for (int round = 0; round < 10; round++) {
        cl_mem whole = clCreateBuffer(context, 0, 2000, NULL, NULL);
        cl_mem holder = hold ? hold(whole) : NULL;
        clReleaseMemObject(whole);
        if (releases_holder) clReleaseMemObject(holder);
    }
}

static cl_mem image_of(cl_mem whole) {
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = whole};
    return clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, NULL, NULL);
}

static void held_by_nothing(void) {
    release_held_buffers(NULL, 0);
}

static void held_by_sub_buffers(void) {
    release_held_buffers(part_of, 0);
}

static void held_by_images(void) {
    release_held_buffers(image_of, 0);
}

static void held_for_a_moment(void) {
    release_held_buffers(part_of, 1);
}

int main(void) {
    return run_scenario((struct scenario[]){
        SCENARIO(own_timing), SCENARIO(queries), SCENARIO(wasteful), SCENARIO(idle), SCENARIO(out_of_order),
        SCENARIO(wrapper), SCENARIO(slow_first_launch), SCENARIO(mangled), SCENARIO(only_compiled),
        SCENARIO(same_name), SCENARIO(work_sizes), SCENARIO(pauses), SCENARIO(blocked_command),
        SCENARIO(device_queue), SCENARIO(nothing), SCENARIO(gpu_device), SCENARIO(gpu_context),
        SCENARIO(cpu_fallback), SCENARIO(service), SCENARIO(peak_in_the_middle), SCENARIO(held_by_nothing),
        SCENARIO(held_by_sub_buffers), SCENARIO(held_by_images), SCENARIO(held_for_a_moment), {0}});
}
