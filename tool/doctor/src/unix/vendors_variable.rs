//! `OCL_ICD_VENDORS` and `OPENCL_VENDOR_PATH`, which replace the usual folders of `.icd` files. One
//! that is left over from another set-up hides every driver.

use super::folders;
use crate::findings::Finding;
use crate::findings::entry::Entry;
use ocl_loader_os::unix::folders::{Folder, Problem};
use ocl_loader_os::{Origin, Variable};
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::paths::{exists, std_path};
use ocl_loader_process::{environment, libraries};
use ocl_loader_terminal::shell;
use std::path::Path;

/// The command that takes one path out of the variable's list.
fn without(setup: &Setup, variable: Variable, unwanted: &Path) -> String {
    let paths = setup.settings.paths(variable);
    let others = paths.iter().map(|path| std_path(path)).filter(|path| *path != unwanted);
    match environment::list(others) {
        others if others.is_empty() => shell::unset(variable.name()),
        others => shell::export(variable.name(), others),
    }
}

impl Entry<'_> {
    /// Whether it is an item of `OCL_ICD_VENDORS`, and no file has that name. The loader takes such
    /// an item for a library or an `.icd` file, though a folder may have been meant.
    fn is_missing_item(&self) -> bool {
        let (setup, place) = (self.setup, self.setup.place(self.id));
        let is_there = match setup.registration(self.id).origin {
            Origin::Stored => exists(place),
            Origin::Variable(_) => {
                setup.library(self.id).and_then(|library| libraries::resolve(&library)).is_some()
            }
        };
        let items = setup.settings.paths(Variable::Vendors);
        !is_there && items.iter().any(|item| std_path(item) == place)
    }

    /// Such an entry has no file to mend or to turn off, so it is the variable that needs the fix.
    pub(super) fn blame_variable_if_missing(&self, finding: Finding) -> Finding {
        if finding.fix.is_some() || !self.is_missing_item() {
            return finding;
        }
        finding
            .detail(format_args!(
                "{} names it in place of the usual folders",
                Variable::Vendors.name()
            ))
            .fix(without(self.setup, Variable::Vendors, self.setup.place(self.id)))
    }
}

/// Why the variable, which this set-up has, leads to no driver.
pub fn findings(setup: &Setup, variable: Variable) -> Vec<Finding> {
    let is_missing = |folder: &&Folder| matches!(folder.problem, Some(Problem::Missing));
    let folders =
        setup.driver_places.iter().filter(is_missing).map(|folder| std_path(&folder.path));
    let files = setup.drivers.clone().filter(|id| Entry { setup, id: *id }.is_missing_item());
    let describe = |path: &Path| {
        let message = format!("{} names {}, which does not exist", variable.name(), path.display());
        Finding::problem(Verdict::NoFolder, message).fix(without(setup, variable, path))
    };
    let missing = Vec::from_iter(folders.chain(files.map(|id| setup.place(id))).map(describe));
    if missing.is_empty() { Vec::from_iter(folders::no_entries(setup)) } else { missing }
}
