//! A preloaded loader takes every call that is bound by name, but not the calls of a program that
//! opens a loader for itself. `ocl-loader run` preloads this `dlopen` too, which gives those ours.
//!
//! The dynamic linker takes the run path and `$ORIGIN` from the return address of `dlopen`. So a
//! call that is not ours to answer is passed on in tail position, which the compiler makes a jump.

#![cfg(unix)]
#![no_std]

extern crate alloc;
ocl_loader_os::runtime!();

mod caller;

use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::NonNull;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use ocl_loader_api::Function;
use ocl_loader_os::unix::inspect_image_at;
use ocl_loader_os::{Path, file_name, is_in_loader};

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

/// The preloaded loader has this SONAME, so no search is made for it.
const OUR_LOADER: &CStr = c"libOpenCL.so.1";

/// The `dlopen` that the program would have called without us.
fn next_open() -> Open {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());
    // SAFETY: the C library comes after us, and defines this name with this signature.
    unsafe {
        if NEXT.load(Relaxed).is_null() {
            NEXT.store(libc::dlsym(libc::RTLD_NEXT, c"dlopen".as_ptr()), Relaxed);
        }
        core::mem::transmute::<*mut c_void, Open>(NEXT.load(Relaxed))
    }
}

fn open(name: &CStr, flags: c_int) -> Option<NonNull<c_void>> {
    // SAFETY: a C string. It names our loader, or what the program has asked to load.
    NonNull::new(unsafe { next_open()(name.as_ptr(), flags) })
}

/// The result holds no reference, so it serves only for a comparison.
fn handle_if_loaded(name: &CStr) -> Option<NonNull<c_void>> {
    let handle = open(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD)?;
    // SAFETY: the reference that was just taken.
    unsafe { libc::dlclose(handle.as_ptr()) };
    Some(handle)
}

/// The function that is to answer this call of `dlopen`.
///
/// # Safety
/// `name` is NULL or a C string.
#[inline(never)]
unsafe fn choose(name: *const c_char, flags: c_int) -> Open {
    if name.is_null() {
        return next_open();
    }
    // SAFETY: the caller's promise.
    let file = file_name(Path::new(unsafe { CStr::from_ptr(name) }.to_bytes()));
    let may_be_loader = file.starts_with(b"libOpenCL.so") || file.starts_with(b"libOpenCL-");
    if may_be_loader && flags & libc::RTLD_NOLOAD == 0 {
        caller::open_with_caller
    } else {
        next_open()
    }
}

/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { choose(name, flags)(name, flags) }
}

/// `dlopen` for a name like a loader's. `caller` is an address in the calling file, or 0.
///
/// # Safety
/// `name` is a C string.
unsafe extern "C" fn open_for(name: *const c_char, flags: c_int, caller: usize) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe {
        match open_or_replace(CStr::from_ptr(name), flags, caller) {
            Some(handle) => handle.as_ptr(),
            // The program gets the dynamic linker's own answer, and its words in `dlerror`.
            None => next_open()(name, flags),
        }
    }
}

/// Another loader is opened too and stays loaded, so that ours finds its drivers.
#[inline(never)]
fn open_or_replace(name: &CStr, flags: c_int, caller: usize) -> Option<NonNull<c_void>> {
    if name == OUR_LOADER || name == c"libOpenCL.so" {
        return open(OUR_LOADER, flags);
    }
    let named = open(&caller::resolve(name, caller)?, flags)?;
    let ours = if is_loader(named) { open(OUR_LOADER, flags) } else { None };
    // SAFETY: takes nothing. The program's call succeeds, so no failure of ours may show.
    unsafe { libc::dlerror() };
    ours.or(Some(named))
}

/// False for a library that only links a loader.
fn is_loader(handle: NonNull<c_void>) -> bool {
    // SAFETY: a live handle and a C string.
    let function =
        Function::new(unsafe { libc::dlsym(handle.as_ptr(), c"clGetPlatformIDs".as_ptr()) });
    let definer = function.filter(|function| is_in_loader(*function)).and_then(|function| {
        let name = inspect_image_at(function.address(), |image| CString::from(image.name))?;
        handle_if_loaded(&name)
    });
    definer == Some(handle)
}

/// AddressSanitizer refuses to start after a preloaded library. `run` also says this in
/// `ASAN_OPTIONS`, but a script may replace that variable.
#[unsafe(no_mangle)]
pub extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}
