//! What commands touch, and what is wrong with that.

use crate::program::*;
use ocl_loader_model::api::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_ONLY, POINTER_SIZE};

#[test]
fn only_the_same_bytes_conflict_also_through_a_sub_buffer() {
    let mut program = Program::new();
    let ([one, other], buffer, region) =
        ([true; 2].map(|order| program.queue(order)), program.buffer(0), program.store(&[512, 8]));
    let part = program.create(clCreateSubBuffer, &[buffer, 0, 0, region]);
    program.fill(one, buffer, 0..513, &[]);
    program.fill(other, part, 1..8, &[]);
    assert_eq!(program.conflicts(), 0);
    program.fill(other, part, 0..1, &[]);
    assert_eq!(program.conflicts(), 1);
}

#[test]
fn kernels_may_share_a_read_only_buffer() {
    for (flags, conflicts) in [(CL_MEM_READ_ONLY, 0), (0, 1)] {
        let mut program = Program::new();
        let (queue, buffer) = (program.queue(false), program.buffer(flags));
        let kernel = program.kernel_on(buffer);
        program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        assert_eq!(program.conflicts(), conflicts);
    }
}

#[test]
fn the_host_can_order_two_commands_with_a_user_event() {
    for (waits_first, conflicts) in [(true, 0), (false, 1)] {
        let mut program = Program::new();
        let ([one, other], buffer) =
            ([true; 2].map(|order| program.queue(order)), program.buffer(0));
        let gate = program.create(clCreateUserEvent, &[program.context]);
        program.fill(one, buffer, 0..8, &[gate]);
        let second = program.fill(other, buffer, 0..8, &[]);
        waits_first.then(|| program.wait(second));
        assert_eq!(program.conflicts(), 0);
        program.call(clSetUserEventStatus, &[gate, 0]);
        assert_eq!(program.conflicts(), conflicts);
    }
}

#[test]
fn a_semaphore_orders_also_when_its_wait_is_enqueued_first() {
    for is_signal_first in [true, false] {
        let mut program = Program::new();
        let ([one, other], buffer) =
            ([true; 2].map(|order| program.queue(order)), program.buffer(0));
        let semaphore = program.create(clCreateSemaphoreWithPropertiesKHR, &[program.context]);
        let list = program.store(&[semaphore]);
        for is_signal in [is_signal_first, !is_signal_first] {
            (!is_signal)
                .then(|| program.enqueue(clEnqueueWaitSemaphoresKHR, &[other, 1, list, 0], &[]));
            program.fill(if is_signal { one } else { other }, buffer, 0..8, &[]);
            is_signal
                .then(|| program.enqueue(clEnqueueSignalSemaphoresKHR, &[one, 1, list, 0], &[]));
        }
        assert_eq!(program.conflicts(), 0);
    }
}

#[test]
fn a_mapping_forbids_what_conflicts_with_it_until_the_unmap() {
    for (map_flags, flags, forbidden) in [
        (CL_MAP_READ, CL_MEM_READ_ONLY, 0),
        (CL_MAP_READ, 0, 1),
        (CL_MAP_WRITE, CL_MEM_READ_ONLY, 1),
    ] {
        let mut program = Program::new();
        let (queue, buffer) = (program.queue(true), program.buffer(flags));
        let kernel = program.kernel_on(buffer);
        let (pointer, _) =
            program.enqueue(clEnqueueMapBuffer, &[queue, buffer, 1, map_flags, 0, 8], &[]);
        assert_eq!(program.enqueue(clEnqueueTask, &[queue, kernel], &[]).1.mapped.len(), forbidden);
        program.enqueue(clEnqueueUnmapMemObject, &[queue, buffer, pointer], &[]);
        assert!(program.enqueue(clEnqueueTask, &[queue, kernel], &[]).1.mapped.is_empty());
    }
}

#[test]
fn a_wait_needs_the_other_queue_flushed() {
    for flushes in [true, false] {
        let mut program = Program::new();
        let ([one, other], buffer) =
            ([true; 2].map(|order| program.queue(order)), program.buffer(0));
        let first = program.fill(one, buffer, 0..8, &[]);
        program.fill(other, buffer, 0..8, &[first]);
        flushes.then(|| program.call(clFlush, &[one]));
        assert_eq!(program.call(clFinish, &[other]).unflushed.is_none(), flushes);
        assert_eq!(program.state.order.pending().count(), 0);
    }
}

#[test]
fn a_block_is_in_use_until_the_program_has_waited() {
    for waits in [true, false] {
        let mut program = Program::new();
        let (queue, block) = (
            program.queue(true),
            program.create(clDeviceMemAllocINTEL, &[program.context, 1, 0, 64]),
        );
        let (event, _) = program.enqueue(clEnqueueMemFillINTEL, &[queue, block + 8, 0, 1, 8], &[]);
        waits.then(|| program.wait(event));
        assert_eq!(
            program.call(clMemFreeINTEL, &[program.context, block]).still_in_use.is_none(),
            waits
        );
    }
}

#[test]
fn a_callback_may_free_a_block_before_the_enqueue_has_returned() {
    let mut program = Program::new();
    let (queue, block) =
        (program.queue(true), program.create(clSVMAlloc, &[program.context, 0, 64]));
    program.enqueue(clEnqueueSVMMemFill, &[queue, block, 0, 1, 8], &[]);
    let (list, callback) = (program.store(&[block]), 1);
    program.begin(clEnqueueSVMFree, &[queue, 1, list, callback]);
    assert!(program.call(clSVMFree, &[program.context, block]).still_in_use.is_none());
}

#[test]
fn an_argument_is_lost_only_if_no_launch_has_used_it() {
    for launches_between in [true, false] {
        let mut program = Program::new();
        let (queue, [mine, theirs]) =
            (program.queue(true), [0; 2].map(|flags| program.buffer(flags)));
        let (kernel, value) = (program.kernel_on(mine), program.store(&[theirs]));
        program.thread = 1;
        launches_between.then(|| program.enqueue(clEnqueueTask, &[queue, kernel], &[]));
        program.call(clSetKernelArg, &[kernel, 0, POINTER_SIZE as u64, value]);
        program.thread = 0;
        assert_eq!(
            program.enqueue(clEnqueueTask, &[queue, kernel], &[]).1.replaced_argument.is_none(),
            launches_between
        );
    }
}

#[test]
fn a_program_that_never_waits_takes_bounded_memory_and_raises_no_alarm() {
    let mut program = Program::new();
    let (queues, buffer, mut last) =
        ([true, false].map(|order| program.queue(order)), program.buffer(0), None);
    for round in 0..100_000 {
        last = Some(program.fill(queues[round % 2], buffer, 0..8, last.as_slice()));
    }
    assert!(program.conflicts() == 0 && program.state.order.pending().count() < 50_000);
}
