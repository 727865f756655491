//! The files that `-o`, `--timeline` and `--write-suppressions` name.
//!
//! A mistake on the command line must cost no data. So a file is checked and opened first, and emptied
//! only once the program has started.

use crate::amendments::captured_files;
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_process::launch::find_program;
use ocl_loader_process::paths::{is_same_file, os_str};
use ocl_loader_process::streams::{holds_data, inherited_for, is_marked_executable, write_all};
use ocl_loader_wire::launches::{Amendments, Passed};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct OutputFile {
    pub path: PathBuf,
    pub file: File,
    /// False for a pipe, a terminal, and a file that the shell has opened for us, as with `>>`.
    must_be_emptied: bool,
    /// The file that we have made, which is removed again unless the program starts.
    made: Option<PathBuf>,
}

impl OutputFile {
    /// Leaves the file's content as it is.
    pub fn open(path: &Path, command: &Command) -> Result<Self> {
        let is_captured = captured_files(command)?.iter().any(|file| is_same_file(file, path));
        ensure!(
            !is_captured,
            "cannot write {}: it is part of the capture that --replace names",
            path.display()
        );
        Self::open_if_safe(path, command)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn open_if_safe(path: &Path, command: &Command) -> Result<Self> {
        let before = path.metadata().ok();
        if let Some(existing) = before.as_ref().filter(|existing| holds_data(existing)) {
            ensure!(existing.is_file(), "it is a disk");
            ensure!(!is_program(path), "it is a program; was a file name left out?");
            let is_read = inherited_for(path).iter().any(|stream| !stream.is_writable);
            ensure!(!is_read, "it is the program's input");
        }
        if let Some(stream) = inherited_for(path).into_iter().find(|stream| stream.is_writable) {
            return Ok(Self {
                path: path.into(),
                file: stream.file,
                must_be_emptied: false,
                made: None,
            });
        }
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        let must_be_emptied = file.metadata().is_ok_and(|opened| opened.is_file());
        let made =
            if before.is_none() && must_be_emptied { path.canonicalize().ok() } else { None };
        let output = Self { path: path.into(), file, must_be_emptied, made };
        // After the opening, so that a file which the program is yet to write is recognised too.
        if must_be_emptied && files_named_by(command).iter().any(|named| is_same_file(named, path))
        {
            bail!("the command names that file too");
        }
        Ok(output)
    }

    /// Whether each would overwrite what the other writes.
    pub fn collides_with(&self, other: &Self) -> bool {
        self.must_be_emptied && is_same_file(&self.path, &other.path)
    }

    /// What the file holds now. A stream holds nothing.
    pub fn content(&self) -> std::io::Result<Vec<u8>> {
        if self.path.is_file() { std::fs::read(&self.path) } else { Ok(Vec::new()) }
    }

    /// Adds to what the file holds, in place of [`Self::begin`].
    pub fn append(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        if !self.must_be_emptied {
            return write_all(&mut self.file, bytes);
        }
        self.made = None;
        // Opened again by its name, since an editor may have replaced the file meanwhile.
        let mut file = File::options().append(true).create(true).open(&self.path)?;
        let length = file.metadata()?.len();
        // A full disk must not leave half of an addition behind.
        file.write_all(bytes).inspect_err(|_| _ = file.set_len(length))
    }

    /// To be called once the program has started.
    pub fn begin(&mut self) -> std::io::Result<()> {
        self.made = None;
        if self.must_be_emptied { self.file.set_len(0) } else { Ok(()) }
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some(made) = &self.made {
            _ = std::fs::remove_file(made);
        }
    }
}

/// An executable, a library or a script.
fn is_program(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    is_marked_executable(path)
        || [&b"\x7FELF"[..], b"MZ", b"#!"].iter().any(|magic| start.starts_with(magic))
}

/// All that may be a file in the command, also inside a word, as in `--input=a.csv`, `-ia.csv` or
/// the script of `sh -c`.
fn files_named_by(command: &Command) -> Vec<PathBuf> {
    let program = find_program(command.get_program().as_ref());
    let build_options = Amendments::of(command).and_then(|amendments| amendments.build_options);
    let words = command.get_args().chain(build_options.as_deref().map(OsStr::new));
    let pieces = words.flat_map(pieces_of).map(|piece| os_str(piece).into());
    program.into_iter().chain(pieces).collect()
}

fn pieces_of(word: &OsStr) -> impl Iterator<Item = &[u8]> {
    // A file's name may itself have any of these characters, so the word is split in several ways.
    const SEPARATORS: [&[u8]; 4] = [b"", b"=", b"'\"", b"'\"= \t\n,:;@<>|&()`"];
    let word = word.as_encoded_bytes();
    let pieces = SEPARATORS.into_iter().flat_map(|ends| word.split(|byte| ends.contains(byte)));
    pieces.flat_map(|piece| match piece {
        [b'-', _, value @ ..] => vec![piece, value],
        _ => vec![piece],
    })
}
