//! The copies of a library: on the search path, and where vendors put them.

use super::machine::find;
use super::surroundings::surroundings;
use crate::knowledge::{DRIVERS, PREFIX_FOLDERS, PREFIX_VARIABLES};
use ocl_loader_process::libraries::is_native;
use ocl_loader_process::libraries::on_search_path;
use ocl_loader_process::paths::is_same_file;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static OTHER_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let prefixes = PREFIX_VARIABLES.iter().filter_map(std::env::var_os);
    let in_prefixes =
        prefixes.flat_map(|prefix| PREFIX_FOLDERS.map(|folder| Path::new(&prefix).join(folder)));
    let known = DRIVERS
        .iter()
        .map(|driver| driver.folders)
        .chain(surroundings().map(|around| around.folders));
    in_prefixes
        .chain(known.flatten().chain(&["/usr/local/lib*"]).flat_map(|pattern| find(pattern)))
        .collect()
});

/// Every distinct library of this name that this process could load, those on the search path first.
pub fn copies(name: &OsStr) -> Vec<PathBuf> {
    let mut copies = Vec::<PathBuf>::new();
    for path in on_search_path(name).chain(OTHER_FOLDERS.iter().map(|folder| folder.join(name))) {
        if is_native(&path) && !copies.iter().any(|known| is_same_file(known, &path)) {
            copies.push(path);
        }
    }
    copies
}

/// Like [`copies`], with those first that are installed near `neighbour`.
pub fn copies_near(name: &OsStr, neighbour: Option<&Path>) -> Vec<PathBuf> {
    let folders = neighbour.into_iter().flat_map(|file| file.ancestors().skip(1).take(2));
    folders
        .map(|folder| folder.join(name))
        .filter(|path| is_native(path))
        .chain(copies(name))
        .collect()
}

/// The library of this name in the prefix whose `etc/OpenCL/vendors` has the file `entry`.
pub fn copy_in_prefix(name: &OsStr, entry: &Path) -> Option<PathBuf> {
    if !entry.parent()?.ends_with("etc/OpenCL/vendors") {
        return None;
    }
    let prefix = entry.ancestors().nth(4)?;
    let mut files = PREFIX_FOLDERS.iter().map(|folder| prefix.join(folder).join(name));
    files.find(|file| is_native(file))
}
