//! `check --deep` and `check --nan`. The layer looks for NaNs itself, since that takes every launch.

use super::collector::{Collector, Omissions, Saved};
use super::text::{note_on_kernel, put_notes};
use super::{Passed, Sampling, devices};
use anyhow::Result;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Language;
use ocl_loader_model::Site;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_process::scratch::Scratch;
use ocl_loader_replay::oclgrind::{self, Complaint};
use ocl_loader_replay::poison::{self, BadRead, Effect};
use ocl_loader_replay::{Failure, Runner, Stretch, Variables};
use ocl_loader_terminal::output::{DIM, Page, Progress};
use ocl_loader_wire::launches::{CaptureSettings, Selection};
use ocl_loader_wire::{Finding, FindingKind};
use serde::Serialize;
use std::process::Command;
use std::time::Duration;

const NO_OCLGRIND: &str =
    "local overruns, races and divergent barriers were not looked for; install Oclgrind for those";

pub struct DeepOptions {
    pub replays: bool,
    pub finds_nan: bool,
    pub timeout: Duration,
    pub sampling: Sampling,
}

/// What was done, and what could not be.
#[derive(Default, Serialize)]
pub struct DeepReport {
    /// `None` without `--deep`.
    replayed: Option<usize>,
    /// `None` without `--nan`.
    searched_for_nan: Option<usize>,
    simulated: usize,
    has_oclgrind: bool,
    not_examined: Omissions,
    not_replayed: Omissions,
    not_simulated: Omissions,
    /// Those of `--kernel` of which no launch was chosen.
    unknown_kernels: Vec<String>,
}

pub struct Deep {
    options: DeepOptions,
    program_devices: Variables,
    pub collector: Collector,
    _scratch: Scratch,
}

impl Deep {
    /// `None` for a plain `check`.
    pub fn prepare(options: DeepOptions, command: &mut Command) -> Result<Option<Self>> {
        if !options.replays && !options.finds_nan {
            return Ok(None);
        }
        let scratch = Scratch::swept()?;
        let mut settings = options.sampling.settings(&scratch.0, Selection::Sample);
        if !options.replays {
            settings.kept = Selection::Numbers(Vec::new());
        }
        CaptureSettings { keeps_results: false, finds_nan: options.finds_nan, ..settings }
            .pass_to(command);
        let collector = Collector::new(&scratch.0, &options.sampling.kernels);
        Ok(Some(Self {
            options,
            program_devices: devices::of_program(command),
            collector,
            _scratch: scratch,
        }))
    }

    /// Once the program has ended: replays its launches, and gives the findings with the launch of each.
    pub fn examine(mut self, mut report_finding: impl FnMut(&Saved, Finding)) -> DeepReport {
        let launches = self.collector.take();
        let simulator =
            oclgrind::as_only_driver().map(|variables| [variables, oclgrind::checking()].concat());
        let mut report = DeepReport {
            replayed: self.options.replays.then_some(0),
            searched_for_nan: self.options.finds_nan.then_some(self.collector.searched_for_nan),
            not_examined: self.collector.omissions,
            unknown_kernels: self.collector.unmatched_kernels,
            has_oclgrind: simulator.is_some(),
            ..DeepReport::default()
        };
        if launches.is_empty() {
            return report;
        }
        let start =
            |variables| Runner::start(variables, self.options.timeout).map_err(Failure::from);
        let (mut own, mut simulator) = (start(self.program_devices), simulator.map(start));
        let mut known = Vec::new();
        for (index, (saved, folder)) in launches.iter().enumerate() {
            let (mut progress, number, all) = (Progress::default(), index + 1, launches.len());
            progress.show(&format!("Replaying launch {number} of {all}: {}...", saved.name()));
            let findings = report.examine(saved, folder, &mut own, simulator.as_mut());
            drop(progress);
            // Later launches from the same place have the same fault at another index.
            for finding in findings {
                let identity = (
                    &saved.kernel,
                    &saved.frames,
                    finding.rule,
                    finding.severity,
                    finding.argument.clone(),
                    finding.log.clone(),
                );
                if !known.contains(&identity) {
                    known.push(identity);
                    let cause =
                        finding.cause.map(|cause| format!("launch {}: {cause}", saved.number));
                    report_finding(
                        saved,
                        Finding { kernel: saved.kernel.clone(), cause, ..finding },
                    );
                }
            }
        }
        report
    }
}

/// A runner, or why it could not be started. Each launch is then listed with that reason.
type Started = Result<Runner, Failure>;

fn find_bad_reads(runner: &mut Started, folder: &Folder) -> Result<Vec<BadRead>, Failure> {
    let runner = runner.as_mut().map_err(|failure| failure.clone())?;
    let device = runner
        .find(&folder.launch.device)
        .ok_or(Failure::because("its device is not among those of this loader"))?;
    poison::find_bad_reads(runner, device, folder)
}

