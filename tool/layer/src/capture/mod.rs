//! Saves launches, for `capture`, `compare`, `check --deep` and `check --nan`.
//!
//! This sits just above the driver, whichever command is in force. For a launch that is sampled it
//! makes a [plan], [saves](saving) the inputs, forwards the launch, and saves the results. So
//! a launch that crashes or hangs is on the disk by then.
//!
//! The program did not ask to wait, and the device may be waiting for the program. So the [reader]
//! waits only until a time-out, and not at all behind a user event. It then enqueues its reads
//! before and after the launch instead, and a later call [finishes](deferred) the capture.

mod deferred;
mod outgoing;
mod plan;
mod programs;
mod reader;
mod recorded;
mod sample;
mod saving;

use crate::call::Intercepted;
use crate::extensions;
use crate::process::{self, Process};
use anyhow::{Context, Result};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Launch, Work};
use ocl_loader_model::{Caller, Effect, Site, Words};
use ocl_loader_wire::launches::{CaptureSettings, Passed};
use outgoing::Outgoing;
use plan::Plan;
use reader::Reader;
use sample::Sample;
use saving::Saving;
use std::sync::OnceLock;

static SETTINGS: OnceLock<CaptureSettings> = OnceLock::new();

pub fn start() {
    if let Some(settings) = CaptureSettings::passed() {
        _ = SETTINGS.set(settings);
    }
}

#[inline]
pub fn is_on() -> bool {
    SETTINGS.get().is_some()
}

fn settings() -> &'static CaptureSettings {
    SETTINGS.get().expect("nothing here runs unless a capture is on")
}

/// What a capture keeps beside the model.
#[derive(Default)]
pub struct Capturer {
    programs: programs::Programs,
    launch_counts: sample::LaunchCounts,
    deferred: deferred::All,
    recorded: recorded::All,
    /// The thread whose latest wait for the device has timed out. It may be one of the driver's own,
    /// inside a callback, and then all its waits will.
    stalled_thread: Option<u32>,
}

/// For a call under `capture` or `compare`, which only keep the model up to date.
pub fn around(call: &mut Intercepted) {
    let caller = Caller { thread: call.thread, site: Site::default() };
    let intent =
        process::with(|process| process.state.before(call, &call.effect, &call.memory, caller));
    call.forward_and_count();
    let (Some(mut intent), facts) = (intent, call.facts()) else { return };
    process::with(|Process { state, .. }| {
        state.after(call, &call.effect, &call.memory, &mut intent, &facts);
        state.order.retired.clear();
        state.conflicts.certain.clear();
    });
    extensions::after(call);
}

/// Takes the place of [`Intercepted::forward_to_driver`] while a capture is on.
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn forward(call: &mut Intercepted, words: Words) {
    let effect = call.effect;
    // SAFETY: the caller's promise.
    let out = &mut unsafe { Outgoing::new(call, words) };
    deferred::before(out);
    match effect {
        Effect::Enqueue(ref command @ Command { work: Work::Launch(ref launch), .. }) => {
            match Sample::take(out.call, launch) {
                Some(sample) => capture_launch(out, command, launch, sample),
                None => out.send(),
            }
        }
        Effect::Enqueue(ref command @ Command { work: Work::CommandBuffer(handle), .. }) => {
            recorded::enqueue(out, command, handle)
        }
        Effect::Record { command_buffer, work: Work::Launch(ref launch) } => {
            recorded::record(out, command_buffer, launch)
        }
        Effect::UpdateCommands(handle) => recorded::update(out, handle),
        Effect::Release(handle) if handle.kind == Kind::CommandBuffer => {
            recorded::release(out, handle)
        }
        _ if programs::needs(out.call.function) => programs::forward(out),
        _ => out.send(),
    }
    deferred::after(out.call);
}

fn capture_launch(out: &mut Outgoing, command: &Command, launch: &Launch, sample: Sample) {
    let begun = save_inputs(out, command, launch, &sample);
    let event = out.send_for_event();
    if !out.call.has_succeeded() {
        return sample.uncount();
    }
    if let Some(((saving, reader), event)) = sample.unless_failed(begun).zip(event) {
        saving.save_results(reader, event);
    }
}

fn save_inputs(
    out: &mut Outgoing,
    command: &Command,
    launch: &Launch,
    sample: &Sample,
) -> Result<(Saving, Reader)> {
    let (queue, is_gated) = out.queue(command).context("its queue is not known")?;
    let mut plan = Plan::new(out.call, launch, queue.live(), sample)?;
    plan.ensure_room()?;
    let (byte, probe) = out.probe(queue.live())?;
    let mut reader = Reader::new(queue, is_gated, out.call.thread);
    reader.follow(probe)?;
    if reader.is_deferred() {
        plan.prepare_for_later();
    }
    let mut saving = Saving::begin(sample, plan)?;
    let saved = saving.save_inputs(&mut reader, &byte);
    // Also after a failure, the launch must not overtake the reads that are enqueued.
    if let Some(last) = reader.last_read() {
        out.wait_for(last);
    }
    saved.map(|()| (saving, reader))
}
