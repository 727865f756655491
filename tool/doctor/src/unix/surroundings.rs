//! Findings about the folders, the sandbox, and drivers that nobody registered.

use super::copies::copies;
use super::gpus::Coverage;
use super::machine;
use super::rights::{as_root_on, install_pocl};
use super::{fixes, load_error, typos};
use crate::findings::fixes::Fixes;
use crate::findings::judge;
use crate::findings::{Finding, Status};
use crate::knowledge::{self, DRIVERS, Needs, Surroundings};
use crate::system::Case;
use anyhow::Result;
use ocl_loader_os::unix::folders::{Folder, Problem, Role};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::vendor_folders::disabled_library;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Prober, Trial};
use ocl_loader_process::paths::std_path;
use ocl_loader_terminal::shell;
use std::path::Path;

/// Tries a library that no entry names, as a driver.
pub fn examine_library(library: &Path, prober: &Prober) -> Result<Finding> {
    let (candidate, prober) = (Candidate::of_library(0, library), prober.with_kernel(false));
    let trial = prober.alone(&candidate)?;
    let finding = judge::driver(&trial, &candidate, &load_error::explain_here);
    if trial.works(0) {
        return Ok(finding);
    }
    Case { candidate: &candidate, trial: &trial, prober, coverage: &Coverage::default() }
        .explain(finding)
}

/// What is wrong with the folders, and with files in them that are no entries.
pub fn places(setup: &Setup) -> Vec<Finding> {
    let folders = setup.driver_places.iter().chain(&setup.layer_places).filter_map(folder);
    let lines = setup.drivers.clone().flat_map(|id| typos::later_lines(Fixes { setup, id }));
    folders.chain(typos::misnamed(setup)).chain(lines).collect()
}

fn folder(folder: &Folder) -> Option<Finding> {
    let (place, path) = (std_path(&folder.path), shell::quote(std_path(&folder.path)));
    let (verdict, fix) =
        match (folder.problem.as_ref().filter(|_| folder.is_at_fault())?, folder.role) {
            (Problem::Missing | Problem::Unreadable(_), Role::Named(variable)) => {
                (Verdict::NoFolder, Some(shell::unset(variable.name())))
            }
            (Problem::Missing | Problem::Unreadable(_), _) => {
                (Verdict::UnreadableFolder, as_root_on(place, &format!("chmod a+rx -- {path}")))
            }
            (Problem::WorldWritable, _) => {
                (Verdict::UntrustedFolder, Some(format!("chmod o-w -- {path}")))
            }
            (Problem::ForeignOwner, _) => (
                Verdict::UntrustedFolder,
                as_root_on(place, &format!("chown \"$(id -un)\" -- {path}")),
            ),
        };
    Some(Finding::problem(verdict, folder).fix(fix))
}

pub fn no_entries(setup: &Setup) -> Option<Finding> {
    if !setup.drivers.is_empty() {
        return None;
    }
    let paths =
        Vec::from_iter(setup.driver_places.iter().map(|folder| folder.path.to_string_lossy()))
            .join(", ");
    let finding = if setup
        .driver_places
        .iter()
        .all(|folder| matches!(folder.problem, Some(Problem::Missing)))
    {
        Finding::problem(
            Verdict::NoFolder,
            format_args!("no driver is registered: none of these folders exists: {paths}"),
        )
    } else {
        Finding::problem(
            Verdict::NoEntries,
            format_args!("no driver is registered: there is no .icd file in {paths}"),
        )
    };
    Some(match setup.replaces_folders() {
        Some(variable) => finding.fix(shell::unset(variable.name())),
        None => install_advice(finding),
    })
}

pub fn install_advice(finding: Finding) -> Finding {
    finding
        .detail("install your GPU vendor's OpenCL driver, or PoCL, which runs on any CPU")
        .fix(install_pocl())
}

pub fn sandboxes(is_relevant: impl Fn(&Surroundings) -> bool) -> Vec<Finding> {
    let describe = |around: &Surroundings| {
        Finding::note(Verdict::Surroundings, format_args!("this runs in {}", around.name))
            .detail(around.advice)
    };
    machine::surroundings().filter(|around| is_relevant(around)).map(describe).collect()
}

/// Well-known drivers that are installed, but that no entry names.
pub fn unregistered(setup: &Setup, registered: &Trial, prober: &Prober) -> Result<Vec<Finding>> {
    let defaults = Setup::of_default_folders();
    // A driver whose entry is masked or disabled is not unregistered: the user turned it off.
    let named = [setup, &defaults].into_iter().flat_map(|setup| {
        setup
            .drivers
            .clone()
            .filter_map(|id| setup.library(id).or_else(|| disabled_library(setup.place(id))))
    });
    let known = Vec::from_iter(
        named
            .filter_map(|library| knowledge::driver_by_library(&library))
            .map(|driver| driver.name),
    );

    let mut findings = Vec::new();
    for driver in DRIVERS.iter().filter(|driver| !known.contains(&driver.name)) {
        let Some(library) = driver.libraries.iter().flat_map(|name| copies(name.as_ref())).next()
        else {
            continue;
        };
        let examined = examine_library(&library, prober)?;
        let is_new = |name: &String| registered.devices().all(|device| device.name != *name);
        // A simulator calls itself a GPU too.
        let adds_gpu = driver.needs != Needs::Nothing
            && examined.devices.iter().any(|device| device.kind == "gpu" && is_new(&device.name));
        let mut finding = Finding::new(
            Status::problem_if(adds_gpu),
            Verdict::Unregistered,
            "installed, but no .icd file names it",
        );
        finding.details.extend(
            examined
                .devices
                .iter()
                .map(|device| format!("it would add: {}  {}", device.kind, device.name)),
        );
        finding = match (examined.devices.is_empty(), setup.replaces_folders()) {
            (true, _) => {
                finding.detail(format_args!("it would not help now: {}", examined.message))
            }
            (_, Some(variable)) => finding
                .with_status(Status::Note)
                .detail(format_args!("{} keeps programs from what `add` writes", variable.name())),
            _ => finding.fix(fixes::add(setup, &library)),
        };
        findings.push(Finding {
            name: Some(driver.name.into()),
            library: Some(library.to_string_lossy().into()),
            ..finding
        });
    }
    Ok(findings)
}
