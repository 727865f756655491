//! The names and types of a kernel's arguments.

#![forbid(unsafe_code)]

use crate::ask::{Ask, Live, Owned, digest};
use crate::per_process::PerProcess;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::POINTER;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct KernelArgument {
    pub name: String,
    type_name: String,
    space: cl_uint,
}

/// What private builds have told, by the program's digest and the kernel's name.
pub static BUILT: PerProcess<FxHashMap<(u64, String), Vec<KernelArgument>>> = PerProcess::new();

fn ask_for_all(kernel: Live) -> Option<Vec<KernelArgument>> {
    let describe = |index| {
        let argument = kernel.argument(index);
        Some(KernelArgument {
            name: argument.text(CL_KERNEL_ARG_NAME)?,
            type_name: argument.text(CL_KERNEL_ARG_TYPE_NAME)?,
            space: argument.number(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? as cl_uint,
        })
    };
    (0..kernel.number(CL_KERNEL_NUM_ARGS)?).map(describe).collect()
}

impl KernelArgument {
    pub fn of(kernel: Live, index: u64) -> Option<Self> {
        let all = ask_for_all(kernel).or_else(|| {
            let key =
                (digest(kernel.object(CL_KERNEL_PROGRAM)?), kernel.text(CL_KERNEL_FUNCTION_NAME)?);
            let known = BUILT.lock().get(&key).cloned();
            let all = known.or_else(|| ask_for_all(Owned::with_argument_names(kernel)?.live));
            Some(BUILT.lock().entry(key).or_insert(all.unwrap_or_default()).clone())
        })?;
        all.into_iter().nth(index as usize)
    }

    pub fn is_local(&self) -> bool {
        self.space == CL_KERNEL_ARG_ADDRESS_LOCAL
    }

    pub fn is_plain_value(&self) -> bool {
        let is_handle = ["sampler_t", "queue_t"].contains(&&*self.type_name)
            || self.type_name.starts_with("image");
        self.space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_handle
    }

    /// The size that `clSetKernelArg` must be given, unless it is a structure or a typedef.
    pub fn size(&self) -> Option<usize> {
        if !self.is_plain_value() {
            return (!self.is_local()).then_some(POINTER);
        }
        let scalar = self.type_name.trim_end_matches(|character: char| character.is_ascii_digit());
        let lanes: usize = self.type_name[scalar.len()..].parse().unwrap_or(1);
        let width =
            match scalar.strip_prefix("unsigned ").or(scalar.strip_prefix('u')).unwrap_or(scalar) {
                "char" => 1,
                "short" | "half" => 2,
                "int" | "float" => 4,
                "long" | "double" => 8,
                _ => return None,
            };
        lanes.checked_next_power_of_two()?.checked_mul(width)
    }
}

/// Such as "argument 1 (int amount)".
pub fn label(index: u64, argument: Option<&KernelArgument>) -> String {
    match argument {
        Some(argument) => format!("argument {index} ({} {})", argument.type_name, argument.name),
        None => format!("argument {index}"),
    }
}
