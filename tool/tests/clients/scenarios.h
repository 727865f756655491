/* For a client with several scenarios, of which the variable SCENARIO names the one to run. Its
   kernels are in files, which the test copies into the current folder. */
#include "fixture.h"

struct scenario {
    const char *name;
    void (*run)(void);
};
#define SCENARIO(function) {#function, function}

/* `scenarios` ends with an empty row. */
static int run_scenario(const struct scenario *scenarios) {
    const char *name = getenv("SCENARIO");
    for (; name && scenarios->name; scenarios++) {
        if (strcmp(name, scenarios->name)) continue;
        start();
        scenarios->run();
        return 0;
    }
    fputs("there is no such scenario\n", stderr);
    return 2;
}

/* Unlike `assert`, this may have a call in it. */
static void expect(int is_true) {
    if (!is_true) abort();
}

static const char *text_of(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    assert(file);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    return text;
}

static cl_program program_of(const char *text) {
    return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
}

static cl_kernel kernel_in(cl_program built, const char *name) {
    cl_kernel made = clCreateKernel(built, name, NULL);
    assert(made);
    return made;
}

/* Sets the kernel's first arguments, each of which is the handle of an object. */
#define SET_OBJECTS(made, ...) \
    set_objects(made, (void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

static void set_objects(cl_kernel made, void *const *objects, size_t count) {
    for (cl_uint index = 0; index < count; index++) clSetKernelArg(made, index, sizeof *objects, &objects[index]);
}

/* A `group` of 0 leaves the size of the work-groups to the driver. */
static void run_and_wait(cl_kernel made, size_t items, size_t group) {
    cl_int status = clEnqueueNDRangeKernel(queue, made, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL);
    assert(status == CL_SUCCESS);
    clFinish(queue);
}

/* Prints the first and the last number in the fixture's buffer. */
static void show(void) {
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    printf("%d %d\n", numbers[0], numbers[255]);
}
