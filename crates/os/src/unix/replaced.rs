//! The loaders that a program would have used, had ours not been preloaded.

use super::files;
use super::image::inspect_each_image;
use super::library::SharedLibrary;
use crate::prelude::*;

const LOADER_FILE: &[u8] = b"libOpenCL.so.1";

fn has_loader_file_name(path: &Path) -> bool {
    files::file_name(path).starts_with(b"libOpenCL")
}

/// Those that are mapped beside ours, and those on the search path of anything that is mapped.
pub fn replaced_loaders() -> Vec<PathBuf> {
    let (mut names, mut loaders) = (Vec::new(), Vec::<PathBuf>::new());
    // Asking for a search path means opening the library, which takes long among hundreds of them.
    // One without a run path of its own searches only where the program or another library does.
    inspect_each_image(&mut |image| {
        let is_loader = image.path().is_some_and(has_loader_file_name);
        if is_loader || image.path().is_none() || image.run_path().is_some() {
            names.push(alloc::ffi::CString::from(image.name));
        }
    });
    // Most libraries have the same search path, and each look takes a system call for each folder.
    let mut tried = Vec::<PathBuf>::new();
    let mut add = |path: &Path| {
        if tried.iter().any(|known| known.as_bytes() == path.as_bytes()) {
            return;
        }
        tried.push(path.to_path_buf());
        let real = files::real_path(path);
        loaders.extend(
            real.filter(|real| loaders.iter().all(|known| known.as_bytes() != real.as_bytes())),
        );
    };
    for name in names {
        let path = Path::new(name.to_bytes());
        if has_loader_file_name(path) {
            add(path);
        }
        if let Some(library) = SharedLibrary::if_loaded(&name) {
            library.visit_search_path(&mut |folder| add(&files::child(folder, LOADER_FILE)));
        }
    }
    loaders
}
