//! Converts between the loader's paths and those of `std`, and compares files.

pub use crate::native::os_str;
use ocl_loader_os as library;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub fn std_path(path: &library::Path) -> &Path {
    Path::new(os_str(path.as_bytes()))
}

pub fn loader_path(path: impl AsRef<OsStr>) -> library::PathBuf {
    path.as_ref().as_encoded_bytes().into()
}

/// Whether the system would search for this name.
pub fn is_bare(path: &Path) -> bool {
    library::is_bare_name(&loader_path(path))
}

pub fn with_ending(path: &Path, ending: impl AsRef<OsStr>) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// What a path that starts with `$ORIGIN` means to the file `asker`. `None` for any other path.
pub fn expand_origin(path: &Path, asker: &Path) -> Option<PathBuf> {
    let rest = path.strip_prefix("$ORIGIN").or(path.strip_prefix("${ORIGIN}")).ok()?;
    Some(asker.parent()?.join(rest))
}

/// Also true of a link that leads nowhere.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether both lead to one file or folder, by symbolic or hard links.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let is_same_name = a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b));
    // Only regular files are opened for that, since opening a pipe can block.
    is_same_name || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}
