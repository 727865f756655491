//! Runs a program, and says why any of its processes got no loader.

use super::loader_in_process::{loaders, see_through_interceptor};
use super::process::ProcessJudge;
use super::{unwatched, vendors_variable};
use crate::findings::{Finding, Status, Watched};
use crate::knowledge::is_named_like_loader;
use anyhow::Result;
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::unix::linker::trace::Trace;
use ocl_loader_process::unix::observe::{self, Process};
use ocl_loader_terminal::shell;
use std::ffi::OsStr;
use std::io;
use std::process::Command;

/// Why a process that asked for a loader has none.
fn no_loader(trace: &Trace, command: &str) -> Option<Finding> {
    let sought = trace.searches.iter().find(|search| is_named_like_loader(search.name.as_ref()))?;
    let (asker, name) = (&sought.by, &sought.name);
    let failure = sought.root.and_then(|root| trace.failure(root));
    let (verdict, message) = match (&sought.found, &trace.start_error, failure) {
        (None, ..) if !sought.has_started => (
            Verdict::NoLoader,
            format!("{asker} asks for {name}, and the dynamic linker finds none"),
        ),
        (_, Some(error), _) => (Verdict::LoaderFails, format!("{asker} does not start: {error}")),
        (_, _, Some(error)) => {
            (Verdict::LoaderFails, format!("{asker} asks for {name}, but loading fails: {error}"))
        }
        _ => return None,
    };
    Some(Finding::problem(verdict, message).fix(format!("{} {command}", shell::tool("run --"))))
}

/// What is wrong with a variable of the user's that replaces the folders of drivers. A variable that
/// only a script sets is not seen here, but in the drivers that its process never tried.
fn blame_vendors_variable(processes: &[Process]) -> Vec<Finding> {
    let setup = Setup::on_our_loader();
    let Some(variable) = setup.replaces_folders() else { return Vec::new() };
    let name = OsStr::new(variable.name());
    let has_it = |process: &Process| {
        !loaders(&process.trace).is_empty()
            && process.environment.get(name) == std::env::var_os(name).as_ref()
    };
    if processes.iter().any(has_it) {
        vendors_variable::findings(&setup, variable)
    } else {
        Vec::new()
    }
}

/// `typed` is the command as a fix would have it. The inner error is that of its start.
pub fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
    let mut observed = match observe::run(command, is_named_like_loader)? {
        Ok(observed) => observed,
        Err(error) => return Ok(Err(error)),
    };
    observed.processes.iter_mut().for_each(|process| see_through_interceptor(&mut process.trace));
    let traces = observed.processes.iter().map(|process| &process.trace);
    let without_loader =
        traces.filter(|trace| trace.start_error.is_some() || loaders(trace).is_empty());
    let mut obstacles = Vec::from_iter(without_loader.filter_map(|trace| no_loader(trace, typed)));
    obstacles.dedup_by(|a, b| a.message == b.message);
    obstacles.extend(unwatched::findings(&observed));
    let processes = ProcessJudge::new(prober, typed).judge_all(&observed.processes)?;
    if !processes.iter().flat_map(|process| &process.drivers).any(|it| it.status == Status::Ok) {
        obstacles.extend(blame_vendors_variable(&observed.processes));
    }
    Ok(Ok(Watched { status: observed.status, processes, obstacles }))
}
