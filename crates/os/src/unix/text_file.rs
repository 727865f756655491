//! Small text files.

#![forbid(unsafe_code)]

use super::files::{self, Error, File};
use crate::SIZE_LIMIT;
use crate::prelude::*;
use core::fmt;

const USUAL_SIZE: usize = 512;

/// What is wrong with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    Unreadable(Error),
    NotAFile,
    TooLarge,
    Utf16,
}

impl fmt::Display for Defect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::NotAFile => out.write_str("not a regular file"),
            Self::TooLarge => write!(out, "the file is larger than {} KiB", SIZE_LIMIT / 1024),
            Self::Utf16 => out.write_str("the file is saved as UTF-16; it must be UTF-8"),
        }
    }
}

/// The bytes of a small text file.
pub fn read_text(path: &Path) -> Result<Vec<u8>, Defect> {
    read_open(path, None)
}

/// `open` is the file, where the caller has it open already.
pub(super) fn read_open(path: &Path, open: Option<File>) -> Result<Vec<u8>, Defect> {
    let file = match open {
        Some(file) => file,
        None => match File::open(path).map_err(Defect::Unreadable)? {
            Some((file, _)) => file,
            None if files::is_null_device(path) => return Ok(Vec::new()),
            None => return Err(Defect::NotAFile),
        },
    };
    let mut text = file.head(USUAL_SIZE).map_err(Defect::Unreadable)?;
    if text.len() >= USUAL_SIZE {
        text = file.head(SIZE_LIMIT + 1).map_err(Defect::Unreadable)?;
    }
    match text[..] {
        _ if text.len() > SIZE_LIMIT => Err(Defect::TooLarge),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Err(Defect::Utf16),
        _ => Ok(text),
    }
}
