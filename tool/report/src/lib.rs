//! `check`, `trace` and `profile`: from the layer's records to a report in text or JSON.
//!
//! Each command is an [`Observer`](ocl_loader_session::Observer) of a session, which runs the program
//! and hands on its records.

mod check;
pub mod describe;
mod profile;
pub mod suppressions;
mod trace;

pub use check::{CheckOptions, check};
pub use profile::{figures, profile};
pub use trace::trace;
