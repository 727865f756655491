// Catches what its own callback has thrown from inside the driver, three times.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cstdio>

static void throw_text(const char *text, const void *, size_t, void *) {
    throw text;
}

int main() {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    for (int round = 0; round < 3; round++) {
        try {
            clCreateContext(nullptr, 1, &device, throw_text, nullptr, nullptr);
        } catch (const char *text) {
            std::puts(text);
        }
    }
}