fn simulate(runner: &mut Started, folder: &Folder) -> Result<Vec<Complaint>, Failure> {
    if folder.launch.program.units.iter().any(|unit| unit.language != Language::Source) {
        return Err(Failure::because("the program did not give it as source"));
    }
    let runner = runner.as_mut().map_err(|failure| failure.clone())?;
    match runner.run(folder, 0, None) {
        Ok(run) => Ok(oclgrind::complaints(&run.printed)),
        // What it has found until then still holds.
        Err(failure) => {
            let found = oclgrind::complaints(failure.log.as_deref().unwrap_or_default());
            if found.is_empty() { Err(failure) } else { Ok(found) }
        }
    }
}

fn finding(rule: Rule, severity: Severity, cause: String) -> Finding {
    Finding {
        severity,
        cause: Some(cause),
        ..Finding::new(rule, FindingKind::Replay, Site::default())
    }
}

fn describe_read(BadRead { stretch, source, size, effect }: BadRead) -> Finding {
    let name = &source.name;
    let (rule, what) = match stretch {
        Stretch::PastEnd => {
            (Rule::ReadOutside, format!("a read past the end of {name}, which has {size} bytes"))
        }
        Stretch::BeforeStart => {
            (Rule::ReadOutside, format!("a read outside {name}, before its start"))
        }
        Stretch::Unwritten => {
            (Rule::UnwrittenRead, format!("memory that nothing has written, from {source} on"))
        }
    };
    let (severity, cause) = match effect {
        Effect::Changes { result, is_copy: true } if stretch == Stretch::Unwritten => {
            (Severity::Warning, format!("{result} is a copy of {what}"))
        }
        Effect::Changes { result, .. } => {
            (Severity::Error, format!("the result in {result} depends on {what}"))
        }
        Effect::Breaks(failure) => (
            Severity::Error,
            format!("the kernel depends on {what}: with other bytes there, {}", failure.reason),
        ),
    };
    Finding { argument: Some(source.name), ..finding(rule, severity, cause) }
}

/// A bad read that is known already only gets the kernel's line.
fn add_complaint(
    findings: &mut Vec<Finding>,
    Complaint { rule, severity, headline, places }: Complaint,
) {
    let is_global_read = rule == Rule::InvalidAccess && headline.starts_with("Invalid read");
    let log = Some(places.join("\n")).filter(|log| !log.is_empty());
    match findings
        .iter_mut()
        .find(|known| is_global_read && known.rule == Rule::ReadOutside && known.log.is_none())
    {
        Some(known) => known.log = log,
        None => findings
            .push(Finding { log, ..finding(rule, severity, format!("Oclgrind says: {headline}")) }),
    }
}

impl DeepReport {
    /// Gives the findings in one launch, and notes what could not be done with it.
    fn examine(
        &mut self,
        saved: &Saved,
        folder: &Folder,
        own: &mut Started,
        simulator: Option<&mut Started>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        match find_bad_reads(own, folder) {
            Ok(reads) => {
                self.replayed = self.replayed.map(|count| count + 1);
                findings.extend(reads.into_iter().map(describe_read));
            }
            Err(failure) => self.not_replayed.add_failure(saved, failure),
        }
        match simulator.map(|simulator| simulate(simulator, folder)) {
            Some(Ok(complaints)) => {
                self.simulated += 1;
                complaints.into_iter().for_each(|it| add_complaint(&mut findings, it));
            }
            Some(Err(failure)) => self.not_simulated.add_failure(saved, failure),
            None => {}
        }
        findings
    }

    /// Whether some launch was examined, and each that was chosen.
    pub fn is_complete(&self) -> bool {
        let omissions = [&self.not_examined, &self.not_replayed, &self.not_simulated];
        self.replayed != Some(0)
            && self.searched_for_nan != Some(0)
            && omissions.iter().all(|omitted| omitted.launches() == 0)
            && self.unknown_kernels.is_empty()
    }

    /// `report` is `None` for a plain `check`.
    pub fn put(report: Option<&Self>, page: &mut Page) {
        if let Some(report) = report {
            put_notes(page, report.unknown_kernels.iter().map(note_on_kernel));
            report.not_examined.put(page, "not examined");
            report.not_replayed.put(page, "not searched for bad reads");
            report.not_simulated.put(page, "not run on Oclgrind");
            if let Some(searched) = report.searched_for_nan {
                page.line(DIM, format_args!("launches searched for NaNs: {searched}"));
            }
        }
        let Some((report, replayed)) = report.and_then(|report| Some((report, report.replayed?)))
        else {
            page.line(
                DIM,
                "`check --deep` also finds a kernel's bad reads, local overruns and races",
            );
            return;
        };
        if !report.has_oclgrind {
            put_notes(page, [NO_OCLGRIND.into()]);
        }
        let simulated = format!("in their first and last work-group: {}", report.simulated);
        page.line(DIM, format_args!("launches replayed: {replayed}; run on Oclgrind, {simulated}"));
    }
}
