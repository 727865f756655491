//! The files of stored choices, and the name that the program goes by.

#![forbid(unsafe_code)]

use super::error::Searched;
use super::{files, image, paths};
use crate::prelude::*;
use crate::{CHOICE_ENDING, ChoiceFiles, Settings, Variable};
use core::ptr::null_mut;

/// Only administrators may write there, unlike in `ProgramData`, and 32-bit programs see it too.
const IN_SYSTEM_FOLDER: &str = r"drivers\etc\OpenCL\choices";

pub fn choice_folder(settings: &Settings, is_system: bool) -> Option<Searched> {
    let path = if is_system {
        paths::child(paths::system_folder()?, IN_SYSTEM_FOLDER)
    } else {
        paths::child(settings.get(Variable::ConfigHome)?, r"OpenCL\choices")
    };
    Some(Searched { path, problem: None })
}

pub fn stored_choices(settings: &Settings) -> ChoiceFiles {
    let mut found = ChoiceFiles::default();
    for is_system in [false, true] {
        let Some(mut folder) = choice_folder(settings, is_system) else { continue };
        let places = files::list(&folder.path, CHOICE_ENDING)
            .inspect_err(|error| folder.problem = Some((*error).into()));
        found.add(&folder, places.unwrap_or_default(), !is_system);
    }
    found
}

pub fn program_paths() -> Vec<PathBuf> {
    Vec::from_iter(image::file_of(null_mut()))
}

/// Compares two paths, or two file names. The `.exe` is optional.
pub fn is_same_program(a: &[u8], b: &[u8]) -> bool {
    let [a, b] = [a, b].map(|name| paths::strip_ending(name, ".exe").unwrap_or(name));
    paths::is_same(a, b)
}

/// On Windows, only an executable can have a stored choice.
pub fn script_path(_executable: &Path) -> Option<PathBuf> {
    None
}
