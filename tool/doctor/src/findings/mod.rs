//! What the doctor says, as far as that is the same on every system.

pub mod filters;
mod finding;
pub mod fixes;
pub mod judge;
pub mod loader;

pub use finding::{Finding, ProcessReport, Status};

use std::process::ExitStatus;

/// What was seen of a program that has been run.
pub struct Watched {
    pub status: ExitStatus,
    /// Those that got a loader.
    pub processes: Vec<ProcessReport>,
    /// Why others got none, or why nothing is known.
    pub obstacles: Vec<Finding>,
}
