// Prints the loader's name, then squares numbers on the default device and checks them.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1000, LOADER_NAME = 3 };

int main(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL) != CL_SUCCESS)
        return 2;

    char name[64] = "";
    cl_int (CL_API_CALL *loader_info)(cl_uint, size_t, void *, size_t *) =
        clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    loader_info(LOADER_NAME, sizeof name, name, NULL);
    puts(name);

    const char *source = "kernel void square(global int *out) {"
                         "    int i = get_global_id(0); out[i] = i * i; }";
    cl_int squares[COUNT] = {0};
    const size_t count = COUNT;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL);

    for (int i = 0; i < COUNT; i++)
        if (squares[i] != i * i)
            return 1;
    return 0;
}
