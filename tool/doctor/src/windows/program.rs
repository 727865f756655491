//! What became of each driver in the processes of one program.

use super::{load_error, loaders, stale_dlls};
use crate::findings::entry::Entry;
use crate::findings::{Finding, ProcessReport, Status, Watched, judge, loader};
use anyhow::Result;
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::lacking;
use ocl_loader_probe::{Candidate, Loader, Prober, Trial};
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::windows::debugger::Process;
use ocl_loader_process::{LOADER, launch, libraries};
use ocl_loader_terminal::shell;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::process::Command;

/// What is known of one process, for judging its drivers.
struct Evidence<'a> {
    process: &'a Process,
    setup: Setup,
    /// What a probe gets on the same loader.
    repeated: Trial,
    /// The fix for a loader that fails a driver.
    other_loader: Option<String>,
}

impl Evidence<'_> {
    fn judge(&self, candidate: &Candidate, alone: &Trial) -> Finding {
        let mut finding = judge::driver(alone, candidate, &load_error::explain);
        finding.devices.iter_mut().for_each(|device| device.index = None);
        let file = libraries::resolve(candidate.library()).unwrap_or_default();
        let is_loaded = self.process.libraries.iter().any(|loaded| is_same_file(loaded, &file));
        let choice =
            self.setup.choice_for(None, &launch::program_paths(self.process.program.as_ref()));
        let is_left_out_by_choice = !self.setup.has_other_loader()
            && choice.is_some_and(|choice| !choice.needs(&self.setup.entries[candidate.id]));
        match (is_loaded, alone.works(candidate.id)) {
            (true, false) if alone.death.is_some() => finding,
            (_, false) => finding.with_status(Status::Note),
            (false, true) if is_left_out_by_choice => {
                Finding::note(Verdict::NotTried, "the choice of devices names other drivers")
            }
            (false, true) if self.process.crash_site().is_some() => {
                Finding::note(Verdict::NotTried, "the process crashed before it had loaded this")
            }
            (false, true) if self.process.unwatched.is_some() => {
                Finding::problem(Verdict::NotWatched, "it is not known whether this process loads it")
                    .detail(unwatched(self.process).unwrap_or_default())
            }
            (false, true) => Finding::problem(Verdict::NotTried, "it works on this machine, but this process never loaded it")
                .detail("its loader misses the driver, or it made no OpenCL call, or it had loaded another copy of a DLL that the driver needs")
                .fix(self.other_loader.clone()),
            (true, true) if self.repeated.death.is_some() || lacking(&alone.platforms, &self.repeated.platforms).is_empty() => finding,
            (true, true) => Finding::problem(Verdict::NotSeen, "it loads, but this loader does not take its platform").fix(self.other_loader.clone()),
        }
    }
}

/// The command with which the program gets our loader in place of `its`.
fn way_to_our_loader(its: &Loader, process: &Process, typed: &str) -> Option<String> {
    if its.is_ours() {
        return None;
    }
    let file = its.file();
    let is_own_copy =
        file.parent() == process.program.parent() && file.file_name()?.eq_ignore_ascii_case(LOADER);
    Some(if is_own_copy && !loaders::shadowed(file).is_empty() {
        loaders::set_aside(file)
    } else {
        format!("{} {typed}", shell::tool("run --"))
    })
}

fn unwatched(process: &Process) -> Option<String> {
    let (program, reason) = (process.program.display(), process.unwatched?);
    Some(format!("{program} was not watched to its end, since {reason}"))
}

/// `file` is the process's loader.
fn examine(process: &Process, file: &Path, typed: &str, prober: &Prober) -> Result<ProcessReport> {
    let (its, shadowed) = (prober.recognise(file)?, loaders::shadowed(file));
    let (program, mut loader) =
        (process.program.to_string_lossy().into(), loader::describe(&its, false));
    if !libraries::is_native(file) {
        let message = format!(
            "only the ocl-loader.exe for {} can try this program's drivers",
            libraries::architecture(file).unwrap_or_default()
        );
        return Ok(ProcessReport {
            program,
            loader,
            drivers: vec![Finding::problem(Verdict::OtherArchitecture, message)],
        });
    }
    loader.details.extend(shadowed.iter().map(|system| format!("it shadows {}", system.display())));
    let repeated =
        prober.setting(Variable::VisibleDevices.name(), Some("all".as_ref())).through(file)?;
    let other_loader = way_to_our_loader(&its, process, typed);
    let evidence = Evidence { process, setup: Setup::beside(Some(its)), repeated, other_loader };
    let mut drivers = Vec::new();
    for candidate in evidence.setup.driver_candidates() {
        drivers.push(
            Entry { setup: &evidence.setup, id: candidate.id }
                .label(evidence.judge(&candidate, &prober.alone(&candidate)?)),
        );
    }
    Ok(ProcessReport { program, loader, drivers })
}

/// The import that Windows could not satisfy, if that is how the process ended.
fn missing_import(process: &Process) -> Option<Finding> {
    if !launch::lacks_import(process.status?) {
        return None;
    }
    let finding = load_error::lack(&process.program, &process.libraries)?;
    Some(finding.detail(format_args!("so {} does not start", process.program.display())))
}

fn crash(process: &Process) -> Option<Finding> {
    let (site, how) = (process.crash_site()?, launch::crash(process.status?)?);
    let message = format!("{} {how} in {}", process.program.display(), site.display());
    let mut finding = Finding::problem(Verdict::Crash, message);
    for (entry, names) in stale_dlls::suppliers(&process.libraries, &process.program) {
        finding = finding.detail(format_args!("it got {names} from {entry}, which is on PATH"));
    }
    Some(finding)
}

/// A process that may have gone on to use OpenCL after the debugger had left it.
fn unseen(process: &Process) -> Option<Finding> {
    if process.loader.is_some() {
        return None;
    }
    Some(Finding::problem(Verdict::NotWatched, unwatched(process)?))
}

/// `typed` is the command as a fix would have it. The inner error is that of its start.
pub fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
    let (status, processes) = match launch::observe(command) {
        Ok(observed) => observed,
        Err(error) => return Ok(Err(error)),
    };
    let (mut reports, mut obstacles, mut met) = (Vec::new(), Vec::new(), BTreeSet::new());
    for process in &processes {
        let code = process.status.map(launch::exit_code);
        if !met.insert((&process.program, &process.libraries, code)) {
            continue;
        }
        let missing = missing_import(process);
        if let (Some(file), None) = (&process.loader, &missing) {
            reports.push(examine(process, file, typed, prober)?);
        }
        obstacles.extend(missing.or_else(|| crash(process)).or_else(|| unseen(process)));
    }
    // A program that has got a device and ended well has coped with the failures of its children.
    let mut drivers = reports.iter().flat_map(|report| &report.drivers);
    if status.success() && drivers.any(|driver| driver.status == Status::Ok) {
        obstacles.iter_mut().for_each(|obstacle| obstacle.status = Status::Note);
    }
    Ok(Ok(Watched { status, processes: reports, obstacles }))
}
