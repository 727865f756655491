//! Runs scenarios and programs against a built loader, each in its own process with a time-out.
//!
//! | variable | meaning |
//! | --- | --- |
//! | `OCL_TEST_LOADER` | test this `libOpenCL.so.1` in place of ours |
//! | `OCL_TEST_RUNNER` | run scenarios under this command, such as qemu |

#![allow(clippy::undocumented_unsafe_blocks)]

mod bed;
pub mod built;
mod client;
pub mod instructions;
mod outcome;
mod scenario;
mod seeding;
mod terminal;
pub mod words;

pub use bed::Bed;
pub use client::*;
pub use outcome::Outcome;
pub use terminal::*;
