//! Where `.icd` and `.lay` files are looked for.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::{Settings, Variable, os};
use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Prefix,
    System,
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
    Unreadable(os::Error),
    WorldWritable,
    ForeignOwner,
}

impl From<os::Error> for Problem {
    fn from(error: os::Error) -> Self {
        if error == os::Error::NOT_FOUND { Self::Missing } else { Self::Unreadable(error) }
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

impl Folder {
    pub fn new(path: PathBuf, role: Role) -> Self {
        Self { path, role, problem: None }
    }

    /// For a folder that nobody configured, where a planted file would be a surprise.
    fn if_trusted(path: PathBuf, role: Role, loader: Option<&Path>) -> Self {
        let problem = match os::Status::of(&path) {
            Err(error) => Some(error.into()),
            Ok(folder) if folder.world_writable => Some(Problem::WorldWritable),
            Ok(folder) if folder.belongs_to_root_or_us() => None,
            Ok(folder) => {
                let loader = loader.and_then(|loader| os::Status::of(loader).ok());
                loader
                    .is_none_or(|loader| loader.owner != folder.owner)
                    .then_some(Problem::ForeignOwner)
            }
        };
        Self { path, role, problem }
    }
}

pub fn user_folder(settings: &Settings) -> Option<PathBuf> {
    let absolute =
        |variable| settings.get(variable).map(Path::new).filter(|path| path.is_absolute());
    match absolute(Variable::ConfigHome) {
        Some(config) => Some(os::child(config, b"OpenCL/vendors")),
        None => Some(os::child(absolute(Variable::Home)?, b".config/OpenCL/vendors")),
    }
}

fn prefix_folder(loader: &Path) -> Option<PathBuf> {
    // A multiarch folder is the system's, which saves most programs the look at the real path.
    if os::file_name(loader.parent()?).windows(7).any(|part| part == b"-linux-") {
        return None;
    }
    let beside = |loader: &Path| {
        let lib = loader.parent().filter(|lib| matches!(os::file_name(lib), b"lib" | b"lib64"))?;
        Some(lib.with_file_name("etc/OpenCL/vendors"))
    };
    // A link, or a run path such as $ORIGIN/../.., hides the name of the folder.
    beside(loader).or_else(|| beside(&os::real_path(loader)?))
}

pub fn system_folders() -> Vec<PathBuf> {
    os::split_paths(os::SYSTEM_VENDOR_FOLDERS.as_bytes())
}

fn named_or(
    settings: &Settings,
    variable: Variable,
    defaults: impl FnOnce() -> Vec<Folder>,
) -> Vec<Folder> {
    let named = settings.paths(variable);
    if named.is_empty() {
        return defaults();
    }
    named.into_iter().map(|path| Folder::new(path, Role::Named(variable))).collect()
}

/// The folders of `.icd` files, highest priority first.
pub fn vendor_folders(settings: &Settings) -> Vec<Folder> {
    named_or(settings, Variable::VendorPath, || {
        let (loader, system) = (settings.loader.as_deref(), system_folders());
        let prefix = loader.and_then(prefix_folder).filter(|prefix| !system.contains(prefix));
        let mut folders = Vec::new();
        folders
            .extend(user_folder(settings).map(|path| Folder::if_trusted(path, Role::User, None)));
        folders.extend(prefix.map(|path| Folder::if_trusted(path, Role::Prefix, loader)));
        folders.extend(system.into_iter().map(|path| Folder::new(path, Role::System)));
        folders
    })
}

/// The folders of `.lay` files, highest priority first.
pub fn layer_folders(settings: &Settings) -> Vec<Folder> {
    named_or(settings, Variable::LayerPath, || {
        let system = os::split_paths(os::SYSTEM_LAYER_FOLDERS.as_bytes());
        system.into_iter().map(|path| Folder::new(path, Role::System)).collect()
    })
}
