/* More for the small programs that launch kernels of their own. It goes inside `main`, after
   fixture.h, so it has only macros. Each argument of SET is a handle. */
#define source(text) clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL)
#define make(text) ({ cl_kernel only; assert(!clCreateKernelsInProgram(build(text), 1, &only, NULL)); only; })
#define SET(kernel, ...) ({ void *all[] = {__VA_ARGS__}; \
    for (size_t at = 0; at < sizeof all / sizeof *all; at++) clSetKernelArg(kernel, at, sizeof *all, &all[at]); })
#define run(kernel, size) assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){size}, NULL, 0, NULL, NULL))
#define run_group(kernel, size) \
    assert(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){size}, &(size_t){size}, 0, NULL, NULL))
#define RUN(made, size, ...) ({ cl_kernel one = made; SET(one, __VA_ARGS__); run(one, size); clFlush(queue); })
/* Prints the first and the last number. */
#define show(buffer) ({ clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL); \
    printf("%d %d\n", numbers[0], numbers[255]); })
