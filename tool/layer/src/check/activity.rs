//! Keeps the tool told which kernels are in flight and which threads are blocked, since a crash or an
//! interruption leaves no time for that.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::process::Process;
use ocl_loader_model::order::{CommandInfo, Dependency};
use ocl_loader_model::state::Intent;
use ocl_loader_wire::record::{Blocked, InFlight, Unblocked};

/// `change` is 1 for a command that is about to be enqueued, and -1 once it is no longer pending.
#[inline]
pub fn count_in_flight(process: &mut Process, command: &CommandInfo, change: i64) {
    if let Some(kernel) = command.kernel {
        process.send_changes();
        process.outbox.send(
            command.function,
            &InFlight { site: command.caller.site.0, kernel: kernel.0, change },
        );
    }
}

pub fn block(process: &mut Process, call: &Intercepted, intent: &Intent) {
    let order = &process.state.order;
    let in_queue = intent
        .plan()
        .filter(|plan| plan.info.is_in_order)
        .and_then(|plan| order.last_in(plan.info.queue));
    let mut is_gated = intent.plan().is_some_and(|plan| order.is_plan_gated(plan));
    let mut awaited = intent.unflushed.map(|(_, command)| command);
    for dependency in intent.awaited.iter().copied().chain(in_queue.map(Dependency::Command)) {
        match dependency {
            Dependency::Command(id) => {
                (awaited, is_gated) =
                    (awaited.or(order.info(id).copied()), is_gated || order.is_gated(id))
            }
            Dependency::UserEvent(number) => is_gated |= order.is_unset(number),
            Dependency::Unknown => {}
        }
    }
    let blocked = Blocked {
        thread: call.thread,
        site: intent.caller.site.0,
        awaited_site: awaited.map_or(0, |command| command.caller.site.0),
        awaited_kernel: awaited.and_then(|command| command.kernel).map_or(0, |name| name.0),
        awaited_function: awaited.map_or(0, |command| command.function as u32),
        is_unflushed: intent.unflushed.is_some().into(),
        is_gated: is_gated.into(),
    };
    process.outbox.send(call.function, &blocked);
}

pub fn unblock(process: &mut Process, call: &Intercepted) {
    process.outbox.send(call.function, &Unblocked { thread: call.thread.into() });
}
