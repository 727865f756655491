//! Shared memory on Windows: each process maps a new file in the tool's temporary folder.
//!
//! The address is that folder. The common block is a file that goes when the tool does, so a process
//! that comes later makes nothing.

use super::check;
use super::sharing::{now, self_deleting, temporary};
use crate::channel::{Message, SharedWords};
use crate::scratch::Scratch;
use anyhow::{Context, Result};
use memmap2::MmapRaw;
use std::fs::{self, File};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use windows_sys::Win32::Storage::FileSystem::LockFile;

const COMMON: &str = "common";
/// Exists for as long as the tool runs, since no other process opens it.
const ALIVE: &str = "alive";
/// The ending of a process's file once that is whole.
const READY: &str = "ready";

/// A process that has connected. It holds a lock on its file, which the system drops at its end.
pub struct Peer {
    pub id: u32,
    file: File,
    has_ended: bool,
}

fn lock(file: &File) -> io::Result<()> {
    /// The high half of the offset of the byte that is locked, far past any file's end.
    const FAR: u32 = 1 << 30;
    // SAFETY: an open file.
    check(unsafe { LockFile(file.as_raw_handle(), 0, FAR, 1, 0) })
}

impl Peer {
    pub fn is_running(&mut self) -> bool {
        self.has_ended = self.has_ended || lock(&self.file).is_ok();
        !self.has_ended
    }
}

pub struct Listener {
    pub address: String,
    _files: [File; 2],
    folder: Scratch,
}

impl Listener {
    /// Also gives the common block.
    pub fn open(_own_words: usize, common_words: usize) -> Result<(Self, SharedWords)> {
        let folder = Scratch::new()?;
        let address =
            folder.0.to_str().context("the temporary folder's name is no Unicode")?.into();
        let create = |name| self_deleting().create_new(true).open(folder.0.join(name));
        let files = [create(COMMON)?, create(ALIVE)?];
        files[0].set_len(8 * common_words as u64)?;
        let words = SharedWords(MmapRaw::map_raw(&files[0])?);
        Ok((Self { address, _files: files, folder }, words))
    }

    /// No process can send one here.
    pub fn next_message(&self, _patience: std::time::Duration) -> Option<Message> {
        None
    }

    /// The processes that have come since the last call, and an error for each that cannot be read.
    pub fn accepted(&self) -> Vec<io::Result<(Peer, SharedWords)>> {
        let files =
            self.folder.0.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let mut ready =
            Vec::from_iter(files.filter(|file| file.extension() == Some(READY.as_ref())));
        ready.sort();
        ready.iter().map(|path| take(path)).collect()
    }
}

fn take(path: &Path) -> io::Result<(Peer, SharedWords)> {
    let stem = path.file_stem().and_then(|stem| stem.to_str());
    let id = stem.and_then(|stem| stem.split_once('-')?.1.parse().ok()).unwrap_or(0);
    // A file that is mapped cannot be deleted yet.
    let taken = path.with_extension("taken");
    fs::rename(path, &taken)?;
    let file = self_deleting().open(taken)?;
    let words = SharedWords(MmapRaw::map_raw(&file)?);
    Ok((Peer { id, file, has_ended: false }, words))
}

/// Gives this process's own block, and the common one. `NotFound` says that the tool has ended.
pub fn connect(address: &str, own_words: usize) -> io::Result<(SharedWords, SharedWords)> {
    let folder = Path::new(address);
    if !folder.join(ALIVE).try_exists().unwrap_or(true) {
        return Err(io::ErrorKind::NotFound.into());
    }
    let common = MmapRaw::map_raw(&temporary().open(folder.join(COMMON))?)?;
    let draft = folder.join(format!("{:020}-{}", now(), std::process::id()));
    let file = temporary().create_new(true).open(&draft)?;
    file.set_len(8 * own_words as u64)?;
    lock(&file)?;
    // The handle stays open, since the lock goes with it.
    let own = MmapRaw::map_raw(&*std::mem::ManuallyDrop::new(file))?;
    fs::rename(&draft, draft.with_extension(READY))?;
    Ok((SharedWords(own), SharedWords(common)))
}
