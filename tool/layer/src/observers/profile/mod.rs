//! `profile`: records the times of commands, builds and waits, and the sites that they come from.

mod builds;
mod commands;
mod launches;
mod queues;

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::{self, Ended};
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::objects::Change;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Call, Effect, NoMemory};
use ocl_loader_process::sharing::now;
use ocl_loader_wire::record::{Held, Span};
use ocl_loader_wire::{Notice, Outbox};

pub struct Profile {
    /// Whether every call is timed, and not only builds and waits.
    has_timeline: bool,
    queues: queues::Queues,
    builds: builds::Builds,
    commands: commands::Commands,
}

#[derive(Default)]
pub struct Task {
    is_timed: bool,
    begin: u64,
    end: u64,
    queue: Option<queues::Task>,
    start_marker: commands::StartMarker,
    built: Option<Box<builds::Built>>,
}

/// Without a timeline, the calls that a program makes most are not even hooked.
pub fn needs_hook(function: Function) -> bool {
    let effect = Call::new(function, &[]).effect(&NoMemory);
    !matches!(effect, Effect::SetArgument { .. } | Effect::SetExecInfo { .. } | Effect::Flush(_))
}

/// Whether the call looks for a GPU, and would not take a CPU.
#[inline]
fn asks_for_gpu(call: &Intercepted) -> bool {
    let (Args::clGetDeviceIDs { device_type, .. }
    | Args::clCreateContextFromType { device_type, .. }) = call.args()
    else {
        return false;
    };
    device_type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU) == CL_DEVICE_TYPE_GPU
}

impl Profile {
    pub fn new(has_timeline: bool) -> Self {
        let (queues, builds, commands) = Default::default();
        Self { has_timeline, queues, builds, commands }
    }
}

impl Observer for Profile {
    type Task = Task;

    #[inline]
    fn needs_site(&self, call: &Intercepted, _: &Shared) -> bool {
        use Creation::*;
        // `Other` includes pipes, and the memory objects of other APIs.
        let may_allocate = matches!(
            call.effect,
            Effect::Create(Buffer { .. } | Image { .. } | Block { .. } | Other)
        );
        events::can_be_watched(&call.effect)
            || call.effect.waits()
            || call.effect.builds()
            || may_allocate
            || asks_for_gpu(call)
    }

    #[inline]
    fn plan(&mut self, call: &mut Intercepted, _: &Intent, shared: &mut Shared) -> Option<Task> {
        let objects = &shared.model.objects;
        Some(Task {
            is_timed: self.has_timeline || call.effect.waits() || call.effect.builds(),
            queue: self.queues.plan(call, objects),
            start_marker: self.commands.plan(call, objects),
            ..Task::default()
        })
    }

    #[inline]
    fn prepare(task: &mut Task, call: &mut Intercepted, driver: &Driver) {
        if let Some(queue) = &task.queue {
            queue.prepare(call, driver);
        }
        task.start_marker.enqueue(call, driver);
        if task.is_timed {
            task.begin = now();
        }
    }

    #[inline]
    fn examine(task: &mut Task, call: &mut Intercepted, driver: &Driver) {
        if task.is_timed {
            task.end = now();
        }
        if call.effect.builds() {
            task.built = Some(Box::new(builds::Built::of(call, driver)));
        }
        if let Some(queue) = &mut task.queue {
            queue.examine(call, driver);
        }
    }

    #[inline]
    fn record(&mut self, task: &mut Task, seen: &mut Seen, shared: &mut Shared) {
        let Seen { ref mut call, intent, .. } = *seen;
        let (site, thread) = (intent.caller.site, call.caller.thread);
        let (begin, end, is_wait) = (task.begin, task.end, call.effect.waits().into());
        let span = Span { begin, end, thread, is_wait, site: site.0.into() };
        if task.is_timed {
            shared.outbox.send(call.function, &span);
        }
        if let Some(queue) = task.queue.take() {
            self.queues.record(queue, call, shared);
        }
        self.commands.record(call, &span, &mut task.start_marker, shared);
        if let Some(built) = task.built.take() {
            self.builds.record(call, intent, end - begin, *built, shared);
        }
        if asks_for_gpu(call) {
            shared.outbox.notice(&Notice::GpuRequest { is_met: call.has_succeeded(), site });
        }
    }

    #[inline]
    fn complete(task: &mut Task, _: &Intercepted, driver: &Driver) -> bool {
        task.start_marker.release(driver);
        false
    }

    #[inline]
    fn object_changed(&mut self, change: &Change, outbox: &mut Outbox) {
        if let Change::Allocated { kind, site, bytes, is_allocated, .. } = *change {
            outbox.send_held(&Held::new(kind, site, bytes, is_allocated));
        }
    }

    #[inline]
    fn command_ended(&mut self, ended: &Ended, shared: &mut Shared) {
        self.commands.send_times(ended, &mut shared.outbox);
    }

    fn exit(&mut self, shared: &mut Shared) {
        self.commands.send_unfinished(&mut shared.outbox);
    }
}
