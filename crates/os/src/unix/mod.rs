//! Linux and FreeBSD. The public modules also serve the tool.

pub mod choices;
pub mod entry_file;
pub mod files;
pub mod folders;
mod image;
#[cfg_attr(target_os = "freebsd", path = "freebsd.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
mod kernel;
mod library;
pub mod library_file;
mod memory;
mod once;
mod process;
mod replaced;
mod runtime;
mod sources;
mod text_file;

pub use choices::{choice_folder, is_same_program, program_paths, script_path, stored_choices};
pub use files::{Path, PathBuf, exists, file_name, is_bare_name, split_paths};
pub use folders::Folder as Searched;
pub use image::inspect_image_at;
pub use kernel::thread_id;
pub use library::{KeptLibrary, SharedLibrary};
pub(crate) use library::{global_symbol, symbol_name};
pub use memory::{CodeFinder, is_readable, own_file};
pub use once::Once;
pub use process::*;
pub use replaced::replaced_loaders;
pub use runtime::Heap;
pub use sources::{registered_drivers, registered_layers};
pub use text_file::{Defect, read_text};

pub(crate) use file_name as driver_name;

use core::ffi::{CStr, c_char};

pub const HAS_DIRECT3D: bool = false;
pub const DRIVER_ENDING: &str = ".icd";
pub(crate) const CONFIG_HOME: &CStr = c"XDG_CONFIG_HOME";
pub(crate) const TURNED_OFF: &str = "turned off: the entry is empty or names no library";
pub(crate) const VENDORS_PLACE: &[u8] = b"OpenCL/vendors";

/// # Safety
/// `text` is NULL or a C string that outlives its use.
unsafe fn c_text<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}
