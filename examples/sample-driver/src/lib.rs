//! The smallest OpenCL driver: one platform, one device, and calls that return at once.
//! It runs no kernels. The demo falls back on it, and the benchmark measures against it.
//!
//! With `SAMPLE_DRIVER_ICD2` set, it speaks `cl_khr_icd` 2.0.

#![no_std]
#![allow(non_snake_case)]

use core::ffi::CStr;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use ocl_loader_api::*;

// Without `std` it loads as fast as a library can, which leaves the loader's share to be seen.
#[cfg(any(debug_assertions, panic = "unwind"))]
extern crate std;

#[cfg(not(any(debug_assertions, panic = "unwind")))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

#[cfg_attr(unix, link(name = "c"))]
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    #[cfg(not(any(debug_assertions, panic = "unwind")))]
    safe fn abort() -> !;
}

/// Stands for the platform, the device and every other object: a table and the dispatch data.
static OBJECT: [AtomicPtr<Table>; 2] = [const { AtomicPtr::new(core::ptr::null_mut()) }; 2];

static TABLE: Table = {
    let mut table = SUCCEEDING;
    table[Slot::clGetPlatformInfo as usize] = Function::new(info as _);
    table[Slot::clGetDeviceInfo as usize] = Function::new(info as _);
    table[Slot::clGetDeviceIDs as usize] = Function::new(device_ids as _);
    table[Slot::clGetExtensionFunctionAddress as usize] =
        Function::new(clGetExtensionFunctionAddress as _);
    table[Slot::clGetExtensionFunctionAddressForPlatform as usize] = Function::new(extension as _);
    Table(table)
};

static TAGGED_TABLE: Table = {
    let mut table = [None; Slot::COUNT];
    table[Slot::clGetPlatformIDs as usize] = Function::new(ICD2_TAG as _);
    table[Slot::clUnloadCompiler as usize] = Function::new(ICD2_TAG as _);
    Table(table)
};

fn object() -> Object {
    Object(OBJECT.as_ptr().cast())
}

macro_rules! succeeding {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        const SUCCEEDING: [Option<Function>; Slot::COUNT] = [$({
            extern "system" fn succeed($(_: $type),*) -> usize {
                0
            }
            Function::new(succeed as _)
        }),*];
    };
}

entry_points!(succeeding);

unsafe extern "system" fn info(
    _: Object,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let bytes: &[u8] = match query {
        CL_PLATFORM_VERSION => b"OpenCL 3.1 sample\0",
        CL_PLATFORM_NAME => b"ocl-loader sample driver (runs no kernels)\0",
        CL_PLATFORM_EXTENSIONS => b"cl_khr_icd\0",
        CL_PLATFORM_ICD_SUFFIX_KHR => b"SAMPLE\0",
        CL_DEVICE_NAME => b"sample device\0",
        CL_DEVICE_TYPE => &CL_DEVICE_TYPE_CPU.to_ne_bytes(),
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller meets the contract of a clGet*Info function.
    unsafe { answer_info(bytes, room, value, size) }
}

unsafe extern "system" fn device_ids(
    _: Object,
    kind: cl_device_type,
    room: cl_uint,
    list: *mut Object,
    count: *mut cl_uint,
) -> cl_int {
    let device = (kind & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT) != 0).then(object);
    // SAFETY: the caller meets the contract of clGetDeviceIDs.
    unsafe { answer_list(device.into_iter(), CL_DEVICE_NOT_FOUND, room, list, count) }
}

unsafe extern "system" fn extension(_: Object, name: *const c_char) -> *const c_void {
    // SAFETY: the caller passes a C string.
    unsafe { clGetExtensionFunctionAddress(name) }
}

extern "system" fn function_for_platform(_: Object, name: *const c_char) -> *mut c_void {
    // SAFETY: the loader passes a C string.
    Function::pointer(Slot::named(unsafe { CStr::from_ptr(name) }).and_then(|slot| TABLE[slot]))
}

extern "system" fn set_dispatch_data(_: Object, data: *mut Table) -> cl_int {
    OBJECT[1].store(data, Relaxed);
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    list: *mut Object,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: a C string.
    let is_icd2 = !unsafe { getenv(c"SAMPLE_DRIVER_ICD2".as_ptr()) }.is_null();
    OBJECT[0].store(
        core::ptr::from_ref(if is_icd2 { &TAGGED_TABLE } else { &TABLE }).cast_mut(),
        Relaxed,
    );
    // SAFETY: the caller meets the contract of clGetPlatformIDs.
    unsafe { answer_list([object()].into_iter(), CL_PLATFORM_NOT_FOUND_KHR, room, list, count) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    // SAFETY: the caller passes a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as _,
        b"clGetPlatformInfo" => info as _,
        b"clIcdGetFunctionAddressForPlatformKHR" => function_for_platform as _,
        b"clIcdSetPlatformDispatchDataKHR" => set_dispatch_data as _,
        b"clDoNothingSAMPLE" => Function::pointer(TABLE[Slot::clUnloadCompiler]),
        _ => core::ptr::null(),
    }
}
