//! Copies of `OpenCL.dll`. A program gets the one in its own folder, if there is one.

use crate::findings::entry::Entry;
use crate::findings::{Finding, Status};
use anyhow::Result;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::lacking;
use ocl_loader_probe::{Id, Loader, Platform, Prober, Trial};
use ocl_loader_process::LOADER;
use ocl_loader_process::libraries::system_folder;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::{installation, libraries};
use ocl_loader_terminal::output::count;
use ocl_loader_terminal::shell;
use std::path::{Path, PathBuf};

/// The loader in System32, if there is one and `loader` is another.
pub fn shadowed(loader: &Path) -> Vec<PathBuf> {
    let file = system_folder().join(LOADER);
    if file.exists() && !is_same_file(&file, loader) { vec![file] } else { Vec::new() }
}

/// Another loader tries every valid entry, also one that our variables deselect.
pub fn has_tried(setup: &Setup, id: Id, _: &Trial, _: &Loader) -> bool {
    setup.registration(id).omission.is_none()
}

pub fn why_lacking(_: Entry, _: &Trial, _: &Loader, symptom: Finding) -> Finding {
    let causes = "other loaders stop at a value that is not a number, misread quotes and paths outside ASCII, and may not ask the display devices";
    symptom.detail(causes).fix(shell::use_our_loader())
}

/// The command that renames a loader, so that programs no longer find it.
pub fn set_aside(file: &Path) -> String {
    format!("Rename-Item -LiteralPath {} -NewName {LOADER}.disabled", shell::quote(file))
}

/// Findings on the loaders in the current folder and on `PATH`. `got` has the platforms of a
/// program that uses none of them.
pub fn private_copies(setup: &Setup, got: &[Platform], prober: &Prober) -> Result<Vec<Finding>> {
    let (Some(general), mut findings) = (&setup.loader, Vec::new()) else { return Ok(Vec::new()) };
    let known = [
        Some(general.file().into()),
        installation::loader().ok(),
        Some(system_folder().join(LOADER)),
    ];
    for copy in libraries::on_search_path(LOADER.as_ref()) {
        if known.iter().flatten().any(|known| is_same_file(known, &copy)) {
            continue;
        }
        let mut harm = None;
        if libraries::is_native(&copy) {
            let trial = prober.with_kernel(false).through(&copy)?;
            harm = match (lacking(got, &trial.platforms).len(), trial.death) {
                (0, _) => None,
                (_, Some(death)) => Some(format!("a program on it {}", death.text)),
                (lost, None) => Some(format!("it lacks {}", count(lost, "device"))),
            };
        }
        let message = format!(
            "this {LOADER} shadows {} for the programs in its folder",
            general.file().display()
        );
        let mut finding =
            Finding::new(Status::problem_if(harm.is_some()), Verdict::ShadowingLoader, message);
        if let Some(harm) = harm {
            finding = finding.detail(harm).fix(set_aside(&copy));
        }
        findings.push(Finding { file: Some(copy.to_string_lossy().into()), ..finding });
    }
    Ok(findings)
}
