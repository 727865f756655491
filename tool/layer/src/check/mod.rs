//! Finds what a program does wrong, and gathers the evidence while the objects still exist.
//!
//! Each call is held against the model, forwarded unless it would use a released object, and then
//! recorded in the model if it has succeeded.

mod callbacks;
mod causes;
mod failures;
mod findings;
mod parameters;
mod probing;
mod released;

use crate::call::Intercepted;
use crate::events::{self, Depth};
use crate::process::{self, Process};
use crate::{extensions, sites};
use ocl_loader_model::api::*;
use ocl_loader_model::details::ArgumentValue;
use ocl_loader_model::effect::{ArgumentSource, Creation};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Caller, Effect};

/// What `check` keeps beside the model.
#[derive(Default)]
pub struct Checker {
    findings: findings::Findings,
    parameters: parameters::Known,
}

/// Whether a finding may later have to say where this call was. Finding that out takes time.
#[inline]
fn needs_site(effect: &Effect) -> bool {
    effect.creates()
        || effect.waits()
        || matches!(effect, Effect::Release(_) | Effect::BlockingFree(_))
}

/// Spares the kernel a question for each argument that a program passes from its heap.
#[inline]
fn trust_argument(process: &Process, call: &Intercepted) {
    let Effect::SetArgument { kernel, index, value: ArgumentSource::Bytes { size, value } } =
        call.effect
    else {
        return;
    };
    if call.memory.is_on_stack(value) {
        return;
    }
    let objects = &process.state.objects;
    let argument = objects
        .find_held(kernel)
        .and_then(|kernel| objects.kernel(kernel)?.arguments.get(index as usize));
    let was_read = argument.is_some_and(|argument| {
        matches!(argument.value, ArgumentValue::Plain | ArgumentValue::Object(_))
            && argument.bytes.len() as u64 == size
    });
    if was_read {
        // SAFETY: the driver has taken so many bytes for this argument before, so it reads these.
        unsafe { call.memory.trust(value) };
    }
}

/// `None` if the call is over: it was stopped, or the layer has given up and forwarded it.
#[inline]
fn admit(call: &mut Intercepted, caller: Caller) -> Option<Intent> {
    let before = |process: &mut Process, call: &Intercepted| {
        process.state.before(call, &call.effect, &call.memory, caller)
    };
    let mut misuses = Vec::new();
    let mut intent = process::with(|process| {
        trust_argument(process, call);
        misuses = process.state.objects.misuses(call, &call.effect, &call.memory);
        misuses.is_empty().then(|| before(process, call))
    });
    if let Some(None) = intent {
        if misuses.into_iter().any(|misuse| released::stop(call, misuse)) {
            return None;
        }
        intent = process::with(|process| Some(before(process, call)));
    }
    intent.flatten().or_else(|| {
        call.forward();
        None
    })
}

pub fn around(call: &mut Intercepted) {
    let site = if needs_site(&call.effect) { sites::here() } else { Default::default() };
    events::before(call);
    let Some(mut intent) = admit(call, Caller { thread: call.thread, site }) else { return };

    let (plan, mut event) = (intent.plan().map(|plan| plan.info), None);
    match call.effect {
        Effect::SetEventCallback { .. } => callbacks::forward(call),
        Effect::Enqueue(_) if failures::is_worth_watching(call) => {
            event = events::forward_for_event(call)
        }
        _ => call.forward_and_count(),
    }

    let facts = call.facts();
    let takes_host_pointers =
        matches!(call.effect, Effect::Create(Creation::Block { .. })) && takes_host_pointers(call);
    let is_poll_due = process::with(|process| {
        process.state.takes_host_pointers |= takes_host_pointers;
        process.state.after(call, &call.effect, &call.memory, &mut intent, &facts);
        process.state.order.retired.clear();
        process.state.conflicts.certain.clear();
        if let Some((info, event)) = plan.and_then(|info| Some((info, event.take()?))) {
            process.events.watch(info.queue, info.is_in_order, event, failures::LateFailure(info));
        }
        process.events.is_poll_due(call)
    });
    if failures::has_failed(call) {
        failures::report(call);
    }
    events::hide_our_reference(call);
    if is_poll_due == Some(true) {
        events::poll(Depth::Usual);
    }
    extensions::after(call);
}

/// Whether a device of the call's context can use any memory of the host.
fn takes_host_pointers(call: &Intercepted) -> bool {
    const CL_DEVICE_SVM_FINE_GRAIN_SYSTEM: u64 = 1 << 2;
    let context = call.live_argument::<cl_context>().filter(|_| call.result != 0);
    let mut devices = context.into_iter().flat_map(|context| context.devices());
    devices
        .any(|device| device.svm_capabilities().unwrap_or(0) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
}
