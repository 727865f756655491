//! The system's own files, by patterns of their paths.

use std::path::PathBuf;

/// Put before the system's paths. The tests build with a made-up machine here.
const ROOT: &str = match option_env!("OCL_LOADER_MACHINE_ROOT") {
    Some(root) => root,
    None => "",
};

/// The files that match an absolute pattern.
pub fn find(pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob(&format!("{ROOT}{pattern}")).into_iter().flatten().flatten()
}
