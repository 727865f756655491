//! The setting of a kernel's argument, which is most of all calls and so has a short way of its own.

use super::{admit, order};
use crate::call::Intercepted;
use crate::process::{self, Process};
use crate::sites;
use ocl_loader_model::api::*;
use ocl_loader_model::details::{Argument, ArgumentValue};
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::{Caller, Effect, Site};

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

#[inline]
pub fn set(
    call: &mut Intercepted,
    kernel: cl_kernel,
    index: u32,
    value: ArgumentSource,
) -> Option<()> {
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
