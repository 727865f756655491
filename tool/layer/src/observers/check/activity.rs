//! Keeps the tool told which kernels are in flight and which threads are blocked, since a crash or an
//! interruption leaves no time for that.

use crate::call::Intercepted;
use crate::shared::Shared;
use ocl_loader_model::Objects;
use ocl_loader_model::details::{Argument, ArgumentValue};
use ocl_loader_model::order::{CommandInfo, Dependency};
use ocl_loader_model::state::Intent;
use ocl_loader_wire::KernelValue;
use ocl_loader_wire::record::{Blocked, InFlight, Unblocked};

fn value_of<'a>(objects: &Objects, argument: &'a Argument) -> KernelValue<'a> {
    let memory = argument.value.object().and_then(|id| objects.memory(id));
    match (argument.value, memory) {
        (_, Some(memory)) => match memory.image {
            Some(image) => KernelValue::Image { sides: image.sides },
            None => KernelValue::Memory { size: memory.region.bytes() },
        },
        (ArgumentValue::Plain, _) => KernelValue::Bytes(&argument.bytes),
        (ArgumentValue::Null { size }, _) => KernelValue::Null { size },
        _ => KernelValue::Other,
    }
}

/// Tells the tool of a launch that is about to be enqueued. It ignores other commands.
#[inline]
pub fn launch_begins(call: &Intercepted, command: &CommandInfo, shared: &mut Shared) {
    let Some(name) = command.kernel else { return };
    let (objects, launch) = (&shared.model.objects, call.effect.launch());
    let kernel = launch.and_then(|launch| objects.find(launch.kernel));
    let limits = kernel.and_then(|kernel| objects.limits_of(kernel));
    let is_in_process = limits.is_some_and(|it| it.devices.iter().all(|device| device.is_cpu));
    let (site, is_in_process) = (command.caller.site.0, is_in_process.into());
    let record = InFlight { site, kernel: name.0, change: 1, is_in_process };
    shared.outbox.send_with_tail(command.function, &record, |out| {
        let Some((launch, kernel)) = launch.zip(kernel.and_then(|id| objects.kernel(id))) else {
            return;
        };
        for sizes in [launch.global(&call.memory, 0), launch.local(&call.memory, 0)] {
            sizes.unwrap_or_default().into_iter().for_each(|size| out.word(size));
        }
        kernel.arguments.iter().for_each(|argument| out.kernel_value(value_of(objects, argument)));
    });
}

/// Tells the tool that a launch was refused, or is no longer pending. It ignores other commands.
#[inline]
pub fn launch_ends(command: &CommandInfo, shared: &mut Shared) {
    if let Some(name) = command.kernel {
        let record =
            InFlight { site: command.caller.site.0, kernel: name.0, change: -1, is_in_process: 0 };
        shared.outbox.send(command.function, &record);
    }
}

pub fn wait_begins(call: &Intercepted, intent: &Intent, has_threads: bool, shared: &mut Shared) {
    let order = &shared.model.order;
    let last_in_queue =
        intent.command.filter(|it| it.is_in_order).and_then(|it| order.last_in(it.queue));
    let mut is_held_back = intent.may_be_held_back;
    let mut awaited = intent.unflushed.map(|(_, command)| command);
    for dependency in intent.awaited.iter().copied().chain(last_in_queue.map(Dependency::Command)) {
        match dependency {
            Dependency::Command(id) => {
                awaited = awaited.or(order.info(id).copied());
                is_held_back |= order.may_be_held_back(id);
            }
            Dependency::UserEvent(number) => is_held_back |= order.is_unset(number),
            Dependency::Unknown => {}
        }
    }
    let blocked = Blocked {
        thread: call.caller.thread,
        site: intent.caller.site.0,
        awaited_site: awaited.map_or(0, |command| command.caller.site.0),
        awaited_kernel: awaited.and_then(|command| command.kernel).map_or(0, |name| name.0),
        awaited_function: awaited.map_or(0, |command| command.function as u32),
        is_unflushed: intent.unflushed.is_some().into(),
        is_held_back: is_held_back.into(),
        is_only_thread: (!has_threads).into(),
    };
    shared.outbox.send(call.function, &blocked);
}

pub fn wait_ends(call: &Intercepted, shared: &mut Shared) {
    shared.outbox.send(call.function, &Unblocked { thread: call.caller.thread.into() });
}
