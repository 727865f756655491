/* Prints the names of the platforms. With OPEN defined, it opens the loader that its argument names. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <stdio.h>
#ifdef OPEN
#include <dlfcn.h>
#endif

int main(int count, char **arguments) {
#ifdef OPEN
    void *loader = dlopen(arguments[count - 1], RTLD_NOW);
    if (!loader) return 2;
    __typeof__(clGetPlatformIDs) *list = dlsym(loader, "clGetPlatformIDs");
    __typeof__(clGetPlatformInfo) *ask = dlsym(loader, "clGetPlatformInfo");
#else
    (void)count, (void)arguments;
    __typeof__(clGetPlatformIDs) *list = clGetPlatformIDs;
    __typeof__(clGetPlatformInfo) *ask = clGetPlatformInfo;
#endif
    cl_platform_id platforms[8];
    cl_uint found = 0;
    list(8, platforms, &found);
    for (cl_uint index = 0; index < found; index++) {
        char name[64] = "";
        ask(platforms[index], CL_PLATFORM_NAME, sizeof name, name, NULL);
        puts(name);
    }
    return 0;
}
