/* Faults that drivers accept. `faults NAME` commits one, and `faults NAME fixed` is its correct twin. */
#include "fixture.h"
#include <CL/cl_ext.h>

enum { SIZE = 4096 };

static int is_faulty;
static cl_kernel poke, peek, idle;
static cl_command_queue second;
static char bytes[4 * SIZE];

static cl_mem new_buffer(cl_mem_flags flags, size_t size) {
    cl_mem made = clCreateBuffer(context, flags, size, (flags & CL_MEM_COPY_HOST_PTR) ? bytes : NULL, NULL);
    assert(made);
    return made;
}

static cl_mem new_part(cl_mem whole, size_t origin, size_t size) {
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, NULL);
}

static cl_event new_gate(void) {
    return clCreateUserEvent(context, NULL);
}

/* Has the kernel touch one byte of its first argument, which is set already. */
static cl_event run(cl_command_queue in, cl_kernel which, cl_long at, cl_event after) {
    cl_event done;
    assert(!clSetKernelArg(which, 1, sizeof at, &at));
    const size_t one = 1;
    assert(!clEnqueueNDRangeKernel(in, which, 1, NULL, &one, NULL, !!after, after ? &after : NULL, &done));
    return done;
}

static cl_event run_on(cl_command_queue in, cl_kernel which, cl_mem memory, cl_long at, cl_event after) {
    assert(!clSetKernelArg(which, 0, sizeof memory, &memory));
    return run(in, which, at, after);
}

static cl_event run_on_block(void *block, cl_long at, cl_event after) {
    assert(!clSetKernelArgSVMPointer(poke, 0, block));
    return run(queue, poke, at, after);
}

static cl_event write_bytes(cl_command_queue in, size_t offset, void *source, cl_event after) {
    cl_event done;
    assert(!clEnqueueWriteBuffer(in, buffer, 0, offset, 64, source, !!after, after ? &after : NULL, &done));
    return done;
}

static void one_byte_past(void) {
    run_on(queue, poke, new_buffer(0, 1001), 1000 + is_faulty, NULL);
}

static void past_with_properties(void) {
    run_on(queue, poke, clCreateBufferWithProperties(context, (cl_mem_properties[]){0}, 0, 1001, NULL, NULL), 1000 + is_faulty, NULL);
}

static void far_past(void) {
    run_on(queue, poke, new_buffer(CL_MEM_COPY_HOST_PTR, SIZE), is_faulty ? SIZE + 8999 : 0, NULL);
}

static void past_last_sub_buffer(void) {
    run_on(queue, poke, new_part(new_buffer(0, 2 * SIZE), SIZE, SIZE), SIZE - 1 + 5 * is_faulty, NULL);
}

static void past_higher_part(void) {
    cl_mem whole = new_buffer(0, 2 * SIZE), higher = new_part(whole, SIZE, SIZE);
    cl_kernel copy = clCreateKernel(program, "copy", NULL);
    clSetKernelArg(copy, 2, sizeof higher, &higher);
    run_on(queue, copy, new_part(whole, 0, SIZE), SIZE - 1 + 5 * is_faulty, NULL);
}

static void past_block_from_its_end(void) {
    run_on_block((char *)clSVMAlloc(context, 0, SIZE, 0) + SIZE, -1 + 2 * is_faulty, NULL);
}

/* Only the innocent kernel has the block as an argument. */
static void past_block_reached_indirectly(void) {
    char *block = clSVMAlloc(context, 0, SIZE, 0);
    cl_kernel follow = clCreateKernel(program, "follow", NULL);
    assert(!clSetKernelExecInfo(follow, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof(cl_bool), &(cl_bool){1}));
    clSetKernelArg(follow, 0, sizeof block, &block);
    clSetKernelArgSVMPointer(idle, 0, block);
    run(queue, idle, 0, NULL);
    run(queue, follow, SIZE - 1 + 2 * is_faulty, NULL);
    run(queue, idle, 0, NULL);
}

static void past_block(void) {
    run_on_block(clSVMAlloc(context, 0, SIZE, 0), SIZE - 1 + 2 * is_faulty, NULL);
}

static void past_unified_memory(void) {
    clDeviceMemAllocINTEL_fn allocate = clGetExtensionFunctionAddressForPlatform(platform, "clDeviceMemAllocINTEL");
    clSetKernelArgMemPointerINTEL_fn set = clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgMemPointerINTEL");
    assert(!set(poke, 0, allocate(context, device, NULL, SIZE, 0, NULL)));
    run(queue, poke, SIZE - 1 + 2 * is_faulty, NULL);
}

static void copy_past_block(void) {
    clEnqueueSVMMemcpy(queue, 1, clSVMAlloc(context, 0, SIZE, 0), bytes, SIZE + 8 * is_faulty, 0, NULL, NULL);
}

static void past_among_innocents(void) {
    for (int round = 0; round < 300; round++) {
        run_on(queue, idle, buffer, 0, NULL);
        run_on(queue, poke, buffer, is_faulty && round == 200 ? sizeof numbers : 0, NULL);
    }
    run_on(queue, idle, buffer, 0, NULL);
}

