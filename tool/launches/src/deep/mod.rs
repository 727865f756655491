//! `check --deep` and `check --nan`: the layer saves some launches, and once the program has ended
//! each runs again with a kernel that checks itself.

pub(crate) mod examinations;
pub(crate) mod findings;
mod nan;
mod report;
mod unwritten;

pub use report::DeepReport;

use crate::collector::{Collector, Saved};
use crate::{Passed, Sampling, devices};
use anyhow::Result;
use examinations::{Examinations, KernelIdentity, Outcome};
use findings::{KernelFinding, describe_arguments};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Launch;
use ocl_loader_model::Site;
use ocl_loader_model::rule::Rule;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::{Failure, Runner, Variables};
use ocl_loader_terminal::output::Progress;
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use ocl_loader_wire::{Finding, FindingKind};
use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;
use unwritten::UnwrittenBytes;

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
    /// How many the program has made.
    pub launches: u64,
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
        let settings = options.sampling.settings(&scratch.0, Selection::Varied);
        CaptureSettings {
            keeps_results: false,
            follows_unwritten: options.replays,
            finds_nan: options.finds_nan,
            ..settings
        }
        .pass_to(command);
        turn_caches_off(command);
        let collector = Collector::new(&scratch.0, &options.sampling.kernels);
        Ok(Some(Self {
            options,
            program_devices: devices::of_program(command),
            collector,
            launches: 0,
            _scratch: scratch,
        }))
    }

    /// Once the program has ended: examines its launches, and gives the findings with the launch of each.
    pub fn examine(mut self, mut report_finding: impl FnMut(&Saved, Finding)) -> DeepReport {
        let launches = self.collector.take();
        let mut unwritten = UnwrittenBytes::new(std::mem::take(&mut self.collector.usages));
        let mut report = DeepReport::new(&self.options, self.collector, self.launches);
        for (call, KernelFinding { rule, severity, cause, .. }) in unwritten.blank_reads() {
            let finding = Finding::new(rule, FindingKind::Memory, Site::default());
            report_finding(&call, Finding { severity, cause: Some(cause), ..finding });
        }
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
            unwritten.before(&saved, &mut folder.launch);
            let mut outcome =
                examine(&mut examinations, &mut folder).unwrap_or_else(|failure| Outcome {
                    unchecked: Some(failure.clone()),
                    not_replayed: Some(failure),
                    ..Outcome::default()
                });
            drop(progress);
            // Later launches have the same fault at another index. They count as repeats of the first.
            let own =
                std::mem::take(&mut outcome.findings).into_iter().map(|it| (saved.clone(), it));
            let mut read_back = unwritten.after(&saved, &folder.launch, &outcome.left_unwritten);
            if outcome.uses_atomics {
                read_back.clear();
            }
            for (call, found) in own.chain(read_back) {
                let line = found.lines.first().map(|line| line.place.clone());
                let kernel = KernelIdentity::of(&folder.launch);
                let cause = (kernel, found.rule, found.severity, found.argument.clone(), line);
                let (call, launch, found) = first_findings
                    .entry(cause)
                    .or_insert_with(|| (call, folder.launch.clone(), found));
                report_finding(call, for_report(launch, found.clone()));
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
    log.extend(describe_arguments(launch));
    let kind =
        if rule == Rule::UnwrittenResult { FindingKind::Memory } else { FindingKind::Replay };
    Finding {
        severity,
        kernel: launch.kernel.clone(),
        argument,
        cause: Some(format!("launch {}: {cause}", launch.number)),
        log: Some(log.join("\n")),
        ..Finding::new(rule, kind, Site::default())
    }
}
