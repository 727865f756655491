//! Turns what a library did in one probe into a finding.

use super::{Finding, Status};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::Shown;
use ocl_loader_probe::{Candidate, Outcome, Trial};
use ocl_loader_terminal::output::count;
use std::path::Path;

const LOG_LINES: usize = 8;

/// Finds the cause, given a library and the system's error from loading it.
type ExplainLoadError<'a> = &'a dyn Fn(&Path, &str) -> Finding;

pub fn other_architecture(theirs: &str, ours: &str) -> Finding {
    let message = format!("the library is for {theirs} programs, and this one is {ours}");
    Finding::problem(Verdict::OtherArchitecture, message)
}

pub fn library(trial: &Trial, candidate: &Candidate, explain: ExplainLoadError) -> Finding {
    match (&trial.death, trial.outcomes.get(&candidate.id)) {
        (Some(death), _) => death.into(),
        (_, Some(Outcome { verdict: Verdict::LoadFailed, quoted: Some(message), .. })) => {
            explain(candidate.library(), message)
        }
        (_, Some(outcome)) => outcome.into(),
        (None, None) => Finding::problem(Verdict::Crash, "the probe did not report on it"),
    }
}

/// Like [`library`], and also judges the driver's devices and kernels.
pub fn driver(trial: &Trial, candidate: &Candidate, explain: ExplainLoadError) -> Finding {
    let (id, mut finding) = (candidate.id, library(trial, candidate, explain));
    let names =
        Vec::from_iter(trial.platforms_of(id).map(|platform| platform.name.as_str())).join(", ");
    let devices = Vec::from_iter(trial.devices_of(id).map(Shown::from));
    let kernels = Vec::from_iter(trial.kernels_of(id).cloned());
    let has_failed = kernels.iter().any(|run| run.error.is_some());
    if finding.verdict == Verdict::Loaded
        || (finding.verdict == Verdict::PartlyLoaded && has_failed)
    {
        finding = match trial.platforms_of(id).find_map(|platform| platform.error.as_ref()) {
            Some(error) => Finding::problem(
                Verdict::DriverError,
                format_args!("listing the devices of {names} failed with {error}"),
            ),
            None if devices.is_empty() => {
                Finding::note(Verdict::NoDevice, format_args!("{names} has no device"))
            }
            None if has_failed => {
                Finding::problem(Verdict::KernelFailed, format_args!("{names} cannot run a kernel"))
            }
            None => Finding::new(
                Status::Ok,
                Verdict::Loaded,
                format_args!("{names}, {}", count(devices.len(), "device")),
            ),
        };
    }
    let log = kernels.iter().find_map(|run| run.log.as_deref()).unwrap_or_default();
    let log = log.lines().filter(|line| !line.trim().is_empty()).take(LOG_LINES);
    finding.details.extend(log.map(|line| format!("build log: {line}")));
    Finding { devices, kernels, ..finding }
}
