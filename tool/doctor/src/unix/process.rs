//! What became of each driver in one process, compared with what it does in a process of its own.

use super::load_error;
use super::loader_in_process::{LoaderInProcess, changes, loaders};
use super::other_loader::{attempt_for, attempts};
use crate::findings::entry::Entry;
use crate::findings::loader::describe;
use crate::findings::{Finding, ProcessReport, Status, judge};
use crate::knowledge::{self, SANITIZER};
use anyhow::Result;
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::lacking;
use ocl_loader_probe::{Candidate, Id, Prober, Trial};
use ocl_loader_process::environment::list;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::unix::linker::defines;
use ocl_loader_process::unix::linker::message::{self, Complaint};
use ocl_loader_process::unix::linker::trace::Search;
use ocl_loader_process::unix::observe::Process;
use ocl_loader_terminal::shell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The id of the driver in a probe that has only one.
const ONLY: Id = 0;

pub struct ProcessJudge<'a> {
    prober: &'a Prober,
    /// The user's command, quoted.
    command: &'a str,
    /// What each driver does in a process of its own, in the doctor's environment.
    trials: BTreeMap<PathBuf, Rc<Trial>>,
}

impl<'a> ProcessJudge<'a> {
    pub fn new(prober: &'a Prober, command: &'a str) -> Self {
        Self { prober, command, trials: BTreeMap::new() }
    }

    fn trial_alone(&mut self, library: &Path) -> Result<Rc<Trial>> {
        if !self.trials.contains_key(library) {
            self.trials.insert(
                library.into(),
                self.prober.tracing().alone(&Candidate::of_library(ONLY, library))?.into(),
            );
        }
        Ok(self.trials[library].clone())
    }

