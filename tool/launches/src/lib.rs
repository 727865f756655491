//! The commands that work on saved kernel launches: [`capture()`], [`replay()`], [`compare()`], and the
//! part of `check` that [`deep`] adds.
//!
//! The layer saves launches while the program runs. They are replayed only after it has ended, and in
//! a child process, so that a replay cannot get in the program's way.

mod capture;
mod collector;
mod compare;
pub mod deep;
mod devices;
mod replay;
mod replay_check;
mod text;
mod types;

pub use capture::{CaptureOptions, capture};
pub use compare::{CompareOptions, compare};
pub use deep::DeepOptions;
pub use ocl_loader_capture::compare::Tolerance;
pub use ocl_loader_capture::types::StatedType;
pub use replay::{ReplayOptions, replay};

use ocl_loader_wire::launches::{CaptureSettings, Passed, Selection};
use std::path::Path;
use std::time::Duration;

/// The options of every command that saves launches.
pub struct Sampling {
    /// An empty list stands for all.
    pub kernels: Vec<String>,
    pub numbers: Vec<u64>,
    pub every: bool,
    pub types: Vec<StatedType>,
    /// In bytes.
    pub limit: u64,
    /// How long the program may be held up by one wait for the device.
    pub patience: Duration,
}

impl Sampling {
    /// `usual` selects the launches unless `--launch` or `--every` does.
    fn settings(&self, folder: &Path, usual: Selection) -> CaptureSettings {
        CaptureSettings {
            folder: folder.into(),
            kernels: self.kernels.clone(),
            kept: if self.every {
                Selection::Every
            } else if self.numbers.is_empty() {
                usual
            } else {
                Selection::Numbers(self.numbers.clone())
            },
            keeps_results: true,
            is_for_user: false,
            follows_unwritten: false,
            finds_nan: false,
            types: self.types.clone(),
            limit: self.limit,
            patience: self.patience,
        }
    }
}
