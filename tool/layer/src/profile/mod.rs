//! Records the times of commands, builds and waits.

mod command_buffer;
mod disguise;

use crate::call::Intercepted;
use crate::driver::{Live, Owned, digest};
use crate::events::{self, Depth, Watcher};
use crate::extensions;
use crate::process::{self, Process};
use crate::session::session;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Creation, Work};
use ocl_loader_model::{Call, Effect, NoMemory, Site};
use ocl_loader_process::sharing::now;
use ocl_loader_wire::record::{CommandTimes, Span};
use ocl_loader_wire::{Mode, Notice};

#[derive(Default)]
pub struct Profiler {
    disguised: disguise::Queues,
}

/// Without a timeline, other functions are not even hooked.
pub fn needs(function: Function) -> bool {
    match Call::new(function, &[]).effect(&NoMemory) {
        Effect::Retain(handle) | Effect::Release(handle) => handle.kind != Kind::Event,
        // Any of these may ask for a reference count.
        Effect::Nothing => {
            function.signature().query.is_some() || function == Function::clSetCommandQueueProperty
        }
        Effect::SetArgument { .. } | Effect::SetExecInfo { .. } | Effect::Flush(_) => false,
        Effect::SetUserEvent(_) | Effect::SetEventCallback { .. } => false,
        _ => true,
    }
}

/// Events come by the million, and a profile needs to know none.
fn is_about_events(effect: &Effect) -> bool {
    match effect {
        Effect::Retain(handle) | Effect::Release(handle) => handle.kind == Kind::Event,
        Effect::Enqueue(_) | Effect::Create(Creation::UserEvent) => true,
        _ => false,
    }
}

pub fn around(call: &mut Intercepted, has_timeline: bool) {
    let is_build =
        matches!(call.effect, Effect::Build { .. } | Effect::Create(Creation::Linked { .. }));
    let is_timed = has_timeline || call.effect.waits() || is_build;
    let clock = || if is_timed { now() } else { 0 };
    let site = Site::default();
    let releases = match call.effect {
        Effect::Release(_) | Effect::BlockingFree(_) if !is_about_events(&call.effect) => {
            process::with(|process| process.state.objects.before(&call.effect, &call.memory, site))
        }
        _ => None,
    };
    events::before(call);

    let (begin, mut event, mut asked) = (clock(), None, None);
    let mut start_marker = command_buffer::mark_start(call);
    if events::can_be_watched(call) {
        event = events::forward_for_event(call);
    } else {
        asked = disguise::forward(call);
    }
    let end = clock();

    let (facts, build) = (call.facts(), is_build.then(|| describe_build(call, end - begin)));
    let mut device_name = None;
    call.each_made(|queue: Live<cl_command_queue>| {
        device_name = queue.device().and_then(|device| device.name())
    });
    let is_poll_due = process::with(|process| {
        if !is_about_events(&call.effect) {
            let releases = releases.unwrap_or_default();
            process.state.objects.after(call, &call.effect, &call.memory, site, releases, &facts);
        }
        if is_timed {
            let span =
                Span { begin, end, thread: call.thread, is_wait: call.effect.waits().into() };
            process.outbox.send(call.function, &span);
        }
        match (&call.effect, event.take()) {
            (Effect::Enqueue(command), Some(event)) => {
                let call_times = CommandTimes {
                    thread: call.thread,
                    call_begin: begin,
                    call_end: end,
                    ..Default::default()
                };
                let (times, is_in_order) = describe_command(process, command, call_times);
                process.events.watch(
                    times.queue,
                    is_in_order,
                    event,
                    Timer { function: call.function, times, start_marker: start_marker.take() },
                );
            }
            (Effect::Create(Creation::Queue { device, .. }), _) => {
                introduce_queue(process, call, device.address(), device_name, asked);
            }
            _ => build.iter().for_each(|build| process.outbox.notice(build)),
        }
        process.events.is_poll_due(call)
    });
    events::hide_our_reference(call);
    if is_poll_due == Some(true) {
        events::poll(Depth::Usual);
    }
    extensions::after(call);
}

fn introduce_queue(
    process: &mut Process,
    call: &Intercepted,
    device: u64,
    device_name: Option<String>,
    asked: Option<Vec<u64>>,
) -> Option<()> {
    let handle = call.returned_handle().filter(|_| call.has_succeeded())?;
    let id = process.state.objects.find(handle)?;
    process.profile.disguised.set(handle.address, id, asked);
    let number = process.state.objects.get(id)?.number;
    process.outbox.notice(&Notice::Queue {
        number,
        device,
        device_name: device_name.unwrap_or_default(),
    });
    Some(())
}

/// Adds the command's queue, its kernel and its bytes. Also gives whether the queue is in order.
#[inline]
fn describe_command(
    process: &mut Process,
    command: &Command,
    times: CommandTimes,
) -> (CommandTimes, bool) {
    let state = &mut process.state;
    let kernel = state.objects.kernel_name_of(&command.work).map_or(0, |name| name.0);
    let bytes = match &command.work {
        Work::Transfer(transfer) | Work::Map { region: transfer, .. } => {
            transfer.bytes(state.pixel_size(transfer))
        }
        Work::Housekeeping { bytes } => *bytes,
        _ => 0,
    };
    let queue = state.objects.queue_of(command).and_then(|queue| state.objects.get(queue));
    let is_in_order =
        queue.and_then(|queue| queue.details.queue()).is_some_and(|queue| queue.is_in_order);
    (
        CommandTimes { queue: queue.map_or(0, |queue| queue.number), kernel, bytes, ..times },
        is_in_order,
    )
}

fn describe_build(call: &Intercepted, nanoseconds: u64) -> Notice {
    // With a callback the build may still be running, and a query would wait for it.
    let program = match call.effect {
        Effect::Build { program, has_callback: false } => Some(program),
        Effect::Create(Creation::Linked { has_callback: false }) => {
            Some(cl_program::from_address(call.result))
        }
        _ => None,
    };
    let program = program.filter(|_| call.has_succeeded()).and_then(|program| call.live(program));
    let kernels = program.and_then(Live::kernel_names).unwrap_or_default();
    Notice::Build { digest: program.map_or(0, digest), kernels, nanoseconds }
}

/// Sends the times of one command.
struct Timer {
    function: Function,
    times: CommandTimes,
    /// For a command buffer: ends when that can start.
    start_marker: Option<Owned<cl_event>>,
}

impl Timer {
    #[inline]
    fn send(&self, event: Live<cl_event>, end: u64) {
        let has_timeline = session().settings.mode == Mode::Timeline;
        let queued = has_timeline.then(|| event.queued_time()).flatten().unwrap_or(0);
        let marked = self.start_marker.as_ref().and_then(|marker| marker.live().end_time());
        let start = event
            .start_time()
            .unwrap_or(0)
            .min(marked.filter(|time| *time != 0).unwrap_or(u64::MAX));
        let times = CommandTimes { queued, start, end, ..self.times };
        process::with(|process| process.outbox.send(self.function, &times));
    }
}

impl Watcher for Timer {
    #[inline]
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        match event.end_time().unwrap_or(0) {
            0 => match event.status().unwrap_or(0) {
                1.. => return false,
                // It may have ended between the two questions.
                status => self.ended(event, status),
            },
            end => self.send(event, end),
        }
        true
    }

    fn ended(&mut self, event: Live<cl_event>, _: cl_int) {
        self.send(event, event.end_time().unwrap_or(0));
    }

    fn abandon(&mut self) {
        process::with(|process| process.outbox.send(self.function, &self.times));
    }
}
