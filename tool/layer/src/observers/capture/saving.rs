//! The folder of one launch or build, from its first file until it is complete or is removed again.

#![forbid(unsafe_code)]

use super::following::Home;
use super::plan::Plan;
use super::settings;
use crate::call::Intercepted;
use crate::driver::{Live, Piece};
use crate::shared::Shared;
use anyhow::{Error, Result, anyhow, ensure};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{BUILD_LOG_FILE, Memory};
use ocl_loader_capture::{encode, nan, reproducer};
use ocl_loader_model::Site;
use ocl_loader_model::api::cl_command_queue;
use ocl_loader_process::inside::largest_file;
use ocl_loader_wire::launches::Captured;
use ocl_loader_wire::{Control, Notice};
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// For a file's header, and for the small files beside it.
const SPARE_BYTES: u64 = 1 << 16;

/// A launch or a build that is to be saved, as the tool is told of it.
#[derive(Clone)]
pub struct Subject {
    /// `None` for a build.
    kernel: Option<String>,
    number: u64,
    site: Site,
    /// Whether the tool wants the folder, and not just a search for NaNs.
    is_wanted: bool,
    control: Arc<Control>,
}

impl Subject {
    pub fn new(
        kernel: Option<String>,
        number: u64,
        is_wanted: bool,
        call: &Intercepted,
        shared: &Shared,
    ) -> Self {
        Self {
            kernel,
            number,
            site: call.site.unwrap_or_default(),
            is_wanted,
            control: shared.outbox.control(),
        }
    }

    fn tell(&self, folder: Result<OsString, String>, call: &mut Intercepted) {
        let Self { number, site, .. } = *self;
        call.notices.push(Notice::Captured(Captured {
            kernel: self.kernel.clone(),
            number,
            site,
            folder,
        }));
    }

    pub fn tell_not_saved(&self, error: &Error, call: &mut Intercepted) {
        let reason = match error.root_cause().downcast_ref::<std::io::Error>() {
            Some(cause) => {
                format!("cannot write in {}: {cause}", settings().folder.to_string_lossy())
            }
            None => format!("{error:#}"),
        };
        self.tell(Err(reason), call);
    }
}

/// Unless it is kept, dropping it removes the folder.
pub struct Saving {
    subject: Subject,
    plan: Plan,
    /// `None` until it is made.
    folder: Option<PathBuf>,
    /// Its share of `--limit`, in bytes.
    reserved: u64,
    is_kept: bool,
}

impl Saving {
    /// Makes the folder, with the program's code.
    pub fn begin(subject: &Subject, plan: Plan, call: &mut Intercepted) -> Result<Self> {
        let mut saving =
            Self { subject: subject.clone(), plan, folder: None, reserved: 0, is_kept: false };
        saving.reserve_room()?;
        let name = subject.kernel.as_deref().unwrap_or("failed-build");
        let folder = saving.folder.insert(encode::new_folder(
            Path::new(&settings().folder),
            name,
            subject.number,
        )?);
        let Plan { launch, units, .. } = &mut saving.plan;
        let written = units.iter().enumerate().map(|(index, code)| code.write(folder, index));
        (launch.program.units, launch.number) =
            (written.collect::<Result<_, _>>()?, subject.number);
        if subject.is_wanted {
            subject.tell(Ok(folder.clone().into()), call);
        }
        Ok(saving)
    }

    fn path(&self) -> &Path {
        self.folder.as_deref().expect("`begin` has made it")
    }

    /// Counts all that is to be saved so far against the limit.
    fn reserve_room(&mut self) -> Result<()> {
        let sizes = self.plan.launch.memory.iter().map(|memory| memory.size);
        let code: u64 = self.plan.units.iter().map(|code| code.size()).sum();
        let longest_file = sizes.clone().fold(code, u64::max);
        ensure!(
            longest_file + SPARE_BYTES <= largest_file(),
            "its files would be larger than `ulimit -f` allows"
        );
        let copies = if settings().needs_results() { 2 } else { 1 };
        let (more, limit) = (code + copies * sizes.sum::<u64>() - self.reserved, settings().limit);
        ensure!(
            self.subject.control.reserve(more, limit),
            "it would take the saved launches past their limit of {limit} bytes; --limit raises that"
        );
        self.reserved += more;
        Ok(())
    }

