//! Records the times of commands, builds and waits, and the sites that they come from.

mod allocations;
mod command_buffer;
mod disguise;
mod launches;
mod programs;
mod timer;
mod uploads;

use crate::call::Intercepted;
use crate::driver::{Live, Owned};
use crate::events::{self, Depth};
use crate::process::{self, Process};
use crate::{extensions, sites};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Creation, Work};
use ocl_loader_model::{Call, Effect, NoMemory, Site};
use ocl_loader_process::sharing::now;
use ocl_loader_wire::Notice;
use ocl_loader_wire::record::{CommandTimes, Span};
pub use timer::Timer;

#[derive(Default)]
pub struct Profiler {
    allocations: allocations::Allocations,
    disguised: disguise::Queues,
    programs: programs::Programs,
    launches: launches::Launches,
    uploads: uploads::Uploads,
    /// The number of the queue whose command has last had its call timed.
    last_queue: u64,
    /// Whether kernels can enqueue others.
    has_device_queue: bool,
}

/// Without a timeline, other functions are not even hooked.
pub fn needs(function: Function) -> bool {
    match Call::new(function, &[]).effect(&NoMemory) {
        Effect::Retain(handle) | Effect::Release(handle) => handle.kind != Kind::Event,
        // Any of these may ask for a reference count.
        Effect::Nothing => {
            function.signature().query.is_some()
                || matches!(
                    function,
                    Function::clSetCommandQueueProperty | Function::clGetDeviceIDs
                )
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

/// Pipes, and images of other APIs, are among the plain objects.
fn may_allocate(effect: &Effect) -> bool {
    use Creation::*;
    matches!(effect, Effect::Create(Buffer { .. } | Image { .. } | Block { .. } | Plain))
}

/// For the calls that a program makes most, and of which only the timeline needs to know.
#[inline]
fn only_time(call: &mut Intercepted) {
    let begin = now();
    call.forward();
    let span = Span { begin, end: now(), thread: call.thread, ..Span::default() };
    process::with(|process| process.outbox.send(call.function, &span));
}

pub fn around(call: &mut Intercepted, has_timeline: bool) {
    if has_timeline && matches!(call.effect, Effect::SetArgument { .. }) {
        return only_time(call);
    }
    let is_build =
        matches!(call.effect, Effect::Build { .. } | Effect::Create(Creation::Linked { .. }));
    let (is_command, is_wait) = (events::can_be_watched(call), call.effect.waits());
    let is_timed = has_timeline || is_wait || is_build;
    let clock = || if is_timed { now() } else { 0 };
    let has_site = is_command || is_wait || is_build || may_allocate(&call.effect);
    let site = if has_site { sites::here() } else { Site::default() };
    let mut given_up = Vec::new();
    let releases = match call.effect {
        Effect::Release(AnyHandle { kind: Kind::Event, .. }) => None,
        Effect::Release(_)
        | Effect::BlockingFree(_)
        | Effect::Enqueue(Command { work: Work::Free { .. }, .. }) => process::with(|process| {
            let releases = process.state.objects.before(&call.effect, &call.memory, site);
            given_up = allocations::note_changes(process);
            releases
        }),
        _ => None,
    };
    events::before(call);

    let (begin, mut event, mut asked) = (clock(), None, None);
    let start_marker = command_buffer::mark_start(call);
    if is_command {
        event = events::forward_for_event(call);
    } else {
        asked = disguise::forward(call);
    }
    let end = clock();

    let (mut facts, mut device_name) = (Vec::new(), None);
    if !is_command {
        facts = call.facts();
        call.each_made(|queue: Live<cl_command_queue>| {
            device_name = queue.device().and_then(|device| device.name())
        });
        programs::note_creation(call);
        note_gpu_request(call);
    }
    if is_build {
        programs::note_build(call, site, end - begin);
    }
    if call.has_succeeded() {
        uploads::note(call, site);
    }
    let thread = call.thread;
    let times = CommandTimes {
        site: site.0,
        thread,
        call_begin: begin,
        call_end: end,
        ..Default::default()
    };
    // It stays outside the lock unless it is used, since dropping it calls the driver.
    let mut timer = Some(Timer::new(call.function, times, start_marker));
    let is_poll_due = process::with(|process| {
        if !is_about_events(&call.effect) || (releases.is_some() && !call.has_succeeded()) {
            let releases = releases.unwrap_or_default();
            process.state.objects.after(call, &call.effect, &call.memory, site, releases, &facts);
            given_up.extend(allocations::note_changes(process));
        }
        if is_timed {
            let span = Span { begin, end, thread, is_wait: is_wait.into(), site: site.0.into() };
            process.outbox.send(call.function, &span);
        }
        match (&call.effect, event.take()) {
            (Effect::Enqueue(command), Some(event)) => {
                _ = timer.take().map(|timer| watch(process, call, command, event, timer))
            }
            (Effect::Create(Creation::Queue { device, flags }), _) => {
                process.profile.has_device_queue |= flags & CL_QUEUE_ON_DEVICE != 0;
                introduce_queue(process, call, device.address(), device_name, asked);
            }
            (Effect::Create(Creation::UserEvent), _) => {
                process.profile.uploads.has_user_event = true
            }
            (Effect::Record { command_buffer, .. } | Effect::UpdateCommands(command_buffer), _) => {
                let id = process.state.objects.find(*command_buffer);
                id.and_then(|id| process.profile.allocations.record_in(id));
            }
            _ => {}
        }
        if !given_up.is_empty() {
            process.profile.allocations.release(given_up, &call.effect, &mut process.outbox);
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

/// Has the command timed, and describes it.
#[inline]
fn watch(
    process: &mut Process,
    call: &Intercepted,
    command: &Command,
    event: Owned<cl_event>,
    mut timer: Timer,
) {
    let launch = launches::number(process, call, &command.work);
    let (state, times) = (&process.state, &mut timer.times);
    times.launch = launch.unwrap_or(0).into();
    times.bytes = match &command.work {
        Work::Transfer(transfer) | Work::Map { region: transfer, .. } => {
            transfer.bytes(state.pixel_size(transfer))
        }
        Work::Housekeeping { bytes } => *bytes,
        _ => 0,
    };
    let queue = state.objects.queue_of(command).and_then(|queue| state.objects.get(queue));
    let is_in_order = queue.and_then(|it| it.details.queue()).is_some_and(|it| it.is_in_order);
    times.queue = queue.map_or(0, |queue| queue.number);
    // A process has its own view of a device's clock, which the tool must relate to the host's.
    if times.queue != process.profile.last_queue && times.call_begin == 0 {
        process.profile.last_queue = times.queue;
        times.call_begin = now();
        times.call_end = times.call_begin;
    }
    timer.may_have_children = process.profile.has_device_queue && launch.is_some();
    timer.period = process.profile.allocations.begin_command();
    timer.is_download = uploads::is_download(command);
    process.profile.uploads.pending_downloads += u64::from(timer.is_download);
    process.events.watch(times.queue, is_in_order, event, timer);
}

/// Tells the tool if the call has looked for a GPU and for no CPU, and whether it has found one.
fn note_gpu_request(call: &Intercepted) {
    let (Args::clGetDeviceIDs { device_type, .. }
    | Args::clCreateContextFromType { device_type, .. }) = call.args()
    else {
        return;
    };
    if device_type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU) == CL_DEVICE_TYPE_GPU {
        let request = Notice::GpuRequest { is_met: call.has_succeeded(), site: sites::here() };
        process::with(|process| process.outbox.notice(&request));
    }
}
