//! Runs a program under the layer, and reads the layer's records while it runs.
//!
//! A [`Session`] starts the program and hands each record to an [`Observer`]. Each command that looks
//! inside a program is one observer. Whatever was not seen is in the session's
//! [`Outcome`](outcome::Outcome), and every report says so.
//!
//! The other modules are what those commands share to write their reports: the [`sink`] that takes
//! the text, and the [`symbols`] that turn a return address into a line of the program.

mod amendments;
mod family;
pub mod origin;
pub mod outcome;
pub mod output_file;
mod session;
pub mod sink;
pub mod stack;
pub mod symbols;
pub mod units;

pub use amendments::run_amended;
pub use ocl_loader_wire::launches::{Amendments, Passed};
pub use session::{Observer, Process, Session, numbered};

/// What every command that runs a program and reports on it is told.
pub struct Options {
    /// The program, with the layer already among its variables.
    pub command: std::process::Command,
    /// `None` is standard error.
    pub output: Option<std::path::PathBuf>,
    pub json: bool,
}
