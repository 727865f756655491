//! What commands touch, and what is wrong with that.

use crate::program::*;
use ocl_loader_model::api::*;
use ocl_loader_model::{Answer, Region};

#[test]
fn only_the_same_bytes_conflict_also_through_a_sub_buffer() {
    let mut program = Program::new();
    let ([one, other], buffer, region) =
        ([true; 2].map(|order| program.queue(order)), program.buffer(0), program.store(&[512, 8]));
    let part = program.create(clCreateSubBuffer, &[buffer, 0, 0, region]);
    program.fill(one, buffer, 0..513, &[]);
    program.fill(other, part, 1..8, &[]);
    assert_eq!(program.conflicts(), [0, 0]);
    program.fill(other, part, 0..1, &[]);
    assert_eq!(program.conflicts(), [1, 0]);
}

#[test]
fn kernels_may_share_a_read_only_buffer() {
    for (flags, conflicts) in [(CL_MEM_READ_ONLY, 0), (0, 1)] {
        let mut program = Program::new();
        let (queue, buffer) = (program.queue(false), program.buffer(flags));
        let kernel = program.kernel_on(buffer);
        program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        assert_eq!(program.conflicts(), [conflicts, 0]);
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
        if waits_first {
            program.wait(second);
        }
        assert_eq!(program.conflicts(), [0, 0]);
        program.call(clSetUserEventStatus, &[gate, 0]);
        assert_eq!(program.conflicts(), [conflicts, 0]);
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
            if is_signal {
                program.fill(one, buffer, 0..8, &[]);
                program.enqueue(clEnqueueSignalSemaphoresKHR, &[one, 1, list, 0], &[]);
            } else {
                program.enqueue(clEnqueueWaitSemaphoresKHR, &[other, 1, list, 0], &[]);
                program.fill(other, buffer, 0..8, &[]);
            }
        }
        assert_eq!(program.conflicts(), [0, 0]);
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
        assert_eq!(
            program.enqueue(clEnqueueTask, &[queue, kernel], &[]).1.hazards.len(),
            forbidden
        );
        program.enqueue(clEnqueueUnmapMemObject, &[queue, buffer, pointer], &[]);
        assert!(program.enqueue(clEnqueueTask, &[queue, kernel], &[]).1.hazards.is_empty());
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
        if flushes {
            program.call(clFlush, &[one]);
        }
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
        if waits {
            program.wait(event);
        }
        assert_eq!(
            program.call(clMemFreeINTEL, &[program.context, block]).still_in_use.is_none(),
            waits
        );
    }
}

#[test]
fn a_command_that_is_held_back_may_wait_for_an_unmap() {
    for (unmaps_first, faults) in [(true, 0), (false, 1)] {
        let mut program = Program::new();
        let ([one, other], buffer) =
            ([true; 2].map(|order| program.queue(order)), program.buffer(0));
        let gate = program.create(clCreateUserEvent, &[program.context]);
        let (pointer, _) =
            program.enqueue(clEnqueueMapBuffer, &[other, buffer, 1, CL_MAP_WRITE, 0, 8], &[]);
        program.fill(one, buffer, 0..8, &[gate]);
        if unmaps_first {
            program.enqueue(clEnqueueUnmapMemObject, &[other, buffer, pointer], &[]);
            program.call(clFinish, &[other]);
        }
        assert_eq!(program.conflicts(), [0, 0]);
        program.call(clSetUserEventStatus, &[gate, 0]);
        assert_eq!(program.conflicts(), [0, faults]);
    }
}

#[test]
fn a_launch_of_no_work_items_touches_nothing() {
    for (size, faults) in [(0, 0), (8, 1)] {
        let mut program = Program::new();
        let (queue, buffer, size) =
            (program.queue(true), program.buffer(0), program.store(&[size]));
        let kernel = program.kernel_on(buffer);
        program.enqueue(clEnqueueMapBuffer, &[queue, buffer, 1, CL_MAP_WRITE, 0, 8], &[]);
        program.enqueue(clEnqueueNDRangeKernel, &[queue, kernel, 1, 0, size, 0], &[]);
        assert_eq!(program.conflicts(), [0, faults]);
    }
}

#[test]
fn a_running_command_shows_that_those_before_it_have_ended() {
    for (status, pending) in [(CL_SUBMITTED, 2), (CL_RUNNING, 1), (CL_COMPLETE, 0)] {
        let mut program = Program::new();
        let (queue, buffer) = (program.queue(true), program.buffer(0));
        program.fill(queue, buffer, 0..8, &[]);
        let (later, answer) = (program.fill(queue, buffer, 8..16, &[]), program.store(&[status]));
        program.call(clGetEventInfo, &[later, CL_EVENT_COMMAND_EXECUTION_STATUS.into(), 4, answer]);
        assert_eq!(program.state.order.pending().count(), pending);
    }
}

#[test]
fn what_the_model_has_had_to_drop_is_unknown_and_never_no() {
    for (reads, answer) in [(100, Answer::Yes), (3000, Answer::Unknown), (40_000, Answer::Unknown)]
    {
        let mut program = Program::new();
        let (queue, buffer) = (program.queue(true), program.buffer(0));
        for index in 0..reads {
            program.enqueue(clEnqueueReadBuffer, &[queue, buffer, 0, 0, 8, 4096 + 8 * index], &[]);
        }
        let is_first_written = |program: &Program| {
            let state = &program.state;
            state.host_history.has_pending(&state.order, |it| it.region == Region::linear(4096, 8))
        };
        assert_eq!(is_first_written(&program), answer);
        program.call(clFinish, &[queue]);
        assert_eq!(is_first_written(&program), Answer::No);
    }
}

#[test]
fn an_argument_is_lost_only_if_no_launch_has_used_it() {
    for launches_between in [true, false] {
        let mut program = Program::new();
        let (queue, [mine, theirs]) =
            (program.queue(true), [0; 2].map(|flags| program.buffer(flags)));
        let (kernel, value) = (program.kernel_on(mine), program.store(&[theirs]));
        program.thread = 1;
        if launches_between {
            program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        }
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
    assert!(program.conflicts() == [0, 0] && program.state.order.pending().count() < 50_000);
}
