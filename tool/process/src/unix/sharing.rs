//! The clock, files and locks that processes share. The kernel drops a lock when its holder dies.

use nix::fcntl::{Flock, FlockArg};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::time::{ClockId, clock_gettime};
use std::fs::File;
use std::io;
use std::path::Path;

/// In nanoseconds, on a clock that all processes have in common.
#[inline]
pub fn now() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC)
        .map_or(0, |time| time.tv_sec() as u64 * 1_000_000_000 + time.tv_nsec() as u64)
}

pub fn nameless_file() -> io::Result<File> {
    Ok(memfd_create("ocl-loader", MFdFlags::MFD_CLOEXEC)?.into())
}

/// The folder itself is locked, so that no file is left behind.
pub struct FolderLock {
    _held: Flock<File>,
}

impl FolderLock {
    /// Fails with `WouldBlock` if another has it.
    pub fn take(folder: &Path) -> io::Result<Self> {
        let locked = Flock::lock(File::open(folder)?, FlockArg::LockExclusiveNonblock);
        Ok(Self { _held: locked.map_err(|(_, error)| error)? })
    }
}
