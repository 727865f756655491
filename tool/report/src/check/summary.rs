//! What `check` says when the program has ended.

use super::finding::Counted;
use super::held::{Held, objects, put_held, sort_largest_first};
use super::{LastActivity, MOST_SHOWN, Tally, UnguardedMemory, sarif};
use crate::suppressions::{Subject, Suppressed, Suppressions};
use ocl_loader_launches::deep::DeepReport;
use ocl_loader_model::api::Kind;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_session::outcome::{Coverage, Outcome};
use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{BAD, GOOD, NOTABLE, PLAIN, Page, count};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
pub struct Summary<'a> {
    errors: Vec<&'a Counted>,
    warnings: Vec<&'a Counted>,
    leaks: Vec<Held<'a>>,
    /// In place of the leaks, for a program that had no chance to tidy up.
    alive: Vec<Held<'a>>,
    suppressed: Suppressed,
    unguarded: &'a UnguardedMemory,
    /// Only for a program that has not ended well.
    #[serde(flatten)]
    activity: Option<&'a LastActivity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deep: Option<DeepReport>,
    /// Whether `--strict` fails the run.
    #[serde(skip)]
    pub fails_strictly: bool,
    #[serde(flatten)]
    pub coverage: Coverage<'a>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(
        findings: &'a [Counted],
        held: &'a BTreeMap<(Kind, Vec<Place>), Tally>,
        suppressions: &Suppressions,
        unguarded: &'a UnguardedMemory,
        activity: &'a LastActivity,
        outcome: &'a Outcome,
    ) -> Self {
        let rule =
            if outcome.was_cut_short() || outcome.is_running { None } else { Some(Rule::Leak) };
        let describe = |((kind, created), tally): (&'a (Kind, Vec<Place>), &Tally)| Held {
            rule,
            kind: *kind,
            count: tally.count,
            bytes: tally.bytes,
            created,
        };
        let mut held = Vec::from_iter(held.iter().map(describe));
        sort_largest_first(&mut held);
        let (leaks, alive) = if rule.is_some() { (held, Vec::new()) } else { (Vec::new(), held) };
        let (known, leaks): (Vec<_>, _) =
            leaks.into_iter().partition(|leak| suppressions.covers(&leak.subject()));
        let count_of = |severity| {
            findings.iter().filter(|it| it.is_suppressed && it.finding.severity == severity).count()
        };
        let suppressed = Suppressed {
            errors: count_of(Severity::Error),
            warnings: count_of(Severity::Warning),
            leaks: objects(&known),
        };
        let findings = findings.iter().filter(|counted| !counted.is_suppressed);
        // A program that has failed has not just been trying out what works.
        let has_failed = !outcome.status.success() && !outcome.was_interrupted();
        let is_error = |it: &&Counted| {
            it.finding.severity == Severity::Error || (it.finding.is_probe && has_failed)
        };
        let (errors, warnings) = findings.partition(is_error);
        let activity = if outcome.status.success() { None } else { Some(activity) };
        Self {
            errors,
            warnings,
            leaks,
            alive,
            suppressed,
            unguarded,
            activity,
            deep: None,
            fails_strictly: false,
            coverage: outcome.coverage(),
        }
    }

    fn findings(&self) -> impl Iterator<Item = &Counted> {
        self.errors.iter().chain(&self.warnings).copied()
    }

    pub fn sarif(&self, outcome: &Outcome) -> serde_json::Value {
        let errors = self.errors.iter().map(|counted| counted.finding.for_sarif("error"));
        let warnings = self.warnings.iter().map(|counted| counted.finding.for_sarif("warning"));
        let leaks = self.leaks.iter().map(Held::for_sarif);
        let mut unexamined = Page::default();
        self.unguarded.put(&mut unexamined);
        if let Some(deep) = self.deep.as_ref().filter(|deep| !deep.is_complete()) {
            deep.put(&mut unexamined);
        }
        let mut notes = outcome.caveats();
        for line in unexamined.text(false).lines() {
            match notes.last_mut() {
                Some(note) if line.starts_with(' ') => *note += &format!("\n{line}"),
                _ => notes.push(line.into()),
            }
        }
        sarif::log(
            &Vec::from_iter(errors.chain(warnings).chain(leaks)),
            &notes,
            &outcome.notes_on_gaps(),
            self.coverage.complete,
        )
    }

    /// All that is reported, as suppressions see it.
    pub(super) fn subjects(&self) -> impl Iterator<Item = Subject> {
        self.findings()
            .map(|counted| counted.finding.subject())
            .chain(self.leaks.iter().map(Held::subject))
    }

    /// Leaves out those that a test has taken, since it may be expected to fail.
    pub fn has_errors(&self) -> bool {
        self.errors.iter().any(|counted| !counted.is_taken_by_test)
    }

    pub fn has_warnings_or_leaks(&self) -> bool {
        !self.warnings.is_empty() || !self.leaks.is_empty()
    }

    pub fn page(&self, outcome: &Outcome, shows_all: bool) -> Page {
        let mut page = Page::default();
        // After a crash, a list of all objects would bury what matters.
        let listed =
            if outcome.was_interrupted() || outcome.is_running { &self.alive } else { &self.leaks };
        put_held(&mut page, listed, shows_all);
        self.unguarded.put(&mut page);
        if let Some(activity) = self.activity {
            activity.put(&mut page);
        }
        let probes = self.errors.iter().filter(|it| it.finding.severity == Severity::Warning);
        for counted in probes.filter(|it| !it.has_known_cause) {
            let (label, headline) = (counted.label(), counted.finding.headline());
            page.line(
                PLAIN,
                format_args!(
                    "{label} counts as an error, since the program has failed: {headline}"
                ),
            );
        }
        let is_shown = |counted: &&Counted| !counted.has_known_cause && !counted.is_taken_by_test;
        let shown = Vec::from_iter(self.findings().filter(is_shown));
        for counted in shown.iter().take(MOST_SHOWN).filter(|counted| counted.count > 1) {
            let (label, headline) = (counted.label(), counted.finding.headline());
            page.line(PLAIN, format_args!("{label} happened {} times: {headline}", counted.count));
        }
        for first in shown.iter().take(MOST_SHOWN) {
            self.put_others_of_its_cause(&mut page, first);
        }
        if !shows_all && shown.len() > MOST_SHOWN {
            page.line(
                PLAIN,
                format_args!("only the first {MOST_SHOWN} findings are shown; --all shows each"),
            );
        }
        if let (Some(deep), 1..) = (&self.deep, outcome.processes) {
            deep.put(&mut page);
        }
        let mut notes = outcome.caveats();
        if !outcome.unseen_functions.is_empty() {
            notes.push("they may make objects and run commands, so a use after release, a change to host memory and an overrun by their kernels may go unnoticed".into());
        }
        notes.iter().for_each(|note| _ = page.put(NOTABLE, "note: ").line(PLAIN, note));
        let style = if self.has_errors() || self.fails_strictly || !outcome.status.success() {
            BAD
        } else if self.coverage.complete && self.warnings.is_empty() {
            GOOD
        } else {
            NOTABLE
        };
        page.line(style, format_args!("ocl-loader check: {}", self.last_line(outcome)));
        page
    }

    /// Names their callers, since the mistake may lie with one of those.
    fn put_others_of_its_cause(&self, page: &mut Page, first: &Counted) {
        const MOST_CALLERS: usize = 5;
        let is_grouped = |other: &&Counted| other.has_known_cause && other.label() == first.label();
        let others = Vec::from_iter(self.findings().filter(is_grouped));
        if others.is_empty() {
            return;
        }
        let (label, more) = (first.label(), count(others.len(), "more finding"));
        page.line(
            PLAIN,
            format_args!("{label} stands for {more} of the same cause; --all shows each"),
        );
        let callers = others.iter().filter_map(|it| it.finding.caller_unlike(&first.finding));
        for caller in BTreeSet::from_iter(callers).into_iter().take(MOST_CALLERS) {
            page.line(PLAIN, format_args!("  also reached from {caller}"));
        }
    }

    fn last_line(&self, outcome: &Outcome) -> String {
        let mut parts = vec![count(causes(&self.errors), "error")];
        if !self.warnings.is_empty() {
            parts.push(count(causes(&self.warnings), "warning"));
        }
        parts.push(if outcome.was_cut_short() || outcome.is_running {
            format!("{} still alive", count(objects(&self.alive), "object"))
        } else {
            count(objects(&self.leaks), "leaked object")
        });
        let mut line = match outcome.processes {
            0 => "nothing was checked".into(),
            _ if self.coverage.complete => parts.join(", "),
            _ => format!("{} in what was seen, which is not all", parts.join(", ")),
        };
        line.extend(self.suppressed.describe().map(|suppressed| format!("; {suppressed}")));
        let is_taken = |counted: &&Counted| counted.is_taken_by_test && !counted.has_known_cause;
        if let taken @ 1.. = self.findings().filter(is_taken).count() {
            line += &format!("; {} went to the tests", count(taken, "finding"));
        }
        if outcome.is_running {
            line += "; the program is still running";
        } else if !outcome.status.success() {
            line += &format!("; the program {}", describe_program_end(outcome.status));
        } else if self.fails_strictly && !self.has_errors() {
            line += "; that fails with --strict";
        }
        line
    }
}

/// How many of these findings the text counts.
fn causes(findings: &[&Counted]) -> usize {
    findings.iter().filter(|counted| !counted.has_known_cause).count()
}
