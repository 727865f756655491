//! One thing that the doctor has to say.

use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::Shown;
use ocl_loader_probe::{Cost, Death, KernelRun, Outcome};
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
    pub verdict: Verdict,
    pub message: String,
    pub details: Vec<String>,
    /// A shell command.
    pub fix: Option<String>,

    // Set in a finding about a driver, a layer or a loader.
    pub name: Option<String>,
    pub file: Option<String>,
    pub library: Option<String>,
    pub devices: Vec<Shown>,
    pub kernels: Vec<KernelRun>,
    pub cost: Option<Cost>,
}

impl Finding {
    pub fn new(status: Status, verdict: Verdict, message: impl ToString) -> Self {
        Self { status, verdict, message: message.to_string(), ..Self::default() }
    }

    pub fn note(verdict: Verdict, message: impl ToString) -> Self {
        Self::new(Status::Note, verdict, message)
    }

    pub fn problem(verdict: Verdict, message: impl ToString) -> Self {
        Self::new(Status::Problem, verdict, message)
    }

    pub fn detail(mut self, detail: impl ToString) -> Self {
        self.details.push(detail.to_string());
        self
    }

    pub fn fix(self, command: impl Into<Option<String>>) -> Self {
        Self { fix: command.into(), ..self }
    }

    /// Replaces the verdict and the message, and keeps the details.
    pub fn recast(self, verdict: Verdict, message: impl ToString) -> Self {
        Self { verdict, message: message.to_string(), ..self }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub fn with_printed(mut self, lines: &[String]) -> Self {
        self.details.extend(lines.iter().map(|line| format!("it printed: {line}")));
        self
    }

    pub fn is_problem(&self) -> bool {
        self.status == Status::Problem
    }

    /// Whether the driver is sound, and only lacks a device today.
    pub fn only_lacks_device(&self) -> bool {
        use Verdict::*;
        matches!(
            self.verdict,
            NoPlatform
                | NoDevice
                | NoHardware
                | NoDeviceFile
                | NoAccess
                | NotEnabled
                | VersionMismatch
                | NoCacheFolder
                | KernelModule
                | DeviceProblem
                | Unsupported
                | DevicesHidden
        )
    }
}

impl Status {
    pub fn problem_if(condition: bool) -> Self {
        if condition { Self::Problem } else { Self::Note }
    }
}

impl From<&Outcome> for Finding {
    fn from(outcome: &Outcome) -> Self {
        let status = if outcome.verdict == Verdict::Loaded {
            Status::Ok
        } else {
            Status::problem_if(outcome.is_fault)
        };
        Self::new(status, outcome.verdict, &outcome.text)
    }
}

impl From<&Death> for Finding {
    fn from(death: &Death) -> Self {
        Self::problem(death.verdict, &death.text).with_printed(&death.printed)
    }
}

/// The loader and the drivers that one process got.
#[derive(Serialize)]
pub struct ProcessReport {
    pub program: String,
    pub loader: Finding,
    pub drivers: Vec<Finding>,
}
