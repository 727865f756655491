/* A program with five ordinary bugs and no checks, for docs/check.md and docs/trace.md. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static cl_program build(cl_context context, const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    return program;
}

int main(void) {
    static float values[20000];
    size_t count = 20000;
    double factor = 2;
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    clReleaseProgram(build(context, "kernel void clear(global float *v) { v[i] = 0; }"));
    cl_program program = build(context, "kernel void scale(global float *v, float factor) {"
                                        "    v[get_global_id(0)] *= factor; }");
    cl_kernel kernel = clCreateKernel(program, "scale", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 20, NULL, NULL);

    for (size_t at = 0; at < sizeof values; at += sizeof(float))
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, at, sizeof(float), values, 0, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, sizeof factor, &factor);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(buffer);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
