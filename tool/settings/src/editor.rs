//! Changes to a folder of settings. Each is atomic, and none loses a file.

use crate::rights::{self, Rights};
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_process::paths::{exists, with_ending};
use ocl_loader_process::sharing::FolderLock;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Every holder keeps the lock for a few system calls.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// The sole right to change a folder, for as long as this lives.
pub struct Editor {
    _lock: Option<FolderLock>,
    _rights: Rights,
}

impl Editor {
    /// Makes the folder if it is missing.
    pub fn open(folder: &Path, is_users: bool) -> Result<Self> {
        let rights = Rights::to_change(folder, is_users)?;
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self { _lock: lock(folder)?, _rights: rights })
    }

    /// Puts a whole file in place, over any that is there.
    pub fn write(&self, path: &Path, content: &[u8]) -> Result<()> {
        let draft = with_ending(path, ".ocl-loader-draft");
        let write = || {
            // One that is there is from a command that was killed, since we have the lock.
            let _ = fs::remove_file(&draft);
            let mut file = File::create_new(&draft)?;
            path.metadata().iter().try_for_each(|old| rights::inherit(&file, old))?;
            file.write_all(content)?;
            file.sync_all()?;
            fs::rename(&draft, path)
        };
        let written = write().inspect_err(|_| _ = fs::remove_file(&draft));
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// The same under several names, as one file, so that a process loads it only once.
    pub fn write_linked(&self, paths: &[PathBuf], content: &[u8]) -> Result<()> {
        paths.iter().filter_map(|path| path.parent()).try_for_each(fs::create_dir_all)?;
        let [first, others @ ..] = paths else { return Ok(()) };
        self.write(first, content)?;
        for other in others {
            let _ = fs::remove_file(other);
            fs::hard_link(first, other)
                .with_context(|| format!("cannot write {}", other.display()))?;
        }
        Ok(())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        ensure!(!exists(to), "{} is in the way", to.display());
        fs::rename(from, to)
            .with_context(|| format!("cannot rename {} to {}", from.display(), to.display()))
    }

    pub fn delete(&self, path: &Path) -> Result<()> {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    }

    /// Moves a file of the entry `entry` to a name that no loader reads, and returns that name.
    pub fn retire(&self, path: &Path, entry: &Path) -> Result<PathBuf> {
        let (mut kept, mut serial) = (with_ending(entry, ".removed"), 1);
        while exists(&kept) {
            serial += 1;
            kept = with_ending(entry, format!(".removed.{serial}"));
        }
        self.rename(path, &kept).map(|()| kept)
    }
}

/// Gives `None` on a file system that has no such lock.
fn lock(folder: &Path) -> Result<Option<FolderLock>> {
    let began = Instant::now();
    while began.elapsed() < LOCK_PATIENCE {
        match FolderLock::take(folder) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            result => return Ok(result.ok()),
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    bail!("another process has kept {} locked for {} s", folder.display(), LOCK_PATIENCE.as_secs())
}
