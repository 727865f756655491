//! Finds out which drivers, layers and devices programs get, without letting one harm the tool.
//!
//! 1. A [`setup::Setup`] lists the entries, with the loader's own discovery code. It loads nothing.
//! 2. A [`Prober`] starts some of those entries in a child process, and gives a [`Trial`] of what
//!    they did, a crash or a hang included.
//! 3. A [`survey::Survey`] repeats that until only the entries that survive together are left.
//! 4. A [`view::View`] names the devices as users do, and applies a choice to them.

mod prober;
pub mod setup;
pub mod survey;
#[cfg(unix)]
pub mod vendor_folders;
pub mod verdict;
pub mod view;

pub use prober::*;
