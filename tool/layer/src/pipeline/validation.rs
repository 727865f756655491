//! Keeps a call with a released object from the driver, which would crash or corrupt its memory.

use super::{find_site, lock};
use crate::call::Intercepted;
use crate::driver::Driver;
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::details::{ArgumentValue, Kernel};
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::objects::{Misuse, Via};
use ocl_loader_model::program::Build;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Effect, Objects};
use ocl_loader_rules::released;
use std::sync::Arc;

/// Notes whether the object in the call's first parameter exists, which lets observers ask the
/// driver about it.
#[inline]
pub fn note_subject(call: &mut Intercepted, objects: &Objects) {
    let subject = call.subject().and_then(|handle| objects.find_held(handle));
    call.is_subject_held = subject.is_some();
    if let Some(kernel) = subject.and_then(|id| objects.kernel(id)) {
        trust_argument_value(call, kernel);
    }
}

/// Saves `clSetKernelArg` the system call that tests whether its value can be read. Python passes
/// every value from its heap, so each call would need one.
#[inline]
fn trust_argument_value(call: &Intercepted, kernel: &Kernel) {
    let Effect::SetArgument { index, value: ArgumentSource::Bytes { size, value }, .. } =
        call.effect
    else {
        return;
    };
    let Some(earlier) = kernel.arguments.get(index as usize) else { return };
    let had_value = matches!(earlier.value, ArgumentValue::Plain | ArgumentValue::Object(_));
    if had_value && earlier.bytes.len() as u64 == size {
        // SAFETY: the driver has taken so many bytes for this argument before, so it reads these.
        unsafe { call.memory.trust(value) };
    }
}

/// Released objects in a call. One in a kernel's argument may yet be a number that equals a handle.
pub struct PossibleMisuses {
    misuses: Vec<Misuse>,
    /// The build to repeat in private, if the kernel's parameters are needed and are not known.
    build: Option<Arc<Build>>,
}

impl PossibleMisuses {
    #[cold]
    pub fn new(misuses: Vec<Misuse>, call: &Intercepted, shared: &Shared) -> Self {
        let has_argument = misuses.iter().any(|misuse| matches!(misuse.via, Via::Argument(_)));
        Self { misuses, build: if has_argument { shared.build_of_kernel_in(call) } else { None } }
    }
}

/// Reports the first misuse that is certain, and fails the call. False if there is none.
#[cold]
pub fn fail_if_certain(
    call: &mut Intercepted,
    possible: PossibleMisuses,
    driver: &mut Driver,
) -> bool {
    if let Some((build, context)) = possible.build.zip(call.context(driver)) {
        context.learn_parameters(&build);
    }
    let Some(misuse) = possible.misuses.iter().find(|it| is_certain(call, it, driver)) else {
        return false;
    };
    find_site(call, driver);
    let stopped = lock::with(driver, |process| {
        let shared = &mut process.shared;
        let finding =
            shared.judge(call, &Intent::default(), &[], |case| released::finding(case, misuse));
        call.answer(finding.status);
        shared.report(finding, Some(call));
    });
    stopped.is_some()
}

/// Only a value that was given to `clSetKernelArg` is in doubt, since the parameter may be a number.
fn is_certain(call: &Intercepted, misuse: &Misuse, driver: &mut Driver) -> bool {
    let Via::Argument(index) = &misuse.via else { return true };
    if misuse.kind.is_block() {
        return true;
    }
    let known = lock::with(driver, |process| {
        let kernel = call.first::<cl_kernel>()?;
        process.shared.model.objects.find_held(kernel)?;
        let takes_handle =
            |case: &ocl_loader_rules::Case| Some(!case.parameter(*index)?.is_plain_value());
        Some((kernel, process.shared.judge(call, &Intent::default(), &[], takes_handle)))
    });
    let Some((kernel, takes_handle)) = known.flatten() else { return false };
    // A program from a binary tells nothing of its parameters.
    // SAFETY: the kernel is held, and a program keeps the objects of a call until that returns.
    takes_handle.unwrap_or_else(|| unsafe { driver.assume_live(kernel) }.takes_buffer(*index))
}
