// Prints the nanoseconds that calls take on a driver that does nothing, one "label: time" a line.
// With an argument, it calls the driver directly.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 200000, REPEATS = 15 };

static void *object;
static const cl_icd_dispatch *driver;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

// Defines a function that returns the best time of one call.
#define TIMER(timer, function, ...)                                                                \
    static double timer(void) {                                                                    \
        double best = 1e9;                                                                         \
        for (int repeat = 0; repeat < REPEATS; repeat++) {                                         \
            const double start = now();                                                            \
            if (driver)                                                                            \
                for (int call = 0; call < CALLS; call++)                                           \
                    driver->function(__VA_ARGS__);                                                 \
            else                                                                                   \
                for (int call = 0; call < CALLS; call++)                                           \
                    function(__VA_ARGS__);                                                         \
            const double time = (now() - start) / CALLS;                                           \
            best = time < best ? time : best;                                                      \
        }                                                                                          \
        return best;                                                                               \
    }

TIMER(four, clSetKernelArg, object, 0, 0, NULL)
TIMER(nine, clEnqueueNDRangeKernel, object, object, 1, NULL, NULL, NULL, 0, NULL, NULL)
TIMER(fourteen, clEnqueueReadBufferRect, object, object, 0, NULL, NULL, NULL, 0, 0, 0, 0, NULL, 0,
      NULL, NULL)
TIMER(wait_for_event, clWaitForEvents, 1, (const cl_event *)&object)
TIMER(vendors, clGetExtensionFunctionAddress, "clDoNothingSAMPLE")
TIMER(slotted, clGetExtensionFunctionAddress, "clGetKernelSubGroupInfoKHR")
TIMER(unknown, clGetExtensionFunctionAddress, "clNobodyHasThisFunctionXYZ")
TIMER(of_platform, clGetExtensionFunctionAddressForPlatform, object, "clDoNothingSAMPLE")

static void *fourteen_in_thread(void *time) {
    *(double *)time = fourteen();
    return NULL;
}

static double fourteen_in_two_threads(void) {
    double other = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, fourteen_in_thread, &other);
    const double own = fourteen();
    pthread_join(thread, NULL);
    return (own + other) / 2;
}

int main(int count, char **arguments) {
    (void)arguments;
    if (clGetPlatformIDs(1, (cl_platform_id *)&object, NULL) != CL_SUCCESS)
        return 1;
    if (count > 1)
        driver = *(const cl_icd_dispatch **)object;
    printf("4 arguments: %f\n", four());
    printf("9 arguments: %f\n", nine());
    printf("14 arguments: %f\n", fourteen());
    printf("14 arguments, two threads: %f\n", fourteen_in_two_threads());
    printf("`clWaitForEvents`: %f\n", wait_for_event());
    printf("look-up of a vendor's function: %f\n", vendors());
    printf("look-up of a function with a slot: %f\n", slotted());
    printf("look-up of an unknown name: %f\n", unknown());
    printf("look-up for a platform: %f\n", of_platform());
    return 0;
}
