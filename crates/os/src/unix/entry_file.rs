//! The format of `.icd` and `.lay` files.

#![forbid(unsafe_code)]

use super::files::{self, File};
use super::text_file::read_open;
use crate::Omission;
use crate::prelude::*;

/// The library that this file names, as the dynamic linker should be given it.
pub fn read(path: &Path, open: Option<File>) -> Result<PathBuf, Omission> {
    let text = read_open(path, open)?;
    let library = Path::new(parse(&text).ok_or(Omission::TurnedOff)?);
    // The dynamic linker searches for a bare name, and expands a leading $ORIGIN itself.
    let as_written =
        files::is_bare_name(library) || matches!(library.as_bytes(), [b'/' | b'$', ..]);
    Ok(match files::parent(path) {
        Some(folder) if !as_written => files::child(folder, library.as_bytes()),
        _ => library.to_path_buf(),
    })
}

/// The first line that is neither blank nor a comment.
pub fn parse(text: &[u8]) -> Option<&[u8]> {
    crate::lines(text).next().map(|(_, line)| line)
}
