//! `--suppressions` and `--write-suppressions`: findings and leaks that the user knows of.

mod entry;
pub mod format;

pub use entry::{Entry, Subject};

use anyhow::{Context, Result, ensure};
use ocl_loader_process::paths::is_same_file;
use ocl_loader_session::output_file::OutputFile;
use ocl_loader_terminal::output::{self, count};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How many of each were left out of the report.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Suppressed {
    pub errors: usize,
    pub warnings: usize,
    /// Objects, not places.
    pub leaks: usize,
}

impl Suppressed {
    /// Such as "1 error and 2 leaked objects suppressed".
    pub fn describe(self) -> Option<String> {
        let all =
            [(self.errors, "error"), (self.warnings, "warning"), (self.leaks, "leaked object")];
        let parts = all.into_iter().filter(|(number, _)| *number > 0);
        let parts = Vec::from_iter(parts.map(|(number, noun)| count(number, noun)));
        if parts.is_empty() { None } else { Some(parts.join(" and ") + " suppressed") }
    }
}

pub(crate) struct Suppressions {
    entries: Vec<Entry>,
    output: Option<OutputFile>,
}

impl Suppressions {
    /// `reports` are the files of `-o` and `--sarif`, and `command` the program, whose own files are refused.
    pub fn open(
        inputs: &[PathBuf],
        output: Option<&Path>,
        reports: &[&Path],
        command: &Command,
    ) -> Result<Self> {
        let mut entries = Vec::new();
        for path in inputs {
            let parsed =
                std::fs::read(path).map_err(Into::into).and_then(|text| format::parse(&text));
            entries.extend(
                parsed
                    .with_context(|| format!("cannot read {}", path.display()))?
                    .unwrap_or_default(),
            );
        }
        let output = output.map(|path| OutputFile::open(path, command)).transpose()?;
        if let Some(output) = &output {
            let parsed =
                output.content().map_err(Into::into).and_then(|text| entries_to_add_to(&text));
            parsed.with_context(|| format!("cannot add to {}", output.path.display()))?;
        }
        for path in inputs.iter().chain(output.iter().map(|output| &output.path)) {
            let is_shared =
                path.is_file() && reports.iter().any(|report| is_same_file(report, path));
            ensure!(!is_shared, "the report and the suppressions need a file each");
        }
        Ok(Self { entries, output })
    }

    pub fn covers(&self, subject: &Subject) -> bool {
        self.entries.iter().any(|entry| entry.covers(subject))
    }

    /// Adds entries to the file of `--write-suppressions`. False if that has failed.
    pub fn write(&mut self, subjects: impl Iterator<Item = Subject>, is_quiet: bool) -> bool {
        let Some(output) = &mut self.output else { return true };
        let (added, path) = (add_entries(output, subjects), output.path.display());
        match &added {
            Ok(_) if is_quiet => {}
            Ok(added) => {
                output::note(format_args!("{} added to {path}", count(*added, "suppression")))
            }
            Err(error) => output::error(format_args!("cannot add to {path}: {error:#}")),
        }
        added.is_ok()
    }
}

/// The entries of a file that is to be added to. `None` for an empty one.
fn entries_to_add_to(text: &[u8]) -> Result<Option<Vec<Entry>>> {
    let entries = format::parse(text)?;
    // Lines that all start with `#` may be comments, but they may as well be a C header.
    let is_blank = String::from_utf8_lossy(text).trim_start_matches('\u{feff}').trim().is_empty();
    ensure!(entries.is_some() || is_blank, "it is not empty, and has no line `version 1`");
    Ok(entries)
}

/// Only ever adds to the end, and only what the file does not cover yet. Gives how many.
fn add_entries(output: &mut OutputFile, subjects: impl Iterator<Item = Subject>) -> Result<usize> {
    // Read anew, since the user may have edited it while the program ran.
    let before = output.content()?;
    let mut text =
        String::from(if matches!(before[..], [] | [.., b'\n' | b'\r']) { "" } else { "\n" });
    let mut entries = entries_to_add_to(&before)?.unwrap_or_else(|| {
        text += &format::header();
        Vec::new()
    });
    let known = entries.len();
    for subject in subjects {
        if !entries.iter().any(|entry| entry.covers(&subject)) {
            let entry = Entry::new(&subject);
            text += &format!("\n{entry}");
            entries.push(entry);
        }
    }
    if before.windows(2).any(|pair| pair == b"\r\n") {
        text = text.replace('\n', "\r\n");
    }
    output.append(if text.trim().is_empty() { b"" } else { text.as_bytes() })?;
    Ok(entries.len() - known)
}
