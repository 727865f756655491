//! What has come of `--replace` and `--build-options`, which any command may have.

use crate::session::{Observer, Process, Session};
use anyhow::Result;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::edits::{Edits, launch_folders};
use ocl_loader_model::api::Function;
use ocl_loader_terminal::output::{self, count};
use ocl_loader_wire::launches::{Amended, Amendments, Passed};
use ocl_loader_wire::{Mode, Record};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default)]
pub struct Amending {
    /// `None` without `--replace`.
    edits: Option<Edits>,
    has_options: bool,
    /// How many programs each source was replaced in, by its digest.
    replaced: BTreeMap<String, usize>,
    builds: usize,
    binaries: usize,
}

impl Amending {
    /// Fails for a capture that cannot be read, before the program starts.
    pub fn of(command: &Command) -> Result<Self> {
        let Some(Amendments { replace, build_options }) = Amendments::of(command) else {
            return Ok(Self::default());
        };
        let edits = replace.map(|folder| Edits::read(Path::new(&folder))).transpose()?;
        Ok(Self { edits, has_options: build_options.is_some(), ..Self::default() })
    }

    pub fn add(&mut self, amended: Amended) {
        match amended {
            Amended::Source(digest) => *self.replaced.entry(digest).or_default() += 1,
            Amended::Options => self.builds += 1,
            Amended::Binary => self.binaries += 1,
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let (mut notes, here) = (Vec::new(), std::env::current_dir().unwrap_or_default());
        for edit in self.edits.iter().flat_map(|edits| &edits.0) {
            let file = edit.file.strip_prefix(&here).unwrap_or(&edit.file).display();
            let headers = if edit.has_includes { ", and the headers saved with it" } else { "" };
            notes.push(match self.replaced.get(&edit.original_digest) {
                Some(times) => format!("replaced the source of {} with {file}{headers}", count(*times, "program")),
                None => format!("nothing matched {file}: the program did not build the source that it was captured from"),
            });
        }
        if self.edits.as_ref().is_some_and(|edits| edits.0.is_empty()) {
            notes.push("nothing was replaced: no source in the capture has been edited".into());
        }
        if self.has_options {
            notes.push(match self.builds {
                0 => "nothing matched --build-options: the program made no build".into(),
                builds => format!("added the options to {}", count(builds, "build")),
            });
        }
        if self.binaries > 0 {
            let programs = count(self.binaries, "program");
            notes.push(format!("{programs} came from a binary, whose code stays as it is; turn off the program's cache of builds"));
        }
        notes
    }
}

/// The files of the launches that `--replace` names.
pub(crate) fn captured_files(command: &Command) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if let Some(Amendments { replace: Some(capture), .. }) = Amendments::of(command) {
        for launch in launch_folders(capture.as_ref())? {
            files.extend(Folder::describe(&launch)?.files());
        }
    }
    Ok(files)
}

struct Unobserved;

impl Observer for Unobserved {
    type State = ();

    fn begin(&mut self) {}

    fn record(&mut self, _: &Process, _: &mut (), _: Function, _: Record) -> Option<()> {
        None
    }

    fn end(&mut self, _: Process, _: ()) {}
}

/// `ocl-loader run` with amendments. The command has the layer among its variables.
pub fn run_amended(command: Command) -> Result<i32> {
    let outcome = match Session::prepare(command, Mode::Amend)?.run(&mut Unobserved) {
        Ok(outcome) => outcome,
        Err(code) => return Ok(code),
    };
    outcome.caveats().iter().for_each(output::note);
    Ok(outcome.exit_code(false, false))
}
