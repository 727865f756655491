//! `check --deep` and `check --nan`: the layer saves some launches, and once the program has ended
//! each runs again with a kernel that checks itself.

pub(crate) mod examinations;
pub(crate) mod findings;
mod nan;
mod report;

pub use report::DeepReport;

use crate::collector::{Collector, Saved};
use crate::{Passed, Sampling, devices};
use anyhow::Result;
use examinations::{Examinations, KernelIdentity, Outcome};
use findings::{KernelFinding, describe_arguments};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Launch;
use ocl_loader_model::Site;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::{Failure, Runner, Variables};
use ocl_loader_terminal::output::Progress;
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use ocl_loader_wire::{Finding, FindingKind};
use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

/// With its cache of builds on, such a library gives the driver a binary, which cannot be checked.
const CACHES_OFF: [(&str, &str); 2] =
    [("PYOPENCL_NO_CACHE", "1"), ("OPENCV_OPENCL_CACHE_ENABLE", "0")];

pub struct DeepOptions {
    pub replays: bool,
    pub finds_nan: bool,
    pub timeout: Duration,
    pub sampling: Sampling,
}

pub struct Deep {
    options: DeepOptions,
    program_devices: Variables,
    pub collector: Collector,
    _scratch: Scratch,
}

/// Has the libraries that we know give their sources to the driver.
pub(crate) fn turn_caches_off(command: &mut Command) {
    command.envs(CACHES_OFF);
}

impl Deep {
    /// `None` for a plain `check`.
    pub fn prepare(options: DeepOptions, command: &mut Command) -> Result<Option<Self>> {
        if !options.replays && !options.finds_nan {
            return Ok(None);
        }
        let scratch = Scratch::swept()?;
        let settings = options.sampling.settings(&scratch.0, Selection::Sample);
        CaptureSettings { keeps_results: false, finds_nan: options.finds_nan, ..settings }
            .pass_to(command);
        turn_caches_off(command);
        let collector = Collector::new(&scratch.0, &options.sampling.kernels);
        Ok(Some(Self {
            options,
            program_devices: devices::of_program(command),
            collector,
            _scratch: scratch,
        }))
    }

    /// Once the program has ended: examines its launches, and gives the findings with the launch of each.
    pub fn examine(mut self, mut report_finding: impl FnMut(&Saved, Finding)) -> DeepReport {
        let launches = self.collector.take();
        let mut report = DeepReport::new(&self.options, self.collector);
        if launches.is_empty() {
            return report;
        }
        let DeepOptions { replays, finds_nan, timeout, .. } = self.options;
        let mut examinations = Runner::start(self.program_devices, timeout)
            .map(|runner| Examinations::new(runner, replays, finds_nan))
            .map_err(Failure::from);
        let (all, mut first_findings) = (launches.len(), HashMap::new());
        for (index, (saved, mut folder)) in launches.into_iter().enumerate() {
            let mut progress = Progress::default();
            progress.show(&format!("Checking launch {} of {all}: {}...", index + 1, saved.name()));
            let mut outcome =
                examine(&mut examinations, &mut folder).unwrap_or_else(|failure| Outcome {
                    unchecked: Some(failure.clone()),
                    not_replayed: Some(failure),
                    ..Outcome::default()
                });
            drop(progress);
            // Later launches have the same fault at another index. They count as repeats of the first.
            for found in std::mem::take(&mut outcome.findings) {
                let line = found.lines.first().map(|line| line.place.clone());
                let kernel = KernelIdentity::of(&folder.launch);
                let cause = (kernel, found.rule, found.severity, found.argument.clone(), line);
                let (saved, launch, found) = first_findings
                    .entry(cause)
                    .or_insert_with(|| (saved.clone(), folder.launch.clone(), found));
                report_finding(saved, for_report(launch, found.clone()));
            }
            report.add(&saved, outcome);
        }
        report
    }
}

fn examine(
    examinations: &mut Result<Examinations, Failure>,
    folder: &mut Folder,
) -> Result<Outcome, Failure> {
    let examinations = examinations.as_mut().map_err(|failure| failure.clone())?;
    let device = examinations.runner.find(&folder.launch.device);
    let device = device.ok_or(Failure::because("its device is not among those of this loader"))?;
    Ok(examinations.examine(folder, device))
}

fn for_report(launch: &Launch, found: KernelFinding) -> Finding {
    let KernelFinding { rule, severity, cause, argument, lines } = found;
    let mut log = Vec::from_iter(lines.iter().map(ToString::to_string));
    log.push(describe_arguments(launch));
    Finding {
        severity,
        kernel: launch.kernel.clone(),
        argument,
        cause: Some(format!("launch {}: {cause}", launch.number)),
        log: Some(log.join("\n")),
        ..Finding::new(rule, FindingKind::Replay, Site::default())
    }
}