    /// Processes with the same program, loader, variables and failures are reported once.
    pub fn judge_all(&mut self, processes: &[Process]) -> Result<Vec<ProcessReport>> {
        let (mut reports, mut judged, mut reported) =
            (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let users = processes.iter().filter(|process| process.trace.start_error.is_none());
        let users = Vec::from_iter(users.flat_map(|process| {
            loaders(&process.trace)
                .into_iter()
                .filter_map(move |search| Some((process, search, search.found.as_deref()?)))
        }));
        let is_any_active =
            users.iter().any(|(process, _, file)| !attempts(&process.trace, file).is_empty());
        for (process, search, file) in users {
            let (trace, tried) = (&process.trace, attempts(&process.trace, file));
            let changes = changes(&process.environment);
            let outcomes = Vec::from_iter(
                tried.iter().map(|index| (&trace.searches[*index].name, trace.failure(*index))),
            );
            if !judged.insert((&trace.program, &trace.script, file, outcomes, changes.clone())) {
                continue;
            }
            let loader = self.prober.recognise(file)?;
            let value =
                |variable: Variable| process.environment.get(OsStr::new(variable.name())).cloned();
            let doctors_setup = Setup::beside(Some(loader.clone()));
            let setup = Setup::new(Some(loader.clone()), value);
            let process = LoaderInProcess { trace, loader, doctors_setup, setup, changes };
            // A program may link the loader and never call it, while another does the work.
            if tried.is_empty() && is_any_active && !process.setup.driver_candidates().is_empty() {
                continue;
            }
            let mut loader = describe(&process.loader, false).detail(search.reason());
            match process.choice() {
                Some(choice) if process.loader.is_ours() => {
                    loader = loader.detail(format_args!("{choice} is in effect"))
                }
                Some(choice) => {
                    loader = loader
                        .detail(format_args!("that loader ignores {choice}"))
                        .fix(format!("ocl-loader run -- {}", self.command))
                }
                None => {}
            }
            let program = trace.program.clone().unwrap_or(search.by.clone());
            let report = ProcessReport { program, loader, drivers: self.judge(&process)? };
            if reported.insert(serde_json::to_string(&report)?) {
                reports.push(report);
            }
        }
        Ok(reports)
    }

    fn judge(&mut self, process: &LoaderInProcess) -> Result<Vec<Finding>> {
        let (doctors_setup, setup) = (&process.doctors_setup, &process.setup);
        let (mut findings, file) = (Vec::new(), process.loader.file());
        // A probe repeats this process's start-up, with the same loader and variables.
        let repeated = process.prober(self.prober).through(file)?;
        for index in attempts(process.trace, file) {
            let search = &process.trace.searches[index];
            let id = setup
                .drivers
                .clone()
                .find(|id| attempt_for(setup, *id, process.trace, file) == Some(index));
            let library = search
                .found
                .clone()
                .or(id.and_then(|id| setup.library(id)))
                .unwrap_or(search.name.clone().into());
            let finding = match process.trace.failure(index) {
                // This loader took a mask's text, or a misread file, for a library's name. The loop
                // below reports the driver that it lost that way.
                Some(_)
                    if id.is_none()
                        && !setup.drivers.is_empty()
                        && (search.name.starts_with('#')
                            || !self.trial_alone(&library)?.works(ONLY)) =>
                {
                    continue;
                }
                Some(error) => self.judge_failure(process, &library, &error)?,
                None if id.is_none()
                    && self.trial_alone(&library)?.verdict_of(ONLY)
                        == Some(Verdict::NotADriver) =>
                {
                    continue;
                }
                None => {
                    let finding = self.judge_loaded(process, &library, &repeated)?;
                    // A loader keeps a driver that has devices, unless a choice hides them.
                    let should_stay = finding.status == Status::Ok && process.choice().is_none();
                    match &search.possible_error {
                        Some(error) if should_stay => {
                            self.judge_failure(process, &library, error)?
                        }
                        _ => finding,
                    }
                }
            };
            findings.push(match id {
                Some(id) => Entry { setup, id }.label(finding),
                None => Finding {
                    name: Some(knowledge::stem(&library)),
                    library: Some(library.to_string_lossy().into()),
                    ..finding
                },
            });
        }
        for candidate in doctors_setup.driver_candidates().iter().filter(|candidate| {
            attempt_for(doctors_setup, candidate.id, process.trace, file).is_none()
        }) {
            if self.trial_alone(candidate.library())?.works(ONLY) {
                findings.push(
                    Entry { setup: doctors_setup, id: candidate.id }
                        .label(process.why_not_tried(candidate.id)),
                );
            }
        }
        Ok(findings)
    }

    /// For a library that this process failed to load, with the words of `dlerror`.
    fn judge_failure(
        &mut self,
        process: &LoaderInProcess,
        library: &Path,
        error: &str,
    ) -> Result<Finding> {
        let finding = load_error::explain_here(library, error);
        let alone = self.trial_alone(library)?;
        if !alone.works(ONLY) {
            return Ok(finding
                .with_status(Status::Note)
                .detail("it gives no device in a process of its own either"));
        }
        let finding = finding.detail("it works in a process of its own");
        let Some(message) = message::parse(error) else { return Ok(finding) };
        let good_copy = |name: &OsStr| {
            alone
                .trace
                .searches
                .iter()
                .filter_map(|search| search.found.as_deref())
                .find(|file| file.file_name() == Some(name))
        };
        let culprit = match message.complaint {
            Complaint::Version => Some(Path::new(message.file)),
            // The process may have other copies of several libraries. Only one of them matters.
            Complaint::Symbol => {
                let symbol = message.name.split(", version").next().unwrap_or_default();
                process.trace.searches.iter().filter_map(|search| search.found.as_deref()).find(
                    |file| {
                        file.file_name()
                            .and_then(good_copy)
                            .is_some_and(|copy| !is_same_file(copy, file) && defines(copy, symbol))
                    },
                )
            }
            Complaint::Missing | Complaint::Denied => {
                let folder =
                    Path::new(message.name).file_name().and_then(good_copy).and_then(Path::parent);
                return Ok(finding
                    .fix(folder.map(|folder| self.command_with("LD_LIBRARY_PATH", [folder]))));
            }
        };
        let Some((bad, good)) = culprit.and_then(|bad| Some((bad, good_copy(bad.file_name()?)?)))
        else {
            return Ok(finding);
        };
        let source = process.trace.source_of(bad).map(Search::reason).unwrap_or_default();
        let finding = finding
            .detail(format_args!("this process had loaded {} before: {source}", bad.display()));
        Ok(finding
            .detail(format_args!("on its own, the driver gets {}", good.display()))
            // AddressSanitizer insists on being the first library.
            .fix(self.command_with("LD_PRELOAD", process.sanitizer().into_iter().chain([good]))))
    }

    /// The user's command, with these items before those that the user has in this variable.
    fn command_with(&self, variable: &str, items: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        let items = items.into_iter().map(|item| item.as_ref().to_owned());
        let value = list(items.chain(std::env::var_os(variable)));
        format!("{variable}={} {}", shell::quote(value), self.command)
    }

    /// The dynamic linker does not see what a driver answers, so a probe repeats the start-up.
    fn judge_loaded(
        &mut self,
        process: &LoaderInProcess,
        library: &Path,
        repeated: &Trial,
    ) -> Result<Finding> {
        let (alone, candidate) = (self.trial_alone(library)?, Candidate::of_library(ONLY, library));
        let mut finding = judge::driver(&alone, &candidate, &load_error::explain_here);
        finding.devices.iter_mut().for_each(|device| device.index = None);
        if !alone.works(ONLY) {
            return Ok(if alone.death.is_some() {
                finding
            } else {
                finding.with_status(Status::Note)
            });
        }
        // A program can set variables itself, and so have its loader find what our probe's does not.
        let is_loaded_in_probe = repeated.trace.searches.iter().any(|search| {
            search.has_started && search.found.as_ref().is_some_and(|it| is_same_file(it, library))
        });
        let in_process = if is_loaded_in_probe && repeated.death.is_none() {
            repeated.platforms.clone()
        } else {
            process.prober(self.prober).alone(&candidate)?.platforms
        };
        if lacking(&alone.platforms, &in_process).is_empty() {
            return Ok(finding);
        }

        let finding = finding
            .recast(
                Verdict::NotSeen,
                "it loads, but lacks devices that it has in a process of its own",
            )
            .with_status(Status::Problem);
        let has_all_devices = |prober: Prober| {
            prober
                .alone(&candidate)
                .map(|trial| lacking(&alone.platforms, &trial.platforms).is_empty())
        };
        for (name, value) in &process.changes {
            if !has_all_devices(self.prober.setting(name, value.as_deref()))? {
                let setting = value
                    .as_ref()
                    .map_or("is unset".into(), |value| format!("is {}", shell::quote(value)));
                return Ok(finding.detail(format_args!(
                    "that is because {} {setting} in this process",
                    name.to_string_lossy()
                )));
            }
        }
        let (_, options, cure) = SANITIZER;
        if process.sanitizer().is_some()
            && has_all_devices(
                process
                    .prober(self.prober)
                    .setting(options, Some(format!("{cure}:detect_leaks=0").as_ref())),
            )?
        {
            return Ok(finding
                .detail("AddressSanitizer keeps it from mapping its memory")
                .fix(self.command_with(options, [cure])));
        }
        Ok(finding.detail("this loader does not take its platform").fix(format!(
            "{} {}",
            shell::tool("run --"),
            self.command
        )))
    }
}
