//! Paths, files and who owns them.

use crate::prelude::*;
use core::ffi::CStr;
use core::fmt;
use rustix::buffer::spare_capacity;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::io::{self, Errno};
use rustix::path::Arg;

pub use typed_path::{UnixPath as Path, UnixPathBuf as PathBuf};

/// An `errno`, displayed in the C library's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(Errno);

impl Error {
    pub const NOT_FOUND: Self = Self(Errno::NOENT);
    pub const DENIED: Self = Self(Errno::ACCESS);
}

impl From<Errno> for Error {
    fn from(errno: Errno) -> Self {
        Self(errno)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        errno::Errno(self.0.raw_os_error()).fmt(out)
    }
}

pub fn split_paths(list: &[u8]) -> Vec<PathBuf> {
    list.split(|byte| *byte == b':').filter(|path| !path.is_empty()).map(PathBuf::from).collect()
}

// These work on bytes. The methods of `Path` normalise, which can change the file that a path
// means.

pub fn child(folder: &Path, name: &[u8]) -> PathBuf {
    let folder = folder.as_bytes();
    [folder.strip_suffix(b"/").unwrap_or(folder), b"/", name].concat().into()
}

/// What follows the last slash.
pub fn file_name(path: &Path) -> &[u8] {
    path.as_bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default()
}

/// What precedes the last slash.
pub fn parent(path: &Path) -> Option<&Path> {
    let slash = path.as_bytes().iter().rposition(|byte| *byte == b'/')?;
    Some(Path::new(&path.as_bytes()[..slash]))
}

pub fn is_absolute(path: &Path) -> bool {
    path.as_bytes().starts_with(b"/")
}

/// Whether the dynamic linker would search for this name.
pub fn is_bare_name(path: &Path) -> bool {
    !path.as_bytes().contains(&b'/')
}

fn open(folder: BorrowedFd, path: impl Arg, flags: OFlags) -> io::Result<OwnedFd> {
    // Never waits on a pipe, and never takes on a terminal.
    let flags = flags | OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
    fs::openat(folder, path, flags, Mode::empty())
}

/// A regular file.
pub struct File(OwnedFd);

impl File {
    /// Gives the file with its size, or `None` for anything but a regular file.
    pub fn open(path: &Path) -> Result<Option<(Self, u64)>, Error> {
        let descriptor = open(fs::CWD, path.as_bytes(), OFlags::empty())?;
        let status = Status::from(fs::fstat(&descriptor)?);
        Ok((status.kind == FileType::RegularFile).then_some((Self(descriptor), status.size)))
    }

    /// The first `length` bytes, or all of a shorter file.
    pub fn head(&self, length: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::with_capacity(length);
        io::retry_on_intr(|| io::pread(&self.0, spare_capacity(&mut bytes), 0))?;
        Ok(bytes)
    }

    /// For a file of the kernel's, which has no size and comes in pieces.
    pub fn read_to_end(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        loop {
            bytes.reserve(4096);
            if io::retry_on_intr(|| io::read(&self.0, spare_capacity(&mut bytes)))? == 0 {
                return Ok(bytes);
            }
        }
    }
}

/// A name in a folder that is being listed.
pub struct FolderEntry<'a> {
    folder: BorrowedFd<'a>,
    name: &'a CStr,
    kind: FileType,
}

impl FolderEntry<'_> {
    pub fn name(&self) -> &[u8] {
        self.name.to_bytes()
    }

    /// Opens the file without a `stat`, if the listing says that it is a regular one.
    pub fn open(&self) -> Option<File> {
        if self.kind != FileType::RegularFile {
            return None;
        }
        open(self.folder, self.name, OFlags::empty()).ok().map(File)
    }
}

#[inline(never)]
pub fn list_folder(path: &Path, visit: &mut dyn FnMut(FolderEntry)) -> Result<(), Error> {
    let descriptor = open(fs::CWD, path.as_bytes(), OFlags::DIRECTORY)?;
    let folder = descriptor.as_fd();
    // `opendir` would double the time that this takes.
    #[cfg(target_os = "linux")]
    let mut buffer = [core::mem::MaybeUninit::uninit(); 2048];
    #[cfg(target_os = "linux")]
    let mut listing = fs::RawDir::new(folder, &mut buffer);
    #[cfg(not(target_os = "linux"))]
    let mut listing = fs::Dir::read_from(folder)?;
    while let Some(entry) = listing.next().transpose()? {
        visit(FolderEntry { folder, name: entry.file_name(), kind: entry.file_type() });
    }
    Ok(())
}

/// The absolute path without links, `.` or `..`.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = path.as_bytes().into_c_str().ok()?;
    // SAFETY: a C string goes in, and what comes out is NULL or ours to free.
    unsafe {
        let real = libc::realpath(path.as_ptr(), core::ptr::null_mut());
        let copy = super::c_text(real).map(|real| PathBuf::from(real.to_bytes()));
        libc::free(real.cast());
        copy
    }
}

pub fn exists(path: &Path) -> bool {
    Status::of(path).is_ok()
}

pub fn is_null_device(path: &Path) -> bool {
    real_path(path).is_some_and(|target| target.as_bytes() == b"/dev/null")
}

pub struct Status {
    kind: FileType,
    size: u64,
    pub owner: u32,
    pub world_writable: bool,
}

impl From<fs::Stat> for Status {
    fn from(stat: fs::Stat) -> Self {
        let world_writable = Mode::from_raw_mode(stat.st_mode).contains(Mode::WOTH);
        Self {
            kind: FileType::from_raw_mode(stat.st_mode),
            size: stat.st_size as u64,
            owner: stat.st_uid,
            world_writable,
        }
    }
}

impl Status {
    pub fn of(path: &Path) -> Result<Self, Error> {
        Ok(fs::stat(path.as_bytes())?.into())
    }

    pub fn is_folder(&self) -> bool {
        self.kind == FileType::Directory
    }

    pub fn belongs_to_root_or_us(&self) -> bool {
        self.owner == 0 || self.owner == rustix::process::geteuid().as_raw()
    }
}
