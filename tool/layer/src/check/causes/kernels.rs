//! Why a kernel could not be made, given an argument or launched.

use super::sizes::dimensions;
use crate::ask::{Ask, Live};
use crate::call::Call;
use crate::check::kernel_arguments::{KernelArgument, label};
use crate::check::live::live_argument;
use crate::check::objects::OBJECTS;
use crate::memory;
use crate::process::name_with_number;
use crate::queues::QUEUES;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;

pub fn explain(call: &Call) -> Option<String> {
    if call.status == CL_INVALID_KERNEL_NAME {
        let names = live_argument(call, Kind::Program)?.text(CL_PROGRAM_KERNEL_NAMES)?;
        let (wanted, names) = (memory::text(call.get("kernel_name")?)?, names.replace(';', ", "));
        return Some(format!("the program has no kernel {wanted}; it has: {names}"));
    }
    let kernel = live_argument(call, Kind::Kernel)?;
    match call.status {
        _ if call.slot() == Slot::clSetKernelArg => bad_argument(call, kernel),
        CL_INVALID_KERNEL_ARGS => unset_arguments(kernel),
        CL_INVALID_WORK_DIMENSION => {
            Some(format!("work_dim is {}, and must be from 1 to 3", call.get("work_dim")?))
        }
        CL_INVALID_GLOBAL_WORK_SIZE => {
            Some("global_work_size is NULL, has a 0, or is too large for the device".into())
        }
        _ => {
            let device = live_argument(call, Kind::Queue)?.object(CL_QUEUE_DEVICE)?;
            match call.status {
                CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE => {
                    bad_group(call, kernel, device)
                }
                CL_OUT_OF_RESOURCES => too_much_local_memory(kernel, device)
                    .or_else(|| too_many_items(&call.list("local_work_size"), kernel, device)),
                _ => None,
            }
        }
    }
}

/// A GPU's driver tells of a kernel's crash only by failing the next wait, with one of these codes.
pub fn earlier_crash(call: &Call) -> Option<String> {
    const NVIDIA_ILLEGAL_ADDRESS: cl_int = -9999;
    let is_sign = match call.status {
        CL_INVALID_COMMAND_QUEUE => live_argument(call, Kind::Queue).is_some(),
        status => status == CL_OUT_OF_RESOURCES || status == NVIDIA_ILLEGAL_ADDRESS,
    };
    let running = (is_sign && call.waits()).then(|| QUEUES.lock().running_kernels())?;
    let names = Vec::from_iter(running.into_iter().filter_map(name_with_number)).join(", ");
    (!names.is_empty()).then(|| {
        format!(
            "a kernel has probably gone outside its memory; since the last wait these ran: {names}"
        )
    })
}

fn bad_argument(call: &Call, kernel: Live) -> Option<String> {
    let &[_, index, size, value] = call.arguments() else { return None };
    let count = kernel.number(CL_KERNEL_NUM_ARGS)?;
    if index >= count {
        return Some(format!(
            "there is no argument {index}: the kernel has {count}, counted from 0"
        ));
    }
    let argument = KernelArgument::of(kernel, index);
    let (label, is_local) =
        (label(index, argument.as_ref()), argument.as_ref().is_some_and(KernelArgument::is_local));
    Some(match (call.status, argument.and_then(|argument| argument.size())) {
        _ if is_local => {
            format!("{label} is local memory, which takes a size above 0 and a NULL value")
        }
        (CL_INVALID_ARG_SIZE, Some(wanted)) => {
            format!("{label} takes {wanted} bytes, but was given {size}")
        }
        (CL_INVALID_ARG_SIZE, None) => format!("{label} does not take {size} bytes"),
        (CL_INVALID_ARG_VALUE, _) if value == 0 => {
            format!("{label} needs a value, but was given NULL")
        }
        (CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER | CL_INVALID_ARG_VALUE, _) => {
            format!("{label} takes the address of a handle of its type, and this is none")
        }
        _ => return None,
    })
}

fn unset_arguments(kernel: Live) -> Option<String> {
    let is_unset = |index: &u64| !OBJECTS.lock().is_set(kernel.handle(), *index);
    let unset = (0..kernel.number(CL_KERNEL_NUM_ARGS)?).filter(is_unset);
    let labels =
        Vec::from_iter(unset.map(|index| label(index, KernelArgument::of(kernel, index).as_ref())));
    let verb = if labels.len() == 1 { "is" } else { "are" };
    (!labels.is_empty()).then(|| format!("{} {verb} not set", labels.join(" and ")))
}

fn too_many_items(local: &[u64], kernel: Live, device: Live) -> Option<String> {
    let items = local.iter().fold(1_u64, |items, size| items.saturating_mul(*size));
    let limit = kernel.on(device).number(CL_KERNEL_WORK_GROUP_SIZE)?;
    let whose = if device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE) == Some(limit) {
        "the device's"
    } else {
        "this kernel's"
    };
    let excess = items.checked_sub(limit).filter(|excess| *excess > 0)?;
    Some(format!(
        "a work-group of {} has {items} items, {excess} more than {whose} limit of {limit}",
        dimensions(local)
    ))
}

fn bad_group(call: &Call, kernel: Live, device: Live) -> Option<String> {
    let (global, local) = (call.list("global_work_size"), call.list("local_work_size"));
    let required = kernel.on(device).sizes(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let differs =
        required.iter().zip(local.iter().chain([&1; 3])).any(|(required, given)| required != given);
    if required.iter().any(|size| *size > 0) && differs {
        return Some(format!("the kernel requires a work-group of {}", dimensions(&required)));
    }
    let limits = device.sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    let too_long = local.iter().zip(limits).enumerate().find(|(_, (size, limit))| *size > limit);
    let too_long = too_long.map(|(axis, (size, limit))| {
        format!("the local size {size} in dimension {axis} is {} more than the device's limit of {limit}", size - limit)
    });
    let uneven = global
        .iter()
        .zip(&local)
        .enumerate()
        .find(|(_, (all, group))| all.checked_rem(**group) != Some(0));
    let uneven = uneven.map(|(axis, (all, group))| {
        format!(
            "the global size {all} in dimension {axis} is no multiple of the local size {group}"
        )
    });
    too_long.or_else(|| too_many_items(&local, kernel, device)).or(uneven)
}

fn too_much_local_memory(kernel: Live, device: Live) -> Option<String> {
    let (used, limit) = (
        kernel.on(device).number(CL_KERNEL_LOCAL_MEM_SIZE)?,
        device.number(CL_DEVICE_LOCAL_MEM_SIZE)?,
    );
    (used > limit).then(|| {
        format!(
            "the kernel needs {used} bytes of local memory, {} more than the device's {limit}",
            used - limit
        )
    })
}
