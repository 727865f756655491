//! Finds the object that routes a call, and that object's function.

use crate::{forwarders, gates, platforms};
use core::sync::atomic::Ordering::Relaxed;
use ocl_loader_api::*;
use ocl_loader_discovery::dispatch_of;

/// # Safety
/// `object` is live.
#[inline(never)]
pub unsafe fn function(slot: Slot, object: Object) -> Result<Function, cl_int> {
    let known = || platforms::started().map(|platform| &platform.routes);
    // SAFETY: the caller's promise.
    let (function, is_icd2) =
        unsafe { (dispatch_of(object, known()).function(slot), object.own_table().is_tagged()) };
    if is_icd2 && !gates::MET_FOREIGN_ICD2.load(Relaxed) {
        gates::MET_FOREIGN_ICD2.store(true, Relaxed);
    }
    // A table that start-up has not examined may point back at the export that we came through.
    let leads_back =
        |function: &Function| Function::pointer(Some(*function)) == forwarders::export(slot);
    function.filter(|function| !leads_back(function)).ok_or(CL_INVALID_OPERATION)
}

/// # Safety
/// `list` is NULL or has `count` items.
pub unsafe fn first<H: Handle>(count: cl_uint, list: *const H) -> Result<H, cl_int> {
    // SAFETY: the caller's promise.
    if count == 0 || list.is_null() { Err(CL_INVALID_VALUE) } else { Ok(unsafe { list.read() }) }
}

/// The same object for the gates, or NULL if the list needs a closer look.
///
/// # Safety
/// `list` is NULL or has `count` items.
#[inline(always)]
pub unsafe fn usual_first<H: Handle>(count: cl_uint, list: *const H) -> Object {
    // One test in place of two.
    if count.wrapping_mul(list as u32) != 0 {
        // SAFETY: neither factor of a product that is not 0 is 0.
        unsafe { list.read() }.object()
    } else {
        Object::NULL
    }
}

/// The value of `CL_CONTEXT_PLATFORM`, which may be anything.
///
/// # Safety
/// `properties` is NULL, or pairs that end with a 0.
#[inline(always)]
unsafe fn platform_property(
    mut properties: *const cl_context_properties,
) -> Option<cl_platform_id> {
    // SAFETY: the caller's promise.
    unsafe {
        while *properties.as_ref()? != 0 {
            if *properties == CL_CONTEXT_PLATFORM {
                return Some(cl_platform_id(Object(*properties.add(1) as *const c_void)));
            }
            properties = properties.add(2);
        }
    }
    None
}

/// The platform that the properties name, or the default one if they name none.
///
/// # Safety
/// `properties` is NULL, or pairs that end with a 0.
#[inline(always)]
pub unsafe fn platform_of(
    properties: *const cl_context_properties,
) -> Result<cl_platform_id, cl_int> {
    // SAFETY: the caller's promise.
    let id = unsafe { platform_property(properties) }
        .unwrap_or_else(|| platforms::or_default(cl_platform_id::NULL));
    platforms::find(id).map(|_| id).ok_or(CL_INVALID_PLATFORM)
}

/// The object that routes `clCreateContext`, or NULL if the call needs a closer look.
///
/// # Safety
/// The arguments meet the contract of `clCreateContext`.
#[inline(always)]
pub unsafe fn usual_context_target(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
) -> Object {
    // SAFETY: the caller's promise.
    let (device, named) = unsafe { (usual_first(count, devices), platform_property(properties)) };
    match named.filter(|_| !device.is_null()) {
        None => device,
        Some(named) => platforms::find(named).map_or(Object::NULL, |_| named.object()),
    }
}

/// The closer look.
///
/// # Safety
/// The arguments meet the contract of `clCreateContext`.
pub unsafe fn context_target(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
) -> Result<Object, cl_int> {
    // SAFETY: the caller's promise.
    unsafe {
        let device = first(count, devices)?;
        match platform_property(properties) {
            None => device.checked(),
            Some(named) if platforms::find(named).is_some() => Ok(named.object()),
            Some(named) if is_platform_of(named, device) => Ok(device.object()),
            Some(_) => Err(CL_INVALID_PLATFORM),
        }
    }
}

/// Lets a device vouch for a platform of another loader, which we must not dereference.
///
/// # Safety
/// `device` is NULL or live.
unsafe fn is_platform_of(platform: cl_platform_id, device: cl_device_id) -> bool {
    let mut actual = platform;
    let (size, value) = (size_of_val(&actual), (&raw mut actual).cast());
    // SAFETY: the caller's promise, and a buffer of the size given.
    unsafe {
        forwarders::terminators::clGetDeviceInfo(
            device,
            CL_DEVICE_PLATFORM,
            size,
            value,
            core::ptr::null_mut(),
        )
    };
    !device.object().is_null() && actual == platform
}
