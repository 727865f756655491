// The same as squares.c, through opencl.hpp, whose static destructors call the loader at exit.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
// Or the bindings ask for OpenCL C 2.0, which PoCL 7 refuses.
#define CL_HPP_CL_1_2_DEFAULT_BUILD
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/opencl.hpp>
#include <iostream>
#include <vector>

int main() {
    using LoaderInfo = cl_int (*)(cl_uint, size_t, void *, size_t *);
    const cl_uint loader_name = 3;
    char name[64] = "";
    void *info = clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    reinterpret_cast<LoaderInfo>(info)(loader_name, sizeof name, name, nullptr);
    std::cout << name << '\n';

    const cl::Program program("kernel void square(global int *out) {"
                              "    int i = get_global_id(0); out[i] = i * i; }", true);
    const int count = 1000;
    std::vector<cl_int> squares(count);
    cl::Buffer buffer(squares.begin(), squares.end(), false);
    cl::KernelFunctor<cl::Buffer>(program, "square")(cl::EnqueueArgs(cl::NDRange(count)), buffer);
    cl::copy(buffer, squares.begin(), squares.end());

    for (int i = 0; i < count; i++)
        if (squares[i] != i * i)
            return 1;
    return 0;
}
