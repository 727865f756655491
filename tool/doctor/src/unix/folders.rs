//! Findings about the folders of `.icd` files.

use super::rights::{as_root_on, install_advice};
use super::typos;
use crate::findings::Finding;
use crate::findings::entry::Entry;
use ocl_loader_os::unix::folders::{Folder, Problem, Role};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::paths::std_path;
use ocl_loader_terminal::shell;

/// What is wrong with the folders, and with files in them that are no entries.
pub fn places(setup: &Setup) -> Vec<Finding> {
    let folders = setup.driver_places.iter().chain(&setup.layer_places).filter_map(folder);
    let lines = setup.drivers.clone().flat_map(|id| typos::later_lines(Entry { setup, id }));
    folders.chain(typos::misnamed(setup)).chain(lines).collect()
}

fn folder(folder: &Folder) -> Option<Finding> {
    if !folder.is_at_fault() {
        return None;
    }
    let (place, path) = (std_path(&folder.path), shell::quote(std_path(&folder.path)));
    let (verdict, fix) = match (folder.problem.as_ref()?, folder.role) {
        (Problem::Missing | Problem::Unreadable(_), Role::Named(variable)) => {
            (Verdict::NoFolder, Some(shell::unset(variable.name())))
        }
        (Problem::Missing | Problem::Unreadable(_), _) => {
            (Verdict::UnreadableFolder, as_root_on(place, &format!("chmod a+rx -- {path}")))
        }
        (Problem::WorldWritable, _) => {
            (Verdict::UntrustedFolder, Some(format!("chmod o-w -- {path}")))
        }
        (Problem::ForeignOwner, _) => {
            (Verdict::UntrustedFolder, as_root_on(place, &format!("chown \"$(id -un)\" -- {path}")))
        }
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
