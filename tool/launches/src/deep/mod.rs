//! `check --deep` and `check --nan`: the layer saves some launches, and once the program or a
//! phase of a test has ended, each runs again with a kernel that checks itself.

pub(crate) mod examinations;
pub(crate) mod findings;
mod nan;
mod report;
mod unwritten;

pub use crate::collector::Saved;
pub use report::DeepReport;

use crate::collector::{Collector, Usage, ensure_not_stopped};
use crate::{Passed, Sampling, devices};
use anyhow::Result;
use examinations::{Examinations, KernelIdentity, Outcome};
use findings::{KernelFinding, describe_arguments};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{DESCRIPTION_FILE, Launch};
use ocl_loader_model::Site;
use ocl_loader_model::rule::Rule;
use ocl_loader_process::descendants;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::{Failure, Runner, Variables};
use ocl_loader_terminal::output::Progress;
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use ocl_loader_wire::{Control, Finding, FindingKind};
use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;
use unwritten::UnwrittenBytes;

/// With its cache of builds on, such a library gives the driver a binary, which cannot be checked.
const CACHES_OFF: [(&str, &str); 3] = [
    ("PYOPENCL_NO_CACHE", "1"),
    ("CLESPERANTO_NO_CACHE", "1"),
    ("OPENCV_OPENCL_CACHE_ENABLE", "0"),
];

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
    /// Kept from one test to the next, since starting a driver takes long.
    runner: Option<Runner>,
    report: DeepReport,
    _scratch: Scratch,
}

/// Has the libraries that we know give their sources to the driver.
pub(crate) fn turn_caches_off(command: &mut Command) {
    // The user's own value stays, as for a test of such a cache.
    command.envs(CACHES_OFF.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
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
            runner: None,
            report: DeepReport::new(&options),
            options,
            program_devices: devices::of_program(command),
            collector,
            launches: 0,
            _scratch: scratch,
        }))
    }

    /// While the program runs: examines the launches of a test runner's last phase, and removes them
    /// to make room for the next.
    pub fn examine_phase(
        &mut self,
        test_runner: u32,
        control: &Control,
        report_finding: impl FnMut(&Saved, Finding),
    ) {
        let is_its_own = |saved: &Saved| saved.test_runner == Some(test_runner);
        // Another thread may be in the middle of saving one.
        let launches =
            self.collector.take_if(|it| is_its_own(it) && it.path.join(DESCRIPTION_FILE).exists());
        let usages;
        (usages, self.collector.usages) =
            self.collector.usages.drain(..).partition(|usage| is_its_own(&usage.call));
        let folders = Vec::from_iter(launches.iter().map(|(saved, _)| saved.path.clone()));
        let _right = descendants::right_to_wait();
        self.examine(launches, usages, false, report_finding);
        for folder in folders {
            let files = folder.read_dir().into_iter().flatten().flatten();
            control.give_back(files.filter_map(|file| Some(file.metadata().ok()?.len())).sum());
            _ = std::fs::remove_dir_all(folder);
        }
    }

    /// False for `--nan` alone.
    pub fn checks_accesses(&self) -> bool {
        self.options.replays
    }

    pub fn end_children(&mut self) {
        self.runner = None;
    }

    /// Once the program has ended: examines the launches that are left.
    pub fn finish(mut self, report_finding: impl FnMut(&Saved, Finding)) -> DeepReport {
        let (launches, usages) =
            (self.collector.take(), std::mem::take(&mut self.collector.usages));
        self.examine(launches, usages, true, report_finding);
        self.report.finish(self.collector, self.launches)
    }

    fn runner_for(&mut self, launches: &[(Saved, Folder)]) -> Result<Runner> {
        let runner = match self.runner.take() {
            Some(runner) => runner,
            None => Runner::start(self.program_devices.clone(), self.options.timeout)?,
        };
        if launches.iter().all(|(_, folder)| runner.find(&folder.launch.device).is_some()) {
            return Ok(runner);
        }
        // The program has a driver that the tool lacks, as from a conda environment or a wheel.
        Runner::start(devices::of_libraries(&self.collector.drivers)?, self.options.timeout)
    }

    /// Gives the findings with the launch of each.
    fn examine(
        &mut self,
        launches: Vec<(Saved, Folder)>,
        usages: Vec<Usage>,
        shows_progress: bool,
        mut report_finding: impl FnMut(&Saved, Finding),
    ) {
        let mut unwritten = UnwrittenBytes::new(usages);
        for (call, KernelFinding { rule, severity, cause, .. }) in unwritten.blank_reads() {
            let finding = Finding::new(rule, FindingKind::Memory, Site::default());
            report_finding(&call, Finding { severity, cause: Some(cause), ..finding });
        }
        if launches.is_empty() {
            return;
        }
        let DeepOptions { replays, finds_nan, .. } = self.options;
        let runner = self.runner_for(&launches).map_err(Failure::from);
        let mut examinations = runner.map(|runner| Examinations::new(runner, replays, finds_nan));
        let (all, mut first_findings) = (launches.len(), HashMap::new());
        for (index, (saved, mut folder)) in launches.into_iter().enumerate() {
            if let Err(stopped) = ensure_not_stopped() {
                self.collector.omissions.add_failure(&saved, stopped);
                continue;
            }
            let mut progress = Progress::default();
            if shows_progress {
                let (number, name) = (index + 1, saved.name());
                progress.show(&format!("Checking launch {number} of {all}: {name}..."));
            }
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
            if outcome.uses_atomics || unwritten::has_counter(&folder.launch) {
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
            self.report.add(&saved, outcome);
        }
        self.runner = examinations.ok().map(|examinations| examinations.runner);
    }
}

fn examine(
    examinations: &mut Result<Examinations, Failure>,
    folder: &mut Folder,
) -> Result<Outcome, Failure> {
    let examinations = examinations.as_mut().map_err(|failure| failure.clone())?;
    let device = examinations.runner.find(&folder.launch.device);
    let device = device.ok_or(Failure::because(
        "the replay does not find its device; if the program sets a variable for its driver, set \
         that for the tool too",
    ))?;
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
