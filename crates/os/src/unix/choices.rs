//! The files of stored choices, and the names that the program goes by.

#![forbid(unsafe_code)]

use super::files;
use super::folders::{self, Folder, Role};
use super::kernel;
use crate::prelude::*;
use crate::{CHOICE_ENDING, ChoiceFiles, Settings};

pub fn stored_choices(settings: &Settings) -> ChoiceFiles {
    let mut found = ChoiceFiles::default();
    for mut folder in folders::choice_folders(settings) {
        let mut places = Vec::new();
        folder.scan(CHOICE_ENDING.as_bytes(), &mut |place, _| places.push(place));
        found.add(&folder, places, folder.role == Role::User);
    }
    found
}

/// The one that the tool writes to.
pub fn choice_folder(settings: &Settings, is_system: bool) -> Option<Folder> {
    let role = if is_system { Role::System } else { Role::User };
    folders::choice_folders(settings).into_iter().find(|folder| folder.role == role)
}

/// Compares two paths, or two file names.
pub fn is_same_program(a: &[u8], b: &[u8]) -> bool {
    a == b
}

/// The program's real file, and the file that was run, which may be a link or a script.
pub fn program_paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(run) = kernel::executed_path() {
        paths.push(with_real_folder(&run).unwrap_or(run));
    }
    paths.extend(files::real_path(Path::new("/proc/self/exe")));
    paths
}

/// The form in which full paths are compared: a link keeps its own name.
pub fn with_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = files::real_path(files::parent(path).unwrap_or(Path::new(".")))?;
    Some(files::child(&folder, files::file_name(path)))
}
