//! The folders of `.icd` and `.lay` files, as a set-up has them.

use crate::prober::Id;
use crate::setup::{Setup, is_general};
use ocl_loader_os::Variable;
use ocl_loader_os::unix::entry_file;
use ocl_loader_os::unix::folders::Role;
use ocl_loader_process::paths::{loader_path, std_path, with_ending};
use std::path::{Path, PathBuf};

/// Where `disable` keeps an entry's file while a mask (a file that names no library) replaces it.
pub fn stash_of(file: &Path) -> PathBuf {
    with_ending(file, ".disabled")
}

/// The library of the file that this mask stands in for.
pub fn disabled_library(mask: &Path) -> Option<PathBuf> {
    entry_file::read(&loader_path(stash_of(mask)), None)
        .ok()
        .map(|library| std_path(&library).into())
}

impl Setup {
    /// The set-up that programs have when no variable names other folders.
    pub fn of_default_folders() -> Self {
        Self::new(
            None,
            |variable| {
                if is_general(variable) { std::env::var_os(variable.name()) } else { None }
            },
        )
    }

    /// The folder that the entry's file was found in.
    pub fn role(&self, id: Id) -> Option<Role> {
        let mut folders = self.driver_places.iter().chain(&self.layer_places);
        folders
            .find(|folder| self.place(id).parent() == Some(std_path(&folder.path)))
            .map(|folder| folder.role)
    }

    /// The variable that keeps the loader from reading the user's folder, if one does.
    pub fn replaces_folders(&self) -> Option<Variable> {
        [Variable::Vendors, Variable::VendorPath]
            .into_iter()
            .find(|variable| !self.settings.paths(*variable).is_empty())
    }
}
