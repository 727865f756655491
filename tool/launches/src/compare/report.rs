//! What `compare` has found, as text and as JSON.

use crate::collector::Omissions;
use crate::text::*;
use ocl_loader_capture::compare::Tolerance;
use ocl_loader_capture::format::Device;
use ocl_loader_replay::Failure;
use ocl_loader_replay::judge::Disagreement;
use ocl_loader_session::outcome::{Coverage, Outcome};
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{BAD, BOLD, GOOD, NOTABLE, PLAIN, Page, count};
use serde::Serialize;

const SAME_DEVICE: &str = "both sides ran on the same kind of device and the same driver, so nothing \
    that differs between drivers could show; name another device with --with";

/// A kernel's first launch whose results are not the same on both devices.
#[derive(Serialize)]
pub struct Mismatch {
    pub kernel: String,
    pub launch: u64,
    pub stack: Vec<Place>,
    pub device: Device,
    pub with: Device,
    pub differences: Vec<Disagreement>,
    /// The functions and options in its program that trade precision for speed.
    pub imprecise: Vec<String>,
    /// In place of the differences, if it has crashed on the second device.
    pub failure: Option<Failure>,
    /// Where it is saved. Only the first that certainly differs is.
    pub folder: Option<String>,
    pub unfollowed_includes: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub tolerance: Tolerance,
    /// The second devices.
    pub with: Vec<Device>,
    /// Whether a second device has the name and the driver of the first.
    pub is_on_same_device: bool,
    pub identical: usize,
    pub within_tolerance: usize,
    /// In the order of the program's calls.
    pub differing: Vec<Mismatch>,
    pub differing_launches: usize,
    /// The kernels whose results differ, but may both be right.
    pub undecided: Vec<Mismatch>,
    pub undecided_launches: usize,
    pub not_compared: Omissions,
    pub unmatched_kernels: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// Each launch that was taken has been compared, and matches.
    Same,
    Different,
    /// No difference was found, but there may be one in what was not compared or not decided.
    Incomplete,
}

#[derive(Serialize)]
pub struct Report<'a> {
    pub verdict: Conclusion,
    #[serde(flatten)]
    findings: &'a Findings,
    #[serde(flatten)]
    coverage: Coverage<'a>,
}

impl Mismatch {
    fn put(&self, page: &mut Page) {
        let Self { kernel, launch, device, with, .. } = self;
        page.line(BOLD, format_args!("kernel {kernel}, launch {launch}"));
        put_disagreements(
            page,
            &self.differences,
            [&format!("on {device}"), &format!("on {with}")],
        );
        put_imprecise(page, &self.imprecise);
        if let Some(Failure { reason, log, .. }) = &self.failure {
            page.line(PLAIN, format_args!("  on {with}, {reason}"));
            put_log(page, log.as_deref());
        }
        put_stack(page, "at", &self.stack);
        if let Some(folder) = &self.folder {
            page.line(PLAIN, format_args!("  saved as {folder}"));
            put_notes(page, note_on_includes(folder, &self.unfollowed_includes));
        }
        page.line(PLAIN, "");
    }
}

impl Findings {
    fn compared(&self) -> usize {
        self.identical + self.within_tolerance + self.differing_launches + self.undecided_launches
    }
}

impl<'a> Report<'a> {
    pub fn new(findings: &'a Findings, outcome: &'a Outcome) -> Self {
        let is_whole = findings.compared() > 0
            && findings.not_compared.launches() == 0
            && findings.undecided_launches == 0
            && findings.unmatched_kernels.is_empty()
            && outcome.gaps.is_empty();
        let verdict = if !findings.differing.is_empty() {
            Conclusion::Different
        } else if is_whole {
            Conclusion::Same
        } else {
            Conclusion::Incomplete
        };
        let mut coverage = outcome.coverage();
        coverage.complete &= is_whole;
        Self { verdict, findings, coverage }
    }

    fn summary(&self) -> String {
        let Findings { identical, within_tolerance, tolerance, differing_launches, .. } =
            self.findings;
        let mut omitted = String::new();
        if let launches @ 1.. = self.findings.undecided_launches {
            omitted += &format!(", {launches} undecided");
        }
        if let launches @ 1.. = self.findings.not_compared.launches() {
            omitted += &format!(", {launches} not compared");
        }
        let headline = match self.verdict {
            _ if self.findings.compared() == 0 => return "nothing was compared".into(),
            Conclusion::Incomplete if !self.findings.undecided.is_empty() => "no verdict".into(),
            Conclusion::Incomplete => "not everything was compared".into(),
            _ => count(self.findings.differing.len(), "differing kernel"),
        };
        let with = Vec::from_iter(self.findings.with.iter().map(Device::to_string)).join(" and ");
        format!(
            "{headline} on {with}; of the launches, {identical} identical, {within_tolerance} within \
             {tolerance}, {differing_launches} different{omitted}"
        )
    }

    pub fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        for (index, mismatch) in self.findings.differing.iter().enumerate() {
            let label = if index == 0 { "first difference: " } else { "later difference: " };
            mismatch.put(page.put(BAD, label));
        }
        for mismatch in &self.findings.undecided {
            mismatch.put(page.put(NOTABLE, "undecided: "));
        }
        self.findings.not_compared.put(&mut page, "not compared");
        put_notes(&mut page, self.findings.unmatched_kernels.iter().map(note_on_kernel));
        if self.findings.is_on_same_device {
            put_notes(&mut page, [SAME_DEVICE.into()]);
        }
        put_notes(&mut page, outcome.caveats());
        let style = match self.verdict {
            Conclusion::Different => BAD,
            Conclusion::Same if outcome.is_complete() => GOOD,
            _ => NOTABLE,
        };
        let (summary, failure) = (self.summary(), program_failure(outcome));
        page.line(style, format_args!("ocl-loader compare: {summary}{failure}"));
        page
    }
}
