//! Starts the user's program as the user's shell would have.

pub use crate::native::launch::*;
use std::process::ExitStatus;

/// Describes the unexpected end of a process, such as "crashes with SIGSEGV".
pub fn describe_end(status: ExitStatus) -> String {
    crash(status).unwrap_or_else(|| format!("ends the process with status {}", exit_code(status)))
}

/// Describes the end of the user's program, such as "ends with status 3".
pub fn describe_program_end(status: ExitStatus) -> String {
    crash(status).unwrap_or_else(|| format!("ends with status {}", exit_code(status)))
}
