//! Memory and locks that processes share. The kernel drops a lock when its holder dies.

use crate::scratch::Scratch;
use memmap2::MmapRaw;
use nix::errno::Errno;
use nix::fcntl::{Flock, FlockArg, posix_fallocate};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::kill;
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;
use std::fs::File;
use std::io;
use std::path::Path;

/// In nanoseconds, on a clock that all processes have in common.
#[inline]
pub fn now() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC)
        .map_or(0, |time| time.tv_sec() as u64 * 1_000_000_000 + time.tv_nsec() as u64)
}

/// Its pages are never written to a disk, if that can be had.
pub fn scratch_in_memory() -> anyhow::Result<Scratch> {
    Scratch::inside("/dev/shm".as_ref()).or_else(|_| Scratch::new())
}

pub fn nameless_file() -> io::Result<File> {
    Ok(memfd_create("ocl-loader-probe", MFdFlags::MFD_CLOEXEC)?.into())
}

fn is_locked(file: File) -> bool {
    Flock::lock(file, FlockArg::LockSharedNonblock).is_err()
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

    pub fn is_held(folder: &Path) -> bool {
        File::open(folder).map_or_else(|error| error.kind() != io::ErrorKind::NotFound, is_locked)
    }
}

/// Makes and maps a file, which this process then holds for as long as it runs this program.
pub fn create_held(path: &Path, size: usize) -> io::Result<MmapRaw> {
    let file = File::create_new(path)?;
    // With the space in hand, a full disk cannot raise SIGBUS in the program.
    posix_fallocate(&file, 0, size as _)?;
    let map = MmapRaw::map_raw(&file)?;
    #[cfg(target_os = "linux")]
    map.advise(memmap2::Advice::DontFork)?;
    // The mapping keeps the lock, so the program has no descriptor of ours to trip over.
    #[allow(deprecated, reason = "its successor unlocks when the descriptor is closed")]
    nix::fcntl::flock(std::os::fd::AsRawFd::as_raw_fd(&file), FlockArg::LockExclusiveNonblock)?;
    Ok(map)
}

/// Such a file, from the other side.
pub struct HeldFile {
    pub file: File,
    holder: Pid,
    /// Not every kernel lets a mapping keep a lock.
    has_seen_lock: bool,
}

impl HeldFile {
    /// The file loses its name, also if this fails.
    pub fn take(path: &Path, holder: u32) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path);
        std::fs::remove_file(path)?;
        Ok(Self { file: file?, holder: Pid::from_raw(holder as i32), has_seen_lock: false })
    }

    pub fn is_held(&mut self) -> bool {
        let is_locked = self.file.try_clone().map_or(true, is_locked);
        self.has_seen_lock |= is_locked;
        is_locked || (!self.has_seen_lock && kill(self.holder, None) != Err(Errno::ESRCH))
    }
}
