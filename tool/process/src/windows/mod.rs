//! Windows. `debugger` and `pe` have no counterpart on Unix.

pub mod breakpoint;
pub mod captive;
pub mod channel;
mod console;
pub mod debugger;
pub mod descendants;
pub mod inside;
mod job;
pub mod launch;
pub mod libraries;
pub mod pe;
pub mod redirection;
mod remote;
pub mod sharing;
pub mod streams;

pub(crate) use ocl_loader_os::windows::sources::INSPECTION_LAYER;
use std::ffi::OsStr;
use std::io;

pub const HAS_ENTRY_FILES: bool = false;
pub const MANUAL: &str = "the manual's page on configuration";
pub const LOADER: &str = "OpenCL.dll";
pub(crate) const LIST_SEPARATOR: &str = ";";

/// The loader's text on Windows was converted from UTF-16, so it is valid UTF-8.
pub fn os_str(bytes: &[u8]) -> &OsStr {
    std::str::from_utf8(bytes).unwrap_or_default().as_ref()
}

/// UTF-16, with a NUL at its end.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    ocl_loader_os::windows::wide::encode(text.as_ref().as_encoded_bytes())
}

/// For the functions that return 0 on failure.
fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
