//! Finds extension functions by name.

use super::resolve::Exports;
use crate::state::platforms;
use core::ffi::CStr;
use core::ptr::null_mut;
use ocl_loader_api::*;
use ocl_loader_discovery::dispatch_of;
use ocl_loader_os::is_offered_by_name;

/// What the loader makes of a name: its own answer, which may be NULL, or a question for drivers.
enum Lookup<'a> {
    Answered(*mut c_void),
    ForDrivers(&'a CStr),
}

macro_rules! function_with_a_slot {
    ($($row:tt $name:ident $parameters:tt -> $result:ty;)*) => {
        #[inline(always)]
        fn function_with_a_slot<E: Exports>(name: &[u8]) -> Option<*mut c_void> {
            $(if const { is_offered_by_name(Slot::$name) } && name == stringify!($name).as_bytes() {
                return Some(E::address(Slot::$name));
            })*
            None
        }
    };
}

entry_points!(function_with_a_slot);

/// # Safety
/// `name` is NULL or a C string.
#[inline(always)]
unsafe fn ask_loader<'a, E: Exports>(name: *const c_char) -> Lookup<'a> {
    if name.is_null() {
        return Lookup::Answered(null_mut());
    }
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    loaders_function::<E>(name.to_bytes()).map_or(Lookup::ForDrivers(name), Lookup::Answered)
}

#[inline(never)]
fn loaders_function<E: Exports>(name: &[u8]) -> Option<*mut c_void> {
    // Only loaders may have these: a program could overwrite a platform's table with them.
    let is_hidden = name == b"clIcdGetPlatformIDsKHR"
        || name == b"clIcdGetFunctionAddressForPlatformKHR"
        || name == b"clIcdSetPlatformDispatchDataKHR";
    if is_hidden {
        Some(null_mut())
    } else if name == b"clGetICDLoaderInfoOCLICD" {
        Some(loader_info as *mut c_void)
    } else {
        function_with_a_slot::<E>(name)
    }
}

/// # Safety
/// `name` is NULL or a C string.
pub unsafe fn needs_drivers<E: Exports>(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    matches!(unsafe { ask_loader::<E>(name) }, Lookup::ForDrivers(_))
}

/// `clGetExtensionFunctionAddress`.
///
/// # Safety
/// `name` is NULL or a C string.
pub unsafe extern "system" fn address<E: Exports>(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    match unsafe { ask_loader::<E>(name) } {
        Lookup::Answered(address) => address,
        Lookup::ForDrivers(name) => platforms::visible()
            .filter(|platform| {
                !platform.suffix.is_empty() && name.to_bytes().ends_with(platform.suffix)
            })
            .map(|platform| platform.driver_extension(name))
            .find(|address| !address.is_null())
            .unwrap_or(null_mut()),
    }
}

/// `clGetExtensionFunctionAddressForPlatform`.
///
/// # Safety
/// `platform` is NULL or live, and `name` is NULL or a C string.
pub unsafe extern "system" fn address_for_platform<E: Exports>(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the caller's promise.
    let name_text = match unsafe { ask_loader::<E>(name) } {
        Lookup::Answered(address) => return address,
        Lookup::ForDrivers(name) => name,
    };
    let id = platforms::or_default(platform);
    match platforms::find(id) {
        Some(platform) => platform.extension(name_text),
        None if id == cl_platform_id::NULL => null_mut(),
        // SAFETY: the caller's promise. The platform is another loader's.
        None => unsafe {
            dispatch_of(id.0, None).clGetExtensionFunctionAddressForPlatform(id, name)
        },
    }
}

/// `clGetICDLoaderInfoOCLICD`, of the extension `cl_loader_info`.
unsafe extern "system" fn loader_info(
    query: cl_uint,
    room: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    let text = match query {
        CL_ICDL_OCL_VERSION => "OpenCL 3.1\0",
        CL_ICDL_VERSION => concat!(env!("CARGO_PKG_VERSION"), "\0"),
        CL_ICDL_NAME => "ocl-loader\0",
        CL_ICDL_VENDOR => "The ocl-loader project\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller meets the contract of a clGet*Info function.
    unsafe { answer_info(text.as_bytes(), room, value, size_ret) }
}
