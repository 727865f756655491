//! The layer's side: each process of the program sends its records through one outbox.

#![forbid(unsafe_code)]

use crate::record::{Body, Encoder, Held};
use crate::ring::{self, Ring};
use crate::{Control, Gap, Notice};
use ocl_loader_model::api::Function;
use ocl_loader_process::{channel, inside};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// The header of every record names a function. Those that are about none have this, and nobody
/// reads it.
const NO_FUNCTION: Function = Function::ALL[0];

pub struct Outbox {
    /// `None` once the tool has gone.
    ring: Option<Ring>,
    encoder: Encoder,
    control: Arc<Control>,
    /// Counted up while we wait for the tool, so that other threads can tell that from being stuck.
    progress: &'static AtomicU32,
    /// How often the tool has asked for a stop, and whether the last one is still to be made.
    stops: u64,
    must_stop: bool,
    phase: u64,
}

impl Outbox {
    pub fn open(address: &str, progress: &'static AtomicU32) -> io::Result<Self> {
        let (ring, control) =
            inside::without_cancellation(|| channel::connect(address, ring::WORDS))?;
        let ring = Ring::new(ring).ok_or(io::ErrorKind::InvalidData)?;
        if control.len() < Control::WORDS {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(Self {
            ring: Some(ring),
            encoder: Encoder::default(),
            control: Arc::new(Control(control)),
            progress,
            stops: 0,
            must_stop: false,
            phase: 0,
        })
    }

    pub fn control(&self) -> Arc<Control> {
        self.control.clone()
    }

    #[inline]
    pub fn send(&mut self, function: Function, body: &impl Body) {
        self.send_with_tail(function, body, |_| {});
    }

    #[inline]
    pub fn send_with_tail(
        &mut self,
        function: Function,
        body: &impl Body,
        tail: impl FnOnce(&mut Encoder),
    ) {
        self.encoder.record(function, body, tail);
        self.write();
    }

    #[inline]
    pub fn send_held(&mut self, held: &Held) {
        self.send(NO_FUNCTION, held);
    }

    /// For a notice that is about no function.
    pub fn notice(&mut self, notice: &Notice) {
        self.notice_about(NO_FUNCTION, notice);
    }

    pub fn notice_about(&mut self, function: Function, notice: &Notice) {
        self.encoder.notice(function, notice);
        self.write();
    }

    /// Waits until the tool has dealt with all records, and learns whether it wants a stop.
    pub fn ask_whether_to_stop(&mut self) {
        let Some(ring) = &self.ring else { return };
        wait_for_tool(&self.control, self.progress, || ring.replied_stops().is_some());
        let stops = ring.replied_stops().unwrap_or(self.stops);
        if stops != self.stops {
            self.stops = stops;
            self.must_stop = true;
        }
    }

    #[inline]
    pub fn take_stop_request(&mut self) -> bool {
        std::mem::take(&mut self.must_stop)
    }

    /// Whether the process's [test runner](crate::test_runner) has begun a phase since the last call.
    #[inline]
    pub fn is_in_new_phase(&mut self) -> bool {
        let Some(phase) = self.ring.as_ref().map(Ring::phase) else { return false };
        std::mem::replace(&mut self.phase, phase) != phase
    }

    #[inline]
    fn write(&mut self) {
        let Some(ring) = &mut self.ring else { return };
        let mut rest = ring.write(&self.encoder.words);
        if rest.is_empty() {
            return;
        }
        let write_rest = || {
            rest = ring.write(rest);
            rest.is_empty()
        };
        if !wait_for_tool(&self.control, self.progress, write_rest) {
            self.control.note_gap(Gap::ToolStalled);
            self.ring = None;
        }
    }
}

/// Waits until `is_done`, however slow the tool is. False if the tool has been killed or stopped.
#[cold]
fn wait_for_tool(
    control: &Control,
    progress: &AtomicU32,
    mut is_done: impl FnMut() -> bool,
) -> bool {
    // Sleeps are counted, not the time, since Ctrl-Z stops this process along with the tool.
    const PATIENCE: Duration = Duration::from_secs(3);
    let (mut heartbeat, mut silence, mut pause) =
        (control.heartbeat(), Duration::ZERO, Duration::ZERO);
    while silence < PATIENCE {
        pause = (pause + Duration::from_micros(50)).min(Duration::from_millis(5));
        inside::without_cancellation(|| std::thread::sleep(pause));
        progress.fetch_add(1, Relaxed);
        let is_alive = std::mem::replace(&mut heartbeat, control.heartbeat()) != heartbeat;
        silence = if is_alive { Duration::ZERO } else { silence + pause };
        if is_done() {
            return true;
        }
    }
    false
}
