//! The arguments and the environment that the process started with.

use crate::pipe::{self, send};
use crate::system;
use crate::wire::{PIPE_VARIABLE, TEXT_LIMIT, kind};
use core::ffi::{CStr, c_char, c_int};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// An array of C strings that ends with NULL, as `argv` is.
pub type Strings = *mut *mut c_char;

/// Enough to reach past an interpreter's options to its script.
const SENT_ARGUMENTS: usize = 16;

pub static ARGUMENTS: AtomicPtr<*mut c_char> = AtomicPtr::new(null_mut());
pub static ENVIRONMENT: AtomicPtr<*mut c_char> = AtomicPtr::new(null_mut());
/// The first `LD_AUDIT=...`, as a list of its own. The program may change the array that it was in.
pub static AUDIT_VARIABLE: [AtomicPtr<c_char>; 2] = [const { AtomicPtr::new(null_mut()) }; 2];

/// # Safety
/// `list` is NULL, or such an array that outlives `'a`.
pub unsafe fn each<'a>(list: Strings) -> impl Iterator<Item = &'a CStr> {
    // SAFETY: the caller's promise, and the walk stops at NULL.
    (0..).map_while(move |index| unsafe {
        (!list.is_null() && !(*list.add(index)).is_null()).then(|| CStr::from_ptr(*list.add(index)))
    })
}

/// The value in a `NAME=value`, if it has this name.
pub fn value_of<'a>(variable: &'a CStr, name: &str) -> Option<&'a [u8]> {
    variable.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}

/// glibc gives a constructor the arguments of `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, Strings, Strings) = announce;

unsafe extern "C" fn announce(_: c_int, arguments: Strings, environment: Strings) {
    ARGUMENTS.store(arguments, Relaxed);
    ENVIRONMENT.store(environment, Relaxed);
    // SAFETY: the kernel's two arrays, which the program has had no chance to change.
    let (program, variables) = unsafe { (each(arguments).next(), || each(environment)) };
    if let Some(audit) = variables().find(|variable| value_of(variable, "LD_AUDIT").is_some()) {
        AUDIT_VARIABLE[0].store(audit.as_ptr().cast_mut(), Relaxed);
    }
    let Some(path) = variables().find_map(|variable| value_of(variable, PIPE_VARIABLE)) else {
        return;
    };
    // SAFETY: this is the first of our code to run, and the process has one thread.
    unsafe { pipe::set_path(path) };
    send(kind::START, 0, 0, program.unwrap_or_default().to_bytes());
    send(kind::EXECUTABLE, 0, 0, system::executable(&mut [0; TEXT_LIMIT]));
    // SAFETY: as above.
    for argument in unsafe { each(arguments) }.skip(1).take(SENT_ARGUMENTS).map(CStr::to_bytes) {
        send(kind::ARGUMENT, 0, 0, &argument[..argument.len().min(TEXT_LIMIT)]);
    }
    variables().for_each(|variable| send(kind::VARIABLE, 0, 0, variable.to_bytes()));
}
