//! Brings memory from the device into files, and never waits without end.
//!
//! As a rule it waits until the device has got to the launch, and then streams each piece through a
//! queue of its own. If the device does not get there, the reads are *deferred*: they go into the
//! program's queue, one after another, and land in mapped files, which outlast a crash.

use super::{deferred, settings};
use crate::driver::{Live, Owned, Piece};
use crate::process;
use anyhow::{Context, Result, anyhow, ensure};
use memmap2::MmapRaw;
use ocl_loader_model::api::*;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

/// For a thread that has waited in vain before.
const SHORT_PATIENCE: Duration = Duration::from_millis(50);

pub fn read_failure(error: ErrorCode) -> anyhow::Error {
    anyhow!("its memory cannot be read: {error}")
}

pub struct Reader {
    /// The program's.
    queue: Owned<cl_command_queue>,
    thread: u32,
    is_deferred: bool,
    own_queue: Option<Owned<cl_command_queue>>,
    room: Vec<u8>,
    /// What the next deferred read waits for. It comes after all earlier ones.
    last: Option<Owned<cl_event>>,
    mapped: Vec<MmapRaw>,
}

impl Reader {
    pub fn new(queue: Owned<cl_command_queue>, is_gated: bool, thread: u32) -> Self {
        let (own_queue, room, last, mapped) = Default::default();
        Self { queue, thread, is_deferred: is_gated, own_queue, room, last, mapped }
    }

    pub fn is_deferred(&self) -> bool {
        self.is_deferred
    }

    pub fn last_read(&self) -> Option<Live<'_, cl_event>> {
        self.last.as_ref().map(Owned::live)
    }

    pub fn queue(&self) -> Live<'_, cl_command_queue> {
        self.queue.live()
    }

    /// Enqueues a command that sets a new byte to 1 after this one.
    pub fn probe_after(&self, event: Live<cl_event>) -> Result<(Piece, Owned<cl_event>)> {
        let mut list = [event.handle()];
        // SAFETY: a list of one live event.
        unsafe { self.queue().enqueue_probe(1, crate::memory::pointer_to(&raw mut list)) }
            .map_err(read_failure)
    }

    /// Has the reads from now on come after this command, which itself comes after those so far.
    pub fn follow(&mut self, event: Owned<cl_event>) -> Result<()> {
        if !self.is_deferred {
            self.queue.live().flush();
            let has_stalled =
                process::with(|process| process.capture.stalled_thread) == Some(Some(self.thread));
            let outcome = event.live().outcome_within(if has_stalled {
                SHORT_PATIENCE
            } else {
                settings().patience
            });
            process::with(|process| {
                process.capture.stalled_thread = outcome.is_none().then_some(self.thread)
            });
            if let Some(outcome) = outcome {
                return outcome.map_err(|error| {
                    anyhow!("it has failed on the device, or a command before it has: {error}")
                });
            }
        }
        (self.is_deferred, self.last) = (true, Some(event));
        ensure!(
            deferred::has_room(),
            "too many launches before it were still waiting for the device"
        );
        Ok(())
    }

    /// Appends the pieces to the file. `look` is shown each, unless the reads are deferred.
    pub fn save(
        &mut self,
        pieces: &[Piece],
        mut file: File,
        mut look: impl FnMut(&[u8]),
    ) -> Result<()> {
        if self.is_deferred {
            return self.save_later(pieces, file);
        }
        self.own_queue = self.own_queue.take().or_else(|| self.queue.live().sibling());
        let queue = self.own_queue.as_ref().context("the driver gives no second queue")?.live();
        for piece in pieces {
            let bytes = queue.read_now(piece, &mut self.room).map_err(read_failure)?;
            file.write_all(bytes)?;
            look(bytes);
        }
        Ok(())
    }

    fn save_later(&mut self, pieces: &[Piece], mut file: File) -> Result<()> {
        let (start, size) =
            (file.stream_position()? as usize, pieces.iter().map(Piece::size).sum::<usize>());
        // A full disk must show here, as an error. In a mapping it would be a signal.
        io::copy(&mut io::repeat(0).take(size as u64), &mut file)?;
        let mapping = MmapRaw::map_raw(&file)?;
        ensure!(mapping.len() == start + size, "another process has changed its file");
        let mut to = mapping.as_mut_ptr().wrapping_add(start);
        self.mapped.push(mapping);
        for piece in pieces {
            // SAFETY: the mapping has room for all pieces, and stays until the last read has ended.
            let event = unsafe { self.queue.live().enqueue_read(piece, to, self.last_read()) };
            (self.last, to) = (Some(event.map_err(read_failure)?), to.wrapping_add(piece.size()));
        }
        Ok(())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // The device may yet write to them.
        if self.last_read().is_some_and(|last| last.status() != Some(CL_COMPLETE as cl_int)) {
            std::mem::forget(std::mem::take(&mut self.mapped));
        }
    }
}
