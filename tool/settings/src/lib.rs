//! Changes the files that the loader reads, for `choose`, `add`, `remove`, `disable` and `enable`.
//!
//! These files are the user's, and may hold the user's own comments. Every change goes through an
//! [`editor::Editor`], which locks the folder, replaces a file in one step, and deletes no content.

mod choice_file;
pub mod choose;
pub mod editor;
#[cfg(unix)]
pub mod entries;
#[cfg_attr(unix, path = "rights/unix.rs")]
#[cfg_attr(windows, path = "rights/windows.rs")]
mod rights;
