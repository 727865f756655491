//! Libraries and programs on the disk, and where the system looks for them.

pub use crate::native::libraries::*;
use crate::paths::is_bare;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub static OUR_ARCHITECTURE: LazyLock<Option<String>> =
    LazyLock::new(|| architecture(&std::env::current_exe().ok()?));

pub fn is_native(file: &Path) -> bool {
    architecture(file).is_some_and(|theirs| Some(theirs) == *OUR_ARCHITECTURE)
}

/// The file that the system would open for a path or a bare name.
pub fn resolve(library: &Path) -> Option<PathBuf> {
    if is_bare(library) {
        on_search_path(library.as_os_str()).find(|path| is_native(path))
    } else {
        library.exists().then(|| library.into())
    }
}

/// As [`resolve`], or else a file of that name that the system passes over for its architecture.
pub fn resolve_for_any_architecture(library: &Path) -> Option<PathBuf> {
    match resolve(library) {
        None if is_bare(library) => on_search_path(library.as_os_str()).next(),
        found => found,
    }
}
