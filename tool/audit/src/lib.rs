//! `ocl-loader doctor -- PROGRAM` names this library in `LD_AUDIT`, so glibc's dynamic linker tells
//! it of each library that a process searches for, opens and closes; see rtld-audit(7). It passes
//! each call on to the doctor as one message, and leaves all judgement to `tool/process`.
//!
//! It must not change the program. So it never prints or waits, and keeps no descriptor between
//! calls. It uses neither the program's C library nor its `errno`. [`static_tls`] and [`exec`] undo
//! the two side effects of `LD_AUDIT` itself.

#![cfg(target_os = "linux")]
#![no_std]
#![allow(clippy::missing_safety_doc, reason = "only the dynamic linker calls the exports")]

mod elf;
mod exec;
mod pipe;
mod runtime;
mod start;
mod static_tls;
mod system;
mod wire;

use core::ffi::{CStr, c_char, c_long, c_uint};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use pipe::send;
use wire::kind;

// From <link.h>.
const LM_ID_BASE: c_long = 0;
const LA_ACT_CONSISTENT: c_uint = 0;
const LA_SER_ORIG: c_uint = 1;

/// The public start of glibc's record of a loaded file.
#[repr(C)]
pub struct LinkMap {
    base: usize,
    /// Empty for the program itself.
    name: *const c_char,
    /// Pairs of a tag and a value, up to a tag of 0.
    dynamic: *const [usize; 2],
}

/// glibc's place for our own note on a file. It starts as the address of the file's record.
type Cookie = *const *const LinkMap;

/// Whether the libraries that the program links have all been mapped.
static HAS_STARTED: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
pub extern "C" fn la_version(version: c_uint) -> c_uint {
    // The versions differ only in functions and flags that we do without.
    version
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn la_objsearch(
    name: *const c_char,
    asker: Cookie,
    flag: c_uint,
) -> *const c_char {
    if flag == LA_SER_ORIG {
        send(kind::FOLDER, 0, 0, system::working_folder(&mut [0; wire::TEXT_LIMIT]));
    }
    // SAFETY: glibc passes a C string and a cookie.
    unsafe { send(kind::SEARCH, *asker as u32, flag, CStr::from_ptr(name).to_bytes()) };
    name
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn la_objopen(file: &LinkMap, namespace: c_long, _: Cookie) -> c_uint {
    // SAFETY: glibc's record has a C string.
    let name = unsafe { CStr::from_ptr(file.name) };
    send(kind::OPEN, &raw const *file as u32, 0, name.to_bytes());
    if !HAS_STARTED.load(Relaxed) {
        // SAFETY: glibc's record of a mapped file, and none of the program's code has run.
        unsafe { static_tls::make_room_for(name, file.dynamic) };
    }
    if namespace == LM_ID_BASE { exec::bindings_to_audit(name) } else { 0 }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn la_objclose(file: Cookie) -> c_uint {
    // At exit the program itself is closed first. By then it may have forbidden itself to open
    // files, on pain of death, so nothing more is sent.
    // SAFETY: glibc passes a cookie, and its record has a C string.
    unsafe {
        match *(**file).name {
            0 => pipe::fall_silent(),
            _ => send(kind::CLOSE, *file as u32, 0, &[]),
        }
    }
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn la_activity(_: Cookie, activity: c_uint) {
    if activity == LA_ACT_CONSISTENT {
        HAS_STARTED.store(true, Relaxed);
        send(kind::CONSISTENT, 0, 0, &[]);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn la_preinit(_: Cookie) {
    send(kind::RUNNING, 0, 0, &[]);
}
