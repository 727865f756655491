/* A small program for each rule. It is faulty if the variable FAULTY is set, and otherwise correct. */
#include "scenarios.h"

/* This is all that the two forms of a scenario differ in. */
#define EITHER(faulty, correct) (getenv("FAULTY") ? (faulty) : (correct))

#define BUILD(source, options) (program = program_of(source), clBuildProgram(program, 0, 0, options, 0, 0))
#define KERNEL(source) (BUILD(source, "-cl-kernel-arg-info"), kernel = clCreateKernel(program, "k", 0))
#define NEW(flags, size) clCreateBuffer(context, flags, size, 0, 0)
#define FLAT(flags) image(flags, CL_RGBA, CL_FLOAT, 0, PLANE, 4, 2, 0)
#define SIZES(...) (size_t[3]){__VA_ARGS__}
#define OTHER_CONTEXT clCreateContext(0, 1, &device, 0, 0, 0)

static cl_mem part(cl_mem whole, cl_mem_flags flags, size_t origin, size_t size) {
    cl_buffer_region region = {origin, size};
    return clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, 0);
}

enum { LINE = CL_MEM_OBJECT_IMAGE1D, PLANE = CL_MEM_OBJECT_IMAGE2D };

static cl_mem image(cl_mem_flags flags, cl_channel_order order, cl_channel_type type, void *pixels,
                    cl_mem_object_type kind, size_t width, size_t height, size_t row_pitch) {
    cl_image_format format = {order, type};
    cl_image_desc shape = {kind, width, height, .image_row_pitch = row_pitch};
    return clCreateImage(context, flags, &format, &shape, pixels, 0);
}

static cl_int set_memory(cl_uint index, cl_mem memory) {
    return clSetKernelArg(kernel, index, sizeof memory, &memory);
}

static void unmap_of_other_pointer(void) {
    void *mapped = clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 4, 0, 0, 0, 0);
    clEnqueueUnmapMemObject(queue, buffer, EITHER(numbers, mapped), 0, 0, 0);
}

static void null_kernel(void) {
    clSetKernelArg(EITHER(0, kernel), 1, 4, numbers);
}

static void wait_list_of_null(void) {
    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, EITHER(1, 0), 0, 0);
}

static void empty_wait_list_not_null(void) {
    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, 0, EITHER(&event, 0), 0);
}

static void small_answer(void) {
    clGetDeviceInfo(device, CL_DEVICE_NAME, EITHER(2, 999), numbers, 0);
}

static void buffer_of_other_context(void) {
    clEnqueueReadBuffer(queue, clCreateBuffer(EITHER(OTHER_CONTEXT, context), 0, 8, 0, 0), 1, 0, 4, numbers,
                        0, 0, 0);
}

static void event_of_other_context(void) {
    event = clCreateUserEvent(EITHER(OTHER_CONTEXT, context), 0);
    clSetUserEventStatus(event, 0);
    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, 1, &event, 0);
}

static void argument_of_other_context(void) {
    cl_mem other = clCreateBuffer(EITHER(OTHER_CONTEXT, context), 0, 8, 0, 0);
    set_memory(0, other);
}

static void queue_of_user_event(void) {
    clEnqueueMarker(queue, &event);
    cl_command_queue its;
    clGetEventInfo(EITHER(clCreateUserEvent(context, 0), event), CL_EVENT_COMMAND_QUEUE, sizeof its, &its, 0);
    clFlush(its);
}

static void user_event_set_twice(void) {
    event = clCreateUserEvent(context, 0);
    for (int i = EITHER(2, 1); i--;) clSetUserEventStatus(event, 0);
}

static void user_event_set_to_running(void) {
    clSetUserEventStatus(clCreateUserEvent(context, 0), EITHER(CL_RUNNING, CL_COMPLETE));
}

static void cancelled_command(void) {
    set_arguments();
    event = clCreateUserEvent(context, 0);
    clEnqueueTask(queue, kernel, 1, &event, 0);
    clSetUserEventStatus(event, EITHER(-5, 0));
}

