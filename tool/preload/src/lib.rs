//! A preloaded loader takes every call that is bound by name, but not the calls of a program that
//! opens a loader for itself. `ocl-loader run` preloads this `dlopen` too, which gives those ours.

#![cfg(unix)]
#![no_std]

ocl_loader_os::runtime!();

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use ocl_loader_api::Function;
use ocl_loader_os::{Path, file_name, is_bare_name, is_in_loader};

type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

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

/// # Safety
/// `name` is NULL or a C string.
#[inline(never)]
unsafe fn choose(name: *const c_char, flags: c_int) -> Open {
    // SAFETY: the caller's promise.
    let file =
        (!name.is_null()).then(|| file_name(Path::new(unsafe { CStr::from_ptr(name) }.to_bytes())));
    let may_be_loader = file
        .is_some_and(|file| file.starts_with(b"libOpenCL.so") || file.starts_with(b"libOpenCL-"));
    if may_be_loader && flags & libc::RTLD_NOLOAD == 0 { open_loader } else { next_open() }
}

/// It only chooses a function and jumps there. The dynamic linker takes the run path and `$ORIGIN`
/// from the return address, so that must stay the caller's.
///
/// # Safety
/// As for the C library's function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { choose(name, flags)(name, flags) }
}

/// A loader that is named by its path is opened too, so that ours finds its drivers.
unsafe extern "C" fn open_loader(name: *const c_char, flags: c_int) -> *mut c_void {
    let open = next_open();
    // SAFETY: C strings, and a handle that was just returned.
    unsafe {
        if !is_bare_name(Path::new(CStr::from_ptr(name).to_bytes())) {
            let named = open(name, flags);
            let function = (!named.is_null())
                .then(|| Function::new(libc::dlsym(named, c"clGetPlatformIDs".as_ptr())));
            if !function.flatten().is_some_and(is_in_loader) {
                return named;
            }
        }
        open(c"libOpenCL.so.1".as_ptr(), flags)
    }
}
