//! How a run has ended, and what of it was not seen.

use ocl_loader_process::launch;
use ocl_loader_wire::Gap;
use serde::Serialize;
use std::collections::BTreeSet;
use std::process::ExitStatus;

/// The tool's exit status when the program has succeeded, and a part of the report is missing.
const INCOMPLETE: i32 = 3;

#[derive(Default)]
pub struct Outcome {
    /// Set for a report that is written while the program runs, which has no status yet.
    pub is_running: bool,
    pub status: ExitStatus,
    /// How many processes have connected to the tool.
    pub processes: usize,
    /// Functions of a driver that the program has got, and whose calls we cannot see.
    pub unseen_functions: BTreeSet<String>,
    /// Registered drivers that failed to load in some process.
    pub drivers_not_loaded: BTreeSet<String>,
    pub gaps: Vec<Gap>,
    pub amending: crate::amendments::Amending,
}

/// The members that every report in JSON has.
#[derive(Serialize)]
pub struct Coverage<'a> {
    /// Whether every call was seen, and every launch that the command chose was examined.
    pub complete: bool,
    gaps: &'a [Gap],
    unseen: &'a BTreeSet<String>,
    drivers_not_loaded: &'a BTreeSet<String>,
    processes: usize,
    /// The program's exit status.
    status: Option<i32>,
    running: bool,
    interrupted: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    amended: Vec<String>,
}

impl Outcome {
    pub fn was_interrupted(&self) -> bool {
        launch::is_interruption(self.status)
    }

    /// Whether the program has crashed or was interrupted.
    pub fn was_cut_short(&self) -> bool {
        launch::crash(self.status).is_some() || self.was_interrupted()
    }

    pub fn is_complete(&self) -> bool {
        self.processes > 0 && self.gaps.is_empty() && self.unseen_functions.is_empty()
    }

    /// The tool's exit status. `is_incomplete` says that the command has left something out, or
    /// could not write its report.
    pub fn exit_code(&self, has_errors: bool, is_incomplete: bool) -> i32 {
        match launch::exit_code(self.status) {
            0 if has_errors => 1,
            0 if is_incomplete || !self.gaps.is_empty() => INCOMPLETE,
            code => code,
        }
    }

    pub fn coverage(&self) -> Coverage<'_> {
        Coverage {
            complete: self.is_complete(),
            gaps: &self.gaps,
            unseen: &self.unseen_functions,
            drivers_not_loaded: &self.drivers_not_loaded,
            processes: self.processes,
            status: if self.is_running { None } else { Some(launch::exit_code(self.status)) },
            running: self.is_running,
            interrupted: self.was_interrupted(),
            amended: self.amending.notes(),
        }
    }

    pub fn notes_on_gaps(&self) -> Vec<String> {
        self.gaps.iter().map(|gap| format!("a process {}", gap.describe())).collect()
    }

    pub fn notes_on_drivers(&self) -> impl Iterator<Item = String> {
        self.drivers_not_loaded.iter().map(|driver| {
            format!("a driver did not load, so its devices were missing: {driver}; `ocl-loader doctor -- PROGRAM` says why")
        })
    }

    /// What the report does not cover, and what was unusual about the run.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.notes_on_gaps();
        if self.processes == 0 && caveats.is_empty() {
            caveats.push("no OpenCL call was seen; `ocl-loader doctor -- PROGRAM` shows which loader it gets".into());
        }
        if !self.unseen_functions.is_empty() {
            let functions =
                Vec::from_iter(self.unseen_functions.iter().map(String::as_str)).join(", ");
            caveats.push(format!(
                "calls to these functions of the driver's are not seen: {functions}"
            ));
        }
        caveats.extend(self.notes_on_drivers());
        caveats.extend(self.amending.notes());
        caveats
    }
}
