//! The sizes of a launch, and the local memory that it needs.

use super::arguments;
use crate::words::dimensions;
use crate::{Case, Violation, broken_if};
use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_model::details::{ArgumentValue, Kernel};
use ocl_loader_model::effect::Launch;
use ocl_loader_model::limits::{DeviceLimits, KernelOnDevice, language_version};

pub fn broken(case: &Case, launch: &Launch) -> Option<Violation> {
    let id = case.objects().find(launch.kernel)?;
    let kernel = case.objects().kernel(id)?;
    let limits = kernel.limits.as_ref()?;
    arguments::unset(case, kernel, limits).or_else(|| {
        let [device] = case.devices()? else { return None };
        let on_device = limits.devices.iter().find(|built| built.device == device.handle)?;
        sizes(case, launch, device, on_device)
            .or_else(|| local_memory(case, kernel, device, on_device))
    })
}

fn sizes(
    case: &Case,
    launch: &Launch,
    device: &DeviceLimits,
    kernel: &KernelOnDevice,
) -> Option<Violation> {
    let (count, most) = (launch.dimensions as usize, device.max_work_item_sizes.len().max(3));
    broken_if!(
        count == 0 || count > most,
        WorkDimension,
        "work_dim is {count}, and must be from 1 to {most}"
    );
    if launch.is_task {
        return required_work_group_size(&[1; 3], kernel);
    }
    let offset = case.read_sizes(launch.offset, launch.dimensions, 0);
    let Some(global) = launch.global(case, 1).filter(|global| !global.contains(&0)) else {
        broken_if!(
            device.version < (2, 1),
            GlobalSize,
            "global_work_size is NULL or has a 0, which a device allows only from OpenCL 2.1 on"
        );
        return None;
    };
    let largest = u64::MAX >> 64_u32.saturating_sub(device.address_bits).min(63);
    for (axis, (size, offset)) in
        global.iter().zip(offset.unwrap_or_default()).enumerate().take(count)
    {
        broken_if!(
            size.checked_add(offset).is_none_or(|end| end > largest),
            GlobalSize,
            "the global size {size} and the offset {offset} in dimension {axis} do not fit the device's {} bits",
            device.address_bits
        );
    }
    let Some(local) = launch.local(case, 1) else {
        let uneven = uneven_groups(case, &global, &kernel.required_work_group_size?, device);
        // Older editions of the specification demand the size even where the kernel states it.
        if uneven.is_none() && case.is_refused_with(CL_INVALID_WORK_GROUP_SIZE) {
            return required_work_group_size(&[0; 3], kernel);
        }
        return uneven;
    };
    required_work_group_size(&local, kernel)
        .or_else(|| group_size(case, &local[..count], device, kernel))
        .or_else(|| uneven_groups(case, &global, &local, device))
}

fn required_work_group_size(local: &[u64; 3], kernel: &KernelOnDevice) -> Option<Violation> {
    let required = kernel.required_work_group_size?;
    broken_if!(
        *local != required,
        WorkGroupRequired,
        "the kernel requires a work-group of {}",
        dimensions(&required)
    );
    None
}

fn group_size(
    case: &Case,
    local: &[u64],
    device: &DeviceLimits,
    kernel: &KernelOnDevice,
) -> Option<Violation> {
    for (axis, (size, limit)) in local.iter().zip(&device.max_work_item_sizes).enumerate() {
        broken_if!(*size == 0, WorkGroupSize, "the work-group's size in dimension {axis} is 0");
        broken_if!(
            size > limit,
            WorkGroupSize,
            "the work-group's size {size} in dimension {axis} is {} more than the device's limit of {limit}",
            size - limit
        );
    }
    let is_nominal = device.quirks.nominal_group_limit == Some(kernel.max_work_group_size)
        && case.call.has_succeeded();
    let limit = if is_nominal { device.max_work_group_size } else { kernel.max_work_group_size };
    let items = local.iter().copied().fold(1, u64::saturating_mul);
    broken_if!(
        items > limit,
        WorkGroupSize,
        "a work-group of {} has {items} items, {} more than {} limit of {limit}",
        dimensions(local),
        items - limit,
        if limit == device.max_work_group_size { "the device's" } else { "this kernel's" }
    );
    None
}

fn uneven_groups(
    case: &Case,
    global: &[u64; 3],
    local: &[u64; 3],
    device: &DeviceLimits,
) -> Option<Violation> {
    for (axis, (all, group)) in global.iter().zip(local).enumerate() {
        broken_if!(
            all.checked_rem(*group)? != 0 && needs_uniform_groups(case, device),
            WorkGroupDivisor,
            "the global size {all} in dimension {axis} is no multiple of the local size {group}"
        );
    }
    None
}

/// Whether the global size must be a multiple of the local size.
fn needs_uniform_groups(case: &Case, device: &DeviceLimits) -> bool {
    if !device.has_non_uniform_groups || case.is_refused_with(CL_INVALID_WORK_GROUP_SIZE) {
        return true;
    }
    let Some(build) = case.kernel().and_then(|id| case.objects().build_of(id)) else {
        return false;
    };
    let options = build.options();
    let is_old_language = language_version(&options).is_none_or(|version| version < (2, 0));
    // A binary or a linked program does not show how it was compiled.
    (build.content.source().is_some() && is_old_language)
        || options.contains("-cl-uniform-work-group-size")
}

fn local_memory(
    case: &Case,
    kernel: &Kernel,
    device: &DeviceLimits,
    on_device: &KernelOnDevice,
) -> Option<Violation> {
    let size_of = |(index, value)| {
        let ArgumentValue::Null { size } = value else { return 0 };
        // With the size of a pointer, it may as well be a NULL buffer.
        let is_local =
            case.parameter(index).map_or(size != POINTER_SIZE as u64, |it| it.is_local());
        if is_local { size } else { 0 }
    };
    let values = (0..).zip(kernel.arguments.iter().map(|argument| argument.value));
    let needed = values.map(size_of).fold(on_device.local_memory, u64::saturating_add);
    let limit = device.local_memory;
    broken_if!(
        needed > limit,
        LocalMemory,
        "the kernel needs {needed} bytes of local memory, {} more than the device's {limit}",
        needed - limit
    );
    None
}
