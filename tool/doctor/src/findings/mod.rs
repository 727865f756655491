//! What the doctor says, as far as that is the same on every system.

pub mod entry;
pub mod filters;
mod finding;
pub mod judge;
pub mod loader;

pub use finding::{Finding, ProcessReport, Status};

use std::process::ExitStatus;

/// What was seen of a program that has been run.
pub struct Watched {
    pub status: ExitStatus,
    /// The processes that loaded an OpenCL loader.
    pub processes: Vec<ProcessReport>,
    /// Why a process got no loader or no driver, or could not be watched.
    pub obstacles: Vec<Finding>,
}
