//! A temporary folder with a loader, fakes and `.icd` files, and the environment that finds them.

use crate::native::{spelled, temporary_folder};
use crate::scenario::{self, Scenario};
use crate::{Loader, Outcome, built};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct Bed {
    pub root: PathBuf,
    /// The folder that `driver` and `register` write to.
    pub vendors: &'static str,
    pub timeout_seconds: u32,
    /// A command that scenarios run under.
    pub runner: Vec<OsString>,
    /// The program that holds the scenarios.
    pub program: PathBuf,
    /// Its arguments, which only the loader looks at.
    pub arguments: Vec<OsString>,
    pub(crate) variables: BTreeMap<String, OsString>,
}

impl Default for Bed {
    fn default() -> Self {
        Self::with_loader(&built::loader_under_test())
    }
}

impl Bed {
    /// The loader reads only the bed's `vendors` and `layers` folders.
    pub fn with_loader(loader: &Path) -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let name = format!("ocl-test-{}-{}", std::process::id(), SERIAL.fetch_add(1, Relaxed));
        let runner = std::env::var("OCL_TEST_RUNNER").unwrap_or_default();
        let mut bed = Self {
            root: temporary_folder().join(name),
            vendors: "vendors",
            timeout_seconds: if runner.is_empty() { 10 } else { 120 },
            runner: runner.split_whitespace().map(Into::into).collect(),
            program: std::env::current_exe().unwrap(),
            arguments: Vec::new(),
            variables: BTreeMap::new(),
        };
        fs::create_dir(&bed.root).unwrap();
        for folder in ["vendors", "layers", "home"] {
            fs::create_dir(bed.path(folder)).unwrap();
        }
        bed.install(loader);
        bed
    }

    /// The number of rounds for a stress test: `full`, or a tenth under an emulator or on Windows.
    pub fn rounds(&self, full: usize) -> usize {
        if self.runner.is_empty() && cfg!(unix) { full } else { full.div_ceil(10) }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        let name = name.as_ref();
        self.root.join(name.to_str().map_or(name.into(), |name| PathBuf::from(spelled(name))))
    }

    /// Replaces each `@` with the bed's folder.
    pub fn expand(&self, text: &str) -> String {
        text.replace('@', self.root.to_str().unwrap())
    }

    /// In `value`, `@` stands for the bed's folder.
    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) -> &mut Self {
        let expanded = value.as_ref().to_str().map(|text| self.expand(&spelled(text)));
        self.variables.insert(variable.into(), expanded.map_or(value.as_ref().into(), Into::into));
        self
    }

    pub fn unset(&mut self, variable: &str) -> &mut Self {
        self.variables.remove(variable);
        self
    }

    /// A command that has the bed's environment and nothing else.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.root).stdin(Stdio::null());
        self.limit(&mut command);
        command
    }

    fn run_scenario(&self, scenario: Scenario) -> Outcome {
        let mut words =
            self.runner.iter().map(OsString::as_os_str).chain([self.program.as_os_str()]);
        let mut command = self.command(words.next().unwrap());
        self.execute(
            command.args(words).args(&self.arguments).env(scenario::VARIABLE, scenario.encode()),
        )
    }

    /// Runs `body` in a new process that has opened the loader, and expects it to succeed.
    #[track_caller]
    pub fn run(&self, body: fn(&Loader)) -> Outcome {
        self.attempt(body).ok()
    }

    /// The same, however it ends.
    pub fn attempt(&self, body: fn(&Loader)) -> Outcome {
        self.run_scenario(Scenario::WithLoader(body))
    }

    /// As `run`, in a process that has opened nothing.
    #[track_caller]
    pub fn run_bare(&self, body: fn()) -> Outcome {
        self.run_scenario(Scenario::Bare(body)).ok()
    }

    /// As `list`, under a launcher such as `ocl-loader run --`, which gets this program as its last
    /// argument.
    pub fn list_under(&self, command: &mut Command) -> Outcome {
        self.execute(
            command
                .arg(&self.program)
                .env(scenario::VARIABLE, Scenario::WithLoader(print_platforms).encode()),
        )
    }

    /// Prints the platforms' names on one line.
    #[track_caller]
    pub fn list(&self) -> Outcome {
        self.run(print_platforms)
    }

    #[track_caller]
    pub fn platforms(&self) -> String {
        self.list().lines()
    }
}

fn print_platforms(cl: &Loader) {
    println!(
        "{}",
        Vec::from_iter(cl.platforms().into_iter().map(|id| cl.platform_name(id))).join(" ")
    );
}

impl Drop for Bed {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}
