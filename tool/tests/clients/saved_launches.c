/* Programs for the tests of capture, replay, compare and --nan. */
#include "scenarios.h"

static cl_kernel saved(const char *name) {
    return kernel_in(build(text_of("saved.cl")), name);
}

static cl_mem filled(cl_mem_flags flags, size_t size, int value) {
    cl_mem made = clCreateBuffer(context, flags, size, NULL, NULL);
    clEnqueueFillBuffer(queue, made, &value, sizeof value, 0, size, 0, NULL, NULL);
    return made;
}

static void no_launch(void) {
    set_arguments();
}

static void grow_once(void) {
    set_arguments();
    launch(256, 0, NULL);
    show();
}

static void refused_then_four(void) {
    set_arguments();
    launch(256, 7, NULL);
    for (int round = 0; round < 4; round++) launch(256, 0, NULL);
    show();
}

/* Runs each kernel of `kernels.cl` that the variable KERNELS names, on the fixture's buffer. */
static void named_kernels(void) {
    cl_program built = build(text_of("kernels.cl"));
    char *names = getenv("KERNELS");
    assert(names);
    for (const char *name = strtok(names, ","); name; name = strtok(NULL, ",")) {
        cl_kernel made = kernel_in(built, name);
        SET_OBJECTS(made, buffer);
        run_and_wait(made, 64, 0);
    }
    show();
}

static void no_memory(void) {
    cl_kernel made = saved("idle");
    SET_OBJECTS(made, NULL);
    run_and_wait(made, 1, 0);
}

static void large_then_small(void) {
    cl_kernel made = saved("idle");
    SET_OBJECTS(made, clCreateBuffer(context, 0, 64 << 20, NULL, NULL));
    run_and_wait(made, 1, 0);
    grow_once();
}

static void each_kind_of_argument(void) {
    cl_mem hidden = filled(CL_MEM_HOST_NO_ACCESS, 4096, 3);
    cl_mem low = clCreateSubBuffer(hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 1024}, NULL);
    cl_mem high = clCreateSubBuffer(hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 1024}, NULL);
    clReleaseMemObject(hidden);
    cl_kernel made = saved("mixed");
    SET_OBJECTS(made, low, high, buffer, NULL);
    clSetKernelArg(made, 4, 64, NULL);
    clSetKernelArg(made, 5, 8, (int[]){1, 20});
    clEnqueueNDRangeKernel(queue, made, 1, &(size_t){300}, &(size_t){1}, &(size_t){1}, 0, NULL, NULL);
    show();
}

static cl_mem image(cl_mem_flags flags, const cl_image_desc *shape, void *pixels) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR | flags, &format, shape, pixels, NULL);
}

static void images(void) {
    for (unsigned index = 0; index < 256; index++) numbers[index] = (int)(index * 0x01030507);
    cl_mem in = image(0, &(cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 8, 2, 0, 32}, numbers);
    cl_mem out = image(CL_MEM_HOST_NO_ACCESS, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 3}, numbers);
    cl_kernel made = saved("sample");
    SET_OBJECTS(made, in, clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, NULL), out);
    run_and_wait(made, 16, 0);
}

static void filters(void) {
    cl_program built = build(text_of("kernels.cl"));
    cl_mem in = image(0, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, 1}, (int[]){0, -1});
    cl_sampler linear = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
    const char *names[] = {"given_filter", "own_filter", "wrong_filter"};
    for (int index = 0; index < 3; index++) {
        cl_kernel made = kernel_in(built, names[index]);
        SET_OBJECTS(made, in, filled(0, 4, 0), linear);
        run_and_wait(made, 1, 0);
    }
}

static void pointers(void) {
    int *first = clSVMAlloc(context, 0, 64, 0), *second = clSVMAlloc(context, 0, 64, 0);
    int *targets[] = {first + 2, second + 1};
    char *table = clSVMAlloc(context, 0, 64, 0);
    clSVMAlloc(context, 0, 64, 0); /* Nothing points to this block, so it is not saved. */
    clEnqueueSVMMemFill(queue, first, &(int){5}, 4, 64, 0, NULL, NULL);
    clEnqueueSVMMemFill(queue, second, &(int){6}, 4, 64, 0, NULL, NULL);
    clEnqueueSVMMemFill(queue, table, &(int){0}, 4, 64, 0, NULL, NULL);
    clEnqueueSVMMemcpy(queue, CL_TRUE, table + 16, targets, 8, 0, NULL, NULL);
    cl_kernel made = saved("follow");
    SET_OBJECTS(made, buffer, targets[1]);
    clSetKernelArgSVMPointer(made, 2, table + 16);
    run_and_wait(made, 1, 0);
    show();
}

static void past_oclgrinds_limits(void) {
    cl_kernel made = saved("roomy");
    SET_OBJECTS(made, filled(0, 1 << 17, 3), buffer);
    clSetKernelArg(made, 2, 1 << 16, NULL);
    run_and_wait(made, 2048, 2048);
}

static void run_first(cl_program built) {
    cl_kernel made = kernel_in(built, "first");
    SET_OBJECTS(made, buffer);
    run_and_wait(made, 1, 0);
    show();
}

static void compile_with_header(cl_program unit, const char *options, const char *name, const char *text) {
    cl_program header = program_of(text);
    clCompileProgram(unit, 0, NULL, options, 1, &header, &name, NULL, NULL);
}

static void linked(void) {
    cl_program units[] = {program_of(text_of("main.cl")), program_of(text_of("part.cl"))};
    compile_with_header(units[0], "-DC=100 -I inc", "given/api.h", text_of("api.txt"));
    clCompileProgram(units[1], 0, NULL, "-Iinc", 0, NULL, NULL, NULL, NULL);
    run_first(clLinkProgram(context, 0, NULL, "", 2, units, NULL, NULL, NULL));
}

/* Builds one source twice, with the headers in the folders `a` and `b`. */
static void two_sets_of_headers(void) {
    for (int index = 0; index < 2; index++) {
        cl_program built = program_of(text_of("main.cl"));
        clBuildProgram(built, 0, NULL, index ? "-I b" : "-I a", NULL, NULL);
        run_first(built);
    }
}

int main(void) {
    return run_scenario((struct scenario[]){
        SCENARIO(no_launch), SCENARIO(grow_once), SCENARIO(refused_then_four), SCENARIO(named_kernels),
        SCENARIO(no_memory), SCENARIO(large_then_small), SCENARIO(each_kind_of_argument), SCENARIO(images),
        SCENARIO(filters), SCENARIO(pointers), SCENARIO(past_oclgrinds_limits), SCENARIO(linked),
        SCENARIO(two_sets_of_headers), {0}});
}
