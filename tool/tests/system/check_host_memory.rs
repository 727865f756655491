//! What the host does to memory that is not its own just then, and how it waits.

use crate::check_rules::assert_rows;
use crate::inspected::*;

#[test]
#[rustfmt::skip]
fn a_changed_source_is_found_though_a_later_command_may_change_it_too() {
    let write = "clEnqueueWriteBuffer(queue, buffer, EITHER(0, 1), 0, 64, numbers, 0, 0, 0); numbers[3]++;";
    assert_rows(pocl_bed(), &[
        ("host-memory-changed", "the source", &format!("{write} clEnqueueReadBuffer(queue, buffer, 1, 0, 64, numbers, 0, 0, 0)")),
        ("host-memory-changed", "the source", &format!("{write} clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 64, 0, 0, 0, 0)")),
    ]);
}

#[test]
#[rustfmt::skip]
fn writes_that_no_mapping_allows() {
    assert_rows(pocl_bed(), &[
        ("read-mapping-written", "CL_MAP_READ", "cl_mem image = FLAT(0); size_t row; char *pixels = clEnqueueMapImage(queue, image, 1, EITHER(CL_MAP_READ, CL_MAP_WRITE), SIZES(0), SIZES(2, 2, 1), &row, 0, 0, 0, 0, 0);
            pixels[row + 31]++; clEnqueueUnmapMemObject(queue, image, pixels, 0, 0, 0)"),
    ]);
}

#[test]
#[rustfmt::skip]
fn polling_needs_a_flush() {
    // The kernel keeps running until the host has done with its polls.
    assert_rows(pocl_bed(), &[
        ("unflushed-queue", "polls", "KERNEL(\"kernel void k(global volatile int *go) { while (!*go); }\"); volatile int *go = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0); *go = 0;
            clSetKernelArgSVMPointer(kernel, 0, go); launch(1, 0, &event); EITHER(0, clFlush(queue));
            for (int i = 0; i < 20; i++) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, numbers, 0); *go = 1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_launch_of_no_work_items_conflicts_with_nothing() {
    assert_rows(pocl_bed(), &[
        ("unordered-commands", "out of order", "queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
            clEnqueueFillBuffer(queue, buffer, numbers, 4, 0, 64, 0, 0, 0); set_arguments(); launch(EITHER(8, 0), 0, 0)"),
    ]);
}
