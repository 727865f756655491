// Prints the microseconds from dlopen to the first platform, and the number of platforms.
// With arguments it opens those drivers itself, which is the least that any loader must do.
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef int (*GetPlatforms)(unsigned, void **, unsigned *);
typedef GetPlatforms (*LookUp)(const char *);

int main(int count, char **arguments) {
    struct timespec start, end;
    void *first = NULL;
    unsigned platforms = 0;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (count == 1) {
        void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
        ((GetPlatforms)dlsym(loader, "clGetPlatformIDs"))(1, &first, &platforms);
    }
    for (int index = 1; index < count; index++) {
        unsigned found = 0;
        void *driver = dlopen(arguments[index], RTLD_LAZY);
        LookUp look_up = (LookUp)dlsym(driver, "clGetExtensionFunctionAddress");
        look_up("clIcdGetPlatformIDsKHR")(1, &first, &found);
        platforms += found;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f %u\n", (end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3,
           platforms);
    return 0;
}
