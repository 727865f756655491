//! Commands that change an entry, in a form that works for the loader that programs get.

use super::access::may_write;
use super::load_error;
use crate::findings::Finding;
use crate::findings::fixes::Fixes;
use ocl_loader_os::unix::files::Error;
use ocl_loader_os::unix::folders::Role;
use ocl_loader_os::{Defect, Omission, Origin};
use ocl_loader_probe::setup::Setup;
use ocl_loader_process::libraries::OUR_ARCHITECTURE;
use ocl_loader_terminal::shell;
use std::path::Path;

/// Registers a library where programs will find it.
pub fn add(setup: &Setup, library: &Path) -> String {
    match setup.has_other_loader() {
        true => shell::as_root(&shell::tool_on("add --system", library)),
        false => shell::tool_on("add", library),
    }
}

/// With `sudo`, unless the user may change what is in the file's folder.
pub fn with_rights_to(file: &Path, command: &str) -> String {
    if may_write(file.parent().unwrap_or(file)) { command.into() } else { shell::as_root(command) }
}

impl Fixes<'_> {
    /// A subcommand on this entry, where the tool's commands reach it.
    fn command(&self, verb: &str) -> Option<String> {
        let name = self.setup.name(self.id);
        let name = if self.setup.layers.contains(&self.id) {
            self.setup.place(self.id).file_name()?
        } else {
            name
        };
        match self.setup.role(self.id)? {
            Role::System if self.setup.has_other_loader() => {
                Some(shell::as_root(&shell::tool_on(&format!("{verb} --system"), name)))
            }
            Role::User | Role::Prefix | Role::System => Some(shell::tool_on(verb, name)),
            _ => None,
        }
    }

    /// Makes the entry's file name this library and nothing else. The old file is kept with a `~`.
    pub fn rewrite(&self, library: &Path) -> Option<String> {
        let file = self.setup.place(self.id);
        let install =
            with_rights_to(file, &format!("install -b -m 644 /dev/stdin {}", shell::quote(file)));
        (self.setup.record(self.id).origin == Origin::Stored)
            .then(|| format!("printf '%s\\n' {} | {install}", shell::quote(library)))
    }

    /// The same without root, where a file in the user's folder can stand in front of it.
    fn point_to(&self, library: &Path) -> Option<String> {
        let can_override =
            self.setup.drivers.contains(&self.id) && self.setup.role(self.id) == Some(Role::System);
        if can_override && !self.setup.has_other_loader() {
            return Some(shell::tool_on(
                &format!("add --name={}", shell::quote(self.setup.name(self.id))),
                library,
            ));
        }
        self.rewrite(library)
    }

    fn enable(&self) -> Option<String> {
        let name =
            self.setup.place(self.id).file_name().filter(|_| self.setup.layers.contains(&self.id));
        let name = name.unwrap_or(self.setup.name(self.id));
        match self.setup.role(self.id)? {
            Role::User => Some(shell::tool_on("enable", name)),
            Role::System => Some(shell::as_root(&shell::tool_on("enable --system", name))),
            _ => None,
        }
    }

    pub(super) fn turn_off(&self, finding: Finding) -> Finding {
        let (setup, place) = (self.setup, self.setup.place(self.id));
        let is_driver = setup.drivers.contains(&self.id);
        match (self.command("disable"), setup.record(self.id).origin) {
            (Some(disable), _) => finding.fix(disable),
            (None, Origin::Stored) if setup.has_other_loader() || !is_driver => {
                let file = shell::quote(place);
                finding.fix(with_rights_to(place, &format!("mv -n -- {file} {file}.disabled")))
            }
            (None, _) => self.turn_off_by_variable(finding),
        }
    }

    pub(super) fn explain_load_error(&self, library: &Path, text: &str) -> Finding {
        load_error::explain(library, text, OUR_ARCHITECTURE.as_deref(), &|copy| self.point_to(copy))
    }

    pub(super) fn explain_omission(&self, omission: &Omission, finding: Finding) -> Finding {
        match omission {
            Omission::TurnedOff => finding.fix(self.enable()),
            Omission::Broken(Defect::Unreadable(Error::DENIED)) => {
                let file = shell::quote(self.setup.place(self.id));
                finding.fix(shell::as_root(&format!("chmod a+r -- {file}")))
            }
            Omission::Broken(Defect::Utf16) => finding.detail("save it again as UTF-8"),
            _ => finding,
        }
    }
}
