//! The folder of one launch, from its first file until it is complete or is removed again.

#![forbid(unsafe_code)]

use super::plan::Plan;
use super::reader::Reader;
use super::{Sample, deferred, settings};
use crate::driver::{Owned, Piece};
use crate::process;
use anyhow::{Result, ensure};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{BUILD_LOG_FILE, INPUTS_READ_FILE};
use ocl_loader_capture::{encode, nan, reproducer};
use ocl_loader_model::api::cl_event;
use ocl_loader_model::rule::Rule;
use ocl_loader_process::inside::largest_file;
use ocl_loader_wire::{Finding, FindingKind, Notice};
use std::path::{Path, PathBuf};

/// For a file's header, and for the small files beside it.
const SPARE_BYTES: u64 = 1 << 16;

/// A launch's share of `--limit`, in bytes. It is given back when this is dropped.
#[derive(Default)]
pub struct Room(u64);

impl Room {
    pub fn grow_to(&mut self, total: u64, longest_file: u64) -> Result<()> {
        ensure!(
            longest_file + SPARE_BYTES <= largest_file(),
            "its files would be larger than `ulimit -f` allows"
        );
        let (more, limit) = (total.saturating_sub(self.0), settings().limit);
        let is_granted = process::with(|process| process.outbox.control().reserve(more, limit));
        ensure!(
            is_granted == Some(true),
            "it would take the saved launches past their limit of {limit} bytes; --limit raises that"
        );
        self.0 += more;
        Ok(())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        process::with(|process| process.outbox.control().give_back(self.0));
    }
}

pub struct Saving {
    sample: Sample,
    pub plan: Plan,
    folder: PathBuf,
    is_kept: bool,
}

impl Saving {
    /// Makes the folder, with the program's code.
    pub fn begin(sample: &Sample, mut plan: Plan) -> Result<Self> {
        plan.ensure_room()?;
        let (parent, name) =
            (Path::new(&settings().folder), sample.kernel.as_deref().unwrap_or("failed-build"));
        let folder = encode::new_folder(parent, name, sample.number)?;
        let mut saving = Self { sample: sample.clone(), plan, folder, is_kept: false };
        if saving.is_wanted() {
            sample.tell(Ok(saving.folder.clone().into()));
        }
        let Plan { launch, recipe, device, .. } = &mut saving.plan;
        let units = recipe
            .units_for(*device)
            .enumerate()
            .map(|(index, code)| code.write(&saving.folder, index));
        launch.program.units = units.collect::<Result<_, _>>()?;
        (launch.program.link_options, launch.number) = (recipe.link_options.clone(), sample.number);
        Ok(saving)
    }

    /// Whether the tool wants the folder, and not just a look for NaNs.
    fn is_wanted(&self) -> bool {
        self.sample.kernel.is_none() || settings().kept.has(self.sample.number)
    }

    /// Writes the description and the reproducer, for as much of the launch as is saved by now.
    pub fn publish(&self) -> Result<()> {
        if self.is_wanted() {
            encode::write_description(&self.folder, &self.plan.launch)?;
        }
        if settings().is_for_user { reproducer::write(&self.as_folder()) } else { Ok(()) }
    }

    fn as_folder(&self) -> Folder {
        Folder { path: self.folder.clone(), launch: self.plan.launch.clone() }
    }

    /// `probe` is a byte that is set to 1 before the inputs are read. A deferred reader saves it after
    /// them, so that the tool can tell whether they were read before the program ended.
    pub fn save_inputs(&mut self, reader: &mut Reader, probe: &Piece) -> Result<()> {
        let mut index = 0;
        // The list grows as pointers to further blocks turn up.
        while let Some(memory) = self.plan.launch.memory.get(index).cloned() {
            self.plan.ensure_room()?;
            let (pieces, may_point) = (self.plan.pieces[index].clone(), memory.address().is_some());
            let file = encode::create_array(&self.folder.join(&memory.before), &memory)?;
            reader.save(&pieces, file, |bytes| {
                self.plan.follow_pointers(if may_point { bytes } else { &[] })
            })?;
            index += 1;
        }
        if reader.is_deferred() {
            let file = encode::create_file(&self.folder.join(INPUTS_READ_FILE))?;
            reader.save(std::slice::from_ref(probe), file, |_| {})?;
        }
        self.publish()
    }

    /// `event` is the launch's.
    pub fn save_results(self, mut reader: Reader, event: Owned<cl_event>) {
        let ours = Owned::retain(event.live());
        let mut save = |event: Owned<cl_event>| {
            // With nothing to read, a probe stands for the last read. The launch's own event cannot:
            // see `Deferred::has_callback`.
            let has_memory = !self.plan.pieces.is_empty();
            let event = if has_memory { event } else { reader.probe_after(event.live())?.1 };
            // A launch that fails is worth keeping, with no results.
            if !settings().needs_results() || reader.follow(event).is_err() {
                return Ok(false);
            }
            for (memory, pieces) in self.plan.launch.memory.iter().zip(&self.plan.pieces) {
                reader.save(
                    pieces,
                    encode::create_array(&self.folder.join(&memory.after), memory)?,
                    |_| {},
                )?;
            }
            Ok(true)
        };
        let Some(has_results) = self.sample.unless_failed(save(event)) else { return };
        match ours.filter(|_| reader.is_deferred()) {
            Some(launch) => deferred::add(self, reader, launch, has_results),
            None => self.finish(has_results),
        }
    }

    /// No read is pending any more.
    pub fn finish(mut self, has_results: bool) {
        self.plan.launch.has_results = has_results;
        let mut finish = || {
            if has_results {
                self.publish()?;
            }
            self.is_kept = self.is_wanted();
            if settings().finds_nan { self.look_for_nan() } else { Ok(()) }
        };
        let result = finish();
        self.sample.unless_failed(result);
    }

    fn look_for_nan(&self) -> Result<()> {
        if !self.plan.launch.has_results {
            self.sample.tell(Err("its results could not be read".into()));
            return Ok(());
        }
        let found = nan::find(&self.as_folder())?;
        let Sample { kernel, number, function, site, .. } = self.sample.clone();
        let searched = Notice::SearchedForNan(kernel.clone().unwrap_or_default());
        process::with(|process| process.outbox.notice(&searched));
        let Some(found) = found else { return Ok(()) };
        let nan::NonFinite { first, value, count } = found;
        let finding = Finding {
            cause: Some(format!(
                "launch {number} had only finite inputs, and left {value} in {first}; not finite in that memory: {count}"
            )),
            argument: Some(first.name),
            kernel,
            ..Finding::new(Rule::NonFinite, FindingKind::Replay, site)
        };
        process::with(|process| process.report(function, finding, None));
        Ok(())
    }

    /// For a build that has failed.
    pub fn keep_with_log(mut self, log: Option<&str>) {
        let written = log.map_or(Ok(()), |log| {
            encode::replace_file(&self.folder.join(BUILD_LOG_FILE), log.as_bytes())
        });
        self.is_kept = self.sample.unless_failed(written.map_err(Into::into)).is_some();
    }
}

impl Drop for Saving {
    fn drop(&mut self) {
        if self.is_kept {
            return std::mem::forget(std::mem::take(&mut self.plan.room));
        }
        // Told first, since the next launch may get a folder of the same name.
        if self.is_wanted() {
            let folder = self.folder.clone().into();
            process::with(|process| process.outbox.notice(&Notice::CaptureWithdrawn(folder)));
        }
        _ = std::fs::remove_dir_all(&self.folder);
    }
}