static void past_when_swapped(void) {
    cl_mem both[] = {buffer, new_buffer(0, sizeof numbers)};
    cl_kernel copy = clCreateKernel(program, "copy", NULL);
    for (int round = 0; round < 9; round++) {
        clSetKernelArg(copy, 2, sizeof(cl_mem), &both[round % 2]);
        run_on(queue, copy, both[1 - round % 2], sizeof numbers - 1 + (is_faulty && round == 3), NULL);
    }
}

static void past_out_of_order(void) {
    second = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    run_on(second, idle, buffer, 0, run_on(second, poke, buffer, sizeof numbers - 1 + is_faulty, NULL));
}

static void past_from_binary(void) {
    size_t size;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    program = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&binary, NULL, NULL);
    assert(!clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    run_on(queue, clCreateKernel(program, "poke", NULL), buffer, sizeof numbers - 1 + is_faulty, NULL);
}

static void past_then_crash(void) {
    run_on(queue, poke, buffer, sizeof numbers - 1 + is_faulty, NULL);
    clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, 0, NULL, NULL);
    if (is_faulty) raise(SIGKILL);
}

static void note_end(cl_event done, cl_int status, void *has_ended) {
    *(_Atomic int *)has_ended = 1;
}

/* The program learns of the kernel's end only in a callback, and makes no further call. */
static void past_then_callback(void) {
    static _Atomic int has_ended;
    clSetEventCallback(run_on_block(clSVMAlloc(context, 0, SIZE, 0), SIZE - 1 + is_faulty, NULL), CL_COMPLETE, note_end, &has_ended);
    clFlush(queue);
    while (!has_ended) sched_yield();
    exit(0);
}

static void past_hidden_buffer(void) {
    run_on(queue, poke, new_buffer(CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS, SIZE), SIZE - 1 + 3 * is_faulty, NULL);
}

static void past_behind_user_event(void) {
    cl_event gate = new_gate();
    run_on(queue, poke, new_buffer(0, SIZE), SIZE - 1 + is_faulty, gate);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void first_launch_held_back(void) {
    cl_event gate = new_gate();
    clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL);
    run_on(queue, poke, new_buffer(0, SIZE), 0, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void past_in_place(void) {
    cl_kernel copy = clCreateKernel(program, "copy", NULL);
    clSetKernelArg(copy, 2, sizeof buffer, &buffer);
    run_on(queue, copy, buffer, sizeof numbers - 1 + is_faulty, NULL);
}

static void past_buffer_over_block(void) {
    char *block = clSVMAlloc(context, 0, SIZE, 0);
    run_on_block(block, 0, NULL);
    run_on(queue, poke, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, block, NULL), SIZE - 1 + is_faulty, NULL);
}

/* The reader is enqueued first and runs last. */
static void past_beside_reader(void) {
    cl_event gate = new_gate();
    second = clCreateCommandQueue(context, device, 0, NULL);
    run_on(queue, peek, buffer, 0, gate);
    run_on(second, poke, buffer, sizeof numbers - 1 + is_faulty, NULL);
    clFlush(second);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void past_with_unseen_function(void) {
    assert(clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR"));
    run_on_block(clSVMAlloc(context, 0, SIZE, 0), SIZE - 1 + is_faulty, NULL);
}

static void past_then_release(void) {
    event = run_on(queue, poke, buffer, sizeof numbers - 1 + is_faulty, NULL);
    clReleaseMemObject(buffer);
}

static void launch_while_mapped(void) {
    void *mapped = clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE, 0, sizeof numbers, 0, NULL, NULL, NULL);
    if (!is_faulty) clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
    run_on(queue, peek, buffer, 0, NULL);
}

static void write_to_read_mapping(void) {
    char *mapped = clEnqueueMapBuffer(queue, buffer, 1, is_faulty ? CL_MAP_READ : CL_MAP_WRITE, 0, sizeof numbers, 0, NULL, NULL, NULL);
    mapped[500]++;
    clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
}

static void after_many_pieces(void) {
    second = clCreateCommandQueue(context, device, 0, NULL);
    for (size_t at = 0; at < 1000; at++) clEnqueueWriteBuffer(queue, buffer, 0, at, 1, bytes, 0, NULL, NULL);
    clEnqueueReadBuffer(second, buffer, 1, is_faulty ? 3 : 1000, 1, numbers, 0, NULL, NULL);
}

static void image_and_its_buffer(void) {
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 256, .buffer = buffer};
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &shape, NULL, NULL);
    second = clCreateCommandQueue(context, device, 0, NULL);
    write_bytes(queue, 0, bytes, NULL);
    clEnqueueReadImage(second, image, 1, (size_t[3]){16 - is_faulty}, (size_t[]){2, 1, 1}, 0, 0, numbers, 0, NULL, NULL);
}

static void two_queues(void) {
    second = clCreateCommandQueue(context, device, 0, NULL);
    write_bytes(queue, 0, bytes, NULL);
    write_bytes(second, is_faulty ? 63 : 64, bytes, NULL);
}

