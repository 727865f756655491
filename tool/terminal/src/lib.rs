//! What the tool prints: pages of styled text, JSON, warnings, and commands for the user to paste.
//!
//! Names of files, devices and kernels come from strangers. Everything here escapes them, so that
//! they cannot act on a terminal or a shell.

pub mod output;
pub mod shell;
