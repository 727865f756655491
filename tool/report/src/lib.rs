//! The tool's side of `check`, `trace` and `profile`: it runs a program under the layer, reads the
//! layer's records while that runs, and writes the report as text or JSON.
//!
//! A [`Session`](session::Session) starts the program and hands each record to an
//! [`Observer`](session::Observer). Each command is one observer. Whatever was not seen is in the
//! session's [`Outcome`](outcome::Outcome), and every report says so.

mod amendments;
mod check;
pub mod describe;
mod family;
pub mod launches;
mod origin;
mod outcome;
mod output_file;
mod profile;
mod session;
mod sink;
mod stack;
pub mod suppressions;
mod symbols;
mod trace;
mod units;

pub use amendments::run_amended;
pub use check::{CheckOptions, check};
pub use profile::{figures, profile};
pub use trace::trace;

/// What every report needs.
pub struct Options {
    /// The program, with the layer already among its variables.
    pub command: std::process::Command,
    /// `None` is standard error.
    pub output: Option<std::path::PathBuf>,
    pub json: bool,
}
