//! `ocl-loader replay --check`: what `check --deep` and `--nan` do, for one saved launch.

use crate::deep::examinations::{Examinations, Outcome};
use crate::deep::findings::{KernelFinding, describe_arguments};
use crate::replay::{TROUBLE, UNDECIDED, describe_times};
use crate::text::put_log;
use anyhow::Result;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Device;
use ocl_loader_model::rule::Severity;
use ocl_loader_replay::{Failure, Runner};
use ocl_loader_terminal::output::{self, BAD, BOLD, DIM, GOOD, NOTABLE, PLAIN, Page, Progress};
use serde::Serialize;

/// The examination on one device.
#[derive(Serialize)]
struct Check {
    device: Device,
    findings: Vec<KernelFinding>,
    not_checked: Option<Failure>,
    not_replayed: Option<Failure>,
    checked_in_part: Vec<String>,
    /// Of the checked kernel.
    nanoseconds: Vec<u64>,
}

impl Check {
    /// Gives the first examination that finds something, or else the last.
    fn run(
        examinations: &mut Examinations,
        folder: &mut Folder,
        device: usize,
        repeat: u32,
    ) -> Self {
        let (mut progress, mut nanoseconds) = (Progress::default(), Vec::new());
        let mut outcome = Outcome::default();
        for round in 1..=repeat {
            let name = &examinations.runner.devices[device].name;
            progress.show(&format!("Check {round} of {repeat} on {name}..."));
            let latest = examinations.examine(folder, device);
            nanoseconds.extend(latest.time.map(|time| time.as_nanos() as u64));
            if outcome.findings.is_empty() {
                outcome = latest;
            }
        }
        Self {
            device: examinations.runner.devices[device].clone(),
            findings: outcome.findings,
            not_checked: outcome.unchecked,
            not_replayed: outcome.not_replayed,
            checked_in_part: outcome.gaps,
            nanoseconds,
        }
    }

    fn status(&self) -> i32 {
        if self.findings.iter().any(|finding| finding.severity == Severity::Error) {
            1
        } else if self.not_replayed.is_some() {
            TROUBLE
        } else if self.not_checked.is_some() || !self.checked_in_part.is_empty() {
            UNDECIDED
        } else {
            0
        }
    }

    fn page(&self) -> Page {
        let mut page = Page::default();
        page.put(BOLD, format_args!("{}: ", self.device));
        match self.status() {
            0 => page.line(GOOD, "no error in the kernel"),
            1 => page.line(BAD, "the kernel has an error"),
            _ => page.line(NOTABLE, "no error was found, but not everything was checked"),
        };
        for KernelFinding { rule, severity, cause, lines, .. } in &self.findings {
            match severity {
                Severity::Error => page.put(BAD, "error: "),
                Severity::Warning => page.put(NOTABLE, "warning: "),
            };
            page.put(PLAIN, cause).line(DIM, format_args!(" [{}]", rule.identifier()));
            for line in lines {
                page.line(PLAIN, format_args!("  | {line}"));
            }
        }
        let failures = [
            ("not checked", &self.not_checked),
            ("not replayed with fill patterns either", &self.not_replayed),
        ];
        for (label, failure) in failures {
            if let Some(Failure { reason, log, .. }) = failure {
                page.put(NOTABLE, format_args!("{label}: ")).line(PLAIN, reason);
                put_log(&mut page, log.as_deref());
            }
        }
        for gap in &self.checked_in_part {
            page.put(NOTABLE, "checked in part: ").line(PLAIN, gap);
        }
        if let Some(times) = describe_times(self.nanoseconds.clone()) {
            page.line(PLAIN, format_args!("  the checked kernel took {times}"));
        }
        page
    }
}

/// Gives the exit status.
pub fn check(
    mut folder: Folder,
    runner: Runner,
    devices: &[usize],
    options: &crate::ReplayOptions,
) -> Result<i32> {
    // The results that were saved may be those of a source that has been edited since.
    folder.launch.has_results = false;
    let (mut examinations, mut checks) = (Examinations::new(runner, true, false), Vec::new());
    if !options.json {
        for line in describe_arguments(&folder.launch) {
            Page::default().line(DIM, line).print()?;
        }
    }
    for device in devices {
        let check = Check::run(&mut examinations, &mut folder, *device, options.repeat);
        if !options.json {
            check.page().print()?;
        }
        checks.push(check);
    }
    if options.json {
        let launch = &folder.launch;
        output::json(&serde_json::json!({
            "kernel": launch.kernel, "launch": launch.number, "captured_on": launch.device,
            "checks": checks,
        }))?;
    }
    let is_any = |status: &i32| checks.iter().any(|check| check.status() == *status);
    Ok([1, TROUBLE, UNDECIDED].into_iter().find(is_any).unwrap_or(0))
}
