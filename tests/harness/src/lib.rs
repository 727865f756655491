//! Runs scenarios and programs against a built loader, each in its own process with a time-out.
//!
//! A [`Bed`] (a test bed) is a temporary folder with a loader, fake drivers and an environment that
//! finds them. A scenario is a function of the test program, which [`Bed::run`] calls in a fresh
//! process and hands the opened [`Loader`]. What that process printed comes back as an [`Outcome`].
//!
//! | variable | meaning |
//! | --- | --- |
//! | `OCL_TEST_LOADER` | test this loader in place of ours |
//! | `OCL_TEST_RUNNER` | run scenarios under this command, such as qemu |

#![allow(clippy::undocumented_unsafe_blocks)]

mod bed;
pub mod built;
mod calls;
mod client;
#[cfg(target_arch = "x86_64")]
pub mod instructions;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;
mod outcome;
mod places;
mod scenario;
mod seeding;
mod waiting;
pub mod words;

pub use bed::Bed;
pub use calls::{CALLS, Call};
pub use client::*;
pub use native::*;
pub use outcome::Outcome;
pub use waiting::wait_for_file;
