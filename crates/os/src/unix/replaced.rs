//! The loaders that a program would have used, had ours not been preloaded.

use super::files;
use super::image::visit_names;
use super::library::SharedLibrary;
use crate::prelude::*;

const LOADER_FILE: &[u8] = b"libOpenCL.so.1";

/// Those that are mapped beside ours, and those on the search path of anything that is mapped.
pub fn replaced_loaders() -> Vec<PathBuf> {
    let (mut names, mut loaders) = (Vec::new(), Vec::<PathBuf>::new());
    visit_names(&mut |name| names.push(alloc::ffi::CString::from(name)));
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
        if files::file_name(path).starts_with(b"libOpenCL") {
            add(path);
        }
        if let Some(library) = SharedLibrary::if_loaded(&name) {
            library.visit_search_path(&mut |folder| add(&files::child(folder, LOADER_FILE)));
        }
    }
    loaders
}
