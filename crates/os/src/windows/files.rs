//! Folders and small text files.

use super::error::{Defect, Error};
use super::{paths, wide};
use crate::SIZE_LIMIT;
use crate::prelude::*;
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

/// The files with this ending.
pub fn list(folder: &Path, ending: &str) -> Result<Vec<PathBuf>, Error> {
    let pattern = wide::encode(paths::child(folder.as_bytes(), "*").as_bytes());
    let (mut found, mut places) = (WIN32_FIND_DATAW::default(), Vec::new());
    // SAFETY: a string that ends with a NUL, and a search that is closed once.
    unsafe {
        let search = FindFirstFileW(pattern.as_ptr(), &mut found);
        if search == INVALID_HANDLE_VALUE {
            return Err(Error::last());
        }
        loop {
            let name = wide::decode(&found.cFileName);
            let is_wanted = paths::strip_ending(name.as_bytes(), ending).is_some();
            places.extend(is_wanted.then(|| paths::child(folder.as_bytes(), name)));
            if FindNextFileW(search, &mut found) == 0 {
                FindClose(search);
                return Ok(places);
            }
        }
    }
}

/// A small text file, in UTF-8. Windows PowerShell's `>` writes UTF-16.
pub fn read_text(path: &Path) -> Result<Vec<u8>, Defect> {
    let (name, mut text, mut size) = (wide::encode(path.as_bytes()), vec![0; SIZE_LIMIT + 1], 0);
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // The server of a pipe, which a variable could name, must not get to act as an elevated process.
    let flags = SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
    // SAFETY: a string that ends with a NUL, a buffer of the size given, and a file that is closed once.
    let error = unsafe {
        let file = CreateFileW(
            name.as_ptr(),
            GENERIC_READ,
            sharing,
            null(),
            OPEN_EXISTING,
            flags,
            null_mut(),
        );
        if file == INVALID_HANDLE_VALUE {
            return Err(Defect::Unreadable(Error::last()));
        }
        let is_read = ReadFile(file, text.as_mut_ptr(), text.len() as u32, &mut size, null_mut());
        let error = (is_read == 0).then(Error::last);
        CloseHandle(file);
        error
    };
    match (error, &text[..size as usize]) {
        (Some(error), _) => Err(Defect::Unreadable(error)),
        (_, text) if text.len() > SIZE_LIMIT => Err(Defect::TooLarge),
        (_, [0xFF, 0xFE, rest @ ..]) => {
            let units = rest.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
            Ok(wide::decode(&Vec::from_iter(units)).into())
        }
        (_, text) => Ok(text.into()),
    }
}
