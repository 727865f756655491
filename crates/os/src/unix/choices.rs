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

/// The file that was run, which may be a link or a script, and then the program's real file.
pub fn program_paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(run) = kernel::executed_path() {
        paths.push(with_real_folder(&run).unwrap_or(run));
    }
    paths.extend(files::real_path(Path::new("/proc/self/exe")));
    paths
}

/// The start of the file name of each interpreter whose script can have a stored choice.
const INTERPRETERS: &[u8] = b"python pypy perl ruby node julia lua";

/// The script that this process runs, if its `executable` is an interpreter.
pub fn script_path(executable: &Path) -> Option<PathBuf> {
    if !is_interpreter(executable) {
        return None;
    }
    let (file, _) = files::File::open(Path::new("/proc/self/cmdline")).ok()??;
    let command_line = file.head(crate::PAGE).ok()?;
    let script = script_among(command_line.split(|byte| *byte == 0).skip(1))?;
    Some(with_real_folder(script).unwrap_or_else(|| script.to_path_buf()))
}

pub fn is_interpreter(executable: &Path) -> bool {
    let name = files::file_name(executable);
    INTERPRETERS.split(|byte| *byte == b' ').any(|start| name.starts_with(start))
}

/// The first of an interpreter's arguments that is no option. Later ones are the script's own.
pub fn script_among<'a>(mut arguments: impl Iterator<Item = &'a [u8]>) -> Option<&'a Path> {
    loop {
        match arguments.next()? {
            // The code is the next argument, or comes from stdin.
            b"-c" | b"-e" | b"-" => return None,
            // Python's options that take a value.
            b"-W" | b"-X" => _ = arguments.next(),
            [b'-', ..] => {}
            script => return Some(Path::new(script)),
        }
    }
}

/// The form in which full paths are compared: a link keeps its own name.
pub fn with_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = files::real_path(files::parent(path).unwrap_or(Path::new(".")))?;
    Some(files::child(&folder, files::file_name(path)))
}
