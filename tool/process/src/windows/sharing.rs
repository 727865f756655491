//! The clock, files and locks that processes share. The system drops a lock when its holder dies.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::LazyLock;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Performance::*;

const LOCK_FILE: &str = ".lock";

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

/// Options for a temporary file, whose pages Windows then keeps off the disk where it can.
pub(super) fn temporary() -> OpenOptions {
    File::options().read(true).write(true).attributes(FILE_ATTRIBUTE_TEMPORARY).clone()
}

pub(super) fn self_deleting() -> OpenOptions {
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
                // Windows gives this error while the last holder's file is being deleted.
                Some(ERROR_ACCESS_DENIED) if Self::is_held(folder) => {
                    io::ErrorKind::WouldBlock.into()
                }
                _ => error,
            })?,
        })
    }

    pub(super) fn is_held(folder: &Path) -> bool {
        folder.join(LOCK_FILE).try_exists().unwrap_or(true)
    }
}
