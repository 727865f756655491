//! `ocl-loader doctor -- PROGRAM`: what one program meets, on its own loader.

use super::report::put_finding;
use crate::findings::{Finding, ProcessReport, Status, Watched};
use crate::system::{Native, System};
use anyhow::Result;
use ocl_loader_probe::Prober;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::launch::{self, describe_program_end};
use ocl_loader_terminal::output::{self, BAD, BOLD, GOOD, PLAIN, Page, count};
use ocl_loader_terminal::shell;
use serde::Serialize;
use std::ffi::OsString;
use std::process::ExitStatus;

#[derive(Serialize)]
struct Report {
    processes: Vec<ProcessReport>,
    /// About the run as a whole.
    program: Vec<Finding>,
    summary: Summary,
}

#[derive(Serialize)]
struct Summary {
    healthy: bool,
    /// False if a part of the run is known to have gone unwatched.
    complete: bool,
    problems: usize,
}

impl Report {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for process in &self.processes {
            page.line(PLAIN, "").line(BOLD, format_args!("Process {}", process.program));
            [&process.loader]
                .into_iter()
                .chain(&process.drivers)
                .for_each(|finding| put_finding(&mut page, finding));
        }
        page.line(BOLD, "Program");
        self.program.iter().for_each(|finding| put_finding(&mut page, finding));
        match self.summary.problems {
            0 if !self.summary.complete => page
                .line(PLAIN, "")
                .line(BOLD, "Summary: no problem in what was seen, but a part of the run was not."),
            0 => page
                .line(PLAIN, "")
                .line(GOOD, "Summary: the program loads every driver that works on this machine."),
            problems => page
                .line(PLAIN, "")
                .line(BAD, format_args!("Summary: {}.", count(problems, "problem"))),
        };
        page
    }
}

/// Adds to what the system has found: whether the run got a device at all, and how it ended.
fn judge_run(
    status: ExitStatus,
    reports: &[ProcessReport],
    mut findings: Vec<Finding>,
) -> Vec<Finding> {
    let has_device = reports
        .iter()
        .flat_map(|report| &report.drivers)
        .any(|finding| finding.status == Status::Ok);
    let has_problem = reports.iter().flat_map(|report| &report.drivers).any(Finding::is_problem);
    let is_explained = |findings: &[Finding]| findings.iter().any(Finding::is_problem);
    if reports.is_empty() && !is_explained(&findings) {
        let has_missed_some = findings.iter().any(|it| it.verdict == Verdict::NotWatched);
        let verb = if has_missed_some { "was seen to ask" } else { "asked" };
        let message = format!("no process of it {verb} for an OpenCL loader");
        let finding = Finding::problem(Verdict::NoLoader, message);
        findings.push(finding.detail(Native::UNSEEN_CHILDREN));
    } else if !has_device && !has_problem && !is_explained(&findings) {
        findings.push(
            Finding::problem(Verdict::NoDevice, "it loaded no driver that has a device")
                .fix(shell::tool("doctor")),
        );
    }
    let ending = describe_program_end(status);
    findings.push(if status.success() {
        Finding::new(Status::Ok, Verdict::ProgramEnded, format_args!("it {ending}"))
    } else if has_problem || is_explained(&findings) {
        Finding::note(Verdict::ProgramFailed, format_args!("it {ending}"))
    } else {
        Finding::problem(
            Verdict::ProgramFailed,
            format_args!("it {ending}, though its drivers load"),
        )
    });
    findings
}

/// Notes that the program had no GPU to find. The doctor sees no calls, so it cannot tell whether the
/// program wanted one.
fn note_missing_gpu(reports: &[ProcessReport], typed: &str) -> Option<Finding> {
    let drivers = reports.iter().flat_map(|report| &report.drivers);
    let loaded = Vec::from_iter(drivers.filter(|driver| driver.status == Status::Ok));
    let is_without_gpu = |driver: &Finding| {
        !driver.devices.is_empty() && driver.devices.iter().all(|device| device.kind != "gpu")
    };
    if loaded.is_empty() || !loaded.into_iter().all(is_without_gpu) {
        return None;
    }
    let message = "none of its devices is a GPU: if it asked for one, it found none, and may have run no kernel";
    let advice = format!("`{} {typed}` says whether it did", shell::tool("profile --"));
    Some(Finding::note(Verdict::NoGpu, message).detail(advice))
}

pub fn examine(words: &[OsString], json: bool, prober: &Prober) -> Result<i32> {
    let mut command = launch::command(words);
    if json {
        command.stdout(std::io::stderr());
    }
    let typed = Vec::from_iter(words.iter().map(shell::quote)).join(" ");
    let Watched { status, processes: reports, obstacles } =
        match Native::watch(&mut command, &typed, prober)? {
            Ok(watched) => watched,
            Err(error) => return Ok(output::failure_to_start(&command, &error)),
        };
    let mut program = judge_run(status, &reports, obstacles);
    program.extend(note_missing_gpu(&reports, &typed));

    let problems = reports
        .iter()
        .flat_map(|report| &report.drivers)
        .chain(&program)
        .filter(|finding| finding.is_problem())
        .count();
    let complete = program.iter().all(|finding| finding.verdict != Verdict::NotWatched);
    program.extend(Native::sandboxes(|around| problems > 0 && !around.shares_bus));
    let report = Report {
        processes: reports,
        program,
        summary: Summary { healthy: problems == 0, complete, problems },
    };
    if json { output::json(&report) } else { report.page().print() }?;
    Ok((problems > 0).into())
}
