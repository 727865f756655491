//! Launches in command buffers. Nothing can be read between two commands of one, so copies of a
//! launch's memory are recorded before and after it. They are saved when the buffer first runs.

use super::plan::Plan;
use super::reader::{Reader, read_failure};
use super::saving::Saving;
use super::{Outgoing, Sample, settings};
use crate::driver::{Owned, Piece, Recorder};
use crate::memory::pointer_to;
use crate::process;
use anyhow::{Context, Result};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Launch};
use ocl_loader_model::{Call, ProgramMemory};
use rustc_hash::FxHashMap;

struct Recorded {
    sample: Sample,
    /// Its pieces are the copies from before the launch.
    plan: Plan,
    results: Vec<Vec<Piece>>,
}

#[derive(Default)]
pub struct CommandBuffer {
    launches: Vec<Recorded>,
    /// Each run of the command buffer writes to these, so they live as long as it does.
    copies: Vec<Piece>,
    /// Whether its launches were saved, and the tool has yet to hear that later runs are not.
    has_run: bool,
}

/// By their handles.
pub type All = FxHashMap<u64, CommandBuffer>;

fn with_buffer<T>(
    handle: cl_command_buffer_khr,
    work: impl FnOnce(&mut CommandBuffer) -> T,
) -> Option<T> {
    process::with(|process| work(process.capture.recorded.entry(handle.address()).or_default()))
}

fn copy_all(
    handle: cl_command_buffer_khr,
    recorder: &mut Recorder,
    all: &[Vec<Piece>],
) -> Result<Vec<Vec<Piece>>> {
    let mut copy = |piece| {
        let copy = recorder.copy(piece).map_err(read_failure)?;
        with_buffer(handle, |buffer| buffer.copies.push(copy.clone()));
        Ok(copy)
    };
    all.iter().map(|pieces| pieces.iter().map(&mut copy).collect()).collect()
}

pub fn record(out: &mut Outgoing, handle: cl_command_buffer_khr, launch: &Launch) {
    let Some(sample) = Sample::take(out.call, launch) else { return out.send() };
    let mut is_sent = false;
    let recorded = record_with_copies(out, handle, launch, &sample, &mut is_sent);
    if !is_sent {
        out.send();
    }
    if !out.call.has_succeeded() {
        return sample.uncount();
    }
    // Borrowed, so that its objects are never released under the lock.
    let mut recorded = sample.unless_failed(recorded);
    with_buffer(handle, |buffer| buffer.launches.extend(recorded.take()));
}

/// `is_sent` tells, also after a failure, whether the call has gone to the driver.
fn record_with_copies(
    out: &mut Outgoing,
    handle: cl_command_buffer_khr,
    launch: &Launch,
    sample: &Sample,
    is_sent: &mut bool,
) -> Result<Recorded> {
    let mut arguments = Call::new(out.call.function, out.words()).args();
    let Args::clCommandNDRangeKernelKHR { queue, num_sync_points, sync_points, sync_point, .. } =
        &mut arguments
    else {
        anyhow::bail!("it is recorded by a function that is not known");
    };
    let runs_on = process::with(|process| {
        let objects = &process.state.objects;
        objects
            .find_held(*queue)
            .or_else(|| objects.get(objects.find_held(handle)?)?.details.command_buffer()?.queue)
    });
    let runs_on =
        runs_on.flatten().and_then(Owned::retain_tracked).context("its queue is not known")?;
    let mut plan = Plan::new(out.call, launch, runs_on.live(), sample)?;
    plan.prepare_for_later();
    plan.ensure_room()?;

    let waits = (0..u64::from(*num_sync_points))
        .map(|index| out.call.memory.read::<u32>(sync_points.offset(4 * index)));
    let waits = waits.collect::<Option<_>>().context("its sync points cannot be read")?;
    // SAFETY: both are this call's arguments.
    let mut recorder = unsafe { Recorder::new(handle, *queue, runs_on.live(), waits) }
        .context("its device is not known")?;
    let inputs = copy_all(handle, &mut recorder, &plan.pieces)?;

    let (theirs, mut done) = (*sync_point, 0_u32);
    *sync_point = pointer_to(&raw mut done);
    if !recorder.waits.is_empty() {
        (*num_sync_points, *sync_points) =
            (recorder.waits.len() as u32, pointer_to(recorder.waits.as_mut_ptr()));
    }
    // SAFETY: the program's own arguments, with a list of sync points and a place for one.
    unsafe { out.call.forward_to_driver(arguments.to_call().words) };
    *is_sent = true;
    anyhow::ensure!(out.call.has_succeeded());

    recorder.waits = vec![done];
    let results = copy_all(
        handle,
        &mut recorder,
        if settings().needs_results() { &plan.pieces } else { &[] },
    );
    // SAFETY: the program's own output. Whatever waits for the launch now waits for the copies too.
    unsafe { set_optional(theirs.0 as usize as *mut u32, recorder.waits[0]) };
    plan.pieces = inputs;
    Ok(Recorded { sample: sample.clone(), plan, results: results? })
}

