//! The parameters of a kernel that was launched earlier, and that the program may have released since.

#![forbid(unsafe_code)]

use super::parameters;
use crate::driver::{KernelParameter, Owned};
use crate::process;
use crate::thread::{THREAD, Thread};
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::details::NameId;
use ocl_loader_model::hazards::KernelArgument;
use rustc_hash::FxHashMap;

/// A program that builds without end makes us forget, and ask again.
const MOST_KNOWN: usize = 4096;

/// By the program, the kernel's name and the parameter's index.
#[derive(Default)]
pub struct Known(FxHashMap<(Option<ObjectId>, NameId, u32), Option<KernelParameter>>);

pub fn parameter(argument: KernelArgument) -> Option<KernelParameter> {
    let key = (argument.program, argument.kernel, argument.index?);
    process::with(|process| process.check.launched.0.get(&key).cloned())?.unwrap_or_else(|| {
        let parameter =
            kernel_of(argument).and_then(|kernel| parameters::of_kernel(kernel.live(), key.2));
        // A callback may not build, so its failure is not remembered: a later call may succeed.
        (parameter.is_some() || !THREAD.with(Thread::is_in_callback)).then_some(())?;
        process::with(|process| {
            let known = &mut process.check.launched.0;
            if known.len() == MOST_KNOWN {
                known.clear();
            }
            known.insert(key, parameter.clone())
        });
        parameter
    })
}

fn kernel_of(argument: KernelArgument) -> Option<Owned<cl_kernel>> {
    let (held, name) = process::with(|process| {
        let objects = &process.state.objects;
        (
            objects.held_kernel(argument.program, argument.kernel),
            objects.name(argument.kernel).map(String::from),
        )
    })?;
    held.and_then(Owned::retain_tracked).or_else(|| {
        Owned::<cl_program>::retain_tracked(argument.program?)?.live().new_kernel(&name?)
    })
}

/// Such as "argument 1 (int* out)".
pub fn label(argument: KernelArgument, parameter: Option<&KernelParameter>) -> String {
    argument.index.map_or("a block that clSetKernelExecInfo has listed".into(), |index| {
        parameters::label(index, parameter)
    })
}
