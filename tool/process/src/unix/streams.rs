//! The open files that the tool has inherited, and shares with the program.

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

/// A copy of an inherited descriptor.
pub struct Inherited {
    pub file: File,
    pub is_writable: bool,
}

/// The inherited descriptors that lead to this path's file, such as stdout for `/dev/stdout`.
pub fn inherited_for(path: &Path) -> Vec<Inherited> {
    let identity = |file: Metadata| (file.dev(), file.ino());
    let Ok(wanted) = path.metadata().map(identity) else { return Vec::new() };
    let names = Path::new("/dev/fd").read_dir().into_iter().flatten().flatten();
    let listed = Vec::from_iter(names.filter_map(|name| name.file_name().to_str()?.parse().ok()));
    let copy = |number| {
        // SAFETY: it is only asked about and copied, which fails without harm if it is closed.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        // The tool's own are all closed on `exec`.
        if fcntl(descriptor, FcntlArg::F_GETFD) != Ok(0) {
            return None;
        }
        let file = File::from(descriptor.try_clone_to_owned().ok()?);
        let mode = OFlag::from_bits_truncate(fcntl(&file, FcntlArg::F_GETFL).ok()?);
        let is_writable = mode & OFlag::O_ACCMODE != OFlag::O_RDONLY;
        (identity(file.metadata().ok()?) == wanted).then_some(Inherited { file, is_writable })
    };
    (0..3).chain(listed).filter_map(copy).collect()
}

/// Whether writing here replaces something, as it does not in a pipe or a terminal.
pub fn holds_data(file: &Metadata) -> bool {
    file.is_file() || file.file_type().is_block_device()
}

/// Whether the file is marked as a program.
pub fn is_marked_executable(path: &Path) -> bool {
    let has_mark = |file: Metadata| file.mode() & 0o111 != 0;
    // Some file systems, such as FAT, show the mark on every file.
    let has_new_file_mark = || {
        let folder = path.canonicalize().ok()?.parent()?.to_owned();
        tempfile::tempfile_in(folder).ok()?.metadata().ok().map(has_mark)
    };
    path.metadata().is_ok_and(has_mark) && has_new_file_mark() != Some(true)
}

/// Writes all bytes, also to a stream that the program has made non-blocking for all its users.
pub fn write_all(out: &mut (impl Write + AsFd), mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = if bytes.is_empty() { out.flush().map(|()| 0) } else { out.write(bytes) };
        match step.map_err(|error| (error.kind(), error)) {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err((io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted, _)) => {
                let _ =
                    poll(&mut [PollFd::new(out.as_fd(), PollFlags::POLLOUT)], PollTimeout::NONE);
            }
            Err((_, error)) => return Err(error),
        }
    }
}
