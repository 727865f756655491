//! One thing that the doctor has to say.

use crate::probe::{Cost, Death, Device, KernelRun, Outcome};
use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Note,
    Problem,
}

#[derive(Default, Serialize)]
pub struct Finding {
    pub status: Status,
    /// A fixed word for programs. docs/tool.md lists them.
    pub verdict: String,
    pub message: String,
    pub details: Vec<String>,
    /// A shell command.
    pub fix: Option<String>,

    pub name: Option<String>,
    pub file: Option<String>,
    pub library: Option<String>,
    pub devices: Vec<Device>,
    pub kernels: Vec<KernelRun>,
    pub cost: Option<Cost>,
}

impl Finding {
    pub fn new(status: Status, verdict: &str, message: impl ToString) -> Self {
        Self { status, verdict: verdict.into(), message: message.to_string(), ..Self::default() }
    }

    pub fn note(verdict: &str, message: impl ToString) -> Self {
        Self::new(Status::Note, verdict, message)
    }

    pub fn problem(verdict: &str, message: impl ToString) -> Self {
        Self::new(Status::Problem, verdict, message)
    }

    pub fn detail(mut self, detail: impl ToString) -> Self {
        self.details.push(detail.to_string());
        self
    }

    pub fn fix(self, command: impl Into<Option<String>>) -> Self {
        Self { fix: command.into(), ..self }
    }

    /// A sound driver, whether or not it has a device today.
    pub fn can_be_registered(&self) -> bool {
        self.status != Status::Problem || self.verdict == "no-access"
    }
}

impl From<&Outcome> for Finding {
    fn from(outcome: &Outcome) -> Self {
        let status = match outcome.key.as_str() {
            "loaded" => Status::Ok,
            _ if outcome.is_fault => Status::Problem,
            _ => Status::Note,
        };
        Self::new(status, &outcome.key, &outcome.text)
    }
}

impl From<&Death> for Finding {
    fn from(death: &Death) -> Self {
        let last_words = death.last_words.iter().map(|line| format!("its last words: {line}"));
        Self { details: last_words.collect(), ..Self::problem(death.key, &death.text) }
    }
}
