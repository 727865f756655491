//! One finding, with its places looked up.

use super::sarif;
use super::verdicts::Test;
use crate::suppressions::Subject;
use ocl_loader_model::Site;
use ocl_loader_model::api::*;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{BAD, BOLD, DIM, NOTABLE, PLAIN, Page};
use ocl_loader_wire::{Finding, FindingKind};
use serde::Serialize;

/// A longer build log is shown only in JSON.
const MOST_LOG_LINES: usize = 200;

/// Findings that agree in all of this are one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Described {
    pub rule: Rule,
    pub kind: FindingKind,
    #[serde(skip)]
    pub severity: Severity,
    #[serde(skip)]
    pub is_probe: bool,
    pub function: &'static str,
    status: String,
    code: cl_int,
    kernel: Option<String>,
    argument: Option<String>,
    cause: Option<String>,
    log: Option<String>,
    pub stack: Vec<Place>,
    created: Option<Vec<Place>>,
    released: Option<Vec<Place>>,
    related: Vec<Related>,
    /// The test that has caused it. Of several, any may have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
}

/// A further place that a finding is about.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Related {
    /// Such as "mapped at".
    label: String,
    stack: Vec<Place>,
}

#[derive(Serialize)]
pub struct Counted {
    #[serde(flatten)]
    pub finding: Described,
    /// Among those of its severity, from 1.
    #[serde(skip)]
    pub number: usize,
    /// The first such call, and its process.
    pub call: Option<String>,
    pub program: String,
    pub process: u32,
    pub count: u64,
    #[serde(skip)]
    pub is_suppressed: bool,
    /// Whether an earlier finding has the same [`Cause`]. The text then has only that one.
    #[serde(skip)]
    pub has_known_cause: bool,
    /// Whether a test runner has got it, and so has shown it and has decided whether it fails the run.
    #[serde(skip)]
    pub is_taken_by_test: bool,
}

/// One mistake in a kernel shows again with each buffer that it is given, and for each caller of the
/// line that launches it. Likewise, a call that fails at one line does so for each of its callers.
#[derive(PartialEq, Eq, Hash)]
pub struct Cause {
    rule: Rule,
    severity: Severity,
    kernel: Option<String>,
    argument: Option<String>,
    /// For a call that has failed: its headline, its explanation and its log.
    failure: Option<(String, Option<String>, Option<String>)>,
    place: Place,
    tests: Vec<Test>,
}

impl Described {
    pub fn new(
        function: Function,
        finding: Finding,
        mut stack: impl FnMut(Site) -> Vec<Place>,
    ) -> Self {
        let Finding {
            rule, kind, severity, is_probe, status, kernel, argument, cause, log, ..
        } = finding;
        Self {
            rule,
            kind,
            severity,
            is_probe,
            function: function.name(),
            status: status_name(status).map_or(status.to_string(), Into::into),
            code: status,
            kernel,
            argument,
            cause,
            log,
            stack: stack(finding.site),
            created: finding.created.map(&mut stack),
            released: finding.released.map(&mut stack),
            related: finding
                .related
                .into_iter()
                .map(|(label, site)| Related { label, stack: stack(site) })
                .collect(),
            tests: Vec::new(),
        }
    }

    /// Whether this is an overrun that a guard has shown, and a replay has found the same write.
    pub fn is_explained_by(&self, found: &Self) -> bool {
        let launched_by_other =
            format!("or kernel {}, ", found.kernel.as_deref().unwrap_or_default());
        let is_suspect = self.related.iter().any(|it| it.label.starts_with(&launched_by_other));
        let is_same_argument = self.argument.is_none() || self.argument == found.argument;
        (self.rule, self.kind, found.rule)
            == (Rule::BufferOverrun, FindingKind::Memory, Rule::BufferOverrun)
            && found.tests.iter().all(|test| self.tests.contains(test))
            && (is_suspect || (self.kernel == found.kernel && is_same_argument))
    }

    pub fn explain_by(&mut self, found: Self) {
        *self = Self { rule: self.rule, created: self.created.take(), ..found };
    }

    /// `None` unless it is about a failed call, or what a kernel has done to memory. Replays report
    /// each cause once themselves.
    pub fn shared_cause(&self) -> Option<Cause> {
        let failure = match self.kind {
            FindingKind::FailedCall => {
                Some((self.headline(), self.cause.clone(), self.log.clone()))
            }
            FindingKind::Memory if self.kernel.is_some() => None,
            _ => return None,
        };
        Some(Cause {
            rule: self.rule,
            severity: self.severity,
            kernel: self.kernel.clone(),
            argument: self.argument.clone(),
            failure,
            place: self.stack.first()?.clone(),
            tests: self.tests.clone(),
        })
    }

