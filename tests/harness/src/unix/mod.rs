//! What the harness needs from Unix.

mod bed;
pub(crate) mod built;
pub mod install;
mod steps;
mod terminal;

pub use bed::real_bed;
pub use steps::steps;
pub use terminal::*;

use libloading::os::unix::{self, RTLD_GLOBAL, RTLD_LAZY};
use std::path::{Path, PathBuf};

/// Turns a file name or list of paths into this system's form. Tests are written in Unix's.
pub fn spelled(text: &str) -> String {
    text.into()
}

pub(crate) fn temporary_folder() -> PathBuf {
    std::env::temp_dir().canonicalize().unwrap()
}

pub(crate) fn open_loader(path: &Path) -> libloading::Library {
    unsafe { unix::Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) }.unwrap().into()
}

pub fn is_mapped(file_name: &str) -> bool {
    std::fs::read_to_string("/proc/self/maps").unwrap().contains(&format!("/{file_name}"))
}
