//! Runs a program, and says why any of its processes got no loader.

use super::process::Elsewhere;
use super::scene;
use crate::findings::{Finding, Watched};
use crate::knowledge::is_named_like_loader;
use anyhow::Result;
use ocl_loader_probe::Prober;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::unix::linker::trace::Trace;
use ocl_loader_process::unix::observe;
use ocl_loader_terminal::shell;
use std::io;
use std::process::Command;

/// Why a process that asked for a loader has none.
fn no_loader(trace: &Trace, command: &str) -> Option<Finding> {
    let sought = trace.searches.iter().find(|search| is_named_like_loader(search.name.as_ref()))?;
    let finding = match (&trace.start_error, &sought.found) {
        (Some(error), _) => Finding::problem(
            Verdict::LoaderFails,
            format_args!("{} does not start: {error}", sought.by),
        ),
        (None, None) => Finding::problem(
            Verdict::NoLoader,
            format_args!(
                "{} asks for {}, and the dynamic linker finds none",
                sought.by, sought.name
            ),
        ),
        (None, Some(_)) => return None,
    };
    Some(finding.fix(format!("{} {command}", shell::tool("run --"))))
}

/// `typed` is the command as a fix would have it. The inner error is that of its start.
pub fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
    let (status, mut processes) = match observe::run(command)? {
        Ok(observed) => observed,
        Err(error) => return Ok(Err(error)),
    };
    processes.iter_mut().for_each(|each| scene::see_through_interceptor(&mut each.trace));
    let traces = processes.iter().map(|process| &process.trace);
    let without_loader =
        traces.filter(|trace| trace.start_error.is_some() || scene::loaders(trace).is_empty());
    let mut obstacles = Vec::from_iter(without_loader.filter_map(|trace| no_loader(trace, typed)));
    obstacles.dedup_by(|a, b| a.message == b.message);
    if processes.is_empty() {
        let message = "the dynamic linker said nothing, so nothing is known of this program";
        let cause = "that is so for one that is static, set-id or not built on glibc";
        obstacles.push(Finding::problem(Verdict::NoLoader, message).detail(cause));
    }
    let processes = Elsewhere::new(prober, typed).judge_all(&processes)?;
    Ok(Ok(Watched { status, processes, obstacles }))
}