static void kernels_out_of_order(void) {
    second = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    run_on(second, is_faulty ? poke : peek, buffer, 0, NULL);
    run_on(second, peek, buffer, 0, NULL);
}

static void source_changed(void) {
    event = write_bytes(queue, 0, bytes, NULL);
    if (!is_faulty) clWaitForEvents(1, &event);
    bytes[9]++;
}

static void source_freed(void) {
    cl_event gate = new_gate();
    void *source = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_bytes(queue, 0, source, gate);
    if (is_faulty) mprotect(source, SIZE, PROT_NONE);
    clSetUserEventStatus(gate, CL_COMPLETE);
}

static void result_not_awaited(void) {
    static cl_long result;
    clEnqueueReadBuffer(queue, buffer, !is_faulty, 0, sizeof result, &result, 0, NULL, NULL);
    clSetKernelArg(poke, 1, sizeof result, &result);
}

static void free_while_pending(void) {
    void *block = clSVMAlloc(context, 0, SIZE, 0);
    event = run_on_block(block, 0, NULL);
    clFlush(queue);
    is_faulty ? usleep(500000) : clWaitForEvents(1, &event);
    clSVMFree(context, block);
}

static void unflushed_queue(void) {
    second = clCreateCommandQueue(context, device, 0, NULL);
    event = write_bytes(queue, 0, bytes, NULL);
    if (!is_faulty) clFlush(queue);
    clEnqueueReadBuffer(second, buffer, 1, 0, 64, numbers, 1, &event, NULL);
}

static void *flush_later(void *unused) {
    usleep(300000);
    clFlush(queue);
    return NULL;
}

static void flushed_elsewhere(void) {
    pthread_t thread;
    second = clCreateCommandQueue(context, device, 0, NULL);
    event = write_bytes(queue, 0, bytes, NULL);
    pthread_create(&thread, NULL, flush_later, NULL);
    clEnqueueReadBuffer(second, buffer, 1, 0, 64, numbers, 1, &event, NULL);
    pthread_join(thread, NULL);
}

static void *set_elsewhere(void *which) {
    clSetKernelArg(which, 1, sizeof(cl_long), &(cl_long){9});
    return NULL;
}

static void argument_race(void) {
    pthread_t thread;
    clSetKernelArg(poke, 0, sizeof buffer, &buffer);
    clSetKernelArg(poke, 1, sizeof(cl_long), &(cl_long){1});
    pthread_create(&thread, NULL, set_elsewhere, is_faulty ? poke : peek);
    pthread_join(thread, NULL);
    clEnqueueNDRangeKernel(queue, poke, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
}

static void hang(void) {
    run_on(queue, poke, buffer, 0, is_faulty ? new_gate() : NULL);
    alarm(is_faulty);
}

static void lent_memory(void) {
    run_on(queue, poke, is_faulty ? clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, bytes, NULL) : buffer, 0, NULL);
}

#define CASE(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(one_byte_past), CASE(far_past), CASE(past_last_sub_buffer), CASE(past_block), CASE(past_unified_memory),
    CASE(copy_past_block), CASE(past_among_innocents), CASE(past_when_swapped), CASE(past_out_of_order),
    CASE(past_from_binary), CASE(past_then_crash), CASE(past_then_release), CASE(launch_while_mapped),
    CASE(write_to_read_mapping), CASE(two_queues), CASE(kernels_out_of_order), CASE(source_changed),
    CASE(source_freed), CASE(result_not_awaited), CASE(free_while_pending), CASE(unflushed_queue),
    CASE(flushed_elsewhere),
    CASE(argument_race), CASE(hang), CASE(lent_memory), CASE(past_higher_part), CASE(past_block_from_its_end),
    CASE(past_block_reached_indirectly), CASE(past_beside_reader), CASE(after_many_pieces),
    CASE(image_and_its_buffer), CASE(past_with_properties), CASE(past_with_unseen_function), CASE(past_in_place),
    CASE(past_buffer_over_block), CASE(past_then_callback), CASE(past_hidden_buffer), CASE(past_behind_user_event),
    CASE(first_launch_held_back),
};

/* Without arguments, it lists the names. */
int main(int count, char **words) {
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        if (count == 1) puts(cases[index].name);
        if (count == 1 || strcmp(words[1], cases[index].name)) continue;
        is_faulty = count == 2;
        start();
        program = build("kernel void poke(global char *out, long at) { out[at] = 1; }"
                        "kernel void peek(global const char *in, long at) { if (in[at] == 99) printf(\"99\"); }"
                        "kernel void copy(global const char *in, long at, global char *out) { out[at] = in[0] | 1; }"
                        "kernel void follow(ulong address, long at) { ((global char *)address)[at] = 1; }"
                        "kernel void idle(global char *out, long at) { if (at) out[0] = 1; }");
        poke = clCreateKernel(program, "poke", NULL);
        peek = clCreateKernel(program, "peek", NULL);
        idle = clCreateKernel(program, "idle", NULL);
        cases[index].run();
        return clFinish(queue) || (second && clFinish(second));
    }
    return count == 1 ? 0 : 2;
}