static void times_without_profiling(void) {
    queue = clCreateCommandQueue(context, device, EITHER(0, CL_QUEUE_PROFILING_ENABLE), 0);
    clEnqueueMarker(queue, &event);
    clFinish(queue);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, numbers, 0);
}

static void times_of_user_event(void) {
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, 0);
    clEnqueueMarker(queue, &event);
    clFinish(queue);
    clGetEventProfilingInfo(EITHER(clCreateUserEvent(context, 0), event), CL_PROFILING_COMMAND_END, 8,
                            numbers, 0);
}

static void syntax_error(void) {
    build(EITHER("kernel void k() { oops; }", "kernel void k() {}"));
}

static void misspelled_kernel(void) {
    clCreateKernel(program, EITHER("gorw", "grow"), 0);
}

static void build_with_a_kernel(void) {
    if (EITHER(0, 1)) clReleaseKernel(kernel);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
}

static void argument_past_last(void) {
    clSetKernelArg(kernel, EITHER(2, 1), 4, numbers);
}

static void argument_too_small(void) {
    clSetKernelArg(kernel, 1, EITHER(2, 4), numbers);
}

static void argument_too_large(void) {
    clSetKernelArg(kernel, 1, EITHER(8, 4), EITHER((void *)8, numbers));
}

static void argument_without_value(void) {
    clSetKernelArg(kernel, 1, 4, EITHER(0, numbers));
}

static void value_for_local_memory(void) {
    KERNEL("kernel void k(local int *l) {}");
    clSetKernelArg(kernel, 0, 4, EITHER(numbers, 0));
}

static void image_for_buffer(void) {
    KERNEL("kernel void k(global int *b) {}");
    set_memory(0, EITHER(FLAT(0), buffer));
}

static void buffer_for_image(void) {
    KERNEL("kernel void k(read_only image2d_t i) {}");
    set_memory(0, EITHER(buffer, FLAT(0)));
}

static void image_of_other_type(void) {
    KERNEL("kernel void k(read_only image2d_t i) {}");
    set_memory(0, EITHER(image(0, CL_RGBA, CL_FLOAT, 0, LINE, 4, 0, 0), FLAT(0)));
}

static void write_only_image_read(void) {
    KERNEL("kernel void k(read_only image2d_t i) {}");
    set_memory(0, FLAT(EITHER(CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY)));
}

static void argument_not_set(void) {
    clSetKernelArg(kernel, 1, 4, numbers);
    if (EITHER(0, 1)) set_memory(0, buffer);
    launch(8, 0, 0);
}

static void no_dimension(void) {
    set_arguments();
    clEnqueueNDRangeKernel(queue, kernel, EITHER(0, 1), 0, SIZES(8), 0, 0, 0, 0);
}

static void group_too_large(void) {
    set_arguments();
    launch(EITHER(8192, 8), EITHER(8192, 8), 0);
}

static void flat_group_too_large(void) {
    KERNEL("kernel void k() {}");
    size_t *s = SIZES(EITHER(128, 1), 64);
    clEnqueueNDRangeKernel(queue, kernel, 2, 0, s, s, 0, 0, 0);
}

static void group_no_divisor(void) {
    set_arguments();
    launch(EITHER(100, 98), 7, 0);
}

static void group_not_as_required(void) {
    KERNEL("__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k() {}");
    launch(8, EITHER(8, 4), 0);
}

static void huge_buffer(void) {
    NEW(0, EITHER(1ul << 50, 8));
}

static void empty_svm(void) {
    clSVMAlloc(context, 0, EITHER(0, 8), 0);
}

static void alignment_no_power_of_two(void) {
    clSVMAlloc(context, 0, 64, EITHER(24, 32));
}

static void huge_alignment(void) {
    clSVMAlloc(context, 0, 64, EITHER(1 << 20, 32));
}

static void read_only_and_write_only(void) {
    NEW(CL_MEM_READ_ONLY | EITHER(CL_MEM_WRITE_ONLY, 0), 8);
}

static void sub_buffer_with_more_rights(void) {
    part(NEW(CL_MEM_READ_ONLY, 8), EITHER(CL_MEM_READ_WRITE, 0), 0, 4);
}

