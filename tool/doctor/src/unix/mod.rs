//! The doctor's causes and cures on Unix. Windows' module of this name has the same items.

mod access;
mod copies;
mod evidence;
mod fixes;
mod gpus;
mod hardware;
mod load_error;
mod machine;
mod other_loader;
mod process;
mod program;
mod scene;
mod surroundings;
mod typos;

pub use copies::copies;
pub use evidence::Case;
pub use gpus::Coverage;
pub use other_loader::{has_tried, shadowed, why_lacking};
pub use program::watch;
pub use surroundings::examine_library;
pub use surroundings::{no_entries, places, sandboxes, unregistered};

/// Those that change which libraries a program gets.
pub const SEARCH_VARIABLES: &[&str] = &["LD_LIBRARY_PATH", "LD_PRELOAD"];
pub const UNSEEN_CHILDREN: &str =
    "a child that is given a clean environment, or runs in a sandbox, is not seen";
