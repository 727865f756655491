//! Temporary folders, which are removed also when a signal ends the tool.

use crate::sweeper::Sweeper;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::TempDir;

pub(crate) const PREFIX: &str = "ocl-loader-";

struct Folder {
    directory: TempDir,
    _sweeper: Option<Sweeper>,
}

static FOLDERS: Mutex<Vec<Folder>> = Mutex::new(Vec::new());

fn folders() -> MutexGuard<'static, Vec<Folder>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every such folder, for when the tool is about to end without running destructors.
pub fn remove_all() {
    folders().clear();
}

/// A folder that only this user can enter. It is removed when this is dropped.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::inside(&std::env::temp_dir())
    }

    /// On Windows it is always swept, since no handler runs there when the tool is ended.
    pub fn inside(parent: &Path) -> Result<Self> {
        Self::create(parent, cfg!(windows))
    }

    /// A folder for the user's data, which a second process removes even if the tool is killed.
    pub fn swept() -> Result<Self> {
        Self::create(&std::env::temp_dir(), true)
    }

    /// A folder inside another, which is removed with that one at the latest.
    pub fn within(parent: &Self) -> Result<Self> {
        Self::create(&parent.0, false)
    }

    fn create(parent: &Path, is_swept: bool) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        {
            crate::unix::signals::listen()?;
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        }
        let mut folders = folders();
        let folder = builder.prefix(PREFIX).tempdir_in(parent);
        let folder =
            folder.with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        let path = folder.path().into();
        let sweeper = if is_swept { Some(Sweeper::start(folder.path())?) } else { None };
        folders.push(Folder { directory: folder, _sweeper: sweeper });
        Ok(Self(path))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        folders().retain(|folder| folder.directory.path() != self.0);
    }
}
