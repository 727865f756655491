//! What `check` says when the program has ended.

use super::finding::Counted;
use super::{LastActivity, MOST_SHOWN, Tally, UnguardedMemory};
use crate::suppressions::{Subject, Suppressed, Suppressions, callers};
use ocl_loader_launches::deep::DeepReport;
use ocl_loader_model::api::Kind;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_process::launch::describe_program_end;
use ocl_loader_session::outcome::{Coverage, Outcome};
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{BAD, BOLD, DIM, GOOD, NOTABLE, PLAIN, Page, count};
use serde::Serialize;
use std::collections::BTreeMap;

/// The text shows so many places that have made objects. JSON has them all.
const MOST_HELD: usize = 20;

/// Objects that were made in one place, and never released.
#[derive(Serialize)]
struct Held<'a> {
    rule: Option<Rule>,
    kind: Kind,
    count: i64,
    bytes: i64,
    created: &'a [Place],
}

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
        held.sort_by_key(|held| std::cmp::Reverse((held.bytes, held.count)));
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

    /// All that is reported, as suppressions see it.
    pub(super) fn subjects(&self) -> impl Iterator<Item = Subject> {
        let findings = self.errors.iter().chain(&self.warnings);
        findings
            .map(|counted| counted.finding.subject())
            .chain(self.leaks.iter().map(Held::subject))
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn has_warnings_or_leaks(&self) -> bool {
        !self.warnings.is_empty() || !self.leaks.is_empty()
    }

    pub fn page(&self, outcome: &Outcome) -> Page {
        let mut page = Page::default();
        // After a crash, a list of all objects would bury what matters.
        let listed =
            if outcome.was_interrupted() || outcome.is_running { &self.alive } else { &self.leaks };
        listed.iter().take(MOST_HELD).for_each(|held| held.put(&mut page));
        self.unguarded.put(&mut page);
        if let Some(activity) = self.activity {
            activity.put(&mut page);
        }
        for counted in self.errors.iter().filter(|it| it.finding.severity == Severity::Warning) {
            let (label, headline) = (counted.label(), counted.finding.headline());
            page.line(
                PLAIN,
                format_args!(
                    "{label} counts as an error, since the program has failed: {headline}"
                ),
            );
        }
        let findings = self.errors.iter().chain(&self.warnings);
        for counted in findings.take(MOST_SHOWN).filter(|counted| counted.count > 1) {
            let (label, headline) = (counted.label(), counted.finding.headline());
            page.line(PLAIN, format_args!("{label} happened {} times: {headline}", counted.count));
        }
        if self.errors.len() + self.warnings.len() > MOST_SHOWN || listed.len() > MOST_HELD {
            page.line(PLAIN, format_args!("only the first {MOST_SHOWN} findings and {MOST_HELD} places of objects are shown; --json has all"));
        }
        if outcome.processes > 0 {
            DeepReport::put(self.deep.as_ref(), &mut page);
        }
        let mut notes = outcome.caveats();
        if !outcome.unseen_functions.is_empty() {
            notes.push("they may make objects of their own, so from then on a use after release is not caught".into());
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

    fn last_line(&self, outcome: &Outcome) -> String {
        let mut parts = vec![count(self.errors.len(), "error")];
        if !self.warnings.is_empty() {
            parts.push(count(self.warnings.len(), "warning"));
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

fn objects(held: &[Held]) -> usize {
    held.iter().map(|held| held.count as usize).fold(0, usize::saturating_add)
}

impl Held<'_> {
    fn subject(&self) -> Subject {
        let (object, callers) = (Some(self.kind.noun().into()), callers(self.created));
        Subject { rule: Rule::Leak, call: None, kernel: None, object, callers }
    }

    fn put(&self, page: &mut Page) {
        let size = if self.bytes > 0 { format!(", {} bytes,", self.bytes) } else { String::new() };
        let objects = format!("{}{size}", count(self.count as usize, self.kind.noun()));
        match self.rule {
            Some(rule) => {
                page.put(NOTABLE, "leak: ").put(BOLD, format_args!("{objects} never released"));
                page.line(DIM, format_args!(" [{}]", rule.identifier()))
            }
            None => {
                page.put(NOTABLE, "alive: ").line(BOLD, format_args!("{objects} not yet released"))
            }
        };
        put_stack(page, "created at", self.created);
    }
}
