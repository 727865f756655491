//! The phrases that several findings use.

use ocl_loader_model::Objects;
use ocl_loader_model::api::Names;
use ocl_loader_model::hazards::KernelArgument;
use ocl_loader_model::limits::{KernelParameter, argument_label};
use ocl_loader_model::order::CommandInfo;

/// Such as "64x4".
pub fn dimensions(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("x")
}

/// Such as "CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY".
pub fn flag_names(names: Names, flags: u64) -> String {
    let set = names.iter().filter(|(flag, _)| flags & flag != 0);
    Vec::from_iter(set.map(|(_, name)| *name)).join(" and ")
}

pub fn kernel_name(objects: &Objects, command: &CommandInfo) -> Option<String> {
    objects.name(command.kernel?).map(Into::into)
}

/// Such as "kernel blur" or "clEnqueueReadBuffer".
pub fn command_name(objects: &Objects, command: &CommandInfo) -> String {
    match kernel_name(objects, command) {
        Some(name) => format!("kernel {name}"),
        None => command.function.name().into(),
    }
}

pub fn parameter_of(objects: &Objects, argument: KernelArgument) -> Option<&KernelParameter> {
    objects.parameters(argument.program?, argument.kernel)?.get(argument.index? as usize)
}

/// Such as "argument 1 (int* out)".
pub fn argument_name(objects: &Objects, argument: KernelArgument) -> String {
    match argument.index {
        Some(index) => argument_label(index, parameter_of(objects, argument)),
        None => "a block that clSetKernelExecInfo has listed".into(),
    }
}
