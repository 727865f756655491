//! The setting of a kernel's argument, which is most of all calls and so has a short way of its own.

use super::{admit, order};
use crate::call::Intercepted;
use crate::process::{self, Process};
use crate::sites;
use ocl_loader_model::api::*;
use ocl_loader_model::details::{Argument, ArgumentValue};
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::{Caller, Effect, ProgramMemory, Site};

#[inline]
fn current(process: &Process, kernel: cl_kernel, index: u32) -> Option<&Argument> {
    let objects = &process.state.objects;
    objects.kernel(objects.find_held(kernel)?)?.arguments.get(index as usize)
}

/// Spares the operating system a question for each argument that a program passes from its heap.
#[inline]
pub fn trust(process: &Process, call: &Intercepted) {
    let Effect::SetArgument { kernel, index, value: ArgumentSource::Bytes { size, value } } =
        call.effect
    else {
        return;
    };
    let was_read = |argument: &Argument| {
        matches!(argument.value, ArgumentValue::Plain | ArgumentValue::Object(_))
            && argument.bytes.len() as u64 == size
    };
    if !call.memory.is_on_stack(value) && current(process, kernel, index).is_some_and(was_read) {
        // SAFETY: the driver has taken so many bytes for this argument before, so it reads these.
        unsafe { call.memory.trust(value) };
    }
}

/// Records a number that replaces one of the same size from the same thread. The driver has taken the
/// one, so it takes the other, and no rule has anything new to say.
#[inline]
fn replace_number(
    process: &mut Process,
    call: &Intercepted,
    kernel: cl_kernel,
    index: u32,
    source: ArgumentSource,
) -> Option<()> {
    let ArgumentSource::Bytes { size, value } = source else { return None };
    let old = current(process, kernel, index)?;
    let is_alike = old.value == ArgumentValue::Plain
        && old.bytes.len() as u64 == size
        && old.set_by.thread == call.thread;
    (is_alike && !value.is_null() && order::unawaited_read(process, call).is_none())
        .then_some(())?;
    trust(process, call);
    let word = (size == POINTER_SIZE as u64).then(|| call.memory.read_word(value)).flatten();
    word.and_then(|word| process.state.objects.find_argument(word)).is_none().then_some(())?;
    let caller = Caller { thread: call.thread, site: Site::default() };
    process.state.set_argument(kernel, index, source, &call.memory, caller)
}

/// `None` if the call need not be held against the rules.
#[inline]
pub fn set(
    call: &mut Intercepted,
    kernel: cl_kernel,
    index: u32,
    value: ArgumentSource,
) -> Option<()> {
    if process::with(|process| replace_number(process, call, kernel, index, value))
        .flatten()
        .is_some()
    {
        call.forward();
        return (!call.has_succeeded()).then_some(());
    }
    // The site takes time to find, and only a report on threads or on a pending read needs it.
    let needs_site = admit(call, |process, call| {
        let is_foreign = |argument: &Argument| {
            argument.value != ArgumentValue::Unset && argument.set_by.thread != call.thread
        };
        current(process, kernel, index).is_some_and(is_foreign)
            || order::unawaited_read(process, call).is_some()
    })?;
    let site = if needs_site { sites::here() } else { Site::default() };
    call.forward();
    if call.has_succeeded() {
        process::with(|process| {
            if needs_site {
                order::find_unawaited_read(process, call, site);
            }
            process.state.set_argument(
                kernel,
                index,
                value,
                &call.memory,
                Caller { thread: call.thread, site },
            )
        });
    }
    Some(())
}
