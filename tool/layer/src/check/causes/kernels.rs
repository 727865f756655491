//! Why a kernel could not be made, given an argument or launched.

use super::{Cause, dimensions};
use crate::call::Intercepted;
use crate::check::parameters::{self, label};
use crate::driver::{KernelParameter, Live};
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::details::ArgumentValue;
use ocl_loader_model::effect::{ArgumentSource, Launch};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Effect, ProgramMemory};
use std::collections::BTreeSet;

pub fn explain(call: &Intercepted) -> Option<Cause> {
    if let (Args::clCreateKernel { program, kernel_name, .. }, CL_INVALID_KERNEL_NAME) =
        (call.args(), call.status)
    {
        let names = call.live(program)?.kernel_names()?.replace(';', ", ");
        let wanted = call.memory.read_text(kernel_name, 1 << 12)?;
        return Some((
            Rule::KernelName,
            format!(
                "the program has no kernel {}; it has: {names}",
                String::from_utf8_lossy(&wanted)
            ),
        ));
    }
    let kernel = call.live_argument::<cl_kernel>()?;
    if let Effect::SetArgument { index, value, .. } = call.effect {
        return bad_argument(call.status, kernel, index, value);
    }
    let launch = call.effect.launch()?;
    match call.status {
        CL_INVALID_KERNEL_ARGS => return unset_arguments(kernel),
        CL_INVALID_WORK_DIMENSION => {
            return Some((
                Rule::WorkDimension,
                format!("work_dim is {}, and must be from 1 to 3", launch.dimensions),
            ));
        }
        CL_INVALID_GLOBAL_WORK_SIZE => {
            return Some((
                Rule::GlobalSize,
                "global_work_size is NULL, has a 0, or is too large for the device".into(),
            ));
        }
        _ => {}
    }
    let device = call.live_argument::<cl_command_queue>()?.device()?;
    let [global, local] =
        [launch.global_size, launch.local_size].map(|sizes| read_sizes(call, launch, sizes));
    match call.status {
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
            not_the_required_group(&local, kernel, device)
                .or_else(|| too_long_side(&local, device))
                .or_else(|| too_many_items(&local, kernel, device))
                .or_else(|| uneven_groups(&global, &local))
        }
        CL_OUT_OF_RESOURCES => {
            too_much_local_memory(kernel, device).or_else(|| too_many_items(&local, kernel, device))
        }
        _ => None,
    }
}

/// Empty for a NULL pointer.
fn read_sizes(call: &Intercepted, launch: &Launch, sizes: Pointer) -> Vec<u64> {
    let sizes = call.memory.read_sizes(sizes, launch.dimensions, 1);
    sizes.map(|sizes| sizes[..launch.dimensions as usize].into()).unwrap_or_default()
}

/// A GPU's driver tells of a kernel's crash only by failing the next wait, with one of these codes.
pub fn earlier_crash(call: &Intercepted) -> Option<Cause> {
    const NVIDIA_ILLEGAL_ADDRESS: cl_int = -9999;
    let is_sign = match call.status {
        CL_INVALID_COMMAND_QUEUE => call.live_argument::<cl_command_queue>().is_some(),
        status => status == CL_OUT_OF_RESOURCES || status == NVIDIA_ILLEGAL_ADDRESS,
    };
    (is_sign && call.effect.waits()).then_some(())?;
    let names = process::with(|process| {
        let state = &process.state;
        let names =
            state.order.pending().filter_map(|(_, command)| state.objects.name(command.kernel?));
        Vec::from_iter(BTreeSet::from_iter(names)).join(", ")
    })?;
    let cause = format!(
        "a kernel has probably gone outside its memory; since the last wait these ran: {names}"
    );
    (!names.is_empty()).then_some((Rule::KernelCrashed, cause))
}

