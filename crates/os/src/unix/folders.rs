//! Where `.icd` and `.lay` files are looked for.

#![forbid(unsafe_code)]

use super::files::{self, Error, FolderEntry, Status};
use crate::prelude::*;
use crate::{Settings, Variable};
use core::fmt;

/// Colon list. A packager replaces it by setting the variable for the build.
const SYSTEM_VENDOR_FOLDERS: &str = match option_env!("OCL_LOADER_VENDOR_DIRS") {
    Some(folders) => folders,
    None if cfg!(target_os = "freebsd") => {
        "/usr/local/etc/OpenCL/vendors:/usr/local/share/OpenCL/vendors"
    }
    None => "/etc/OpenCL/vendors:/usr/share/OpenCL/vendors",
};

/// Colon list. A packager replaces it by setting the variable for the build.
const SYSTEM_LAYER_FOLDERS: &str = match option_env!("OCL_LOADER_LAYER_DIRS") {
    Some(folders) => folders,
    None if cfg!(target_os = "freebsd") => "/usr/local/etc/OpenCL/layers",
    None => "/etc/OpenCL/layers",
};

/// Colon list. A packager replaces it by setting the variable for the build.
const SYSTEM_CHOICE_FOLDERS: &str = match option_env!("OCL_LOADER_CHOICE_DIRS") {
    Some(folders) => folders,
    None if cfg!(target_os = "freebsd") => "/usr/local/etc/OpenCL/choices",
    None => "/etc/OpenCL/choices",
};

/// Why a folder is searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    /// The one that belongs to the prefix in which our loader is installed.
    Prefix,
    /// The prefix folder of a loader that ours replaces. See `Settings::replaced`.
    Inherited,
    /// The folder of a replaced loader that came in a Python wheel, with drivers and `.icd` files.
    Bundled,
    System,
    /// This variable names it, in place of all the others.
    Named(Variable),
}

pub struct Folder {
    pub path: PathBuf,
    pub role: Role,
    /// Set when the folder was not, or could not be, read.
    pub problem: Option<Problem>,
}

#[derive(Debug)]
pub enum Problem {
    Missing,
    Unreadable(Error),
    WorldWritable,
    ForeignOwner,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        if error == Error::NOT_FOUND { Self::Missing } else { Self::Unreadable(error) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => out.write_str("no such folder"),
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::WorldWritable => out.write_str("ignored, because everyone can write to it"),
            Self::ForeignOwner => out.write_str("ignored, because it belongs to another user"),
        }
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let outcome: &dyn fmt::Display =
            self.problem.as_ref().map_or(&"searched", |problem| problem);
        write!(out, "{}: {outcome}", self.path.display())
    }
}

impl Folder {
    pub fn new(path: PathBuf, role: Role) -> Self {
        Self { path, role, problem: None }
    }

    /// Visits the files with this ending: the path of each, and its name in the listing.
    pub(super) fn scan(&mut self, ending: &[u8], visit: &mut dyn FnMut(PathBuf, FolderEntry)) {
        let visit = &mut |listed: FolderEntry| {
            if listed.name().ends_with(ending) {
                visit(files::child(&self.path, listed.name()), listed);
            }
        };
        if self.problem.is_none() {
            self.problem = files::list_folder(&self.path, visit).err().map(Into::into);
        }
    }

    /// It is normal for a default folder to be missing.
    pub fn is_at_fault(&self) -> bool {
        match self.problem {
            Some(Problem::Missing) => matches!(self.role, Role::Named(_)),
            _ => self.problem.is_some(),
        }
    }

    /// For a folder that is searched by default: it is ignored if another user could put files
    /// there. The owner of `loader` is trusted too, who could as well replace that file.
    fn if_trusted(path: PathBuf, role: Role, loader: Option<&Path>) -> Self {
        let problem = match Status::of(&path) {
            Err(error) => Some(error.into()),
            Ok(folder) if folder.world_writable => Some(Problem::WorldWritable),
            Ok(folder) if folder.belongs_to_root_or_us() => None,
            Ok(folder) => {
                let loader = loader.and_then(|loader| Status::of(loader).ok());
                loader
                    .is_none_or(|loader| loader.owner != folder.owner)
                    .then_some(Problem::ForeignOwner)
            }
        };
        Self { path, role, problem }
    }
}