static void atomics_without_fine_grain(void) {
    clSVMAlloc(context, EITHER(CL_MEM_SVM_ATOMICS, 0), 64, 0);
}

static void host_pointer_without_flag(void) {
    clCreateBuffer(context, EITHER(0, CL_MEM_COPY_HOST_PTR), 8, numbers, 0);
}

static void misaligned_sub_buffer(void) {
    part(buffer, 0, EITHER(4, 512), 8);
}

static void sub_buffer_of_sub_buffer(void) {
    part(EITHER(part(buffer, 0, 0, 8), buffer), 0, 0, 4);
}

static void sub_buffer_past_end(void) {
    part(buffer, 0, 512, EITHER(513, 512));
}

static void three_channels(void) {
    image(0, EITHER(CL_RGB, CL_RGBA), CL_UNSIGNED_INT8, 0, PLANE, 4, 2, 0);
}

static void unlisted_format(void) {
    image(0, EITHER(CL_INTENSITY, CL_RGBA), CL_SNORM_INT8, 0, PLANE, 4, 2, 0);
}

static void copy_between_formats(void) {
    clEnqueueCopyImage(queue, FLAT(0),
                       image(0, CL_RGBA, EITHER(CL_SIGNED_INT32, CL_FLOAT), 0, PLANE, 4, 2, 0),
                       SIZES(0), SIZES(0), SIZES(1, 1, 1), 0, 0, 0);
}

static void image_too_wide(void) {
    image(0, CL_RGBA, CL_FLOAT, 0, PLANE, EITHER(1 << 20, 4), 2, 0);
}

static void image_pitch_too_small(void) {
    image(CL_MEM_COPY_HOST_PTR, CL_RGBA, CL_FLOAT, numbers, PLANE, 4, 2, EITHER(16, 80));
}

static void pitch_without_pixels(void) {
    image(0, CL_RGBA, CL_FLOAT, 0, PLANE, 4, 2, EITHER(64, 0));
}

static void slice_pitch_of_flat_image(void) {
    clEnqueueReadImage(queue, FLAT(0), 1, SIZES(0), SIZES(4, 2, 1), 64, EITHER(128, 0), numbers, 0, 0, 0);
}

static void region_past_image(void) {
    clEnqueueReadImage(queue, FLAT(0), 1, SIZES(EITHER(1, 0)), SIZES(4, 2, 1), 0, 0, numbers, 0, 0, 0);
}

static void empty_region(void) {
    clEnqueueReadImage(queue, FLAT(0), 1, SIZES(0), SIZES(4, 2, EITHER(0, 1)), 0, 0, numbers, 0, 0, 0);
}

static void read_past_end(void) {
    clEnqueueReadBuffer(queue, buffer, 1, 1000, EITHER(100, 24), numbers, 0, 0, 0);
}

static void copy_past_end(void) {
    clEnqueueCopyBuffer(queue, buffer, NEW(0, 8), 0, EITHER(4, 0), 8, 0, 0, 0);
}

static void rectangle_past_end(void) {
    clEnqueueReadBufferRect(queue, buffer, 1, SIZES(0), SIZES(0), SIZES(8, EITHER(3, 2), 1), 512, 0, 0, 0,
                            numbers, 0, 0, 0);
}

static void rectangle_pitch_too_small(void) {
    clEnqueueReadBufferRect(queue, buffer, 1, SIZES(0), SIZES(0), SIZES(8, 2, 1), EITHER(4, 8), 0, 0, 0,
                            numbers, 0, 0, 0);
}

static void read_into_null(void) {
    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, EITHER(0, numbers), 0, 0, 0);
}

static void read_of_host_write_only(void) {
    clEnqueueReadBuffer(queue, part(NEW(EITHER(CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY), 8), 0, 0, 4),
                        1, 0, 4, numbers, 0, 0, 0);
}

static void map_to_read_and_invalidate(void) {
    clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE_INVALIDATE_REGION | EITHER(CL_MAP_READ, 0), 0, 4, 0, 0,
                       0, 0);
}

static void overlapping_maps(void) {
    for (int i = 0; i < 2; i++)
        clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE, i * EITHER(4, 8), 8, 0, 0, 0, 0);
}

