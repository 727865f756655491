//! Commands that change an entry, in a form that works for the loader that programs get.

use super::other_loader::reads_system_folder;
use super::rights::{as_root, as_root_on, with_rights_to};
use crate::findings::Finding;
use crate::findings::entry::Entry;
use ocl_loader_os::unix::files::Error;
use ocl_loader_os::unix::folders::Role;
use ocl_loader_os::{Defect, Omission, Origin};
use ocl_loader_probe::setup::Setup;
use ocl_loader_process::paths::{exists, std_path, with_ending};
use ocl_loader_terminal::shell;
use std::ffi::OsStr;
use std::path::Path;

/// Registers a library where programs will find it.
pub fn add(setup: &Setup, library: &Path) -> Option<String> {
    let for_user = shell::tool_on("add", library);
    let Some(other) = setup.loader.as_ref().filter(|loader| !loader.is_ours()) else {
        return Some(for_user);
    };
    if reads_system_folder(other) {
        if let Some(command) = on_system_folder(setup, &shell::tool_on("add --system", library)) {
            return Some(command);
        }
    }
    shell::with_our_loader(Some(&for_user))
}

/// A command of this tool that changes the system's folder of drivers, if that can be changed.
fn on_system_folder(setup: &Setup, command: &str) -> Option<String> {
    let folder = setup.driver_places.iter().find(|folder| folder.role == Role::System);
    folder.map_or_else(|| as_root(command), |folder| as_root_on(std_path(&folder.path), command))
}

impl Entry<'_> {
    /// What the tool's commands call it. A layer needs its ending, as a driver may have its name.
    fn typed_name(&self) -> &OsStr {
        match self.setup.place(self.id).file_name() {
            Some(file) if self.setup.layers.contains(&self.id) => file,
            _ => self.setup.name(self.id),
        }
    }

    /// `ocl-loader disable`, if that reaches the folder that the entry is in.
    fn disable(&self) -> Option<String> {
        let name = self.typed_name();
        match self.setup.role(self.id)? {
            Role::System if self.setup.has_other_loader() => {
                on_system_folder(self.setup, &shell::tool_on("disable --system", name))
            }
            Role::User | Role::Prefix | Role::System => Some(shell::tool_on("disable", name)),
            _ => None,
        }
    }

    /// Makes the entry's file name this library and nothing else. The old file is kept with a `~`.
    pub fn rewrite(&self, library: &Path) -> Option<String> {
        if self.setup.registration(self.id).origin != Origin::Stored {
            return None;
        }
        let file = self.setup.place(self.id);
        // A plain backup would replace an earlier one.
        let backup = if exists(&with_ending(file, "~")) { "--backup=numbered" } else { "-b" };
        let install = with_rights_to(
            file,
            &format!("install {backup} -m 644 /dev/stdin {}", shell::quote(file)),
        )?;
        Some(format!("printf '%s\\n' {} | {install}", shell::quote(library)))
    }

    /// Makes the entry name this library: by a file in the user's folder that overrides it, where
    /// the loader reads that, and else by rewriting its own file.
    pub(super) fn point_to(&self, library: &Path) -> Option<String> {
        let can_override =
            self.setup.drivers.contains(&self.id) && self.setup.role(self.id) == Some(Role::System);
        if !can_override {
            return self.rewrite(library);
        }
        let add = format!("add --name={}", shell::quote(self.setup.name(self.id)));
        let add = shell::tool_on(&add, library);
        if self.setup.has_other_loader() {
            self.rewrite(library).or_else(|| shell::with_our_loader(Some(&add)))
        } else {
            Some(add)
        }
    }

    fn enable(&self) -> Option<String> {
        let name = self.typed_name();
        match self.setup.role(self.id)? {
            Role::User => Some(shell::tool_on("enable", name)),
            Role::System => on_system_folder(self.setup, &shell::tool_on("enable --system", name)),
            _ => None,
        }
    }

    pub(super) fn turn_off(&self, finding: Finding) -> Finding {
        let (setup, place) = (self.setup, self.setup.place(self.id));
        let is_driver = setup.drivers.contains(&self.id);
        match (self.disable(), setup.registration(self.id).origin) {
            (Some(disable), _) => finding.fix(disable),
            (None, Origin::Stored) if setup.has_other_loader() || !is_driver => {
                let file = shell::quote(place);
                match with_rights_to(place, &format!("mv -n -- {file} {file}.disabled")) {
                    Some(rename) => finding.fix(rename),
                    None if is_driver => self.turn_off_by_variable(finding),
                    None => finding,
                }
            }
            (None, _) => self.turn_off_by_variable(finding),
        }
    }

    pub(super) fn explain_omission(&self, omission: &Omission, finding: Finding) -> Finding {
        match omission {
            Omission::TurnedOff => finding.fix(self.enable()),
            Omission::Broken(Defect::Unreadable(Error::DENIED)) => {
                let file = self.setup.place(self.id);
                finding.fix(as_root_on(file, &format!("chmod a+r -- {}", shell::quote(file))))
            }
            Omission::Broken(Defect::Utf16) => finding.detail("save it again as UTF-8"),
            Omission::Broken(_) => self.blame_variable_if_missing(finding),
            _ => finding,
        }
    }
}
