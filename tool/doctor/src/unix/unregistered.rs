//! Drivers that no `.icd` file names.

use super::copies::copies;
use super::gpus::Coverage;
use super::{fixes, load_error};
use crate::findings::{Finding, Status, judge};
use crate::knowledge::{self, DRIVERS};
use crate::system::FailingDriver;
use anyhow::Result;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::vendor_folders::disabled_library;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Prober, Trial};
use std::path::Path;

/// Tries a library that no entry names, as a driver.
pub fn examine_library(library: &Path, prober: &Prober) -> Result<Finding> {
    let (candidate, prober) = (Candidate::of_library(0, library), prober.with_kernel(false));
    let trial = prober.alone(&candidate)?;
    let finding = judge::driver(&trial, &candidate, &load_error::explain_here);
    if trial.works(0) {
        return Ok(finding);
    }
    FailingDriver { candidate: &candidate, trial: &trial, prober, coverage: &Coverage::default() }
        .explain(finding)
}

/// Well-known drivers that are installed, but that no entry names.
pub fn findings(setup: &Setup, registered: &Trial, prober: &Prober) -> Result<Vec<Finding>> {
    let defaults = Setup::of_default_folders();
    // A driver whose entry is masked or disabled is not unregistered: the user turned it off.
    let named = [setup, &defaults].into_iter().flat_map(|setup| {
        setup
            .drivers
            .clone()
            .filter_map(|id| setup.library(id).or_else(|| disabled_library(setup.place(id))))
    });
    let known = Vec::from_iter(
        named
            .filter_map(|library| knowledge::driver_by_library(&library))
            .map(|driver| driver.name),
    );

    let mut findings = Vec::new();
    for driver in DRIVERS.iter().filter(|driver| !known.contains(&driver.name)) {
        let Some(library) = driver.libraries.iter().flat_map(|name| copies(name.as_ref())).next()
        else {
            continue;
        };
        let examined = examine_library(&library, prober)?;
        let is_new = |name: &String| registered.devices().all(|device| device.name != *name);
        let adds_gpu = !driver.is_simulator
            && examined.devices.iter().any(|device| device.kind == "gpu" && is_new(&device.name));
        let mut finding = Finding::new(
            Status::problem_if(adds_gpu),
            Verdict::Unregistered,
            "installed, but no .icd file names it",
        );
        finding.details.extend(
            examined
                .devices
                .iter()
                .map(|device| format!("it would add: {}  {}", device.kind, device.name)),
        );
        finding = match (examined.devices.is_empty(), setup.replaces_folders()) {
            (true, _) => {
                finding.detail(format_args!("it would not help now: {}", examined.message))
            }
            (_, Some(variable)) => finding
                .with_status(Status::Note)
                .detail(format_args!("{} keeps programs from what `add` writes", variable.name())),
            _ => finding.fix(fixes::add(setup, &library)),
        };
        findings.push(Finding {
            name: Some(driver.name.into()),
            library: Some(library.to_string_lossy().into()),
            ..finding
        });
    }
    Ok(findings)
}
