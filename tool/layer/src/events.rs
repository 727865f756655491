//! Keeps the events of commands until those have ended, for `profile`'s times and for failures.
//!
//! We poll them, because some drivers run callbacks late, or charge much for them. But an event may
//! keep its queue, its context and its buffers alive. So we poll whenever the program could notice
//! that: when it learns that something has ended, releases or allocates, or asks for a reference
//! count. A program that has a destructor callback may wait for it without any call, so after its
//! releases the events that are left go over to callbacks after all.
//!
//! An event that has a callback, ours or the program's, is never asked for its status: on rusticl
//! that question waits until the callback has returned.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::driver::{Driver, Kept, Live};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// A program that never waits has its events polled after so many commands.
const BATCH: usize = 256;

slotmap::new_key_type! {
    /// An observer's key for a watched command. It gets that back in [`Ended`].
    pub struct Ticket;
}

pub struct Watched {
    pub event: Kept<cl_event>,
    pub ticket: Ticket,
    /// `None` if only the status is wanted.
    pub timing: Option<Timing>,
}

pub struct Timing {
    /// Whether the time at which the command was enqueued is wanted too.
    pub with_queued: bool,
    /// Whether it is a kernel that may enqueue others, which run on after its own end.
    pub may_have_children: bool,
    /// For a command buffer: a marker that ends when that can start.
    pub start_marker: Option<Kept<cl_event>>,
}

/// A command that has ended. Its times are on the device's clock, and 0 if they are not known.
#[derive(Clone, Copy, Default)]
pub struct Ended {
    pub ticket: Ticket,
    pub status: cl_int,
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

#[derive(Default)]
struct Queue {
    watched: VecDeque<Watched>,
    is_in_order: bool,
    /// How many commands and polls there have been since all of its events were last polled.
    steps: usize,
}

#[derive(Default)]
pub struct Events {
    /// By the queue's number.
    queues: FxHashMap<u64, Queue>,
    commands_since_poll: usize,
    polls_under_way: usize,
    has_destructor_callback: bool,
    /// Whether the next poll hands the events that are left to callbacks, and so lets go of them.
    needs_callbacks: bool,
}

/// The events, while one thread asks the driver about them outside the lock.
pub struct Poll {
    queues: Vec<(u64, Queue)>,
    pub ended: Vec<Ended>,
    /// The events of the commands in `ended`, which are yet to be released.
    pub finished: Vec<Watched>,
    /// The events that are to go over to callbacks.
    pub for_callbacks: Vec<Watched>,
}

/// Markers and barriers do no work. And `clEnqueueMarker` must fail if the program asks for no
/// event, so we must not ask for one in its place.
#[inline]
pub fn can_be_watched(effect: &Effect) -> bool {
    matches!(effect, Effect::Enqueue(command) if !matches!(command.work, Work::Marker | Work::Barrier))
}

pub fn asks_for_reference_count(call: &Intercepted) -> bool {
    let Some(index) = call.signature().query else { return false };
    matches!(
        call.words[index] as cl_uint,
        CL_CONTEXT_REFERENCE_COUNT
            | CL_QUEUE_REFERENCE_COUNT
            | CL_MEM_REFERENCE_COUNT
            | CL_SAMPLER_REFERENCE_COUNT
            | CL_PROGRAM_REFERENCE_COUNT
            | CL_KERNEL_REFERENCE_COUNT
            | CL_EVENT_REFERENCE_COUNT
            | CL_DEVICE_REFERENCE_COUNT
            | CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR
            | CL_SEMAPHORE_REFERENCE_COUNT_KHR
    )
}

impl Events {
    #[inline]
    pub fn watch(&mut self, queue: u64, is_in_order: bool, watched: Watched) {
        let queue = self.queues.entry(queue).or_default();
        (queue.is_in_order, queue.steps) = (is_in_order, queue.steps + 1);
        queue.watched.push_back(watched);
        self.commands_since_poll += 1;
    }

    pub fn holds(&self, event: cl_event) -> bool {
        let mut watched = self.queues.values().flat_map(|queue| queue.watched.iter().rev());
        watched.any(|watched| watched.event.handle() == event)
    }

    /// While this is so, another thread may be asking for the status of any event.
    pub fn is_being_polled(&self) -> bool {
        self.polls_under_way > 0
    }

    /// Stops watching one event, and hands our reference to the caller.
    pub fn take(&mut self, event: cl_event) -> Option<Watched> {
        self.queues.values_mut().find_map(|Queue { watched, .. }| {
            watched.remove(watched.iter().rposition(|one| one.event.handle() == event)?)
        })
    }

