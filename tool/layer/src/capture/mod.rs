//! Saves launches, for `capture`, `compare`, `check --deep` and `check --nan`.
//!
//! This sits just above the driver, whichever command is in force. For a launch that is sampled it
//! makes a [plan], [saves](saving) the inputs, forwards the launch, and saves the results. So
//! a launch that crashes or hangs is on the disk by then.
//!
//! The program did not ask to wait, and may be what the device is waiting for. So the
//! [reader] waits only for a while, and not at all behind a user event. Past that it enqueues
//! its reads around the launch, and a later call [finishes](deferred) the capture.

mod deferred;
mod plan;
mod programs;
mod reader;
mod recorded;
mod saving;

use crate::call::Intercepted;
use crate::driver::{Live, Owned};
use crate::memory::pointer_to;
use crate::process::{self, Process};
use crate::{extensions, sites};
use anyhow::{Context, Result};
use ocl_loader_model::api::*;
use ocl_loader_model::details::NameId;
use ocl_loader_model::effect::{Command, Launch, Work};
use ocl_loader_model::order::{CommandInfo, Role};
use ocl_loader_model::{Caller, Effect, List, Site, Words};
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::{CaptureSettings, Captured, Passed};
use plan::Plan;
use programs::Recipe;
use reader::Reader;
use rustc_hash::FxHashMap;
use saving::Saving;
use std::ffi::OsString;
use std::sync::{Arc, OnceLock};

static SETTINGS: OnceLock<CaptureSettings> = OnceLock::new();

pub fn start() {
    _ = CaptureSettings::passed().map(|settings| SETTINGS.set(settings));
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
    /// By the fingerprint of a kernel's program, and its name.
    launch_counts: FxHashMap<(u64, NameId), u64>,
    deferred: deferred::All,
    recorded: recorded::All,
    /// A thread that has waited in vain. It may be one of the driver's own, inside a callback.
    stalled_thread: Option<u32>,
}

/// A launch that is to be saved, or a build.
#[derive(Clone)]
struct Sample {
    kernel: Option<String>,
    number: u64,
    recipe: Option<Arc<Recipe>>,
    function: Function,
    site: Site,
    /// Where [`Capturer::launch_counts`] has it.
    key: (u64, NameId),
}

impl Sample {
    /// Counts a launch, and gives it if it is wanted.
    #[inline]
    fn take(call: &Intercepted, launch: &Launch) -> Option<Self> {
        let settings = settings();
        let sample = process::with(|Process { state, capture, .. }| {
            let objects = &state.objects;
            let kernel = objects.get(objects.find_held(launch.kernel)?)?;
            let name = kernel.details.kernel()?.name;
            let program = kernel.parent.and_then(|program| objects.get(program));
            let recipe =
                program.and_then(|program| capture.programs.recipe(program.handle.address));
            let key = (recipe.map_or(0, |recipe| recipe.fingerprint), name);
            let number =
                *capture.launch_counts.entry(key).and_modify(|count| *count += 1).or_insert(1);
            (settings.finds_nan || settings.kept.has(number)).then_some(())?;
            let name = objects.name(name).unwrap_or_default();
            (settings.kernels.is_empty() || settings.kernels.iter().any(|wanted| wanted == name))
                .then_some(())?;
            let (kernel, recipe, site) = (Some(name.into()), recipe.cloned(), Site::default());
            Some(Self { kernel, number, recipe, function: call.function, site, key })
        })??;
        Some(Self { site: sites::here(), ..sample })
    }

    /// The driver has refused the launch, so it was none.
    fn uncount(&self) {
        process::with(|process| {
            _ = process.capture.launch_counts.entry(self.key).and_modify(|count| *count -= 1)
        });
    }

    fn tell(&self, folder: Result<OsString, String>) {
        let captured =
            Captured { kernel: self.kernel.clone(), number: self.number, site: self.site, folder };
        process::with(|process| {
            process.outbox.notice_about(self.function, &Notice::Captured(captured))
        });
    }

