//! What the machine has, as far as files tell.

use crate::knowledge::{SURROUNDINGS, Surroundings};
pub use ocl_loader_process::unix::system_files::find;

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
