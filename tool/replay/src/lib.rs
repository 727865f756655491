//! Runs a captured launch again, and learns from how its results differ.
//!
//! A launch may crash or hang its driver, so it runs in a child process, the [`worker`]. A [`Runner`]
//! holds one, and gives each run's memory as files. On top of that:
//!
//! - [`judge`] compares the results with the captured ones, on the same device or another;
//! - [`freedoms`] tells whether OpenCL allows such a difference;
//! - [`examine`] has the kernel check itself;
//! - [`poison`] varies the bytes that a correct kernel cannot depend on.

#![deny(unsafe_code)]

pub mod examine;
pub mod freedoms;
pub mod judge;
mod messages;
pub mod oclgrind;
mod pocl;
pub mod poison;
mod runner;
pub mod worker;

pub use messages::{Inspection, Origin, Poison, Stretch, Variation};
pub use runner::{Failure, Run, Runner, Variables};
