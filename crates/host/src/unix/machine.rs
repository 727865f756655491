//! What the machine has, as far as files tell.

use crate::knowledge::{SURROUNDINGS, Surroundings};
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

pub fn has(pattern: &str) -> bool {
    find(pattern).next().is_some()
}

/// The sandboxes and environments that this process is in.
pub fn surroundings() -> impl Iterator<Item = &'static Surroundings> {
    SURROUNDINGS.iter().filter(|around| {
        around.variables.iter().any(|name| std::env::var_os(name).is_some())
            || around.files.iter().any(|file| has(file))
    })
}
