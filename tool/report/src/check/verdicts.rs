//! Gives each finding to the test that has caused it, when a
//! [test runner](ocl_loader_wire::test_runner) is in the program.

use super::finding::Counted;
use ocl_loader_model::rule::Severity;
use ocl_loader_wire::test_runner::{Question, Verdict};
use serde::Serialize;
use std::collections::HashMap;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct Test {
    /// Tells two runs of one test apart.
    #[serde(skip)]
    number: usize,
    pub name: String,
}

#[derive(Default)]
pub struct Verdicts {
    /// For each runner, the test that it is in.
    running: HashMap<u32, Option<Test>>,
    tests_begun: usize,
    /// The indices of the findings that no test has taken. Those that stay are shown at the end.
    pub untaken: Vec<usize>,
}

impl Verdicts {
    pub fn has_runner(&self) -> bool {
        !self.running.is_empty()
    }

    pub fn test_of(&self, runner: Option<u32>) -> Option<Test> {
        self.running.get(&runner?)?.clone()
    }

    pub fn answer(&mut self, question: Question, findings: &mut [Counted]) {
        let request = &question.request;
        let current = self.running.entry(request.runner).or_default();
        let judged = if request.wants_verdict { current.clone() } else { None };
        if current.as_ref().map(|test| &test.name) != request.next_test.as_ref() {
            self.tests_begun += 1;
            *current =
                request.next_test.clone().map(|name| Test { number: self.tests_begun, name });
        }

        let is_its_own =
            |index: &usize| judged.is_some() && findings[*index].finding.tests == judged.as_slice();
        let (own, others): (Vec<_>, _) = self.untaken.iter().copied().partition(is_its_own);
        let mut verdict = Verdict::default();
        for counted in own.iter().map(|index| &findings[*index]).filter(|it| !it.has_known_cause) {
            let text = counted.page_in_test().text(false).trim_end().into();
            match counted.finding.severity {
                Severity::Error => verdict.errors.push(text),
                Severity::Warning => verdict.warnings.push(text),
            }
        }
        if question.answer(&verdict) {
            own.into_iter().for_each(|index| findings[index].is_taken_by_test = true);
            self.untaken = others;
        }
    }
}
