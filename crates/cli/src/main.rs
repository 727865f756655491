//! The tool starts as a C program does. Rust's own start would install signal handlers and ignore
//! SIGPIPE, which changes what a probed driver, or a program that we run, meets.

#![no_main]

use std::ffi::{c_char, c_int};

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: the C runtime's arguments.
    ocl_loader_cli::main(unsafe { ocl_loader_host::launch::arguments(count, words) })
}
