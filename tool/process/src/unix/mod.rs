//! Linux and FreeBSD. The modules that Windows lacks serve the doctor's `unix` folder.

pub mod breakpoint;
pub mod captive;
pub mod channel;
pub mod descendants;
pub mod inside;
pub mod launch;
pub mod libraries;
pub mod linker;
pub mod observe;
pub mod redirection;
pub mod sharing;
pub mod signals;
pub mod streams;
pub mod system_files;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub const HAS_ENTRY_FILES: bool = true;
pub const MANUAL: &str = "libOpenCL(7)";
pub const LOADER: &str = "libOpenCL.so.1";
pub(crate) const INSPECTION_LAYER: &str = "libocl_inspect.so";
pub(crate) const LIST_SEPARATOR: &str = ":";

pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}