fn bad_argument(
    status: cl_int,
    kernel: Live<cl_kernel>,
    index: u32,
    value: ArgumentSource,
) -> Option<Cause> {
    let count = kernel.argument_count()?;
    if index >= count {
        return Some((
            Rule::ArgumentIndex,
            format!("there is no argument {index}: the kernel has {count}, counted from 0"),
        ));
    }
    let parameter = parameters::of_kernel(kernel, index);
    let label = label(index, parameter.as_ref());
    let ArgumentSource::Bytes { size, value } = value else {
        return (status == CL_INVALID_ARG_VALUE)
            .then(|| (Rule::ArgumentValue, format!("{label} does not take this pointer")));
    };
    Some(match (status, parameter.as_ref().and_then(KernelParameter::size)) {
        _ if parameter.as_ref().is_some_and(KernelParameter::is_local) => (
            Rule::ArgumentValue,
            format!("{label} is local memory, which takes a size above 0 and a NULL value"),
        ),
        (CL_INVALID_ARG_SIZE, Some(wanted)) => {
            (Rule::ArgumentSize, format!("{label} takes {wanted} bytes, but was given {size}"))
        }
        (CL_INVALID_ARG_SIZE, None) => {
            (Rule::ArgumentSize, format!("{label} does not take {size} bytes"))
        }
        (CL_INVALID_ARG_VALUE, _) if value.is_null() => {
            (Rule::ArgumentValue, format!("{label} needs a value, but was given NULL"))
        }
        (CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER | CL_INVALID_ARG_VALUE, _) => (
            Rule::ArgumentValue,
            format!("{label} takes the address of a handle of its type, and this is none"),
        ),
        _ => return None,
    })
}

fn unset_arguments(kernel: Live<cl_kernel>) -> Option<Cause> {
    let values = process::with(|process| {
        let objects = &process.state.objects;
        let arguments = &objects.kernel(objects.find(kernel.handle())?)?.arguments;
        Some(Vec::from_iter(arguments.iter().map(|argument| argument.value)))
    })??;
    let is_unset =
        |index: &u32| matches!(values.get(*index as usize), None | Some(ArgumentValue::Unset));
    let unset = (0..kernel.argument_count()?).filter(is_unset);
    let labels = Vec::from_iter(
        unset.map(|index| label(index, parameters::of_kernel(kernel, index).as_ref())),
    );
    let verb = if labels.len() == 1 { "is" } else { "are" };
    (!labels.is_empty())
        .then(|| (Rule::ArgumentUnset, format!("{} {verb} not set", labels.join(" and "))))
}

fn too_many_items(
    local: &[u64],
    kernel: Live<cl_kernel>,
    device: Live<cl_device_id>,
) -> Option<Cause> {
    let items = local.iter().fold(1_u64, |items, size| items.saturating_mul(*size));
    let limit = kernel.largest_group(device)?;
    let whose =
        if device.largest_group() == Some(limit) { "the device's" } else { "this kernel's" };
    let excess = items.checked_sub(limit).filter(|excess| *excess > 0)?;
    let cause = format!(
        "a work-group of {} has {items} items, {excess} more than {whose} limit of {limit}",
        dimensions(local)
    );
    Some((Rule::WorkGroupSize, cause))
}

fn not_the_required_group(
    local: &[u64],
    kernel: Live<cl_kernel>,
    device: Live<cl_device_id>,
) -> Option<Cause> {
    let required = kernel.required_group(device);
    let differs =
        required.iter().zip(local.iter().chain([&1; 3])).any(|(required, given)| required != given);
    (differs && required.iter().any(|size| *size > 0)).then(|| {
        (
            Rule::WorkGroupRequired,
            format!("the kernel requires a work-group of {}", dimensions(&required)),
        )
    })
}

fn too_long_side(local: &[u64], device: Live<cl_device_id>) -> Option<Cause> {
    let mut sides = local.iter().zip(device.largest_group_sides()).enumerate();
    let (axis, (size, limit)) = sides.find(|(_, (size, limit))| *size > limit)?;
    let cause = format!(
        "the local size {size} in dimension {axis} is {} more than the device's limit of {limit}",
        size - limit
    );
    Some((Rule::WorkGroupSize, cause))
}

fn uneven_groups(global: &[u64], local: &[u64]) -> Option<Cause> {
    let mut sides = global.iter().zip(local).enumerate();
    let (axis, (all, group)) =
        sides.find(|(_, (all, group))| all.checked_rem(**group) != Some(0))?;
    let cause = format!(
        "the global size {all} in dimension {axis} is no multiple of the local size {group}"
    );
    Some((Rule::WorkGroupDivisor, cause))
}

fn too_much_local_memory(kernel: Live<cl_kernel>, device: Live<cl_device_id>) -> Option<Cause> {
    let (used, limit) = (kernel.local_memory(device)?, device.local_memory()?);
    let excess = used.checked_sub(limit).filter(|excess| *excess > 0)?;
    Some((
        Rule::LocalMemory,
        format!(
            "the kernel needs {used} bytes of local memory, {excess} more than the device's {limit}"
        ),
    ))
}
