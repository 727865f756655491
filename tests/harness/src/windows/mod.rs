//! What the harness needs from Windows.

mod bed;
pub(crate) mod built;
mod intercept;
mod machine;
#[cfg(target_arch = "x86_64")]
mod steps;

#[cfg(target_arch = "x86_64")]
pub use steps::steps;

pub use intercept::ELEVATED;
use std::path::{Path, PathBuf};

/// Turns a file name or list of paths into this system's form. Tests are written in Unix's.
pub fn spelled(text: &str) -> String {
    let text = text.replace("libOpenCL.so.1", "OpenCL.dll").replace(".so", ".dll");
    text.replace("::@", ";;@").replace(":@", ";@").replace("libOpenCL", "OpenCL.dll")
}

pub(crate) fn temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

pub(crate) fn open_loader(path: &Path) -> libloading::Library {
    let handle = unsafe { libloading::os::windows::Library::new(path) }.unwrap().into_raw();
    unsafe {
        intercept::imports_of(handle as _);
        libloading::os::windows::Library::from_raw(handle).into()
    }
}

pub fn is_mapped(file_name: &str) -> bool {
    libloading::os::windows::Library::open_already_loaded(spelled(file_name)).is_ok()
}
