//! The system boundary of the tool and its layer: processes, shared files, libraries on the disk,
//! and the user's shell. Unlike the library's, it has `std`.
//!
//! One module serves each system. The modules here add what is the same on all.

pub mod captive;
pub mod channel;
pub mod environment;
pub mod installation;
pub mod launch;
pub mod libraries;
pub mod paths;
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
pub use native::{breakpoint, descendants, inside, redirection, sharing, streams};
