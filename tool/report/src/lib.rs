//! `ocl-loader check`, `trace` and `profile`: they run a program under the inspection layer, and
//! read its records while it runs.

mod check;
pub mod describe;
mod family;
mod output_file;
mod profile;
mod session;
mod sink;
mod symbols;
mod trace;

pub use check::check;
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
