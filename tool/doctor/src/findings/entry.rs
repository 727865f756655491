//! The driver or layer that a finding is about. Each system adds the fixes that change its files or
//! keys.

use super::Finding;
use ocl_loader_os::{Origin, Variable};
use ocl_loader_probe::Id;
use ocl_loader_probe::setup::Setup;
use ocl_loader_process::environment;
use ocl_loader_process::paths::std_path;
use ocl_loader_terminal::shell;

/// Offers a command that only our loader obeys, with the switch to our loader where that is needed.
pub fn needing_our_loader(setup: &Setup, finding: Finding, command: String) -> Finding {
    match shell::with_our_loader(Some(&command)) {
        Some(both) if setup.has_other_loader() => {
            finding.detail("the fix needs ocl-loader, and gives it to this shell").fix(both)
        }
        _ => finding.fix(command),
    }
}

/// One of the drivers and layers that a set-up lists.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub setup: &'a Setup,
    pub id: Id,
}

impl Entry<'_> {
    /// Turns the entry off for the programs of this shell only.
    pub fn turn_off_by_variable(&self, finding: Finding) -> Finding {
        let setup = self.setup;
        if setup.drivers.contains(&self.id) {
            let disable = shell::export(Variable::Disable.name(), setup.disabling([self.id]));
            return needing_our_loader(setup, finding, disable);
        }
        let layers = setup.settings.paths(Variable::Layers);
        let others =
            layers.iter().map(|path| std_path(path)).filter(|path| *path != setup.place(self.id));
        finding.fix(shell::export(Variable::Layers.name(), environment::list(others)))
    }

    /// Says which entry the finding is about.
    pub fn label(&self, finding: Finding) -> Finding {
        let registration = self.setup.registration(self.id);
        let file = match registration.origin {
            Origin::Stored => registration.place.to_string_lossy().into(),
            Origin::Variable(variable) => variable.name().into(),
        };
        let library = registration.library.as_ref().map(|library| library.to_string_lossy().into());
        Finding {
            name: Some(self.setup.name(self.id).to_string_lossy().into()),
            file: Some(file),
            library,
            ..finding
        }
    }
}