    /// Tells the tool why the launch is not saved, if that is so.
    fn unless_failed<T>(&self, result: Result<T>) -> Option<T> {
        let reason =
            |error: &anyhow::Error| match error.root_cause().downcast_ref::<std::io::Error>() {
                Some(cause) => {
                    format!("cannot write in {}: {cause}", settings().folder.to_string_lossy())
                }
                None => format!("{error:#}"),
            };
        result.inspect_err(|error| self.tell(Err(reason(error)))).ok()
    }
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

/// A call on its way to the driver. Its words meet the function's contract, and so do the changes
/// that its methods make to them.
struct Outgoing<'a> {
    call: &'a mut Intercepted,
    words: Words,
    /// Added to the wait list.
    waits: Vec<Owned<cl_event>>,
}

impl Outgoing<'_> {
    /// Has the command wait for this too.
    fn wait_for(&mut self, event: Live<cl_event>) {
        self.waits.extend(Owned::retain(event));
    }

    /// Gives what `send` gives for the words with the whole wait list.
    fn with_waits<T>(&mut self, send: impl FnOnce(&mut Intercepted, Words) -> T) -> T {
        let (mut words, mut list) = (self.words, Vec::new());
        if let Some(index) = self.call.signature().waits.filter(|_| !self.waits.is_empty()) {
            let theirs =
                List::new(Pointer(words[index]), words[index - 1]).to_vec(&self.call.memory);
            // A list that cannot be read stays as it is, for the driver to refuse.
            if theirs.len() as u64 == words[index - 1] {
                let ours = self.waits.iter().map(|event| event.live().handle().address());
                list.extend(theirs.into_iter().chain(ours).map(|event| event as usize));
                (words[index - 1], words[index]) =
                    (list.len() as u64, pointer_to(list.as_mut_ptr()).0);
            }
        }
        send(self.call, words)
    }

    fn send(&mut self) {
        // SAFETY: see the type.
        self.with_waits(|call, words| unsafe { call.forward_to_driver(words) })
    }

    /// Also gives a reference of ours to the command's event.
    fn send_for_event(&mut self) -> Option<Owned<cl_event>> {
        let (index, mut ours) = (self.call.signature().event_ret?, cl_event::NULL);
        let theirs = self.words[index];
        if theirs == 0 {
            self.words[index] = pointer_to(&raw mut ours).0;
        }
        self.send();
        self.words[index] = theirs;
        self.call.has_succeeded().then_some(())?;
        // SAFETY: the driver has just put a new reference there, which nobody has had yet.
        unsafe {
            if theirs == 0 {
                Owned::new(ours)
            } else {
                Owned::retain(Live::new(*(theirs as usize as *const cl_event)))
            }
        }
    }

    /// Enqueues a command that ends when this one could start.
    fn probe(
        &mut self,
        queue: Live<cl_command_queue>,
    ) -> Result<(crate::driver::Piece, Owned<cl_event>)> {
        let index = self.call.signature().waits.context("it has no wait list")?;
        // SAFETY: see the type.
        let probe = self.with_waits(|_, words| unsafe {
            queue.enqueue_probe(words[index - 1] as u32, Pointer(words[index]))
        });
        probe.map_err(reader::read_failure)
    }

    /// The command's queue, and whether the host has yet to let the command go.
    fn queue(&self, command: &Command) -> Option<(Owned<cl_command_queue>, bool)> {
        let (id, is_gated) = process::with(|Process { state, .. }| {
            let id = state.objects.queue_of(command)?;
            let (queue, mut waits) = (state.objects.get(id)?, Vec::new());
            command.waits.for_each(&self.call.memory, |event| waits.push(state.dependency(event)));
            let (function, is_in_order) = (self.call.function, queue.details.queue()?.is_in_order);
            let info = CommandInfo {
                function,
                caller: Caller::default(),
                queue: queue.number,
                is_in_order,
                kernel: None,
            };
            let waits_for_semaphore = state
                .order
                .pending()
                .any(|(_, info)| info.function == Function::clEnqueueWaitSemaphoresKHR);
            Some((
                id,
                waits_for_semaphore
                    || state.order.is_plan_gated(&state.order.plan(info, Role::Work, &waits)),
            ))
        })??;
        Some((Owned::retain_tracked(id)?, is_gated))
    }
}

/// Takes the place of [`Intercepted::forward_to_driver`] while a capture is on.
///
/// # Safety
/// As for that.
#[inline(never)]
pub unsafe fn forward(call: &mut Intercepted, words: Words) {
    let (effect, out) = (call.effect, &mut Outgoing { call, words, waits: Vec::new() });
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
    reader.last_read().inspect(|last| out.wait_for(*last));
    saved.map(|()| (saving, reader))
}
