//! The doctor's causes and cures on Unix.

mod access;
mod causes;
mod copies;
mod failure;
mod fixes;
mod folders;
mod gpus;
mod hardware;
mod load_error;
mod loader_in_process;
mod machine;
mod missing_libraries;
mod no_device;
mod other_loader;
mod process;
mod program;
mod rights;
mod surroundings;
mod typos;
mod unregistered;
mod unwatched;
mod vendors_variable;

pub use copies::copies;
pub use unregistered::examine_library;

use crate::findings::entry::Entry;
use crate::findings::{Finding, Watched};
use crate::knowledge::Surroundings;
use crate::system::{FailingDriver, System};
use anyhow::Result;
use ocl_loader_os::Omission;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::{Device, Id, Loader, Platform, Prober, Trial};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Unix;

impl System for Unix {
    const SEARCH_VARIABLES: &[&str] = &["LD_LIBRARY_PATH", "LD_PRELOAD"];
    const UNSEEN_CHILDREN: &str =
        "a child that is given a clean environment, or runs in a sandbox, is not seen";

    type Coverage = gpus::Coverage;

    fn coverage(drivers: &[(&Path, Vec<&Device>)]) -> Self::Coverage {
        gpus::Coverage::of(drivers)
    }

    fn unused_gpus(coverage: &Self::Coverage, drivers: &[Finding]) -> Vec<Finding> {
        coverage.findings(drivers)
    }

    fn places(setup: &Setup, _: &[Platform], _: &Prober) -> Result<Vec<Finding>> {
        Ok(folders::places(setup))
    }

    fn no_entries(setup: &Setup) -> Option<Finding> {
        folders::no_entries(setup)
    }

    fn unregistered(setup: &Setup, registered: &Trial, prober: &Prober) -> Result<Vec<Finding>> {
        unregistered::findings(setup, registered, prober)
    }

    fn install_advice(finding: Finding) -> Finding {
        rights::install_advice(finding)
    }

    fn may_write(path: &Path) -> bool {
        access::may_write(path)
    }

    fn sandboxes(is_relevant: impl Fn(&Surroundings) -> bool) -> Vec<Finding> {
        surroundings::notes(is_relevant)
    }

    fn explain_failure(failing: &FailingDriver, symptom: Finding) -> Result<Finding> {
        failing.explain(symptom)
    }

    fn explain_load_error(entry: Entry, library: &Path, error: &str) -> Finding {
        load_error::explain(library, error, Some(entry))
    }

    fn explain_not_found(entry: Entry, symptom: Finding) -> Finding {
        entry.explain_not_found(symptom)
    }

    fn explain_omission(entry: Entry, omission: &Omission, symptom: Finding) -> Finding {
        entry.explain_omission(omission, symptom)
    }

    fn turn_off(entry: Entry, finding: Finding) -> Finding {
        entry.turn_off(finding)
    }

    fn shadowed(loader: &Path) -> Vec<PathBuf> {
        other_loader::shadowed(loader)
    }

    fn has_tried(setup: &Setup, id: Id, other: &Trial, loader: &Loader) -> bool {
        other_loader::has_tried(setup, id, other, loader)
    }

    fn why_lacking(entry: Entry, other: &Trial, loader: &Loader, symptom: Finding) -> Finding {
        other_loader::why_lacking(entry, other, loader, symptom)
    }

    fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
        program::watch(command, typed, prober)
    }
}
