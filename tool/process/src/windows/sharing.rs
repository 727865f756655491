//! Memory and locks that processes share. The system drops a lock when its holder dies.

use super::check;
use crate::scratch::Scratch;
use memmap2::MmapRaw;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::sync::LazyLock;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Performance::*;

const LOCK_FILE: &str = ".lock";
/// The high half of the offset of the byte that is locked, far past any file's end.
const FAR: u32 = 1 << 30;

/// In nanoseconds, on a clock that all processes have in common.
#[inline]
pub fn now() -> u64 {
    const SECOND: u64 = 1_000_000_000;
    fn read(counter: unsafe extern "system" fn(*mut i64) -> i32) -> u64 {
        let mut count = 0;
        // SAFETY: a place for the count.
        unsafe { counter(&mut count) };
        count as u64
    }
    static FREQUENCY: LazyLock<u64> = LazyLock::new(|| read(QueryPerformanceFrequency));
    let (ticks, frequency) = (read(QueryPerformanceCounter), *FREQUENCY);
    ticks / frequency * SECOND + ticks % frequency * SECOND / frequency
}

/// Files are marked as temporary instead, which keeps them off the disk.
pub fn scratch_in_memory() -> anyhow::Result<Scratch> {
    Scratch::new()
}

fn temporary() -> OpenOptions {
    File::options().read(true).write(true).attributes(FILE_ATTRIBUTE_TEMPORARY).clone()
}

fn self_deleting() -> OpenOptions {
    temporary().custom_flags(FILE_FLAG_DELETE_ON_CLOSE).clone()
}

pub fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// A file in the folder, which nobody else may open, and which goes with its holder.
pub struct FolderLock {
    _held: File,
}

impl FolderLock {
    /// Fails with `WouldBlock` if another has it.
    pub fn take(folder: &Path) -> io::Result<Self> {
        let path = folder.join(LOCK_FILE);
        let held = self_deleting().create(true).share_mode(0).open(&path);
        Ok(Self {
            _held: held.map_err(|error| match error.raw_os_error().map(|code| code as u32) {
                Some(ERROR_SHARING_VIOLATION) => io::ErrorKind::WouldBlock.into(),
                // The answer for a file that is being deleted.
                Some(ERROR_ACCESS_DENIED) if Self::is_held(folder) => {
                    io::ErrorKind::WouldBlock.into()
                }
                _ => error,
            })?,
        })
    }

    pub fn is_held(folder: &Path) -> bool {
        folder.join(LOCK_FILE).try_exists().unwrap_or(true)
    }
}

fn lock(file: &File) -> io::Result<()> {
    // SAFETY: an open file.
    check(unsafe { LockFile(file.as_raw_handle(), 0, FAR, 1, 0) })
}

/// Makes and maps a file, which this process then holds for as long as it runs.
pub fn create_held(path: &Path, size: usize) -> io::Result<MmapRaw> {
    let file = temporary().create_new(true).open(path)?;
    file.set_len(size as u64)?;
    lock(&file)?;
    MmapRaw::map_raw(&*std::mem::ManuallyDrop::new(file))
}

/// Such a file, from the other side.
pub struct HeldFile {
    pub file: File,
    is_ours: bool,
}

impl HeldFile {
    /// The file loses its name, also if this fails. One that is mapped cannot be deleted yet.
    pub fn take(path: &Path, _holder: u32) -> io::Result<Self> {
        let taken = path.with_extension("taken");
        std::fs::rename(path, &taken)?;
        Ok(Self { file: self_deleting().open(taken)?, is_ours: false })
    }

    pub fn is_held(&mut self) -> bool {
        self.is_ours = self.is_ours || lock(&self.file).is_ok();
        !self.is_ours
    }
}
