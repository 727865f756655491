//! All that is particular to the operating system: Linux and FreeBSD.

mod files;
mod image;
mod library;
mod memory;
mod process;

pub use files::*;
pub use image::*;
pub use library::*;
pub use memory::*;
pub use process::*;

use core::ffi::{CStr, c_char};

/// # Safety
/// `text` is NULL or a C string that outlives its use.
unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}
