//! The doctor's causes and cures on Windows.

mod entries;
mod gpus;
mod imports;
mod load_error;
mod loaders;
mod places;
mod program;
mod stale_dlls;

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

pub struct Windows;

impl System for Windows {
    /// `PATH` is always set, and too long to show.
    const SEARCH_VARIABLES: &[&str] = &[];
    const UNSEEN_CHILDREN: &str =
        "a child is not seen if it is elevated on the way, or if a service starts it";

    type Coverage = gpus::Coverage;

    fn coverage(drivers: &[(&Path, Vec<&Device>)]) -> Self::Coverage {
        gpus::Coverage::of(drivers)
    }

    fn unused_gpus(coverage: &Self::Coverage, drivers: &[Finding]) -> Vec<Finding> {
        coverage.findings(drivers)
    }

    fn places(setup: &Setup, got: &[Platform], prober: &Prober) -> Result<Vec<Finding>> {
        places::places(setup, got, prober)
    }

    fn no_entries(setup: &Setup) -> Option<Finding> {
        places::no_entries(setup)
    }

    /// A driver that is installed is registered too, by the same installer.
    fn unregistered(_: &Setup, _: &Trial, _: &Prober) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    fn install_advice(finding: Finding) -> Finding {
        places::install_advice(finding)
    }

    fn may_write(path: &Path) -> bool {
        path.is_dir() || std::fs::File::options().write(true).open(path).is_ok()
    }

    /// None of the known sandboxes exists on Windows.
    fn sandboxes(_: impl Fn(&Surroundings) -> bool) -> Vec<Finding> {
        Vec::new()
    }

    fn explain_failure(failing: &FailingDriver, symptom: Finding) -> Result<Finding> {
        failing.explain(symptom)
    }

    fn explain_load_error(entry: Entry, library: &Path, error: &str) -> Finding {
        entry.explain_load_error(library, error)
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
        loaders::shadowed(loader)
    }

    fn has_tried(setup: &Setup, id: Id, other: &Trial, loader: &Loader) -> bool {
        loaders::has_tried(setup, id, other, loader)
    }

    fn why_lacking(entry: Entry, other: &Trial, loader: &Loader, symptom: Finding) -> Finding {
        loaders::why_lacking(entry, other, loader, symptom)
    }

    fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
        program::watch(command, typed, prober)
    }
}
