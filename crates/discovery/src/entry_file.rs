//! The format of `.icd` and `.lay` files.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::{Verdict, os};

pub const SIZE_LIMIT: usize = 64 * 1024;
const USUAL_SIZE: usize = 512;

/// The library that this file names, as the dynamic linker should be given it.
pub fn read(path: &Path) -> Result<PathBuf, Verdict> {
    match os::File::open(path).map_err(Verdict::Unreadable)? {
        Some((file, _)) => read_open(&file, path),
        None if os::is_null_device(path) => Err(Verdict::Empty),
        None => Err(Verdict::NotAFile),
    }
}

pub(crate) fn read_open(file: &os::File, path: &Path) -> Result<PathBuf, Verdict> {
    let mut text = file.head(USUAL_SIZE).map_err(Verdict::Unreadable)?;
    if text.len() >= USUAL_SIZE {
        text = file.head(SIZE_LIMIT + 1).map_err(Verdict::Unreadable)?;
    }
    if text.len() > SIZE_LIMIT {
        return Err(Verdict::TooLarge);
    }
    let library = Path::new(parse(&text)?);
    // The dynamic linker searches for a bare name, and expands a leading $ORIGIN itself.
    let as_written = os::is_bare_name(library) || matches!(library.as_bytes(), [b'/' | b'$', ..]);
    Ok(if as_written { library.to_path_buf() } else { path.with_file_name(library) })
}

/// The first line that is neither blank nor a comment.
pub fn parse(text: &[u8]) -> Result<&[u8], Verdict> {
    if matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        return Err(Verdict::Utf16);
    }
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    // NUL ends a line too, as it does for the loaders written in C.
    text.split(|byte| matches!(byte, b'\n' | b'\r' | 0))
        .map(<[u8]>::trim_ascii)
        .find(|line| !matches!(line, [] | [b'#', ..]))
        .ok_or(Verdict::Empty)
}
