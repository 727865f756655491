//! From settings to an ordered list of platforms:
//! `settings → entries → selection → drivers → order → visible devices → layers`.
//!
//! Every entry ends in one [`Verdict`]. The library logs it and the tool explains it, so the
//! two cannot disagree.

#![no_std]

extern crate alloc;

pub mod devices;
mod dispatch;
mod driver;
mod drivers;
pub mod entries;
pub mod entry_file;
pub mod folders;
mod icd2;
pub mod layers;
pub mod library_file;
mod module;
pub mod os;
mod platform;
mod query;
pub mod selection;
mod settings;
mod sort;
mod suffix;
mod text;
mod verdict;
pub mod visible;

pub use dispatch::{Health, Routes, dispatch_of};
pub use drivers::{Drivers, start_drivers};
pub use entries::{Entry, Origin, Plan};
pub use platform::Platform;
pub use query::{query_count, query_list, query_text};
pub use settings::{Settings, Variable};
pub use suffix::Suffix;
pub use text::Printable;
pub use verdict::{Event, PlatformFault, Stage, Verdict};

/// What `std` would have in scope, and paths.
pub mod prelude {
    pub use crate::os::{Path, PathBuf};
    pub use alloc::string::{String, ToString};
    pub use alloc::{boxed::Box, format, vec, vec::Vec};
}
