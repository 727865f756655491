//! OpenCLOn12, Microsoft's driver on top of Direct3D 12, which comes as an app package.

use crate::prelude::*;
use crate::windows::library::system_library;
use crate::windows::{Error, Problem, paths, wide};
use core::ptr::null_mut;
use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, WIN32_ERROR};
use windows_sys::Win32::Storage::Packaging::Appx::*;

system_library! {
    Packages = "kernel32.dll" {
        GetPackagesByPackageFamily(*const u16, *mut u32, *mut *mut u16, *mut u32, *mut u16) -> WIN32_ERROR;
        GetPackagePathByFullName(*const u16, *mut u32, *mut u16) -> WIN32_ERROR;
    }
}

pub const FAMILY: &str = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe";

const FILE: &str = match () {
    () if cfg!(target_arch = "x86") => r"x86\OpenCLOn12.dll",
    () if cfg!(target_arch = "aarch64") => r"arm64\OpenCLOn12.dll",
    () => r"x64\OpenCLOn12.dll",
};

/// The driver of the first package that has one for this architecture.
pub fn driver() -> Result<PathBuf, Problem> {
    let (packages, family) = (Packages::load()?, wide::encode(FAMILY));
    let (list, mut count, mut length) = (packages.GetPackagesByPackageFamily, 0, 0);
    // SAFETY: a string that ends with a NUL, and places for the two sizes.
    if unsafe { list(family.as_ptr(), &mut count, null_mut(), &mut length, null_mut()) }
        != ERROR_INSUFFICIENT_BUFFER
    {
        return Err(Problem::Missing);
    }
    let (mut names, mut text) = (vec![null_mut(); count as usize], vec![0; length as usize]);
    // SAFETY: buffers of the sizes given.
    Error::check(unsafe {
        list(family.as_ptr(), &mut count, names.as_mut_ptr(), &mut length, text.as_mut_ptr())
    })?;
    let folder = |name: &*mut u16| {
        wide::fetch(|buffer, mut room| {
            // SAFETY: the name is in `text`, and the buffer has the size given.
            match unsafe { (packages.GetPackagePathByFullName)(*name, &mut room, buffer) } {
                0 => room.saturating_sub(1),
                ERROR_INSUFFICIENT_BUFFER => room,
                _ => 0,
            }
        })
    };
    let mut files = names
        .iter()
        .take(count as usize)
        .filter_map(folder)
        .map(|folder| paths::child(folder, FILE));
    files.find(|file| paths::exists(file)).ok_or(Problem::Missing)
}