/// One of the user's own folders, by its name.
fn user_folder(settings: &Settings, name: &[u8]) -> Option<Folder> {
    let absolute =
        |variable| settings.get(variable).map(Path::new).filter(|path| files::is_absolute(path));
    let parent = match absolute(Variable::ConfigHome) {
        Some(config) => files::child(config, b"OpenCL"),
        None => files::child(absolute(Variable::Home)?, b".config/OpenCL"),
    };
    Some(Folder::if_trusted(files::child(&parent, name), Role::User, None))
}

/// `PREFIX/etc/OpenCL/vendors` for a loader in `PREFIX/lib`, as in a conda environment.
fn prefix_folder(loader: &Path) -> Option<PathBuf> {
    // A multiarch folder, such as x86_64-linux-gnu, is the system's and has no prefix of its own.
    // Knowing that saves most programs a `realpath`.
    if files::file_name(files::parent(loader)?).windows(7).any(|part| part == b"-linux-") {
        return None;
    }
    let beside = |loader: &Path| {
        let lib = files::parent(loader)
            .filter(|lib| matches!(files::file_name(lib), b"lib" | b"lib64"))?;
        Some(files::child(files::parent(lib)?, b"etc/OpenCL/vendors"))
    };
    // A link, or a run path such as $ORIGIN/../.., hides the name of the folder.
    beside(loader).or_else(|| beside(&files::real_path(loader)?))
}

/// The user's folder of this name, those that `between` adds, and the system's.
fn default_folders(
    settings: &Settings,
    name: &[u8],
    system: &str,
    between: &dyn Fn(&mut Vec<Folder>),
) -> Vec<Folder> {
    let mut folders = Vec::from_iter(user_folder(settings, name));
    between(&mut folders);
    for path in files::split_paths(system.as_bytes()) {
        folders.retain(|folder| folder.path.as_bytes() != path.as_bytes());
        folders.push(Folder::new(path, Role::System));
    }
    folders
}

fn named(settings: &Settings, variable: Variable) -> Option<Vec<Folder>> {
    let paths = settings.paths(variable).into_iter();
    (paths.len() > 0).then(|| paths.map(|path| Folder::new(path, Role::Named(variable))).collect())
}

/// The folders of `.icd` files, highest priority first.
pub fn vendor_folders(settings: &Settings) -> Vec<Folder> {
    let add_prefixes = |folders: &mut Vec<Folder>| {
        let mut add = |path: Option<PathBuf>, role, loader| {
            let is_new = |path: &PathBuf| {
                folders.iter().all(|folder| folder.path.as_bytes() != path.as_bytes())
            };
            folders.extend(
                path.filter(is_new).map(|path| Folder::if_trusted(path, role, Some(loader))),
            );
        };
        if let Some(loader) = &settings.loader {
            add(prefix_folder(loader), Role::Prefix, loader);
        }
        for loader in &settings.replaced {
            add(prefix_folder(loader), Role::Inherited, loader);
        }
    };
    named(settings, Variable::VendorPath).unwrap_or_else(|| {
        default_folders(settings, b"vendors", SYSTEM_VENDOR_FOLDERS, &add_prefixes)
    })
}

/// The folder of this loader, if it came in a Python wheel.
pub(super) fn bundled_folder(loader: &Path) -> Option<Folder> {
    // Wheels give their libraries a name with a hash.
    if !files::file_name(loader).starts_with(b"libOpenCL-") {
        return None;
    }
    Some(Folder::if_trusted(files::parent(loader)?.to_path_buf(), Role::Bundled, Some(loader)))
}

/// The folders of `.lay` files, highest priority first.
pub fn layer_folders(settings: &Settings) -> Vec<Folder> {
    named(settings, Variable::LayerPath)
        .unwrap_or_else(|| default_folders(settings, b"layers", SYSTEM_LAYER_FOLDERS, &|_| {}))
}

/// The folders of stored choices, highest priority first.
pub fn choice_folders(settings: &Settings) -> Vec<Folder> {
    default_folders(settings, b"choices", SYSTEM_CHOICE_FOLDERS, &|_| {})
}