static void overlapping_copy(void) {
    clEnqueueCopyBuffer(queue, buffer, buffer, 0, EITHER(4, 8), 8, 0, 0, 0);
}

static void fill_at_odd_offset(void) {
    clEnqueueFillBuffer(queue, buffer, numbers, 4, EITHER(2, 4), 8, 0, 0, 0);
}

static void pattern_no_power_of_two(void) {
    clEnqueueFillBuffer(queue, buffer, numbers, EITHER(12, 4), 0, 24, 0, 0, 0);
}

static void group_of_16(void) {
    set_arguments();
    expect(launch(16, EITHER(16, 8), 0) == CL_SUCCESS);
}

static void much_local_memory(void) {
    KERNEL("kernel void k(local int *a, local int *b) {}");
    clSetKernelArg(kernel, 0, 1000, 0);
    clSetKernelArg(kernel, 1, EITHER(25, 24), 0);
    expect(launch(1, 1, 0) == CL_SUCCESS);
}

static void much_constant_memory(void) {
    KERNEL("kernel void k(constant int *c) {}");
    expect(set_memory(0, NEW(0, EITHER(1025, 1024))) == CL_SUCCESS);
}

static void buffer_past_one_mebibyte(void) {
    expect(NEW(0, (1 << 20) + EITHER(1, 0)) != NULL);
}

static void sub_buffer_at_128(void) {
    expect(part(buffer, 0, EITHER(128, 512), 8) != NULL);
}

static void image_of_three_rows(void) {
    expect(image(0, CL_RGBA, CL_FLOAT, 0, PLANE, 4, EITHER(3, 2), 0) != NULL);
}

static void no_work_items(void) {
    set_arguments();
    expect(launch(EITHER(0, 8), 0, 0) == CL_SUCCESS);
}

static void queue_with_properties(void) {
    expect(EITHER(clCreateCommandQueueWithProperties(context, device, 0, 0), queue) != NULL);
}

static void fine_grained_svm(void) {
    expect(clSVMAlloc(context, EITHER(CL_MEM_SVM_FINE_GRAIN_BUFFER, 0), 64, 0) != NULL);
}

static void out_of_order_queue(void) {
    expect(clCreateCommandQueue(context, device, EITHER(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0), 0) !=
           NULL);
}

static void opencl_c_3(void) {
    expect(BUILD("kernel void k() {}", EITHER("-cl-std=CL3.0", "-cl-std=CL1.2")) == CL_SUCCESS);
}

static void twice_the_kernels_limit(void) {
    KERNEL("kernel void k() {}");
    size_t most;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, 0);
    expect(launch(2 * most, EITHER(2, 1) * most, 0) == CL_SUCCESS);
}

static void cancelled_with_minus_one(void) {
    set_arguments();
    event = clCreateUserEvent(context, 0);
    clEnqueueTask(queue, kernel, 1, &event, 0);
    clSetUserEventStatus(event, -1);
}

static void source_changed_before_read(void) {
    clEnqueueWriteBuffer(queue, buffer, EITHER(0, 1), 0, 64, numbers, 0, 0, 0);
    numbers[3]++;
    clEnqueueReadBuffer(queue, buffer, 1, 0, 64, numbers, 0, 0, 0);
}

static void source_changed_before_map(void) {
    clEnqueueWriteBuffer(queue, buffer, EITHER(0, 1), 0, 64, numbers, 0, 0, 0);
    numbers[3]++;
    clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 64, 0, 0, 0, 0);
}

static void read_mapping_written(void) {
    cl_mem flat = FLAT(0);
    size_t row;
    char *pixels = clEnqueueMapImage(queue, flat, 1, EITHER(CL_MAP_READ, CL_MAP_WRITE), SIZES(0),
                                     SIZES(2, 2, 1), &row, 0, 0, 0, 0, 0);
    pixels[row + 31]++;
    clEnqueueUnmapMemObject(queue, flat, pixels, 0, 0, 0);
}

