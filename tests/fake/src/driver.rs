//! The fake driver's calls, and its exports.

use crate::config::{self, has, number};
use crate::objects::{self, FakeObject, all_platforms};
use crate::queries::{device_kinds, get_info, opens};
use crate::recorder::FUNCTIONS;
use crate::{actions, actions::say, extensions};
use ocl_loader_api::*;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const CL_QUEUE_CONTEXT: cl_uint = 0x1090;
const CL_QUEUE_DEVICE: cl_uint = 0x1091;
const CL_MEM_OBJECT_BUFFER: cl_uint = 0x10F0;
const CL_MEM_TYPE: cl_uint = 0x1100;
const CL_PROGRAM_DEVICES: cl_uint = 0x1163;
const CL_PROGRAM_BUILD_STATUS: usize = 0x1181;
const CL_KERNEL_PROGRAM: cl_uint = 0x1194;
const CL_KERNEL_NUM_ARGS: cl_uint = 0x1191;
const CL_KERNEL_FUNCTION_NAME: usize = 0x1190;
/// A marker ends so many microseconds before other commands do. Its event has that as its index.
const MARKER_LEAD: usize = 7;

fn devices_of(platform: usize, wanted: cl_device_type) -> impl Iterator<Item = Object> {
    let fits = move |device: &FakeObject, kind| {
        if wanted == CL_DEVICE_TYPE_ALL {
            return kind != CL_DEVICE_TYPE_CUSTOM;
        }
        wanted & kind != 0 || (wanted & CL_DEVICE_TYPE_DEFAULT != 0 && device.index == 0)
    };
    all_platforms()[platform]
        .devices
        .iter()
        .zip(device_kinds())
        .filter(move |(device, kind)| fits(device, *kind))
        .map(|(device, _)| device.handle())
}

/// Prints the devices of a new context, and lets the first one stand for it.
unsafe fn new_context(devices: &[Object], status: *mut cl_int) -> u64 {
    let names: Vec<_> =
        devices.iter().map(|device| (*device.0.cast::<FakeObject>()).index.to_string()).collect();
    say(&format!("{} context {}", config::name(), names.join(",")));
    set_optional(status, if devices.is_empty() { CL_DEVICE_NOT_FOUND } else { CL_SUCCESS });
    devices.first().map_or(0, |device| device.0 as u64)
}

unsafe fn refuse_context(code: cl_int, status: *mut cl_int) -> u64 {
    set_optional(status, code);
    0
}

fn is_bad_type(kinds: cl_device_type) -> bool {
    kinds != CL_DEVICE_TYPE_ALL && kinds >= CL_DEVICE_TYPE_CUSTOM << 1
}

/// The calls that do something. The rest succeed. `one_device_contexts` refuses larger ones.
/// A build fails with `build_log`, or if the library `compiler` does not open. A buffer holds the
/// squares, unless it `miscounts`. One that is `capturable` has what a capture of that launch needs.
pub unsafe fn serve(slot: Slot, arguments: &[u64]) -> u64 {
    let word = |index: usize| arguments[index] as usize;
    let object = || &*(word(0) as *const FakeObject);
    match slot {
        Slot::clGetPlatformInfo | Slot::clGetDeviceInfo => {
            get_info(object(), word(1) as _, word(2), word(3) as _, word(4) as _) as u64
        }
        Slot::clGetDeviceIDs if is_bad_type(arguments[1]) => CL_INVALID_DEVICE_TYPE as u64,
        Slot::clCreateContextFromType if is_bad_type(arguments[1]) => {
            refuse_context(CL_INVALID_DEVICE_TYPE, word(4) as _)
        }
        Slot::clCreateContext if has("one_device_contexts") && word(1) > 1 => {
            refuse_context(CL_INVALID_VALUE, word(5) as _)
        }
        Slot::clGetDeviceIDs => {
            actions::perform("on_devices");
            let devices = devices_of(object().platform, arguments[1]);
            answer_list(devices, CL_DEVICE_NOT_FOUND, word(2) as _, word(3) as _, word(4) as _)
                as u64
        }
        Slot::clCreateContext => {
            new_context(std::slice::from_raw_parts(word(2) as _, word(1)), word(5) as _)
        }
        Slot::clCreateContextFromType => {
            new_context(&Vec::from_iter(devices_of(0, arguments[1])), word(4) as _)
        }
        Slot::clGetExtensionFunctionAddressForPlatform => {
            actions::perform("on_look_up");
            look_up(word(1) as _) as u64
        }
        Slot::clCreateCommandQueue
        | Slot::clCreateCommandQueueWithProperties
        | Slot::clCreateBuffer
        | Slot::clCreateProgramWithSource
        | Slot::clCreateKernel => arguments[0],
        Slot::clBuildProgram => {
            actions::perform("on_build");
            (if has("build_log") || !opens("compiler") {
                CL_BUILD_PROGRAM_FAILURE
            } else {
                CL_SUCCESS
            }) as u64
        }
        Slot::clGetProgramBuildInfo if word(2) == CL_PROGRAM_BUILD_STATUS && has("capturable") => {
            answer_info(&CL_SUCCESS.to_ne_bytes(), word(3), word(4) as _, word(5) as _) as u64
        }
        Slot::clGetProgramBuildInfo => {
            get_info(object(), word(2) as _, word(3), word(4) as _, word(5) as _) as u64
        }
        Slot::clGetKernelInfo if word(1) == CL_KERNEL_FUNCTION_NAME => {
            answer_info(b"square\0", word(2), word(3) as _, word(4) as _) as u64
        }
        Slot::clEnqueueNDRangeKernel => {
            set_optional(word(8) as _, word(0));
            0
        }
        Slot::clGetCommandQueueInfo
        | Slot::clGetKernelInfo
        | Slot::clGetMemObjectInfo
        | Slot::clGetProgramInfo
            if has("capturable") =>
        {
            let answer: &[u8] = match word(1) as cl_uint {
                CL_QUEUE_CONTEXT | CL_KERNEL_PROGRAM => &word(0).to_ne_bytes(),
                CL_QUEUE_DEVICE | CL_PROGRAM_DEVICES => {
                    &(all_platforms()[0].devices[0].handle().0 as usize).to_ne_bytes()
                }
                CL_KERNEL_NUM_ARGS => &1_u32.to_ne_bytes(),
                CL_MEM_TYPE => &CL_MEM_OBJECT_BUFFER.to_ne_bytes(),
                _ => return 0,
            };
            answer_info(answer, word(2), word(3) as _, word(4) as _) as u64
        }
        Slot::clEnqueueWriteBuffer if has("capturable") => {
            set_optional(word(8) as _, word(0));
            0
        }
        Slot::clEnqueueMarkerWithWaitList => {
            set_optional(word(3) as _, all_platforms()[0].devices[MARKER_LEAD].handle());
            0
        }
        // The queries for the times are numbered in their order, so each step takes a microsecond.
        Slot::clGetEventProfilingInfo => {
            let time = (arguments[1] - object().index as u64) * 1000;
            answer_info(&time.to_ne_bytes(), word(2), word(3) as _, word(4) as _) as u64
        }
        Slot::clEnqueueReadBuffer => {
            if has("capturable") {
                set_optional(word(8) as _, word(0));
            }
            let values =
                std::slice::from_raw_parts_mut(word(5) as *mut i32, word(4) / size_of::<i32>());
            values
                .iter_mut()
                .zip(0..)
                .for_each(|(value, index)| *value = index * index + i32::from(has("miscounts")));
            0
        }
        _ => 0,
    }
}

