//! Finds what a program does wrong, and gathers the evidence while the objects still exist.
//!
//! Each call is held against the model, forwarded unless it would use a released object, and then
//! recorded in the model if it has succeeded. What needs the driver is done between those steps, since
//! the model is under the layer's lock.

mod activity;
mod allowance;
mod arguments;
mod callbacks;
mod failures;
mod findings;
mod guards;
mod host_memory;
mod launched;
mod order;
pub mod parameters;
mod probing;
mod released;
mod rules;

pub use guards::wait_for_looks;

use crate::call::Intercepted;
use crate::driver::Owned;
use crate::events::{self, Depth};
use crate::memory::CallMemory;
use crate::process::{self, Process};
use crate::thread::{THREAD, Thread};
use crate::{extensions, sites};
use guards::Errands;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Sharing};
use ocl_loader_model::objects::Fact;
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Caller, Effect, ObjectId};

/// What `check` keeps beside the model.
#[derive(Default)]
pub struct Checker {
    findings: findings::Findings,
    known: rules::known::Known,
    parameters: parameters::Known,
    launched: launched::Known,
    guards: guards::Guards,
    host: host_memory::HostMemory,
    polls: order::Polls,
    /// How many commands are on their way to the driver, and so not yet in the model.
    enqueuing: usize,
    first_thread: Option<u32>,
    /// Whether any other has made a call.
    has_threads: bool,
}

impl Checker {
    /// The program has given up this memory.
    pub fn note_gone(&mut self, id: ObjectId) {
        self.guards.note_gone(id);
        self.host.forget_block(id);
    }
}

pub fn before_exit(process: &mut Process) {
    order::report_reads_never_awaited(process);
}

/// Whether a finding may later have to say where this call was. Finding that out takes time.
#[inline]
fn needs_site(effect: &Effect) -> bool {
    effect.creates() || blocks(effect) || matches!(effect, Effect::Release(_))
}

/// Whether the call may never return.
#[inline]
fn blocks(effect: &Effect) -> bool {
    effect.waits() || matches!(effect, Effect::BlockingFree(_))
}

pub fn around(call: &mut Intercepted) {
    let was_followed = match call.effect {
        Effect::SetArgument { kernel, index, value } => arguments::set(call, kernel, index, value),
        _ => follow(call),
    };
    if was_followed.is_some() {
        failures::after(call);
    }
}

/// Runs `work` under the lock if the call may go on. `None` if the call is over: it was stopped, or the
/// layer has given up and forwarded it.
#[inline]
fn admit<T>(
    call: &mut Intercepted,
    mut work: impl FnMut(&mut Process, &Intercepted) -> T,
) -> Option<T> {
    let mut misuses = Vec::new();
    let mut result = process::with(|process| {
        arguments::trust(process, call);
        misuses = process.state.objects.misuses(call, &call.effect, &call.memory);
        misuses.is_empty().then(|| work(process, call))
    });
    if let Some(None) = result {
        if misuses.into_iter().any(|misuse| released::stop(call, misuse)) {
            return None;
        }
        result = process::with(|process| Some(work(process, call)));
    }
    result.flatten().or_else(|| {
        guards::forward_unknown(call);
        None
    })
}

/// `None` for a call that was stopped, or if the layer has given up.
fn follow(call: &mut Intercepted) -> Option<()> {
    let site = if needs_site(&call.effect) { sites::here() } else { Default::default() };
    let (caller, mut errands) = (Caller { thread: call.thread, site }, Errands::default());
    events::before(call);
    failures::before(call);
    let mut intent = admit(call, |process, call| before(process, call, caller, &mut errands))?;

    errands.run_before(call);
    let (command, is_watched) =
        (intent.plan().map(|plan| plan.info), failures::is_worth_watching(call));
    let mut event = forward(call, &mut errands, is_watched);
    let (facts, block) = (call.facts(), NewBlock::of(call));
    let watched = event
        .take_if(|_| is_watched && !errands.needs_event())
        .or_else(|| Owned::retain(event.as_ref().filter(|_| is_watched)?.live()));

    let outcome = process::with(|process| {
        let suspicions = after(process, call, &mut intent, &facts, &mut errands);
        block.inspect(|block| block.record(process, call));
        if let Some((command, event)) = command.zip(watched) {
            process.events.watch(
                command.queue,
                command.is_in_order,
                event,
                failures::LateFailure(command),
            );
        }
        (suspicions, process.events.is_poll_due(call), process.has_overdue_looks())
    });
    let (suspicions, is_poll_due, has_overdue_looks) = outcome?;
    errands.run_after(call, event.as_ref().map(Owned::live));
    suspicions.into_iter().for_each(order::Suspicion::judge);
    events::hide_our_reference(call);
    if is_poll_due {
        events::poll(Depth::Usual);
    }
    // In a callback, the driver may run nothing else until that has returned.
    let has_learnt = call.effect.waits() || call.function == Function::clGetEventInfo;
    if has_overdue_looks && has_learnt && !call.is_nested && !THREAD.with(Thread::is_in_callback) {
        wait_for_looks();
    }
    extensions::after(call);
    Some(())
}