    /// Writes the description and the reproducer, for as much of the launch as is saved by now.
    pub fn publish(&self) -> Result<()> {
        if self.subject.is_wanted {
            encode::write_description(self.path(), &self.plan.launch)?;
        }
        if settings().is_for_user { reproducer::write(&self.as_folder()) } else { Ok(()) }
    }

    fn as_folder(&self) -> Folder {
        Folder { path: self.path().into(), launch: self.plan.launch.clone() }
    }

    pub fn save_inputs(&mut self, queue: Live<cl_command_queue>) -> Result<()> {
        let (mut index, room) = (0, &mut Vec::new());
        // The list grows as pointers to further blocks turn up.
        while let Some(memory) = self.plan.launch.memory.get(index).cloned() {
            self.reserve_room()?;
            let mut file = encode::create_array(&self.path().join(&memory.before), &memory)?;
            for piece in self.plan.pieces[index].clone() {
                let bytes = append(&mut file, &piece, queue, room)?;
                if memory.address().is_some() {
                    self.plan.follow_pointers(bytes);
                }
            }
            index += 1;
        }
        self.publish()
    }

    pub fn save_results(&mut self, queue: Live<cl_command_queue>) -> Result<()> {
        let room = &mut Vec::new();
        for (memory, pieces) in self.plan.launch.memory.iter().zip(&self.plan.pieces) {
            let mut file = encode::create_array(&self.path().join(&memory.after), memory)?;
            for piece in pieces {
                append(&mut file, piece, queue, room)?;
            }
        }
        self.plan.launch.has_results = true;
        self.publish()
    }

    /// Gives whether the launch may have made a NaN or an infinity. The tool then decides that, with the
    /// types that clang tells, so the folder is wanted. `may_keep` is false once it has enough of them.
    pub fn search_for_nan(&mut self, may_keep: bool, call: &mut Intercepted) -> Result<bool> {
        ensure!(self.plan.launch.has_results, "its results could not be read");
        let is_suspect = match nan::find(&self.as_folder()) {
            Ok(found) => found.is_some(),
            Err(_) if may_keep || self.subject.is_wanted => true,
            Err(doubt) => return Err(doubt),
        };
        call.notices.push(Notice::SearchedForNan(self.subject.kernel.clone().unwrap_or_default()));
        if is_suspect && may_keep && !self.subject.is_wanted {
            self.subject.is_wanted = true;
            self.subject.tell(Ok(self.path().into()), call);
            self.publish()?;
        }
        Ok(is_suspect)
    }

    /// The folder, if it is kept, and each item of its memory.
    pub fn kept_memory(&self) -> Option<(&Path, impl Iterator<Item = (&Memory, Home)>)> {
        let memory = self.plan.launch.memory.iter().zip(self.plan.homes.iter().copied());
        if self.is_kept { Some((self.path(), memory)) } else { None }
    }

    pub fn keep_if_wanted(&mut self) {
        self.is_kept = self.subject.is_wanted;
    }

    /// For a build that has failed.
    pub fn keep_with_log(&mut self, log: Option<String>) -> Result<()> {
        if let Some(log) = log {
            encode::replace_file(&self.path().join(BUILD_LOG_FILE), log.as_bytes())?;
        }
        self.is_kept = true;
        Ok(())
    }

    /// Tells the tool if the folder that it has heard of is about to go.
    pub fn withdraw_unless_kept(&self, call: &mut Intercepted) {
        if self.subject.is_wanted && !self.is_kept {
            call.notices.push(Notice::CaptureWithdrawn(self.path().into()));
        }
    }
}

/// Reads a piece from the device, and adds it to a file.
fn append<'a>(
    file: &mut File,
    piece: &Piece,
    queue: Live<cl_command_queue>,
    room: &'a mut Vec<u8>,
) -> Result<&'a [u8]> {
    let bytes =
        queue.read(piece, room).map_err(|error| anyhow!("its memory cannot be read: {error}"))?;
    file.write_all(bytes)?;
    Ok(bytes)
}

impl Drop for Saving {
    fn drop(&mut self) {
        if !self.is_kept {
            self.subject.control.give_back(self.reserved);
            self.folder.iter().for_each(|folder| _ = std::fs::remove_dir_all(folder));
        }
    }
}
