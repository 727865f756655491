//! Brings memory from the device into files, and never waits without end.
//!
//! As a rule it waits until the device has got to the launch, and then streams each piece through a
//! queue of its own. If the device does not get there, the reads are *deferred*: they go into the
//! program's queue, one after another, and land in mapped files, which outlast a crash. Each
//! window of a file is unmapped as soon as it is full, so that its pages do not stay in the program.

use super::{deferred, settings};
use crate::driver::{Bounce, Live, Owned, Piece};
use crate::process;
use anyhow::{Context, Result, anyhow, ensure};
use memmap2::{MmapOptions, MmapRaw};
use ocl_loader_model::api::*;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// For a thread whose latest wait has timed out.
const SHORT_PATIENCE: Duration = Duration::from_millis(50);
/// A window takes pieces until it has this many bytes.
const WINDOW_SIZE: usize = 8 << 20;

/// A mapped part of a file, for deferred reads to land in.
struct Window(Mutex<Option<MmapRaw>>);

impl Window {
    fn unmap(&self) {
        _ = self.0.lock().map(|mut mapping| *mapping = None);
    }
}

pub fn read_failure(error: ErrorCode) -> anyhow::Error {
    anyhow!("its memory cannot be read: {error}")
}

pub struct Reader {
    /// The program's.
    queue: Owned<cl_command_queue>,
    thread: u32,
    is_deferred: bool,
    own_queue: Option<Owned<cl_command_queue>>,
    /// For the piece that is being streamed.
    room: Vec<u8>,
    bounce: Bounce,
    /// What the next deferred read waits for. It comes after all earlier ones.
    last: Option<Owned<cl_event>>,
    windows: Vec<Arc<Window>>,
}

impl Reader {
    pub fn new(queue: Owned<cl_command_queue>, is_gated: bool, thread: u32) -> Self {
        let (own_queue, room, bounce, last, windows) = Default::default();
        Self { queue, thread, is_deferred: is_gated, own_queue, room, bounce, last, windows }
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

    /// Makes the next reads come after this command: by waiting for it, or else by deferring them.
    /// The command must itself come after the reads so far.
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
            let bytes =
                queue.read_now(piece, &mut self.room, &mut self.bounce).map_err(read_failure)?;
            file.write_all(bytes)?;
            look(bytes);
        }
        Ok(())
    }

    fn save_later(&mut self, mut pieces: &[Piece], mut file: File) -> Result<()> {
        while !pieces.is_empty() {
            let (mut count, mut size) = (0, 0);
            while count < pieces.len() && size < WINDOW_SIZE {
                (count, size) = (count + 1, size + pieces[count].size());
            }
            self.append_window(&pieces[..count], &mut file)?;
            pieces = &pieces[count..];
        }
        Ok(())
    }

    fn append_window(&mut self, pieces: &[Piece], file: &mut File) -> Result<()> {
        let (start, size) = (file.stream_position()?, pieces.iter().map(Piece::size).sum());
        // A full disk must show here, as an error. In a mapping it would be a signal.
        io::copy(&mut io::repeat(0).take(size as u64), file)?;
        let mapping = MmapOptions::new().offset(start).len(size).map_raw(&*file)?;
        let mut to = mapping.as_mut_ptr();
        let window = Arc::new(Window(Some(mapping).into()));
        self.windows.push(window.clone());
        for piece in pieces {
            let (queue, after) = (self.queue.live(), self.last.as_ref().map(Owned::live));
            // SAFETY: the window has room for all pieces, and stays until the last read has ended.
            let event = unsafe { queue.enqueue_read(piece, to, &mut self.bounce, after) };
            (self.last, to) = (Some(event.map_err(read_failure)?), to.wrapping_add(piece.size()));
        }
        if let Some(last) = self.last_read() {
            last.on_success(move || window.unmap());
        }
        Ok(())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if self.last_read().is_none_or(|last| last.status() == Some(CL_COMPLETE as cl_int)) {
            // The callbacks may come later, and Windows cannot remove a file that is mapped.
            self.windows.iter().for_each(|window| window.unmap());
        } else {
            // The device may yet write to them.
            std::mem::forget(std::mem::take(&mut self.windows));
        }
    }
}
