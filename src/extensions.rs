//! Finds extension functions by name.

use crate::{forwarders, gates, platforms};
use core::ffi::CStr;
use ocl_loader_api::*;
use ocl_loader_discovery::dispatch_of;

enum Lookup<'a> {
    Answered(*mut c_void),
    ForDrivers(&'a CStr),
}

/// # Safety
/// `name` is NULL or a C string.
#[inline(always)]
unsafe fn ask_loader<'a>(name: *const c_char) -> Lookup<'a> {
    if name.is_null() {
        return Lookup::Answered(core::ptr::null_mut());
    }
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    // Ours end in KHR, EXT, ICD, 2D, 3D or a small letter, so one letter sorts out most vendors'.
    let may_be_own = matches!(name.to_bytes(), [.., b'R' | b'T' | b'D' | b'a'..=b'z']);
    may_be_own
        .then(|| own_function(name.to_bytes()))
        .flatten()
        .map_or(Lookup::ForDrivers(name), Lookup::Answered)
}

#[inline(never)]
fn own_function(name: &[u8]) -> Option<*mut c_void> {
    if name == b"clGetICDLoaderInfoOCLICD" {
        return Some(loader_info as *mut c_void);
    }
    // These are for loaders alone: a program could overwrite a platform's table with them.
    let hidden = name == b"clIcdGetPlatformIDsKHR"
        || name == b"clIcdGetFunctionAddressForPlatformKHR"
        || name == b"clIcdSetPlatformDispatchDataKHR";
    if hidden {
        Some(core::ptr::null_mut())
    } else {
        Slot::of_extension(name).map(forwarders::export)
    }
}

/// # Safety
/// `name` is NULL or a C string.
pub unsafe fn needs_drivers(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    matches!(unsafe { ask_loader(name) }, Lookup::ForDrivers(_))
}

/// `clGetExtensionFunctionAddress`.
///
/// # Safety
/// `name` is NULL or a C string.
pub unsafe fn address(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    match unsafe { ask_loader(name) } {
        Lookup::Answered(address) => address,
        Lookup::ForDrivers(name) => platforms::visible()
            .filter(|platform| platform.suffix.ends(name.to_bytes()))
            .map(|platform| platform.driver_extension(name))
            .find(|address| !address.is_null())
            .unwrap_or(core::ptr::null_mut()),
    }
}

/// `clGetExtensionFunctionAddressForPlatform`.
///
/// # Safety
/// `platform` is NULL or live, and `name` is NULL or a C string.
pub unsafe fn address_for_platform(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    let id = platforms::or_default(platform);
    // SAFETY: the caller's promise.
    match (id.checked(), unsafe { ask_loader(name) }) {
        (Err(_), _) => core::ptr::null_mut(),
        (_, Lookup::Answered(address)) => address,
        // SAFETY: as above.
        (Ok(object), Lookup::ForDrivers(name)) => unsafe {
            let slot = Slot::clGetExtensionFunctionAddressForPlatform;
            let careful: signature::clGetExtensionFunctionAddressForPlatform = ask_carefully;
            gates::from_terminator(slot, object, careful)(id, name.as_ptr())
        },
    }
}

/// # Safety
/// `id` is live, and `name` is a C string.
#[cold]
unsafe extern "system" fn ask_carefully(id: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe {
        match platforms::find(id) {
            Some(platform) => platform.extension(CStr::from_ptr(name)),
            // It is another loader's.
            None => dispatch_of(id.object(), core::iter::empty())
                .clGetExtensionFunctionAddressForPlatform(id, name),
        }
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
