//! The commands that work on saved launches. The layer saves them while the program runs, and
//! whatever replays them does so afterwards, so that it cannot get in the program's way.

mod capture;
mod collector;
mod compare;
pub(crate) mod deep;
mod replay;

pub use capture::{CaptureOptions, capture};
pub use compare::{CompareOptions, compare};
pub use deep::DeepOptions;
pub use ocl_loader_capture::compare::DEFAULT_TOLERANCE;
pub use ocl_loader_wire::launches::{Amendments, Passed};
pub use replay::{ReplayOptions, replay};

use ocl_loader_capture::compare::Difference;
use ocl_loader_os::Variable;
use ocl_loader_replay::Variables;
use ocl_loader_terminal::output::{DIM, PLAIN, Page};
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// What every command that saves launches is told.
pub struct Sampling {
    /// None stands for all.
    pub kernels: Vec<String>,
    pub numbers: Vec<u64>,
    pub every: bool,
    /// In bytes.
    pub limit: u64,
    /// How long the program may be held up by one wait for the device.
    pub patience: Duration,
}

impl Sampling {
    /// `usual` holds unless the user has chosen launches.
    fn settings(&self, folder: &Path, usual: Selection) -> CaptureSettings {
        CaptureSettings {
            folder: folder.into(),
            kernels: self.kernels.clone(),
            kept: match self.every {
                true => Selection::Every,
                false if self.numbers.is_empty() => usual,
                false => Selection::Numbers(self.numbers.clone()),
            },
            keeps_results: true,
            is_for_user: false,
            finds_nan: false,
            limit: self.limit,
            patience: self.patience,
        }
    }
}

/// With these a worker sees the devices that this program does.
fn devices_of(command: &Command) -> Variables {
    let choosing =
        [Variable::Select, Variable::Disable, Variable::VisibleDevices].map(Variable::name);
    let set = command.get_envs().filter(|(name, _)| choosing.iter().any(|known| name == known));
    set.filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

fn showing(devices: Option<&OsStr>) -> Variables {
    Vec::from_iter(devices.map(|devices| (Variable::VisibleDevices.name().into(), devices.into())))
}

/// `sides` says where the expected and the actual value come from.
fn put_differences(page: &mut Page, differences: &[Difference], sides: [&str; 2]) {
    for Difference { first, expected, actual, count, total } in differences {
        let argument =
            first.argument.map(|index| format!("argument {index}: ")).unwrap_or_default();
        page.line(
            PLAIN,
            format_args!("  {argument}{count} of {total} values differ, first {first}"),
        );
        page.line(PLAIN, format_args!("    {expected} {}", sides[0]));
        page.line(PLAIN, format_args!("    {actual} {}", sides[1]));
    }
}

/// The start of what a compiler or a driver has said.
fn put_log(page: &mut Page, log: Option<&str>) {
    const MOST_LINES: usize = 60;
    for line in log.unwrap_or_default().lines().take(MOST_LINES) {
        page.line(DIM, format_args!("  | {}", line.replace('\t', "    ")));
    }
}