/// - `error=N`: fails with that code; `fail_after_rival`: only once a rival is loaded.
/// - `count_lie=N`: the count that it reports.
/// - `null_platform`: the list starts with NULL; `repeat_platform`: it has each one twice.
#[unsafe(no_mangle)]
unsafe extern "system" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    list: *mut Object,
    count: *mut cl_uint,
) -> cl_int {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if !STARTED.swap(true, Relaxed) {
        actions::perform("on_start");
    }
    if has("error") || (has("fail_after_rival") && actions::rival_is_loaded()) {
        return number("error", CL_OUT_OF_RESOURCES);
    }
    let platforms = all_platforms().iter().map(|each| each.platform.handle());
    let repeated = platforms.clone().filter(|_| has("repeat_platform"));
    let all =
        has("null_platform").then_some(Object::NULL).into_iter().chain(platforms).chain(repeated);
    let status = answer_list(all, CL_PLATFORM_NOT_FOUND_KHR, room, list, count);
    if has("count_lie") {
        set_optional(count, number("count_lie", 0));
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformInfo(
    platform: &FakeObject,
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    get_info(platform, query, room, value, size)
}

unsafe extern "system" fn function_for_platform(
    _: &FakeObject,
    name: *const c_char,
) -> *mut c_void {
    Function::pointer(Slot::named(CStr::from_ptr(name)).and_then(objects::function_in))
}

/// Returns the first letter of the driver's name.
extern "system" fn vendor_function() -> cl_int {
    config::name().as_bytes()[0].into()
}

/// The same with its real arguments, which on 32-bit Windows it must remove.
extern "system" fn suggest_size(
    _: usize,
    _: usize,
    _: cl_uint,
    _: usize,
    _: usize,
    _: usize,
) -> cl_int {
    vendor_function()
}

/// `offers=NAME` adds an extension function; `withholds=NAME,NAME` removes some.
unsafe fn look_up(name: *const c_char) -> *const c_void {
    match CStr::from_ptr(name).to_str().unwrap() {
        name if config::get("withholds")
            .is_some_and(|names| names.split(',').any(|one| one == name)) =>
        {
            std::ptr::null()
        }
        name @ "clGetKernelSuggestedLocalWorkSizeKHR" if config::get("offers") == Some(name) => {
            suggest_size as _
        }
        name if config::get("offers") == Some(name) => vendor_function as _,
        "clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as _,
        "clGetPlatformInfo" => Function::pointer(FUNCTIONS[Slot::clGetPlatformInfo]),
        "clIcdGetFunctionAddressForPlatformKHR" if has("icd2") => function_for_platform as _,
        "clIcdSetPlatformDispatchDataKHR" if has("icd2") => objects::set_dispatch_data as _,
        name => extensions::look_up(name).unwrap_or(std::ptr::null()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const c_void {
    look_up(name)
}