fn take_launches(handle: cl_command_buffer_khr) -> Vec<Recorded> {
    with_buffer(handle, |buffer| std::mem::take(&mut buffer.launches)).unwrap_or_default()
}

pub fn enqueue(out: &mut Outgoing, command: &Command, handle: cl_command_buffer_khr) {
    let mut launches = take_launches(handle);
    if launches.is_empty() {
        tell_of_second_run(out, handle);
        return out.send();
    }
    let Some((queue, is_gated)) = out.queue(command) else {
        launches.iter().for_each(|launch| launch.sample.tell(Err("its queue is not known".into())));
        return out.send();
    };
    let Some(event) = out.send_for_event() else {
        with_buffer(handle, |buffer| buffer.launches.append(&mut launches));
        return;
    };
    with_buffer(handle, |buffer| buffer.has_run = true);
    let mut is_deferred = is_gated;
    for Recorded { sample, plan, results } in launches {
        let save = || {
            let retain = || Owned::retain(event.live()).context("its event is gone");
            let mut saving = Saving::begin(&sample, plan)?;
            let mut reader = Reader::new(
                Owned::retain(queue.live()).context("its queue is gone")?,
                is_deferred,
                out.call.thread,
            );
            let (byte, probe) = reader.probe_after(event.live())?;
            reader.follow(probe)?;
            is_deferred = reader.is_deferred();
            saving.plan.forget_other_blocks();
            saving.save_inputs(&mut reader, &byte)?;
            saving.plan.pieces = results;
            let last = reader.last_read().and_then(Owned::retain).map_or_else(retain, Ok)?;
            saving.save_results(reader, last);
            Ok(())
        };
        sample.unless_failed(save());
    }
}

/// A user who has asked for every launch must learn that a command buffer's later runs are left out.
fn tell_of_second_run(out: &Outgoing, handle: cl_command_buffer_khr) {
    if settings().takes_every_launch()
        && with_buffer(handle, |buffer| std::mem::take(&mut buffer.has_run)) == Some(true)
    {
        let sample = Sample::of_call(out.call, Some("a command buffer".into()), 2);
        sample.tell(Err("only the first run of a command buffer is looked at".into()));
    }
}

pub fn update(out: &mut Outgoing, handle: cl_command_buffer_khr) {
    out.send();
    for launch in take_launches(handle) {
        launch.sample.tell(Err("its command buffer was changed before it first ran".into()));
    }
}

pub fn release(out: &mut Outgoing, handle: AnyHandle) {
    // The model has counted this release already.
    let gone = process::with(|process| {
        let is_gone = process.state.objects.find_held(handle).is_none();
        is_gone.then(|| process.capture.recorded.remove(&handle.address))
    });
    out.send();
    drop(gone);
}