    #[inline]
    pub fn is_poll_due_before(&self, call: &Intercepted) -> bool {
        use Creation::*;
        let could_notice = || match call.effect {
            Effect::Create(Buffer { .. } | Image { .. } | Block { .. }) => true,
            _ => asks_for_reference_count(call),
        };
        !self.queues.is_empty() && !call.caller.is_nested && could_notice()
    }

    #[inline]
    pub fn is_poll_due_after(&mut self, call: &Intercepted) -> bool {
        let could_notice = match call.effect {
            Effect::SetDestructorCallback => {
                self.has_destructor_callback = true;
                false
            }
            Effect::Release(AnyHandle { kind: Kind::Event, .. }) => false,
            Effect::Release(_) => {
                self.needs_callbacks |= self.has_destructor_callback;
                true
            }
            Effect::Nothing => call.function == Function::clGetEventInfo,
            ref effect => effect.waits(),
        };
        let is_due = could_notice || self.needs_callbacks || self.commands_since_poll >= BATCH;
        is_due && !self.queues.is_empty() && !call.caller.is_nested
    }

    pub fn begin_poll(&mut self) -> Poll {
        (self.commands_since_poll, self.polls_under_way) = (0, self.polls_under_way + 1);
        let (ended, finished, for_callbacks) = Default::default();
        Poll { queues: self.queues.drain().collect(), ended, finished, for_callbacks }
    }

    /// Takes back the events whose commands have not ended.
    pub fn end_poll(&mut self, poll: &mut Poll) {
        for (number, mut older) in poll.queues.drain(..).filter(|(_, it)| !it.watched.is_empty()) {
            older.watched.extend(self.queues.remove(&number).into_iter().flat_map(|it| it.watched));
            self.queues.insert(number, older);
        }
        self.polls_under_way -= 1;
        if self.needs_callbacks {
            poll.for_callbacks.extend(self.queues.drain().flat_map(|(_, queue)| queue.watched));
            // Another thread's poll has events that must go over too.
            self.needs_callbacks = self.is_being_polled();
        }
    }
}

impl Poll {
    /// Finds the commands that have ended. Unless it `is_thorough`, it may leave some for later.
    pub fn ask(&mut self, driver: &Driver, is_thorough: bool) {
        for (_, queue) in &mut self.queues {
            queue.steps += 1;
            // In an out-of-order queue, a command that is stuck must not hide those behind it. But going
            // through all in every poll would take quadratic time, so that is done ever more rarely.
            let asks_all =
                !queue.is_in_order && (is_thorough || 8 * queue.steps >= queue.watched.len());
            if asks_all {
                queue.steps = 0;
            }
            for _ in 0..queue.watched.len() {
                let Some(watched) = queue.watched.pop_front() else { break };
                if let Some(ended) = watched.poll(driver) {
                    self.ended.push(ended);
                    self.finished.push(watched);
                } else if asks_all {
                    queue.watched.push_back(watched);
                } else {
                    queue.watched.push_front(watched);
                    break;
                }
            }
        }
    }
}

impl Watched {
    #[inline]
    fn poll(&self, driver: &Driver) -> Option<Ended> {
        let event = self.event.live(driver);
        // Only a command that has succeeded has an end time, so then its status needs no query.
        let end =
            if self.timing.is_some() { event.end_time().filter(|end| *end != 0) } else { None };
        let status = if end.is_some() { CL_SUCCESS } else { event.status().unwrap_or(CL_SUCCESS) };
        if status > 0 {
            return None;
        }
        let mut ended =
            Ended { ticket: self.ticket, status, end: end.unwrap_or(0), ..Ended::default() };
        if let Some(timing) = &self.timing {
            timing.read(event, driver, &mut ended);
        }
        Some(ended)
    }

    pub fn release(self, driver: &Driver) {
        self.timing.into_iter().for_each(|timing| timing.release(driver));
        self.event.release(driver);
    }
}

impl Timing {
    /// Fills in the times of a command that has ended.
    #[inline]
    pub fn read(&self, event: Live<cl_event>, driver: &Driver, ended: &mut Ended) {
        if ended.end == 0 {
            ended.end = event.end_time().unwrap_or(0);
        }
        if self.may_have_children {
            ended.end = ended.end.max(event.complete_time().unwrap_or(0));
        }
        if self.with_queued {
            ended.queued = event.queued_time().unwrap_or(0);
        }
        ended.start = event.start_time().unwrap_or(0);
        if let Some(marked @ 1..) =
            self.start_marker.as_ref().and_then(|it| it.live(driver).end_time())
        {
            ended.start = ended.start.min(marked);
        }
    }

    pub fn release(self, driver: &Driver) {
        self.start_marker.into_iter().for_each(|marker| marker.release(driver));
    }
}
