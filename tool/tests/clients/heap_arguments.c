/* Passes texts and lists that lie on the heap with no byte to spare, so that a sanitizer objects if
   anything reads around them. It works on whatever the driver answers. */
#include "fixture.h"

static void *on_heap(const void *bytes, size_t size) {
    void *copy = malloc(size);
    assert(copy);
    return memcpy(copy, bytes, size);
}
#define TEXT(literal) ((const char *)on_heap(literal, sizeof literal))

int main(void) {
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    clGetExtensionFunctionAddressForPlatform(platform, TEXT("clNoSuchFunction"));
    context = clCreateContext(NULL, 1, on_heap(&device, sizeof device), NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    const char *source = TEXT("kernel void k(global int *a) { *a = X; }");
    program = clCreateProgramWithSource(context, 1, on_heap(&source, sizeof source), NULL, NULL);
    clBuildProgram(program, 0, NULL, TEXT("-DX=1"), NULL, NULL);
    kernel = clCreateKernel(program, TEXT("k"), NULL);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, on_heap(numbers, 4), NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, on_heap(&buffer, sizeof buffer));
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, on_heap(numbers, 4), 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, on_heap(&(size_t){1}, sizeof(size_t)), NULL, 0, NULL, NULL);
    clFinish(queue);
    puts("done");
    return 0;
}
