//! The names and types of kernels' parameters, from the driver or from a private build.

#![forbid(unsafe_code)]

use crate::driver::{KernelParameter, Live, digest};
use crate::exit;
use crate::process::{self, Process};
use crate::thread::THREAD;
use ocl_loader_capture::element::Element;
use ocl_loader_model::api::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::time::Duration;

#[derive(Default)]
pub struct Known {
    /// What private builds have told, by the program's digest and then the kernel's name.
    programs: FxHashMap<u64, Arc<FxHashMap<String, Vec<KernelParameter>>>>,
    builds_under_way: usize,
    has_exit_begun: bool,
}

/// To be called after each build of the program's. At exit, the compiler's static objects go before
/// the program's own, whose destructors may still make calls. So private builds have to end first.
pub fn end_builds_at_exit() {
    extern "C" fn end_builds() {
        let is_building = |process: &mut Process| {
            process.check.parameters.has_exit_begun = true;
            process.check.parameters.builds_under_way > 0
        };
        while process::is_started()
            && process::with(is_building) == Some(true)
            && exit::can_call_driver()
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    exit::register(end_builds);
}

/// This may take as long as a build, once for each program.
pub fn all(kernel: Live<cl_kernel>) -> Option<Vec<KernelParameter>> {
    kernel.parameters().or_else(|| from_private_build(kernel.program()?, &kernel.name()?))
}

/// One of [`all`].
pub fn of_kernel(kernel: Live<cl_kernel>, index: u32) -> Option<KernelParameter> {
    all(kernel)?.into_iter().nth(index as usize)
}

fn from_private_build(program: Live<cl_program>, name: &str) -> Option<Vec<KernelParameter>> {
    let digest = digest(program);
    let known = process::with(|process| process.check.parameters.programs.get(&digest).cloned())?;
    let kernels = known.or_else(|| {
        // The specification forbids a build that blocks in a callback.
        THREAD.with(|thread| !thread.is_in_callback()).then_some(())?;
        process::with(|process| {
            let known = &mut process.check.parameters;
            (!known.has_exit_begun).then(|| known.builds_under_way += 1)
        })??;
        let kernels = Arc::new(build(program).unwrap_or_default());
        process::with(|process| {
            process.check.parameters.builds_under_way -= 1;
            process.check.parameters.programs.insert(digest, kernels.clone())
        });
        Some(kernels)
    })?;
    kernels.get(name).cloned()
}

fn build(program: Live<cl_program>) -> Option<FxHashMap<String, Vec<KernelParameter>>> {
    let copy = program.copy_with_parameters()?;
    let describe =
        |name: &str| Some((name.into(), copy.live().new_kernel(name)?.live().parameters()?));
    Some(copy.live().kernel_names()?.split(';').filter_map(describe).collect())
}

impl KernelParameter {
    pub fn is_local(&self) -> bool {
        self.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL
    }

    pub fn is_image(&self) -> bool {
        // A program may well call a type of its own `image_size`.
        self.access != CL_KERNEL_ARG_ACCESS_NONE
            && self.type_name.starts_with("image")
            && self.type_name.ends_with("_t")
    }

    /// Whether it takes a number or a structure, and no handle.
    pub fn is_plain_value(&self) -> bool {
        let is_handle = ["sampler_t", "queue_t"].contains(&&*self.type_name) || self.is_image();
        self.address_space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_handle
    }

    /// The size that `clSetKernelArg` must be given, unless it is a structure or a typedef.
    pub fn size(&self) -> Option<usize> {
        if !self.is_plain_value() {
            return (!self.is_local()).then_some(POINTER_SIZE);
        }
        self.element_size()
    }

    /// The size of its value, or of what it points to, unless that is a structure or a typedef.
    pub fn element_size(&self) -> Option<usize> {
        Some(Element::named(&self.type_name)?.size() as usize)
    }
}

/// Such as "argument 1 (int amount)".
pub fn label(index: u32, parameter: Option<&KernelParameter>) -> String {
    match parameter {
        Some(parameter) => format!("argument {index} ({} {})", parameter.type_name, parameter.name),
        None => format!("argument {index}"),
    }
}
