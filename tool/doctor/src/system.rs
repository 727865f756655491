//! What the doctor needs from an operating system. `unix/` and `windows/` each implement it.

use crate::findings::entry::Entry;
use crate::findings::{Finding, Watched};
use crate::knowledge::Surroundings;
use anyhow::Result;
use ocl_loader_os::Omission;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::{Candidate, Device, Id, Loader, Platform, Prober, Trial};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The system that this build is for.
#[cfg(unix)]
pub type Native = crate::unix::Unix;
#[cfg(windows)]
pub type Native = crate::windows::Windows;

pub type Coverage = <Native as System>::Coverage;

/// A driver that fails, or has no device, even when it is the only one loaded.
pub struct FailingDriver<'a> {
    pub candidate: &'a Candidate,
    /// The probe of this driver alone.
    pub trial: &'a Trial,
    /// For further probes. It runs kernels only if the kernel is what failed.
    pub prober: Prober,
    pub coverage: &'a Coverage,
}

/// A `symptom` is a finding that says what went wrong. It comes back with the cause and a fix
/// added, where those can be found.
pub trait System {
    /// The variables that change which libraries a program gets. The report shows their values.
    const SEARCH_VARIABLES: &[&str];
    /// Tells the user which child processes [`Self::watch`] cannot see.
    const UNSEEN_CHILDREN: &str;

    // The hardware.

    /// Which of the machine's GPUs some driver shows, and which none does.
    type Coverage;
    /// Compares the machine's GPUs with the devices of each driver's library.
    fn coverage(drivers: &[(&Path, Vec<&Device>)]) -> Self::Coverage;
    /// Reports the GPUs that no driver shows, unless a finding in `drivers` already says why.
    fn unused_gpus(coverage: &Self::Coverage, drivers: &[Finding]) -> Vec<Finding>;

    // The set-up as a whole.

    /// Reports faults of the folders or keys in which drivers are registered. `got` is what
    /// programs get.
    fn places(setup: &Setup, got: &[Platform], prober: &Prober) -> Result<Vec<Finding>>;
    /// Reports that no driver is registered, if that is so.
    fn no_entries(setup: &Setup) -> Option<Finding>;
    /// Reports well-known drivers that are installed but not registered.
    fn unregistered(setup: &Setup, registered: &Trial, prober: &Prober) -> Result<Vec<Finding>>;
    /// Adds how to get a driver, for a machine that has none with a device.
    fn install_advice(finding: Finding) -> Finding;
    /// Whether this user may change an existing file or folder.
    fn may_write(path: &Path) -> bool;
    /// Notes each relevant sandbox or container that the doctor runs in.
    fn sandboxes(is_relevant: impl Fn(&Surroundings) -> bool) -> Vec<Finding>;

    // One driver or layer.

    /// Finds out why a driver does not work.
    fn explain_failure(failing: &FailingDriver, symptom: Finding) -> Result<Finding>;
    /// Finds the cause behind the system's `error` from loading a library.
    fn explain_load_error(entry: Entry, library: &Path, error: &str) -> Finding;
    /// Looks for a typing mistake in an entry whose library was not found.
    fn explain_not_found(entry: Entry, symptom: Finding) -> Finding;
    /// Explains an entry that the loader skips without opening its library.
    fn explain_omission(entry: Entry, omission: &Omission, symptom: Finding) -> Finding;
    /// Gives the finding the command that turns its entry off.
    fn turn_off(entry: Entry, finding: Finding) -> Finding;

    // Loaders other than ours. `other` is a probe that ran on `loader`.

    /// The copies of the loader that programs would get if this one were not there.
    fn shadowed(loader: &Path) -> Vec<PathBuf>;
    /// Whether that loader tried to open the entry's library.
    fn has_tried(setup: &Setup, id: Id, other: &Trial, loader: &Loader) -> bool;
    /// Finds out why that loader lacks devices that ours shows.
    fn why_lacking(entry: Entry, other: &Trial, loader: &Loader, symptom: Finding) -> Finding;

    // One program.

    /// Runs the user's program, and judges what each of its processes loaded. `typed` is the
    /// command, quoted for use in a fix. The inner error says that the program did not start.
    fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>>;
}
