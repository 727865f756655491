//! `OCL_ICD_VISIBLE_DEVICES` as a built-in layer, so that it costs nothing when it is unset.

use crate::forwarders::terminators;
use crate::{gates, platforms, routing};
use ocl_loader_api::*;
use ocl_loader_discovery::devices::Device;
use ocl_loader_discovery::prelude::*;
use ocl_loader_discovery::{Platform, os};
use once_cell::race::OnceRef;

type Devices = &'static [(cl_device_id, cl_device_type)];

static VISIBLE: OnceRef<&[(cl_platform_id, Devices)]> = OnceRef::new();

/// The terminators, with the two calls that choose devices hooked.
pub fn install(kept: &[(&Platform, Vec<Device>)]) -> &'static Table {
    let keep_devices = |devices: &[Device]| {
        os::keep_all(&Vec::from_iter(devices.iter().map(|device| (device.id, device.kind))))
    };
    let visible =
        Vec::from_iter(kept.iter().map(|(platform, devices)| (platform.id, keep_devices(devices))));
    VISIBLE.get_or_init(|| os::keep(os::keep_all(&visible)));

    let mut table = *gates::terminators();
    table[Slot::clGetDeviceIDs] = Function::new(get_device_ids as signature::clGetDeviceIDs as _);
    table[Slot::clCreateContextFromType] =
        Function::new(create_context_from_type as signature::clCreateContextFromType as _);
    os::keep(table)
}

/// The platform's visible devices of the `wanted` kinds, where the first is the default one.
/// `None` leaves the call to the driver: the platform is not ours, or `wanted` is no valid type.
fn matching(
    platform: cl_platform_id,
    wanted: cl_device_type,
) -> Option<impl Iterator<Item = cl_device_id>> {
    const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    platforms::find(platform).filter(|_| wanted & KNOWN != 0)?;
    let devices = VISIBLE
        .get()?
        .iter()
        .find(|(id, _)| *id == platform)
        .map_or(&[][..], |(_, devices)| devices);
    Some(devices.iter().enumerate().filter_map(move |(index, (id, kind))| {
        let default = if index == 0 { CL_DEVICE_TYPE_DEFAULT } else { 0 };
        (wanted == CL_DEVICE_TYPE_ALL || wanted & (kind | default) != 0).then_some(*id)
    }))
}

unsafe extern "system" fn get_device_ids(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    list: *mut cl_device_id,
    count_ret: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller meets the contract of clGetDeviceIDs.
    unsafe {
        match matching(platforms::or_default(platform), wanted) {
            Some(devices) => answer_list(devices, CL_DEVICE_NOT_FOUND, room, list, count_ret),
            None => terminators::clGetDeviceIDs(platform, wanted, room, list, count_ret),
        }
    }
}

unsafe extern "system" fn create_context_from_type(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    notify: ErrorCallback,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    // SAFETY: the caller meets the contract of clCreateContextFromType.
    unsafe {
        let platform = routing::platform_of(properties).ok();
        match platform
            .and_then(|platform| matching(platform, wanted))
            .map(Vec::from_iter)
            .as_deref()
        {
            None => terminators::clCreateContextFromType(
                properties,
                wanted,
                notify,
                user_data,
                errcode_ret,
            ),
            Some([]) => refuse!(CL_DEVICE_NOT_FOUND; errcode_ret),
            Some(devices) => {
                let count = devices.len() as cl_uint;
                terminators::clCreateContext(
                    properties,
                    count,
                    devices.as_ptr(),
                    notify,
                    user_data,
                    errcode_ret,
                )
            }
        }
    }
}
