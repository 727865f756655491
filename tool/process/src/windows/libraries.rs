//! Where Windows looks for a DLL, and what its header says.

use super::pe::Module;
use super::{LOADER, redirection};
use crate::paths::is_same_file;
use object::{Architecture, Object};
use ocl_loader_os::windows::{paths, wide};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use windows_sys::Win32::System::LibraryLoader::GetDllDirectoryW;

pub(super) fn map(file: &Path) -> Option<memmap2::Mmap> {
    // SAFETY: Windows lets nobody shorten a file that is mapped.
    unsafe { memmap2::Mmap::map(&std::fs::File::open(file).ok()?) }.ok()
}

/// Such as "32-bit x86", for a DLL or a program.
pub fn architecture(file: &Path) -> Option<String> {
    Some(match object::File::parse(&*map(file)?).ok()?.architecture() {
        Architecture::I386 => "32-bit x86".into(),
        Architecture::X86_64 => "64-bit x86".into(),
        Architecture::Aarch64 => "64-bit Arm".into(),
        other => format!("{other:?}"),
    })
}

/// Whether this is an OpenCL loader. Python's wheels rename theirs to `OpenCL-HASH.dll`.
pub fn is_loader(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem.split('-').next().is_some_and(|name| name.eq_ignore_ascii_case("OpenCL"))
        && Module::read(file).is_some_and(|dll| dll.exports.names.contains_key("clGetPlatformIDs"))
}

pub fn system_folder() -> PathBuf {
    paths::system_folder().unwrap_or_default().into()
}

/// What `SetDllDirectory` has set, in this process or its parent.
fn dll_directory() -> Option<PathBuf> {
    // SAFETY: a buffer of the size given.
    let folder = wide::fetch(|buffer, room| unsafe { GetDllDirectoryW(room, buffer) });
    folder.filter(|folder| !folder.is_empty()).map(Into::into)
}

/// The folders that Windows searches after the program's own, in its order.
fn search_folders() -> Vec<PathBuf> {
    let (system, path) = (system_folder(), std::env::var_os("PATH").unwrap_or_default());
    let windows = system.parent().map(Into::into);
    // A DLL directory takes the current folder out of the search.
    let current = if dll_directory().is_none() { std::env::current_dir().ok() } else { None };
    let first = [dll_directory(), Some(system), windows, current];
    let folders = first.into_iter().flatten().chain(std::env::split_paths(&path));
    folders.filter(|folder| folder.is_absolute()).collect()
}

/// The distinct files of this name that Windows would find, in its order.
pub fn on_search_path(name: &OsStr) -> impl Iterator<Item = PathBuf> {
    let files = search_folders().into_iter().map(|folder| folder.join(name));
    let mut distinct = Vec::<PathBuf>::new();
    for file in files.filter(|file| file.is_file()) {
        if !distinct.iter().any(|known| is_same_file(known, &file)) {
            distinct.push(file);
        }
    }
    distinct.into_iter()
}

/// The full path, since a probe that asked for the bare name would get the DLL beside the tool.
pub fn loader_for_programs() -> Option<PathBuf> {
    redirection::inherited_loader().or_else(|| on_search_path(LOADER.as_ref()).next())
}
