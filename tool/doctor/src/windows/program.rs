//! What became of each driver in the processes of one program.

use super::{load_error, loaders};
use crate::findings::fixes::Fixes;
use crate::findings::{Finding, ProcessReport, Status, Watched, judge, loader};
use crate::knowledge::is_named_like_loader;
use anyhow::Result;
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::lacking;
use ocl_loader_probe::{Item, Loader, Prober, Trial};
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::windows::observe;
use ocl_loader_process::{LOADER, installation, launch, libraries};
use ocl_loader_terminal::shell;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::process::Command;

/// One loader in one process.
struct Scene<'a> {
    process: &'a observe::Process,
    setup: Setup,
    /// Of a probe on the same loader.
    replay: Trial,
    /// The fix for a loader that fails a driver.
    other_loader: Option<String>,
}

impl Scene<'_> {
    fn judge(&self, item: &Item, alone: &Trial) -> Finding {
        let mut finding = judge::driver(alone, item, &load_error::explain);
        finding.devices.iter_mut().for_each(|device| device.index = None);
        let file = libraries::resolve(item.library()).unwrap_or_default();
        let is_loaded = self.process.libraries.iter().any(|loaded| is_same_file(loaded, &file));
        let choice = self.setup.choice_for(&launch::program_paths(self.process.program.as_ref()));
        let choice = choice.filter(|_| !self.setup.has_other_loader());
        match (is_loaded, alone.works(item.id)) {
            (true, false) if alone.death.is_some() => finding,
            (_, false) => finding.with_status(Status::Note),
            (false, true) if choice.is_some_and(|choice| !choice.needs(&self.setup.entries[item.id])) => {
                Finding::note(Verdict::NotTried, "the choice of devices names other drivers")
            }
            (false, true) => Finding::problem(Verdict::NotTried, "it works on this machine, but this process never loaded it")
                .detail("its loader misses the driver, or it made no OpenCL call, or it had loaded another copy of a DLL that the driver needs")
                .fix(self.other_loader.clone()),
            (true, true) if self.replay.death.is_some() || lacking(&alone.platforms, &self.replay.platforms).is_empty() => finding,
            (true, true) => Finding::problem(Verdict::NotSeen, "it loads, but this loader does not take its platform").fix(self.other_loader.clone()),
        }
    }
}

fn way_to_our_loader(its: &Loader, process: &observe::Process, typed: &str) -> Option<String> {
    let file = Some(its.file()).filter(|_| !its.is_ours())?;
    let (aside, is_renamed) =
        (loaders::set_aside(file), !file.file_name()?.eq_ignore_ascii_case(LOADER));
    Some(if is_renamed {
        let ours = installation::loader().ok()?;
        format!("{aside}; Copy-Item -LiteralPath {} {}", shell::quote(ours), shell::quote(file))
    } else if file.parent() == process.program.parent() && !loaders::shadowed(file).is_empty() {
        aside
    } else {
        format!("{} {typed}", shell::tool("run --"))
    })
}

fn examine(
    process: &observe::Process,
    file: &Path,
    typed: &str,
    prober: &Prober,
) -> Result<ProcessReport> {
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
    let replay =
        prober.setting(Variable::VisibleDevices.name(), Some("all".as_ref())).through(file)?;
    let other_loader = way_to_our_loader(&its, process, typed);
    let scene = Scene { process, setup: Setup::beside(Some(its)), replay, other_loader };
    let mut drivers = Vec::new();
    for item in scene.setup.items(&scene.setup.drivers) {
        drivers.push(
            Fixes { setup: &scene.setup, id: item.id }
                .label(scene.judge(&item, &prober.alone(&item)?)),
        );
    }
    Ok(ProcessReport { program, loader, drivers })
}

/// `typed` is the command as a fix would have it. The inner error is that of its start.
pub fn watch(command: &mut Command, typed: &str, prober: &Prober) -> Result<io::Result<Watched>> {
    let (status, processes) = match observe::run(command) {
        Ok(observed) => observed,
        Err(error) => return Ok(Err(error)),
    };
    let (mut reports, mut met) = (Vec::new(), BTreeSet::new());
    for process in
        processes.iter().filter(|process| met.insert((&process.program, &process.libraries)))
    {
        if let Some(file) = process.libraries.iter().find(|file| is_named_like_loader(file)) {
            reports.push(examine(process, file, typed, prober)?);
        }
    }
    let lack = load_error::lack(command.get_program().as_ref()).filter(|_| !status.success());
    if lack.is_some() {
        reports.clear();
    }
    Ok(Ok(Watched { status, processes: reports, obstacles: Vec::from_iter(lack) }))
}
