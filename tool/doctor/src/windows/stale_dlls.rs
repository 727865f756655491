//! DLLs that a process picks up from `PATH`. Another product's old copy of a helper DLL, such as a
//! compiler or a threading library, is a common cause of a driver's crash.

use crate::findings::Finding;
use crate::system::FailingDriver;
use anyhow::Result;
use ocl_loader_process::libraries::system_folder;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_terminal::shell;
use std::path::{Path, PathBuf};

/// The entries of `PATH`, as they are spelled there.
fn path_entries() -> Vec<String> {
    std::env::var("PATH").unwrap_or_default().split(';').map(Into::into).collect()
}

/// The entry of `PATH` that leads to this DLL. Windows' own folders and that of `owner`, the
/// driver or program that needs the DLL, are searched anyway and do not count.
pub fn path_entry(dll: &Path, owner: &Path) -> Option<String> {
    let (folder, system) = (dll.parent()?, system_folder());
    let searched_anyway = [Some(&*system), system.parent(), owner.parent()];
    if searched_anyway.into_iter().flatten().any(|other| is_same_file(other, folder)) {
        return None;
    }
    path_entries().into_iter().find(|entry| is_same_file(entry.trim_matches('"').as_ref(), folder))
}

/// Each entry of `PATH` that has supplied some of these DLLs, with their names.
pub fn suppliers(dlls: &[PathBuf], owner: &Path) -> Vec<(String, String)> {
    let mut suppliers = Vec::<(String, String)>::new();
    for dll in dlls {
        let Some(entry) = path_entry(dll, owner) else { continue };
        let name = dll.file_name().unwrap_or_default().to_string_lossy();
        match suppliers.iter_mut().find(|(known, _)| *known == entry) {
            Some((_, names)) => *names += &format!(", {name}"),
            None => suppliers.push((entry, name.into())),
        }
    }
    suppliers
}

/// Names what a failed driver took from `PATH`, and blames the folder without which it works.
pub fn blame(failing: &FailingDriver, mut finding: Finding) -> Result<Finding> {
    let (probe, driver) = (&failing.trial.trace.0, failing.candidate.library());
    // The probe has our loader from the tool's folder, which is often on `PATH`.
    let dlls = probe.libraries.iter().filter(|dll| Some(*dll) != probe.loader.as_ref());
    for (entry, names) in suppliers(&Vec::from_iter(dlls.cloned()), driver) {
        let others = Vec::from_iter(path_entries().into_iter().filter(|other| *other != entry));
        let prober = failing.prober.setting("PATH", Some(others.join(";").as_ref()));
        let supplied = format!("it got {names} from {entry}, which is on PATH");
        if prober.alone(failing.candidate)?.works(failing.candidate.id) {
            return Ok(finding
                .detail(format_args!("{supplied}; it works without that folder"))
                .fix(shell::remove_from_path(&entry)));
        }
        finding = finding.detail(supplied);
    }
    Ok(finding)
}
