//! The libraries that a driver fails to open, and where the machine has copies of them.

use super::copies::copies_near;
use crate::findings::{Finding, Status};
use crate::system::FailingDriver;
use anyhow::Result;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Trial};
use ocl_loader_process::libraries;
use ocl_loader_process::unix::linker::message::{self, Complaint};
use ocl_loader_terminal::shell;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const SHOWN_LIBRARIES: usize = 6;
/// How many folders are added in turn, since a library that is found may need a further one.
const SEARCH_ROUNDS: usize = 4;

impl FailingDriver<'_> {
    /// Names the libraries that the driver fails to open, and tries the copies that the machine has.
    pub(super) fn explain_by_libraries(&self, mut finding: Finding) -> Result<Finding> {
        let (prober, file) = (self.prober.tracing(), libraries::resolve(self.candidate.library()));
        let mut trial = prober.alone(self.candidate)?;
        let is_compiler = |name: &str| {
            self.driver()
                .is_some_and(|driver| driver.compilers.iter().any(|start| name.starts_with(start)))
        };
        if finding.verdict != Verdict::MissingDependency {
            for failure in failed_opens(&trial, self.candidate).iter().take(SHOWN_LIBRARIES) {
                let role = if is_compiler(failure) {
                    " (a part of its compiler, to be installed with it)"
                } else {
                    ""
                };
                finding = finding.detail(format_args!("it failed to open {failure}{role}"));
            }
        }

        let mut folders = Vec::<PathBuf>::new();
        for _ in 0..SEARCH_ROUNDS {
            let copies = missing_libraries(&trial, self.candidate).into_iter().filter_map(|name| {
                copies_near(Path::new(&name).file_name()?, file.as_deref())
                    .first()?
                    .parent()
                    .map(Into::into)
            });
            let Some(folder) = Vec::<PathBuf>::from_iter(copies)
                .into_iter()
                .find(|folder| !folders.contains(folder))
            else {
                break;
            };
            folders.push(folder);
            let list = |rest: Option<OsString>| {
                Vec::from_iter(folders.iter().map(Into::into).chain(rest)).join(OsStr::new(":"))
            };
            trial = prober
                .setting("LD_LIBRARY_PATH", Some(&list(std::env::var_os("LD_LIBRARY_PATH"))))
                .alone(self.candidate)?;
            let loads_now = finding.verdict == Verdict::MissingDependency
                && trial
                    .verdict_of(self.candidate.id)
                    .is_some_and(|verdict| verdict != Verdict::LoadFailed);
            if trial.works(self.candidate.id) || loads_now {
                let finding = finding.detail(format_args!(
                    "what it lacks is in {}",
                    Path::new(&list(None)).display()
                ));
                return Ok(finding
                    .with_status(Status::Problem)
                    .fix(shell::prepend("LD_LIBRARY_PATH", list(None))));
            }
        }
        Ok(match finding.verdict {
            Verdict::MissingDependency => {
                finding.detail("no copy on this machine serves; install the package that has it")
            }
            _ => finding,
        })
    }
}

/// The failures of the `dlopen` calls that the driver itself made.
fn failures(trial: &Trial, candidate: &Candidate) -> Vec<(String, String)> {
    let trace = &trial.trace;
    let own = trace
        .opens()
        .skip_while(|index| *trace.searches[*index].name != *candidate.library)
        .skip(1);
    let mut failures = Vec::from_iter(
        own.filter_map(|index| Some((trace.searches[index].name.clone(), trace.failure(index)?))),
    );
    failures.dedup();
    failures
}

fn failed_opens(trial: &Trial, candidate: &Candidate) -> Vec<String> {
    let describe = |(name, error): (String, String)| match message::parse(&error) {
        Some(message) if message.complaint == Complaint::Missing && message.name == name => name,
        Some(message) if message.complaint == Complaint::Missing => {
            format!("{name}, which needs {}", message.name)
        }
        _ => format!("{name}: {error}"),
    };
    failures(trial, candidate).into_iter().map(describe).collect()
}

fn missing_libraries(trial: &Trial, candidate: &Candidate) -> Vec<String> {
    let of_driver = trial.outcomes.get(&candidate.id).and_then(|outcome| outcome.quoted.clone());
    let errors =
        of_driver.into_iter().chain(failures(trial, candidate).into_iter().map(|(_, error)| error));
    let missing = |error: String| {
        Some(
            message::parse(&error)
                .filter(|message| message.complaint == Complaint::Missing)?
                .name
                .into(),
        )
    };
    errors.filter_map(missing).collect()
}