/* The kernel keeps running until the host has done with its polls. */
static void polling_without_flush(void) {
    KERNEL("kernel void k(global volatile int *go) { while (!*go); }");
    volatile int *go = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0);
    *go = 0;
    clSetKernelArgSVMPointer(kernel, 0, (void *)go);
    launch(1, 0, &event);
    if (EITHER(0, 1)) clFlush(queue);
    for (int i = 0; i < 20; i++) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, numbers, 0);
    *go = 1;
}

static void launch_beside_fill(void) {
    queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    clEnqueueFillBuffer(queue, buffer, numbers, 4, 0, 64, 0, 0, 0);
    set_arguments();
    launch(EITHER(8, 0), 0, 0);
}

int main(void) {
    int status = run_scenario((struct scenario[]){
        SCENARIO(unmap_of_other_pointer), SCENARIO(null_kernel), SCENARIO(wait_list_of_null),
        SCENARIO(empty_wait_list_not_null), SCENARIO(small_answer), SCENARIO(buffer_of_other_context),
        SCENARIO(event_of_other_context), SCENARIO(argument_of_other_context), SCENARIO(queue_of_user_event),
        SCENARIO(user_event_set_twice), SCENARIO(user_event_set_to_running), SCENARIO(cancelled_command),
        SCENARIO(times_without_profiling), SCENARIO(times_of_user_event), SCENARIO(syntax_error),
        SCENARIO(build_with_a_kernel),
        SCENARIO(misspelled_kernel), SCENARIO(argument_past_last), SCENARIO(argument_too_small),
        SCENARIO(argument_too_large), SCENARIO(argument_without_value), SCENARIO(value_for_local_memory),
        SCENARIO(image_for_buffer), SCENARIO(buffer_for_image), SCENARIO(image_of_other_type),
        SCENARIO(write_only_image_read), SCENARIO(argument_not_set), SCENARIO(no_dimension),
        SCENARIO(group_too_large), SCENARIO(flat_group_too_large), SCENARIO(group_no_divisor),
        SCENARIO(group_not_as_required), SCENARIO(huge_buffer), SCENARIO(empty_svm),
        SCENARIO(alignment_no_power_of_two), SCENARIO(huge_alignment), SCENARIO(read_only_and_write_only),
        SCENARIO(sub_buffer_with_more_rights), SCENARIO(atomics_without_fine_grain),
        SCENARIO(host_pointer_without_flag), SCENARIO(misaligned_sub_buffer),
        SCENARIO(sub_buffer_of_sub_buffer), SCENARIO(sub_buffer_past_end), SCENARIO(three_channels),
        SCENARIO(unlisted_format), SCENARIO(copy_between_formats), SCENARIO(image_too_wide),
        SCENARIO(image_pitch_too_small), SCENARIO(pitch_without_pixels), SCENARIO(slice_pitch_of_flat_image),
        SCENARIO(region_past_image), SCENARIO(empty_region), SCENARIO(read_past_end), SCENARIO(copy_past_end),
        SCENARIO(rectangle_past_end), SCENARIO(rectangle_pitch_too_small), SCENARIO(read_into_null),
        SCENARIO(read_of_host_write_only), SCENARIO(map_to_read_and_invalidate), SCENARIO(overlapping_maps),
        SCENARIO(overlapping_copy), SCENARIO(fill_at_odd_offset), SCENARIO(pattern_no_power_of_two),
        SCENARIO(group_of_16), SCENARIO(much_local_memory), SCENARIO(much_constant_memory),
        SCENARIO(buffer_past_one_mebibyte), SCENARIO(sub_buffer_at_128), SCENARIO(image_of_three_rows),
        SCENARIO(no_work_items), SCENARIO(queue_with_properties), SCENARIO(fine_grained_svm),
        SCENARIO(out_of_order_queue), SCENARIO(opencl_c_3), SCENARIO(twice_the_kernels_limit),
        SCENARIO(cancelled_with_minus_one), SCENARIO(source_changed_before_read),
        SCENARIO(source_changed_before_map), SCENARIO(read_mapping_written), SCENARIO(polling_without_flush),
        SCENARIO(launch_beside_fill), {0}});
    clFinish(queue);
    return status;
}
