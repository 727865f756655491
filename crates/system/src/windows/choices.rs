//! The files of stored choices, and the name that the program goes by.

use super::error::{Defect, Error, Searched};
use super::{image, paths, wide};
use crate::prelude::*;
use crate::{CHOICE_ENDING, ChoiceFiles, SIZE_LIMIT, Settings, Variable};
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

/// Only administrators may write there, unlike in `ProgramData`, and 32-bit programs see it too.
const IN_SYSTEM_FOLDER: &str = r"drivers\etc\OpenCL\choices";

pub fn choice_folder(settings: &Settings, is_system: bool) -> Option<Searched> {
    let path = match is_system {
        true => paths::child(paths::system_folder()?, IN_SYSTEM_FOLDER),
        false => paths::child(settings.get(Variable::ConfigHome)?, r"OpenCL\choices"),
    };
    Some(Searched { path, problem: None })
}

pub fn stored_choices(settings: &Settings) -> ChoiceFiles {
    let mut found = ChoiceFiles::default();
    for is_system in [false, true] {
        let Some(mut folder) = choice_folder(settings, is_system) else { continue };
        let places = list(&folder.path).inspect_err(|error| folder.problem = Some((*error).into()));
        found.add(&folder, places.unwrap_or_default(), !is_system);
    }
    found
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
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
            let is_wanted = paths::strip_ending(name.as_bytes(), CHOICE_ENDING).is_some();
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

pub fn program_paths() -> Vec<PathBuf> {
    Vec::from_iter(image::file_of(null_mut()))
}

/// Compares two paths, or two file names. The `.exe` is optional.
pub fn is_same_program(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|name| paths::strip_ending(name, ".exe").unwrap_or(name));
    paths::is_same(a, b)
}
