//! Describes each command, and sends that with its times once it has ended.

use super::launches::Launches;
use crate::call::Intercepted;
use crate::driver::{Driver, Kept, Unowned};
use crate::events::{self, Ended, Ticket, Timing, Watched};
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use ocl_loader_model::{Effect, Objects};
use ocl_loader_process::sharing::now;
use ocl_loader_wire::Outbox;
use ocl_loader_wire::record::{CommandTimes, Span};
use slotmap::SlotMap;

#[derive(Default)]
pub struct Commands {
    pending: SlotMap<Ticket, (Function, CommandTimes)>,
    launches: Launches,
    /// The queue of the last command that was timed on the host too, to relate the two clocks.
    last_queue: u64,
    /// Whether kernels can enqueue others.
    has_device_queue: bool,
    unset_user_events: u64,
}

/// A marker in front of a command buffer, with the same wait list. Its end is the command buffer's
/// start. We need it since on PoCL a command buffer's event has the times of a marker at its end.
#[derive(Default)]
pub struct StartMarker {
    queue: Option<Unowned<cl_command_queue>>,
    event: Option<Kept<cl_event>>,
}

impl StartMarker {
    #[inline]
    pub fn enqueue(&mut self, call: &Intercepted, driver: &Driver) {
        if let (Some(queue), Effect::Enqueue(command)) = (self.queue, &call.effect) {
            // SAFETY: the program's own wait list.
            let marker = unsafe { queue.live(driver).enqueue_marker(command.waits) };
            self.event = marker.ok().map(|marker| marker.keep());
        }
    }

    /// It is left over if the driver has refused the command buffer.
    #[inline]
    pub fn release(&mut self, driver: &Driver) {
        if let Some(event) = self.event.take() {
            event.release(driver);
        }
    }
}

impl Commands {
    #[inline]
    pub fn plan(&mut self, call: &mut Intercepted, objects: &Objects) -> StartMarker {
        let mut marker = StartMarker::default();
        if events::can_be_watched(&call.effect) {
            call.ask_for_event();
        }
        // Behind a user event, the marker could end up behind a command that is cancelled.
        if self.unset_user_events > 0 {
            return marker;
        }
        if let Effect::Enqueue(command) = &call.effect {
            if let Work::CommandBuffer(_) = command.work {
                let queue = objects.queue_of(command).and_then(|queue| objects.get(queue));
                let address = queue.filter(|queue| !queue.is_gone()).map(|it| it.handle.address);
                // SAFETY: the program or its command buffer holds the queue until the call returns.
                marker.queue =
                    address.map(|it| unsafe { Unowned::new(cl_command_queue::from_address(it)) });
            }
        }
        marker
    }

    /// For any call that has returned. `span` has its times, or 0 if it was not timed.
    #[inline]
    pub fn record(
        &mut self,
        call: &mut Intercepted,
        span: &Span,
        marker: &mut StartMarker,
        shared: &mut Shared,
    ) {
        if !call.has_succeeded() {
            return;
        }
        match call.effect {
            Effect::Create(Creation::Queue { flags, .. }) => {
                self.has_device_queue |= flags & CL_QUEUE_ON_DEVICE != 0
            }
            Effect::Create(Creation::UserEvent) => self.unset_user_events += 1,
            Effect::SetUserEvent { .. } => {
                self.unset_user_events = self.unset_user_events.saturating_sub(1)
            }
            _ => {}
        }
        let (Some(event), Effect::Enqueue(command)) = (call.take_event(), &call.effect) else {
            return;
        };
        let launch = self.launches.number(call, &command.work, shared);
        let model = &shared.model;
        let queue = model.objects.queue_of(command).and_then(|queue| model.objects.get(queue));
        let is_in_order = queue.and_then(|it| it.details.queue()).is_some_and(|it| it.is_in_order);
        let mut times = CommandTimes {
            queue: queue.map_or(0, |queue| queue.number),
            bytes: match &command.work {
                Work::Transfer(transfer) | Work::Map { region: transfer, .. } => {
                    transfer.bytes(model.pixel_size(transfer))
                }
                Work::Housekeeping { bytes } => *bytes,
                _ => 0,
            },
            launch: launch.unwrap_or(0).into(),
            site: span.site as u32,
            thread: span.thread,
            call_begin: span.begin,
            call_end: span.end,
            ..CommandTimes::default()
        };
        // A process has its own view of a device's clock, which the tool must relate to the host's.
        if times.queue != self.last_queue && times.call_begin == 0 {
            (self.last_queue, times.call_begin) = (times.queue, now());
            times.call_end = times.call_begin;
        }
        let timing = Timing {
            with_queued: times.call_begin != 0,
            may_have_children: self.has_device_queue && launch.is_some(),
            start_marker: marker.event.take(),
        };
        let ticket = self.pending.insert((call.function, times));
        shared.events.watch(
            times.queue,
            is_in_order,
            Watched { event, ticket, timing: Some(timing) },
        );
    }

    #[inline]
    pub fn send_times(&mut self, ended: &Ended, outbox: &mut Outbox) {
        if let Some((function, times)) = self.pending.remove(ended.ticket) {
            let Ended { queued, start, end, .. } = *ended;
            outbox.send(function, &CommandTimes { queued, start, end, ..times });
        }
    }

    /// Sends the commands that have not ended, which the tool counts as commands without times.
    pub fn send_unfinished(&mut self, outbox: &mut Outbox) {
        for (_, (function, times)) in self.pending.drain() {
            outbox.send(function, &times);
        }
    }
}
