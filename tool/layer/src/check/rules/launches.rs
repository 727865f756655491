//! The sizes of a launch, and the local memory that it needs.

use super::{Case, Cause, arguments, broken_if, dimensions};
use crate::driver::{DeviceLimits, KernelLimits, KernelOnDevice};
use ocl_loader_model::api::*;
use ocl_loader_model::details::{ArgumentValue, Kernel};
use ocl_loader_model::effect::Launch;

#[inline]
pub fn broken(case: &Case, launch: &Launch) -> Option<Cause> {
    let id = case.objects.find(launch.kernel)?;
    let (kernel, limits) = (case.objects.kernel(id)?, case.known.kernel(id)?);
    arguments::unset(case, kernel, limits).or_else(|| {
        let [device] = case.devices()? else { return None };
        let on_device = limits.devices.iter().find(|built| built.device == device.handle)?;
        sizes(case, launch, device, on_device)
            .or_else(|| local_memory(case, kernel, limits, device, on_device))
    })
}

#[inline]
fn sizes(
    case: &Case,
    launch: &Launch,
    device: &DeviceLimits,
    kernel: &KernelOnDevice,
) -> Option<Cause> {
    let (count, most) = (launch.dimensions as usize, device.largest_group_sides.len().max(3));
    broken_if!(
        count == 0 || count > most,
        WorkDimension,
        "work_dim is {count}, and must be from 1 to {most}"
    );
    if case.call.function == Function::clEnqueueTask {
        return required_group(&[1; 3], kernel);
    }
    let [global, local, offset] = case.call.launch_sizes(launch);
    let Some(global) = global.filter(|global| !global.contains(&0)) else {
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
    let Some(local) = local else {
        // Older editions of the specification demand the size even where the kernel states it.
        let required = kernel.required_group?;
        let is_refused = case.is_refused_with(CL_INVALID_WORK_GROUP_SIZE);
        return uneven_groups(case, &global, &required, kernel)
            .or_else(|| required_group(&[0; 3], kernel).filter(|_| is_refused));
    };
    required_group(&local, kernel)
        .or_else(|| group_size(case, &local[..count], device, kernel))
        .or_else(|| uneven_groups(case, &global, &local, kernel))
}

#[inline]
fn required_group(local: &[u64; 3], kernel: &KernelOnDevice) -> Option<Cause> {
    let required = kernel.required_group?;
    broken_if!(
        *local != required,
        WorkGroupRequired,
        "the kernel requires a work-group of {}",
        dimensions(&required)
    );
    None
}

#[inline]
fn group_size(
    case: &Case,
    local: &[u64],
    device: &DeviceLimits,
    kernel: &KernelOnDevice,
) -> Option<Cause> {
    for (axis, (size, limit)) in local.iter().zip(&device.largest_group_sides).enumerate() {
        broken_if!(*size == 0, WorkGroupSize, "the work-group's size in dimension {axis} is 0");
        broken_if!(
            size > limit,
            WorkGroupSize,
            "the work-group's size {size} in dimension {axis} is {} more than the device's limit of {limit}",
            size - limit
        );
    }
    // NVIDIA gives this limit also for kernels that it runs with four times as many work-items.
    // Libraries such as CLBlast and OpenCV rely on that.
    const NVIDIA: u32 = 0x10DE;
    let is_nominal =
        device.vendor == NVIDIA && kernel.largest_group == 256 && case.call.has_succeeded();
    let limit = if is_nominal { device.largest_group } else { kernel.largest_group };
    let items = local.iter().copied().fold(1, u64::saturating_mul);
    broken_if!(
        items > limit,
        WorkGroupSize,
        "a work-group of {} has {items} items, {} more than {} limit of {limit}",
        dimensions(local),
        items - limit,
        if limit == device.largest_group { "the device's" } else { "this kernel's" }
    );
    None
}

#[inline]
fn uneven_groups(
    case: &Case,
    global: &[u64; 3],
    local: &[u64; 3],
    kernel: &KernelOnDevice,
) -> Option<Cause> {
    // A binary or a linked program does not show how it was compiled.
    (kernel.needs_uniform_groups || case.is_refused_with(CL_INVALID_WORK_GROUP_SIZE))
        .then_some(())?;
    for (axis, (all, group)) in global.iter().zip(local).enumerate() {
        broken_if!(
            all.checked_rem(*group)? != 0,
            WorkGroupDivisor,
            "the global size {all} in dimension {axis} is no multiple of the local size {group}"
        );
    }
    None
}

#[inline]
fn local_memory(
    case: &Case,
    kernel: &Kernel,
    limits: &KernelLimits,
    device: &DeviceLimits,
    on_device: &KernelOnDevice,
) -> Option<Cause> {
    let size_of = |(index, value)| match (value, case.parameter(limits, index)) {
        (ArgumentValue::Null { size }, Some(parameter)) if parameter.is_local() => size,
        // With the size of a pointer, it may as well be a NULL buffer.
        (ArgumentValue::Null { size }, None) if size != POINTER_SIZE as u64 => size,
        _ => 0,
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
