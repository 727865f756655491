/* Programs for the tests of `check --deep`. Their kernels are in kernels.cl. */
#include "scenarios.h"

enum { COUNT = 256, SIZE = COUNT * sizeof(int), GROUP = 64, MOST_KERNELS = 64 };

static int number_in(const char *variable, int usual) {
    const char *text = getenv(variable);
    return text ? atoi(text) : usual;
}

static cl_program program_with_options(void) {
    cl_program built = program_of(text_of("kernels.cl"));
    cl_int status = clBuildProgram(built, 0, NULL, getenv("OPTIONS"), NULL, NULL);
    assert(status == CL_SUCCESS);
    return built;
}

static cl_mem fresh(void) {
    return clCreateBuffer(context, (cl_mem_flags)number_in("FLAGS", 0), SIZE, NULL, NULL);
}

static cl_mem picture(void *pixels) {
    cl_image_desc sides = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = COUNT, .image_height = 1};
    cl_mem_flags flags = pixels ? CL_MEM_COPY_HOST_PTR : 0;
    return clCreateImage(context, flags, &(cl_image_format){CL_R, CL_FLOAT}, &sides, pixels, NULL);
}

/* Both buffers lie within a larger one, so that a stray access does the program no harm. */
static void run_on_buffers(cl_kernel made) {
    static int all[COUNT * 16];
    for (int i = 0; i < COUNT; i++) all[COUNT * 4 + i] = i;
    cl_mem whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof all, all, NULL), parts[2];
    for (size_t i = 0; i < 2; i++) {
        cl_buffer_region region = {SIZE * 4 * (i + 1), SIZE};
        cl_mem_flags flags = i == 0 ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
        parts[i] = clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    }
    SET_OBJECTS(made, parts[0], parts[1]);
    clSetKernelArg(made, 2, GROUP * sizeof(int), NULL);
    clSetKernelArg(made, 3, sizeof(int), &(int){COUNT});
    for (int round = 0; round < number_in("ROUNDS", 1); round++) run_and_wait(made, COUNT, GROUP);
}

static void run_on_images(cl_kernel made, cl_mem in, cl_mem out) {
    SET_OBJECTS(made, in, out, clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL));
    run_and_wait(made, COUNT, GROUP);
}

static void all_kernels(void) {
    cl_kernel all[MOST_KERNELS];
    cl_uint count = 0, parameters = 0;
    clCreateKernelsInProgram(program_with_options(), MOST_KERNELS, all, &count);
    for (cl_uint i = 0; i < count; i++) {
        clGetKernelInfo(all[i], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
        if (parameters == 4) run_on_buffers(all[i]);
        else run_on_images(all[i], picture(numbers), picture(numbers));
    }
}

static void one_image_twice(void) {
    cl_mem both = picture(numbers);
    run_on_images(kernel_in(program_with_options(), "clamped"), both, both);
}

/* `fill` writes the first FILLED numbers of a new buffer. Then `use` or the host reads them all. */
static cl_mem partly_filled(cl_program built) {
    cl_mem made = fresh();
    cl_kernel fill = kernel_in(built, "fill");
    SET_OBJECTS(fill, made);
    run_and_wait(fill, (size_t)number_in("FILLED", COUNT), 0);
    return made;
}

static void kernel_reads_the_rest(void) {
    cl_program built = program_with_options();
    cl_kernel use = kernel_in(built, "use");
    cl_mem numbers_to_use = partly_filled(built);
    SET_OBJECTS(use, numbers_to_use, buffer);
    run_and_wait(use, COUNT, 0);
}

static void host_reads_the_rest(void) {
    cl_mem made = partly_filled(program_with_options());
    size_t size = (size_t)number_in("WRITTEN_BY_HOST", 0) * sizeof(int);
    if (size) clEnqueueWriteBuffer(queue, made, CL_TRUE, SIZE - size, size, numbers, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, made, CL_TRUE, 0, SIZE, numbers, 0, NULL, NULL);
}

static void host_reads_a_list(void) {
    cl_mem list = fresh();
    cl_kernel make_list = kernel_in(program_with_options(), "make_list");
    SET_OBJECTS(make_list, list, clCreateBuffer(context, 0, sizeof(int), NULL, NULL));
    run_and_wait(make_list, 1, 0);
    clEnqueueReadBuffer(queue, list, CL_TRUE, 0, SIZE, numbers, 0, NULL, NULL);
}

static void host_maps_new_buffer(void) {
    cl_mem made = fresh();
    cl_map_flags flags = CL_MAP_READ;
    void *mapped = clEnqueueMapBuffer(queue, made, CL_TRUE, flags, 0, SIZE, 0, NULL, NULL, NULL);
    clEnqueueUnmapMemObject(queue, made, mapped, 0, NULL, NULL);
    partly_filled(program_with_options());
}

static void host_reads_new_buffer(void) {
    clEnqueueReadBuffer(queue, fresh(), CL_TRUE, 0, SIZE, numbers, 0, NULL, NULL);
    partly_filled(program_with_options());
}

/* Runs `fill` from a binary that another process has made, or that this one makes if there is none. */
static void cached_binary(void) {
    static unsigned char binary[1 << 20];
    unsigned char *bytes = binary;
    size_t size = 0;
    FILE *cache = fopen("cache", "rb");
    if (cache) {
        size = fread(binary, 1, sizeof binary, cache);
    } else {
        cl_program built = program_with_options();
        clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
        assert(size <= sizeof binary);
        clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
        cache = fopen("cache", "wb");
        fwrite(binary, 1, size, cache);
    }
    fclose(cache);
    cl_program loaded =
        clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&bytes, NULL, NULL);
    clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL);
    partly_filled(loaded);
}

int main(void) {
    return run_scenario((struct scenario[]){
        SCENARIO(all_kernels), SCENARIO(one_image_twice), SCENARIO(kernel_reads_the_rest),
        SCENARIO(host_reads_the_rest), SCENARIO(host_reads_new_buffer), SCENARIO(cached_binary),
        SCENARIO(host_reads_a_list), SCENARIO(host_maps_new_buffer), {0}});
}
