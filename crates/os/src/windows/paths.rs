//! Paths, as UTF-8.

use super::wide;
use crate::prelude::*;
use windows_sys::Win32::Globalization::{CSTR_EQUAL, CompareStringOrdinal};
use windows_sys::Win32::Storage::FileSystem::{GetFileAttributesW, INVALID_FILE_ATTRIBUTES};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

pub use typed_path::{WindowsPath as Path, WindowsPathBuf as PathBuf};

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'\\' | b'/')
}

/// A path as people type it: no file's name has quotes, or blanks at its ends.
pub fn typed(text: &[u8]) -> PathBuf {
    let unquoted = Vec::from_iter(text.iter().copied().filter(|byte| *byte != b'"'));
    let backslashed = |byte: &u8| if is_separator(byte) { b'\\' } else { *byte };
    Vec::from_iter(unquoted.trim_ascii().iter().map(backslashed)).into()
}

pub fn split_paths(list: &[u8]) -> Vec<PathBuf> {
    list.split(|byte| *byte == b';').map(typed).filter(|path| !path.as_bytes().is_empty()).collect()
}

pub(super) fn child(folder: impl AsRef<[u8]>, name: impl AsRef<[u8]>) -> PathBuf {
    let folder = folder.as_ref();
    [folder.strip_suffix(br"\").unwrap_or(folder), br"\", name.as_ref()].concat().into()
}

pub fn file_name(path: &Path) -> &[u8] {
    path.as_bytes().rsplit(is_separator).next().unwrap_or_default()
}

pub(super) fn sibling(path: &Path, name: &str) -> PathBuf {
    let folder = path.as_bytes().strip_suffix(file_name(path)).unwrap_or_default();
    child(folder, name)
}

/// Whether the system would search for this name.
pub fn is_bare_name(path: &Path) -> bool {
    !path.as_bytes().iter().any(is_separator)
}

/// What precedes the ending, which may be in any letter case.
pub(super) fn strip_ending<'a>(name: &'a [u8], ending: &str) -> Option<&'a [u8]> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending.as_bytes()).then_some(stem)
}

pub(crate) fn driver_name(library: &Path) -> &[u8] {
    strip_ending(file_name(library), super::DRIVER_ENDING).unwrap_or(file_name(library))
}

/// Ignores letter case as the file system does.
pub(super) fn is_same(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|text| wide::encode(typed(text).as_bytes()));
    // SAFETY: two strings that end with a NUL.
    unsafe { CompareStringOrdinal(a.as_ptr(), -1, b.as_ptr(), -1, 1) == CSTR_EQUAL }
}

pub fn exists(path: &Path) -> bool {
    // SAFETY: a string that ends with a NUL.
    unsafe { GetFileAttributesW(wide::encode(path.as_bytes()).as_ptr()) != INVALID_FILE_ATTRIBUTES }
}

/// `System32`, which is `SysWOW64` to a 32-bit process.
pub fn system_folder() -> Option<String> {
    // SAFETY: a buffer of the size given.
    wide::fetch(|buffer, room| unsafe { GetSystemDirectoryW(buffer, room) })
}
