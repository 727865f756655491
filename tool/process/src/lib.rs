//! Starts and watches other processes, and shares memory with them. The tool and its layer do that
//! only through this crate, which has `std`, unlike the loader's `ocl-loader-os`.
//!
//! [`launch`] starts the user's program, [`captive`] holds a child that runs drivers, and
//! [`channel`] shares memory with either. [`libraries`] finds and reads libraries on the disk.
//! `unix` and `windows` each implement these, and the modules at the top add what both share.

pub mod captive;
pub mod channel;
pub mod descendants;
pub mod environment;
pub mod installation;
pub mod launch;
pub mod libraries;
pub mod paths;
pub mod registered;
pub mod scratch;
pub mod sweeper;
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;

#[cfg(unix)]
use unix as native;
#[cfg(windows)]
use windows as native;

pub use native::{HAS_ENTRY_FILES, LOADER, MANUAL};
pub use native::{breakpoint, inside, redirection, sharing, streams};
