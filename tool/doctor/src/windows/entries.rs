//! What is wrong with one driver or layer, and the commands that change its registry value.

use super::{load_error, stale_dlls};
use crate::findings::entry::Entry;
use crate::findings::{Finding, filters};
use crate::knowledge::DRIVERS;
use crate::system::FailingDriver;
use anyhow::Result;
use ocl_loader_os::windows::paths::typed;
use ocl_loader_os::windows::registry::Key;
use ocl_loader_os::windows::sources::{LAYERS_KEY, VENDORS_KEY};
use ocl_loader_os::{Defect, Omission};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_terminal::shell;
use std::path::Path;

/// Sets a value to a number, or deletes it, in the view of the registry that this process has.
pub fn edit_registry(key: &str, value: &str, number: Option<u32>) -> String {
    let (value, view) = (shell::quote(value), usize::BITS);
    shell::as_root(&match number {
        Some(number) => format!("reg add {key} /v {value} /t REG_DWORD /d {number} /f /reg:{view}"),
        None => format!("reg delete {key} /v {value} /f /reg:{view}"),
    })
}

impl Entry<'_> {
    /// The command that sets or deletes this entry's value, if it is in the `Vendors` or `Layers` key.
    fn edit_value(&self, number: Option<u32>) -> Option<String> {
        let registration = self.setup.registration(self.id);
        let key = [VENDORS_KEY, LAYERS_KEY]
            .into_iter()
            .find(|key| registration.place.as_bytes() == key.as_bytes())?;
        let mut names = Key::open(key).ok()?.values().into_iter().map(|value| value.name);
        let name = names.find(|name| Some(typed(name.as_bytes())) == registration.library)?;
        // Windows PowerShell drops the quotes inside an argument.
        (!name.contains('"')).then(|| edit_registry(key, &name, number))
    }

    pub(super) fn explain_load_error(&self, library: &Path, error: &str) -> Finding {
        let finding = load_error::explain(library, error);
        match self.edit_value(None) {
            Some(delete) if finding.verdict == Verdict::DeadPath => finding
                .detail("a driver that is gone has left its registry value behind")
                .fix(delete),
            _ => finding,
        }
    }

    pub(super) fn explain_not_found(&self, finding: Finding) -> Finding {
        let library = self.setup.registration(self.id).library.as_ref();
        if library.is_some_and(|name| name.as_bytes().contains(&b'%')) {
            let message = "the name has a variable in it, which no loader expands";
            return finding.recast(Verdict::Mistyped, message);
        }
        finding
    }

    pub(super) fn explain_omission(&self, omission: &Omission, finding: Finding) -> Finding {
        match omission {
            Omission::Broken(Defect::NotANumber) => {
                Finding { verdict: Verdict::BadValue, ..finding }
            }
            _ => finding,
        }
        .fix(self.edit_value(Some(0)))
    }

    /// A driver's value is set to 1. A layer's number is its priority, so its value is deleted.
    pub(super) fn turn_off(&self, finding: Finding) -> Finding {
        match self.edit_value(self.setup.drivers.contains(&self.id).then_some(1)) {
            Some(command) => finding.fix(command),
            None => self.turn_off_by_variable(finding),
        }
    }
}

impl FailingDriver<'_> {
    pub(super) fn explain(&self, mut finding: Finding) -> Result<Finding> {
        if self.trial.death.is_none() {
            finding = finding.with_printed(&self.trial.printed);
        }
        if finding.verdict == Verdict::LoadFailed {
            // Windows catches a crash in a DLL's start-up code, and only fails the load.
            let exception = self.trial.trace.0.last_exception.as_ref();
            finding.details.extend(exception.and_then(|exception| {
                let (code, module) = (exception.code, exception.module()?.display());
                Some(format!("the exception {code:#010X} was raised in {module}"))
            }));
        }
        let variables = Vec::from_iter(DRIVERS.iter().flat_map(|driver| driver.filters).copied());
        if finding.verdict.means_no_device() {
            filters::blame(&mut finding, &variables, self.candidate, &self.prober)?;
        }
        if finding.fix.is_none() {
            finding = stale_dlls::blame(self, finding)?;
        }
        Ok(self.coverage.with_owner(self.candidate.library(), finding))
    }
}
