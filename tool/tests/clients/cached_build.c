/* Keeps its binary in a file, as many programs do, and loads that in later runs. */
#include "scenarios.h"

static unsigned char binary[1 << 20];

static cl_program load(size_t size) {
    const unsigned char *bytes = binary;
    cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, NULL);
    assert(!clBuildProgram(loaded, 0, NULL, "", NULL, NULL));
    return loaded;
}

static cl_program build_and_store(void) {
    cl_program built = program_of("#ifndef V\n#define V 7\n#endif\nkernel void k(global int *a) { *a = V; }");
    const char *steps = getenv("STEPS");
    if (steps && strstr(steps, "link")) {
        expect(!clCompileProgram(built, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
        built = clLinkProgram(context, 0, NULL, "", 1, &built, NULL, NULL, NULL);
    } else {
        expect(!clBuildProgram(built, 0, NULL, "", NULL, NULL));
    }
    unsigned char *bytes = binary;
    size_t size;
    assert(!clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) && size <= sizeof binary);
    assert(!clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    FILE *cache = fopen("cache.bin", "wb");
    assert(cache);
    fwrite(binary, 1, size, cache);
    fclose(cache);
    return getenv("RELOADS") ? load(size) : built;
}

int main(void) {
    start();
    FILE *cache = fopen("cache.bin", "rb");
    cl_kernel made = kernel_in(cache ? load(fread(binary, 1, sizeof binary, cache)) : build_and_store(), "k");
    if (cache) fclose(cache);
    SET_OBJECTS(made, buffer);
    run_and_wait(made, 1, 0);
    show();
    return 0;
}
