//! Lets the fake layer report less than the driver below it can do. The pair then is a driver that
//! lets pass what its own answers forbid.

use crate::config;
use crate::layer::TARGET;
use ocl_loader_api::*;

/// `answer_QUERY=VALUE`, with the query in hexadecimal, replaces the answer. A number takes as many
/// bytes as the driver's.
unsafe fn replace(
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> cl_int {
    let Some(answer) = config::get(&format!("answer_{query:x}")) else {
        return ask(room, value, size);
    };
    let mut length = 0;
    ask(0, std::ptr::null_mut(), &mut length);
    let bytes = match answer.parse::<i64>() {
        Ok(number) if length == 4 => (number as u32).to_ne_bytes().into(),
        Ok(number) => number.to_ne_bytes().into(),
        Err(_) => format!("{answer}\0").into_bytes(),
    };
    answer_info(&bytes, room, value, size)
}

pub unsafe extern "system" fn platform_info(
    platform: cl_platform_id,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    replace(query, room, value, size, |room, value, size| {
        (*TARGET).clGetPlatformInfo(platform, query, room, value, size)
    })
}

pub unsafe extern "system" fn device_info(
    device: cl_device_id,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    replace(query, room, value, size, |room, value, size| {
        (*TARGET).clGetDeviceInfo(device, query, room, value, size)
    })
}

pub unsafe extern "system" fn work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    replace(query, room, value, size, |room, value, size| {
        (*TARGET).clGetKernelWorkGroupInfo(kernel, device, query, room, value, size)
    })
}

pub unsafe extern "system" fn event_info(
    event: cl_event,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    replace(query, room, value, size, |room, value, size| {
        (*TARGET).clGetEventInfo(event, query, room, value, size)
    })
}
