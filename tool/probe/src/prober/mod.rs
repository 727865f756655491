//! Runs drivers in a child process, and survives whatever they do.

pub mod child;
mod inventory;
mod journal;
mod kernel;
mod loader;
mod messages;
mod trial;
mod watch;

pub use loader::OpenLoader;
pub use messages::*;
pub use trial::{Death, Trial};

use crate::verdict::Verdict;
use anyhow::Result;
use ocl_loader_os::Variable;
use ocl_loader_process::captive::TRACING;
use ocl_loader_process::launch::describe_end;
use ocl_loader_process::libraries;
use ocl_loader_terminal::output::Progress;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use watch::Watch;

pub const CHILD_ARGUMENT: &str = "--probe";
/// A probe that takes longer shows its progress on a terminal.
const SLOW: Duration = Duration::from_millis(300);

/// Starts probes: child processes that run drivers, and report each step before they take it.
#[derive(Clone)]
pub struct Prober {
    /// How long one step of the child may take before it counts as a hang.
    pub timeout: Duration,
    pub run_kernel: bool,
    /// Changes to our own environment. `None` takes a variable away.
    variables: Vec<(OsString, Option<OsString>)>,
    /// Set only in a probe that runs a kernel.
    pub kernel_variables: Vec<(&'static str, &'static str)>,
}

impl Prober {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, run_kernel: false, variables: Vec::new(), kernel_variables: Vec::new() }
    }

    pub fn with_kernel(&self, run_kernel: bool) -> Self {
        Self { run_kernel, ..self.clone() }
    }

    /// A prober whose children have this variable set, or unset for `None`.
    pub fn setting(&self, name: impl AsRef<OsStr>, value: Option<&OsStr>) -> Self {
        let mut changed = self.clone();
        changed.variables.push((name.as_ref().into(), value.map(Into::into)));
        changed
    }

    /// Fills in [`Trial::trace`].
    pub fn tracing(&self) -> Self {
        TRACING
            .iter()
            .fold(self.clone(), |prober, (name, value)| prober.setting(name, value.map(OsStr::new)))
    }

    pub fn drivers(&self, drivers: &[Candidate]) -> Result<Trial> {
        self.layers(drivers, &[])
    }

    pub fn alone(&self, driver: &Candidate) -> Result<Trial> {
        self.drivers(std::slice::from_ref(driver))
    }

    /// Probes layers. They are stacked on our real loader, which starts the given drivers.
    pub fn layers(&self, drivers: &[Candidate], layers: &[Candidate]) -> Result<Trial> {
        let request = Request::Start {
            drivers: drivers.into(),
            layers: layers.into(),
            run_kernel: self.run_kernel,
        };
        let name = |id| {
            drivers
                .iter()
                .chain(layers)
                .find(|candidate| candidate.id == id)
                .map(|candidate| &*candidate.name)
        };
        self.follow(&request, &name)
    }

    /// Identifies the loader that a program gets when it asks for this file.
    pub fn identify(&self, loader: &Path) -> Result<Option<Loader>> {
        Ok(self.follow(&Request::Identify(loader.into()), &|_| None)?.loader)
    }

    /// Identifies a loader that a program was seen to load. One for another architecture cannot be
    /// opened to ask for its name.
    pub fn recognise(&self, file: &Path) -> Result<Loader> {
        let identity = if libraries::is_native(file) {
            self.identify(file)?.and_then(|loader| loader.identity)
        } else {
            let code = std::fs::read(file).unwrap_or_default();
            let is_ours = String::from_utf8_lossy(&code).contains(Variable::Inherit.name());
            let name = if is_ours { OUR_NAME } else { "one" };
            libraries::architecture(file).map(|theirs| [name.into(), format!("for {theirs}")])
        };
        Ok(Loader { file: file.into(), identity })
    }

    /// Probes the drivers through this loader, as a program would use it.
    pub fn through(&self, loader: &Path) -> Result<Trial> {
        self.tracing()
            .follow(&Request::Use { loader: loader.into(), run_kernel: self.run_kernel }, &|_| None)
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(CHILD_ARGUMENT);
        if self.run_kernel {
            command.envs(self.kernel_variables.iter().copied());
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(command)
    }

    /// Runs one child until it ends or hangs. `name` gives an entry's name, for the line of progress.
    fn follow<'a>(&self, request: &Request, name: &dyn Fn(Id) -> Option<&'a str>) -> Result<Trial> {
        let mut watch = Watch::spawn(self.command()?, request)?;
        let (mut trial, mut progress) = (Trial::default(), Progress::default());
        let (mut culprit, mut stage, mut since) =
            (None, String::from("starting the probe"), Instant::now());
        let (began, mut has_listed, mut done) = (since, false, false);
        let (verdict, how) = loop {
            let update = watch.next()?;
            update.printed.iter().for_each(|line| trial.take_printed_line(line));
            for message in update.messages {
                match message {
                    Message::Begins(id, next) => {
                        (culprit, stage, since) = (id, next, Instant::now())
                    }
                    Message::Concluded(id, outcome) => _ = trial.outcomes.insert(id, outcome),
                    Message::Platforms(platforms) => {
                        (trial.platforms, has_listed) = (platforms, true)
                    }
                    Message::Layered(platforms) => trial.layered = Some(platforms),
                    Message::Started(start) => trial.start = Some(start),
                    Message::Kernel(id, run) => trial.kernels.push((id, run)),
                    Message::Loader(loader) => trial.loader = Some(loader),
                    Message::Done => done = true,
                }
            }
            let mut crash_site = None;
            if update.exit.is_some() {
                crash_site = watch.captive.finish(&mut trial.trace);
            }
            match update.exit {
                Some(status) if done && status.success() => return Ok(trial),
                Some(status) => {
                    let place = crash_site.map(|file| format!(" in {}", file.display()));
                    break (Verdict::Crash, describe_end(status) + &place.unwrap_or_default());
                }
                None if since.elapsed() > self.timeout => {
                    break (
                        Verdict::Hang,
                        format!("hangs for over {} s", self.timeout.as_secs_f64()),
                    );
                }
                None if began.elapsed() > SLOW => {
                    if let Some(name) = culprit.and_then(name) {
                        progress.show(&format!(
                            "Probing {name} ({} s): {stage}...",
                            since.elapsed().as_secs()
                        ));
                    }
                }
                None => {}
            }
        };
        let (text, printed) = (format!("{how} while {stage}"), trial.printed.clone());
        trial.death =
            Some(Death { culprit, verdict, text, is_after_listing: has_listed && !done, printed });
        Ok(trial)
    }
}
