//! Windows. The public modules also serve the tool.

mod choices;
mod error;
mod files;
mod image;
mod library;
mod memory;
mod once;
pub mod paths;
mod process;
pub mod registry;
mod runtime;
pub mod sources;
pub mod wide;

pub use choices::{choice_folder, is_same_program, program_paths, script_path, stored_choices};
pub use error::{Defect, Error, Problem, Searched};
pub use files::read_text;
pub use library::{KeptLibrary, SharedLibrary, own_file};
pub(crate) use library::{global_symbol, symbol_name};
pub use memory::{CodeFinder, is_readable};
pub use once::Once;
pub(crate) use paths::driver_name;
pub use paths::{Path, PathBuf, exists, file_name, is_bare_name, split_paths};
pub use process::*;
pub use runtime::Heap;
pub use sources::{registered_drivers, registered_layers};

pub const HAS_DIRECT3D: bool = true;
pub const DRIVER_ENDING: &str = ".dll";
pub(crate) const CONFIG_HOME: &core::ffi::CStr = c"APPDATA";
pub(crate) const TURNED_OFF: &str = "turned off: its value is not 0";
pub(crate) const VENDORS_PLACE: &[u8] = br"OpenCL\Vendors";

/// Every loader reads the same keys, so the one that ours replaces has no drivers of its own.
pub fn replaced_loaders() -> alloc::vec::Vec<PathBuf> {
    alloc::vec::Vec::new()
}