    /// The innermost frame in which its stack differs from the other's.
    pub fn caller_unlike(&self, other: &Self) -> Option<&Place> {
        let shared = self.stack.iter().zip(&other.stack).take_while(|(own, its)| own == its);
        self.stack.get(shared.count())
    }

    /// The other stacks, each with what happened there.
    fn further_stacks(&self) -> Vec<(&str, &[Place])> {
        let related = self.related.iter().map(|related| (&*related.label, &*related.stack));
        let mut stacks = Vec::from_iter(related);
        stacks.extend(self.created.as_deref().map(|stack| ("created at", stack)));
        stacks.extend(self.released.as_deref().map(|stack| ("released at", stack)));
        stacks
    }

    /// Names the tests that may have caused it.
    fn blame(&self) -> Option<String> {
        let names = Vec::from_iter(self.tests.iter().map(|test| test.name.as_str()));
        (!names.is_empty()).then(|| format!("caused by {}", names.join(" or ")))
    }

    pub fn for_sarif(&self, level: &'static str) -> sarif::Entry<'_> {
        let mut lines = vec![self.headline()];
        lines.extend(self.cause.clone());
        lines.extend(
            self.log.iter().flat_map(|log| log.lines()).take(MOST_LOG_LINES).map(String::from),
        );
        lines.extend(self.blame());
        let (text, related) = (lines.join("\n"), self.further_stacks());
        sarif::Entry { rule: self.rule, level, text, stack: &self.stack, related }
    }

    pub fn subject(&self) -> Subject {
        let (call, kernel) = (Some(self.function.into()), self.kernel.clone());
        Subject { call, kernel, ..Subject::new(self.rule, &self.stack) }
    }

    pub fn headline(&self) -> String {
        let status =
            format!("{} ({})", status_name(self.code).unwrap_or("an unknown error"), self.code);
        let kernel =
            self.kernel.as_ref().map(|kernel| format!(" for kernel {kernel}")).unwrap_or_default();
        let call = format!("{}{kernel}", self.function);
        match self.kind {
            FindingKind::FailedCall if self.code == CL_SUCCESS => format!("{call} returned NULL"),
            FindingKind::FailedCall => format!("{call} failed with {status}"),
            FindingKind::FailedCommand => {
                format!("the command of {call} failed later, with {status}")
            }
            FindingKind::Memory | FindingKind::Order => {
                format!("{} in {call}", self.rule.identifier().replace('-', " "))
            }
            FindingKind::Portability => format!("{call} breaks a rule that this driver lets pass"),
            FindingKind::UseAfterRelease => {
                format!("use after release in {call}, stopped with {status}")
            }
            FindingKind::Replay => {
                format!("a fault inside kernel {}", self.kernel.as_deref().unwrap_or_default())
            }
            FindingKind::DoubleRelease => {
                format!("double release in {call}, stopped with {status}")
            }
        }
    }
}

impl Counted {
    /// Such as "error 2".
    pub fn label(&self) -> String {
        format!(
            "{} {}",
            if self.finding.severity == Severity::Error { "error" } else { "warning" },
            self.number
        )
    }

    pub fn page(&self) -> Page {
        let mut page = self.page_with_label(&self.label());
        if let Some(blame) = self.finding.blame() {
            page.line(BOLD, format_args!("  {blame}"));
        }
        page.line(DIM, format_args!("  in {}, process {}", self.program, self.process))
            .line(PLAIN, "");
        page
    }

    /// Without what would differ with the order of the tests.
    pub fn page_in_test(&self) -> Page {
        self.page_with_label("ocl-loader")
    }

    fn page_with_label(&self, label: &str) -> Page {
        let (mut page, finding) = (Page::default(), &self.finding);
        page.put(
            if finding.severity == Severity::Error { BAD } else { NOTABLE },
            format_args!("{label}: "),
        );
        page.put(BOLD, finding.headline())
            .line(DIM, format_args!(" [{}]", finding.rule.identifier()));
        if let Some(cause) = &finding.cause {
            page.line(PLAIN, format_args!("  {cause}"));
        }
        let mut log = finding.log.iter().flat_map(|log| log.lines());
        for line in log.by_ref().take(MOST_LOG_LINES) {
            page.line(PLAIN, format_args!("  | {}", line.replace('\t', "    ")));
        }
        if let rest @ 1.. = log.count() {
            page.line(DIM, format_args!("  and {rest} more lines; --json has them"));
        }
        put_stack(&mut page, "at", &finding.stack);
        for (label, stack) in finding.further_stacks() {
            put_stack(&mut page, label, stack);
        }
        if let Some(call) = &self.call {
            page.line(DIM, format_args!("  {call}"));
        }
        page
    }
}
