//! Changes to a folder of settings. None loses a file, and only the change of a file with
//! several hard links is not atomic.

use crate::rights::{self, Rights};
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_process::paths::{exists, with_ending};
use ocl_loader_process::sharing::FolderLock;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tempfile::{NamedTempFile, TempPath};

/// How long to wait for another command. That is ample, as each holds the lock only briefly.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// The sole right to change a folder, for as long as this lives.
pub struct Editor {
    _lock: Option<FolderLock>,
    _rights: Rights,
}

impl Editor {
    /// Makes the folder if it is missing. In a user's folder (`is_users`), root acts as its owner.
    pub fn open(folder: &Path, is_users: bool) -> Result<Self> {
        let rights = Rights::to_change(folder, is_users)?;
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(Self { _lock: lock(folder)?, _rights: rights })
    }

    /// Makes a new file. Fails if anything has that name, even a link that leads nowhere.
    pub fn create(&self, path: &Path, content: &[u8]) -> Result<()> {
        let create = || Ok(draft(path, content, None)?.persist_noclobber(path)?);
        cannot_write(path, create())
    }

    /// Changes the content of a user's file, and keeps its mode, its owner and all links to it.
    ///
    /// Refuses what is not meant to be changed: a read-only file, or a device such as `/dev/null`.
    pub fn update(&self, path: &Path, content: &[u8]) -> Result<()> {
        let update = || {
            let real = path.canonicalize()?;
            let old = real.metadata()?;
            ensure!(old.is_file(), "it leads to {}, which is no regular file", real.display());
            ensure!(!old.permissions().readonly(), "it is read-only");
            // A rename asks only for rights to the folder, so this checks those to the file.
            let mut file = File::options().write(true).open(&real)?;
            let draft = draft(&real, content, Some(&old))?;
            if !rights::has_hard_links(&old) {
                drop(file);
                return Ok(draft.persist(&real)?);
            }
            // A rename would leave the other hard links with the old content, so the file is
            // written in place. Writing the draft has shown that the disk has room.
            drop(draft);
            file.write_all(content)?;
            file.set_len(content.len() as u64)?;
            Ok(file.sync_all()?)
        };
        cannot_write(path, update())
    }

    /// Puts one of the tool's own libraries in place, as one file under several names, so that a
    /// process loads it only once.
    ///
    /// Each name is switched in one step, and no link is followed. So a running program keeps the
    /// file that it has mapped, and a starting one never finds a name missing.
    pub fn install(&self, paths: &[PathBuf], content: &[u8]) -> Result<()> {
        let [first, others @ ..] = paths else { return Ok(()) };
        paths.iter().filter_map(|path| path.parent()).try_for_each(fs::create_dir_all)?;
        let write = || Ok(draft(first, content, None)?.persist(first)?);
        cannot_write(first, write())?;
        for other in others {
            let link = || {
                let link = make_beside(other, |name| fs::hard_link(first, name))?;
                Ok(link.into_temp_path().persist(other)?)
            };
            cannot_write(other, link())?;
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

fn cannot_write(path: &Path, result: Result<()>) -> Result<()> {
    result.with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a temporary file in the folder of `path`, under a name that no loader reads.
fn make_beside<T>(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> Result<NamedTempFile<T>> {
    let folder = path.parent().context("it is in no folder")?;
    Ok(tempfile::Builder::new().prefix(".ocl-loader-").make_in(folder, make)?)
}

/// A complete file, ready to be renamed to `path`. It has the mode and owner of `old`, if given.
fn draft(path: &Path, content: &[u8], old: Option<&Metadata>) -> Result<TempPath> {
    // `tempfile` by itself would make a file that only its owner can read.
    let (mut file, draft) = make_beside(path, |name| File::create_new(name))?.into_parts();
    if let Some(old) = old {
        rights::inherit(&file, old)?;
    }
    file.write_all(content)?;
    file.sync_all()?;
    Ok(draft)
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
