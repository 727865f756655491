//! What a DLL or a program needs and cannot get. Windows' own error does not name it.

use ocl_loader_process::libraries::{architecture, on_search_path, system_folder};
use ocl_loader_process::paths::with_ending;
use ocl_loader_process::windows::pe::{Import, Module};
use std::path::{Path, PathBuf};

/// An import that Windows cannot satisfy.
pub struct Lack {
    /// The file that has the import.
    pub by: PathBuf,
    pub library: String,
    pub cause: Cause,
}

pub enum Cause {
    Missing,
    /// The only file of that name, which is for another architecture.
    Foreign(PathBuf),
    /// The file, and the function that it does not export.
    Function(PathBuf, String),
}

/// Whether Windows maps this name to one of its own files.
fn is_api_set(library: &str) -> bool {
    ["api-", "ext-"].iter().any(|start| library.to_ascii_lowercase().starts_with(start))
}

/// The folders beside a file that hold a private assembly. Each has a manifest of its own name.
fn private_assemblies(file: &Path) -> Vec<PathBuf> {
    let entries = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let is_assembly = |entry: &std::fs::DirEntry| {
        with_ending(&entry.path().join(entry.file_name()), ".manifest").is_file()
    };
    entries.flatten().filter(is_assembly).map(|entry| entry.path()).collect()
}

/// The first import of `root` or of its DLLs that Windows cannot satisfy.
///
/// `loaded` has the DLLs that a process is known to have got. Those need no search, which could
/// not follow a manifest into Windows' store of assemblies.
pub fn first_lack(root: &Path, loaded: &[PathBuf]) -> Option<Lack> {
    let windows = system_folder().parent()?.to_owned();
    let mut own_folders = private_assemblies(root);
    own_folders.extend(root.parent().map(Into::into));
    let copies = |library: &str| {
        let has_name = |file: &&PathBuf| {
            file.file_name().is_some_and(|name| name.eq_ignore_ascii_case(library))
        };
        let own = own_folders.iter().map(|folder| folder.join(library));
        let known = loaded.iter().filter(has_name).cloned().chain(own);
        // A 32-bit program has that folder for its System32.
        let wow64 = windows.join("SysWOW64").join(library);
        let copies = known.chain(on_search_path(library.as_ref())).chain([wow64]);
        Vec::from_iter(copies.filter(|file| file.is_file()))
    };
    let is_windows_own = |file: &Path| {
        let folder = file.parent().and_then(Path::parent).unwrap_or(file);
        folder.as_os_str().eq_ignore_ascii_case(&windows)
    };

    let (wanted, mut files, mut next) = (architecture(root), vec![root.to_owned()], 0);
    while let Some(by) = files.get(next).cloned() {
        next += 1;
        let imports = Module::read(&by).map(|module| module.imports).unwrap_or_default();
        for Import { library, functions, .. } in imports {
            if is_api_set(&library) {
                continue;
            }
            let copies = copies(&library);
            let Some(file) = copies.iter().find(|copy| architecture(copy) == wanted).cloned()
            else {
                let cause = copies.into_iter().next().map_or(Cause::Missing, Cause::Foreign);
                return Some(Lack { by, library, cause });
            };
            if let Some(function) = missing_export(&file, functions) {
                return Some(Lack { by, library, cause: Cause::Function(file, function) });
            }
            if !files.contains(&file) && !is_windows_own(&file) {
                files.push(file);
            }
        }
    }
    None
}

fn missing_export(file: &Path, wanted: Vec<String>) -> Option<String> {
    let exported = Module::read(file)?.exports.names;
    wanted.into_iter().find(|name| !exported.contains_key(name))
}
