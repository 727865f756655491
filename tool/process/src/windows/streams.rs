//! The open files that the tool has inherited, and shares with the program.

use same_file::Handle;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;

/// A copy of an inherited handle.
pub struct Inherited {
    pub file: File,
    pub is_writable: bool,
}

/// The standard streams that lead to this path's file.
pub fn inherited_for(path: &Path) -> Vec<Inherited> {
    let Ok(wanted) = Handle::from_path(path) else { return Vec::new() };
    let copy = |(stream, is_writable): (io::Result<Handle>, bool)| {
        let file = stream.ok().filter(|stream| *stream == wanted)?.as_file().try_clone().ok()?;
        Some(Inherited { file, is_writable })
    };
    let streams = [(Handle::stdin(), false), (Handle::stdout(), true), (Handle::stderr(), true)];
    streams.into_iter().filter_map(copy).collect()
}

/// Whether writing here replaces something, as it does not in a pipe or a console.
pub fn holds_data(file: &Metadata) -> bool {
    file.is_file()
}

/// Whether the file's name marks it as a program.
pub fn is_marked_executable(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ["exe", "com", "bat", "cmd", "ps1"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

pub fn write_all(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(bytes).and_then(|()| out.flush())
}