#[inline]
fn before(
    process: &mut Process,
    call: &Intercepted,
    caller: Caller,
    errands: &mut Errands,
) -> Intent {
    errands.note_frees(process, call);
    order::find_unawaited_read(process, call, caller.site);
    let mut intent = process.state.before(call, &call.effect, &call.memory, caller);
    let first_thread = *process.check.first_thread.get_or_insert(call.thread);
    process.check.has_threads |= call.thread != first_thread;
    if let Effect::Enqueue(command) = &call.effect {
        process.check.enqueuing += 1;
        host_memory::before(process, call, command, &intent);
        order::find_transfer_past_block(process, call, &intent);
        intent.plan().inspect(|plan| activity::count_in_flight(process, &plan.info, 1));
    }
    errands.plan(process, call, &intent);
    if call.effect.waits() || matches!(call.effect, Effect::Flush(_) | Effect::SetUserEvent(_)) {
        host_memory::find_freed(process, &call.memory);
    }
    if blocks(&call.effect) {
        activity::block(process, call, &intent);
        // The call may never return. But another thread could still flush the queue.
        if !process.check.has_threads {
            order::report_unflushed(process, call, &intent);
            intent.unflushed = None;
        }
    }
    intent
}

/// Gives the event of a command, if that is watched or a look needs it.
#[inline]
fn forward(
    call: &mut Intercepted,
    errands: &mut Errands,
    is_watched: bool,
) -> Option<Owned<cl_event>> {
    if guards::forward(call, errands) {
        return None;
    }
    match call.effect {
        Effect::SetEventCallback { .. } => callbacks::forward(call),
        Effect::Enqueue(command) => return errands.forward_command(call, &command, is_watched),
        _ => call.forward_and_count(),
    }
    None
}

#[inline]
fn after(
    process: &mut Process,
    call: &Intercepted,
    intent: &mut Intent,
    facts: &[Fact],
    errands: &mut Errands,
) -> Vec<order::Suspicion> {
    let info: Option<CommandInfo> = intent.plan().map(|plan| plan.info);
    let id = process.state.after(call, &call.effect, &call.memory, intent, facts);
    errands.record(process, call, id);
    if let Effect::Enqueue(command) = &call.effect {
        process.check.enqueuing -= 1;
        match id {
            Some(id) => host_memory::after(process, call, command, intent, id),
            None => _ = info.inspect(|info| activity::count_in_flight(process, info, -1)),
        }
    }
    if let Effect::Create(Creation::Buffer { flags, host_ptr, .. }) = call.effect {
        // A driver may copy the bytes of a buffer over a block into it at any time, so stop watching it.
        let block =
            process.state.objects.block_at(host_ptr.0).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
        block.inspect(|block| process.check.host.forget_block(*block));
    }
    if blocks(&call.effect) {
        activity::unblock(process, call);
    }
    take_retired(process, &call.memory);
    if call.has_succeeded() { order::after(process, call, intent, info) } else { Vec::new() }
}

/// Deals with the commands that have stopped being pending.
#[inline]
fn take_retired(process: &mut Process, memory: &CallMemory) {
    if process.state.order.retired.is_empty() {
        return;
    }
    let mut retired = std::mem::take(&mut process.state.order.retired);
    retired.iter().for_each(|retired| activity::count_in_flight(process, &retired.info, -1));
    host_memory::after_retiring(process, &retired, memory);
    retired.clear();
    process.state.order.retired = retired;
}

/// What the devices of a new block's context can do with the host's memory.
#[derive(Clone, Copy)]
struct NewBlock {
    takes_host_pointers: bool,
    /// Whether it is coarse-grained, and yet the host can reach it without a map.
    is_within_reach: bool,
}

impl NewBlock {
    #[inline]
    fn of(call: &Intercepted) -> Option<Self> {
        const CL_DEVICE_SVM_FINE_GRAIN_SYSTEM: u64 = 1 << 2;
        let Effect::Create(Creation::Block { sharing, .. }) = call.effect else { return None };
        let devices = call.live_argument::<cl_context>().filter(|_| call.result != 0)?.devices();
        Some(Self {
            takes_host_pointers: devices.iter().any(|device| {
                device.svm_capabilities().unwrap_or(0) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0
            }),
            is_within_reach: sharing == Sharing::CoarseGrained
                && devices.iter().all(|device| device.kind() == Some(CL_DEVICE_TYPE_CPU)),
        })
    }

    fn record(&self, process: &mut Process, call: &Intercepted) {
        process.state.takes_host_pointers |= self.takes_host_pointers;
        if let Some(block) =
            process.state.objects.block_at(call.result).filter(|_| self.is_within_reach)
        {
            host_memory::watch_block(process, block, &call.memory);
        }
    }
}
