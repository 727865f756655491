//! The rules `use-after-release` and `double-release`. Such a call never reaches the driver.

#![forbid(unsafe_code)]

use super::findings::report_call;
use super::parameters::{self, label};
use crate::call::Intercepted;
use crate::driver::{KernelParameter, Live};
use crate::sites;
use ocl_loader_model::api::*;
use ocl_loader_model::objects::{Misuse, Via};
use ocl_loader_model::rule::Rule;
use ocl_loader_wire::{Finding, FindingKind};

/// Whether it is certain that a kernel takes a handle there. A number may equal one by chance.
fn takes_handle(kernel: Live<cl_kernel>, index: u32, parameter: Option<&KernelParameter>) -> bool {
    let twin = || kernel.program()?.new_kernel(&kernel.name()?);
    match parameter {
        Some(parameter) => !parameter.is_plain_value(),
        // A program from a binary tells nothing of its parameters.
        None => twin().is_some_and(|twin| twin.takes_buffer(index)),
    }
}

/// Reports the misuse and fails the call. Gives false if an argument only looked like a handle.
#[cold]
pub fn stop(call: &mut Intercepted, misuse: Misuse) -> bool {
    let (status, place, parameter) = match misuse.via {
        Via::Parameter(index) if call.signature().waits == Some(index) => {
            (CL_INVALID_EVENT_WAIT_LIST, "the wait list".into(), None)
        }
        Via::Parameter(index) => {
            (misuse.kind.error(), format!("`{}`", call.signature().parameters[index].name), None)
        }
        Via::Argument(index) => {
            let Some(kernel) = call.live_argument::<cl_kernel>() else { return false };
            let parameter = parameters::of_kernel(kernel, index);
            if !misuse.kind.is_block() && !takes_handle(kernel, index, parameter.as_ref()) {
                return false;
            }
            let status = if call.effect.launch().is_some() {
                CL_INVALID_KERNEL_ARGS
            } else {
                misuse.kind.error()
            };
            (status, label(index, parameter.as_ref()), parameter)
        }
    };
    call.answer(status);
    let (rule, kind) = match misuse.is_release {
        true => (Rule::DoubleRelease, FindingKind::DoubleRelease),
        false => (Rule::UseAfterRelease, FindingKind::UseAfterRelease),
    };
    let gone = if misuse.kind.is_block() { "freed" } else { "released" };
    let finding = Finding {
        cause: Some(format!("the {} in {place} has been {gone}", misuse.kind.noun())),
        argument: parameter.map(|parameter| parameter.name),
        created: Some(misuse.created),
        released: Some(misuse.released),
        ..Finding::new(rule, kind, sites::here())
    };
    report_call(call, finding);
    true
}
