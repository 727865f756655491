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

/// Hooks each of these `clGet*Info` functions, given with the objects that it asks about.
macro_rules! hook_queries {
    ($hooks:ident: $($name:ident($($object:ident: $type:ty),*);)*) => {$({
        unsafe extern "system" fn hook(
            $($object: $type,)*
            query: cl_uint,
            room: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> cl_int {
            replace(query, room, value, size, |room, value, size| {
                (*TARGET).$name($($object,)* query, room, value, size)
            })
        }
        $hooks[Slot::$name as usize] = Function::new(hook as _);
    })*};
}

pub fn add_hooks(hooks: &mut [Option<Function>]) {
    hook_queries! { hooks:
        clGetPlatformInfo(platform: cl_platform_id);
        clGetDeviceInfo(device: cl_device_id);
        clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id);
        clGetEventInfo(event: cl_event);
    }
}
