//! The doctor's causes and cures on Windows. Unix's module of this name has the same items.

mod entries;
mod gpus;
mod imports;
mod load_error;
mod loaders;
mod places;
mod program;

pub use entries::Case;
pub use gpus::Coverage;
pub use loaders::{has_tried, shadowed, why_lacking};
pub use places::{no_entries, places, sandboxes, unregistered};
pub use program::watch;

/// `PATH` is always set, and too long to show.
pub const SEARCH_VARIABLES: &[&str] = &[];
pub const UNSEEN_CHILDREN: &str =
    "a child is seen only until the program ends, and not if it is elevated on the way";
