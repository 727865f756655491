//! Keeps the events of commands until those have ended.
//!
//! We poll them, because some drivers run callbacks late, or charge much for them. But an event may
//! keep its queue, its context and its buffers alive. So we poll whenever the program could notice
//! that: when it learns that something has ended, releases or allocates, or asks for a reference
//! count. A program that has a destructor callback may wait for it without any call, so after its
//! releases the events that are left go over to callbacks after all.
//!
//! rusticl holds an event's lock while it runs that event's callbacks, and needs the lock to give its
//! status. So we never ask for the status of an event that has a callback, ours or the program's.

use crate::call::{Intercepted, next};
use crate::driver::{Live, Owned};
use crate::memory::pointer_to;
use crate::profile::Timer;
use crate::thread::THREAD;
use crate::{check, exit, process};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use ocl_loader_model::{Effect, Words};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A program that never waits has its finished commands collected this often.
const BATCH: usize = 256;

/// Something that waits for the end of a command.
pub trait Watcher: Send {
    /// Deals with the command and gives true, if it has ended.
    fn poll(&mut self, event: Live<cl_event>) -> bool;
    /// Deals with a command that has ended so. It must not ask the driver for the event's status.
    fn ended(&mut self, event: Live<cl_event>, status: cl_int);
    /// The process is ending, and the command has not.
    fn abandon(&mut self) {}

    fn store(self) -> Stored
    where
        Self: Sized + 'static,
    {
        Stored::Boxed(Box::new(self))
    }
}

/// `profile` has a timer for every command, so that is spared an allocation.
pub enum Stored {
    Timer(Timer),
    Boxed(Box<dyn Watcher>),
}

impl Stored {
    #[inline]
    fn get(&mut self) -> &mut dyn Watcher {
        match self {
            Self::Timer(timer) => timer,
            Self::Boxed(watcher) => &mut **watcher,
        }
    }
}

struct Watched {
    /// Dropped first, since the event may be all that keeps the context of what this holds.
    watcher: Stored,
    event: Owned<cl_event>,
}

#[derive(Default)]
struct Queue {
    watched: VecDeque<Watched>,
    is_in_order: bool,
    /// Counts commands and polls, and pays for a look behind the first command that has not ended.
    credit: usize,
}

#[derive(Default)]
pub struct Events {
    /// By the queue's number.
    queues: FxHashMap<u64, Queue>,
    /// An empty list whose room the next queue takes over, so that it need not grow after each wait.
    spare: VecDeque<Watched>,
    since_poll: usize,
    /// How many threads have taken queues out in order to poll them.
    pollers: usize,
    has_destructor_callback: bool,
    needs_callbacks: bool,
    /// Those that have gone over to callbacks, by a serial number.
    with_callback: FxHashMap<usize, Stored>,
    callback_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// As far as can be paid for.
    Usual,
    All,
}

impl Events {
    #[inline]
    pub fn watch(
        &mut self,
        queue: u64,
        is_in_order: bool,
        event: Owned<cl_event>,
        watcher: impl Watcher + 'static,
    ) {
        let queue = self.queues.entry(queue).or_insert_with(|| Queue {
            watched: std::mem::take(&mut self.spare),
            ..Queue::default()
        });
        (queue.is_in_order, queue.credit) = (is_in_order, queue.credit + 1);
        queue.watched.push_back(Watched { event, watcher: watcher.store() });
        self.since_poll += 1;
    }

    fn holds(&self, event: cl_event) -> bool {
        let mut watched = self.queues.values().flat_map(|queue| queue.watched.iter().rev());
        watched.any(|watched| watched.event.live().handle() == event)
    }

    fn take(&mut self, event: cl_event) -> Option<Watched> {
        self.queues.values_mut().find_map(|Queue { watched, .. }| {
            watched.remove(watched.iter().rposition(|one| one.event.live().handle() == event)?)
        })
    }

    /// Whether [`poll`] is due after this call. To be asked under the lock, which is held anyway.
    #[inline]
    pub fn is_poll_due(&mut self, call: &Intercepted) -> bool {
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
        (could_notice || self.needs_callbacks || self.since_poll >= BATCH)
            && !self.queues.is_empty()
            && !call.is_nested
    }
}

/// Markers and barriers do no work, and some must fail without an event.
#[inline]
pub fn can_be_watched(call: &Intercepted) -> bool {
    matches!(&call.effect, Effect::Enqueue(command) if !matches!(command.work, Work::Marker | Work::Barrier))
}

/// Forwards a command with these arguments, and gives a reference of ours to its event.
///
/// # Safety
/// As for [`Intercepted::forward_words`].
#[inline]
pub unsafe fn forward_words_for_event(
    call: &mut Intercepted,
    mut words: Words,
) -> Option<Owned<cl_event>> {
    let (mut ours, event_ret) = (cl_event::NULL, call.signature().event_ret);
    if let Some(index) = event_ret.filter(|index| words[*index] == 0) {
        words[index] = pointer_to(&raw mut ours).0;
    }
    // SAFETY: the caller's promise, and an event may be asked of any command. The program has not
    // got its own event yet, so it cannot have released it.
    unsafe {
        call.forward_words(words);
        let theirs = call.event(&call.memory).filter(|_| call.has_succeeded());
        // A blocking command that has failed may have made an event too.
        let ours = Owned::new(ours).filter(|_| call.has_succeeded());
        ours.or_else(|| Owned::retain(Live::new(theirs?)))
    }
}

/// Forwards a command, and gives a reference of ours to its event.
#[inline]
pub fn forward_for_event(call: &mut Intercepted) -> Option<Owned<cl_event>> {
    // SAFETY: the program's own arguments.
    unsafe { forward_words_for_event(call, call.words) }
}

fn is_reference_count(query: cl_uint) -> bool {
    matches!(
        query,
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

/// To be called before any call is forwarded.
#[inline]
pub fn before(call: &Intercepted) {
    match call.effect {
        Effect::SetEventCallback { event, .. } => {
            if let Some(watched) = process::with(|process| process.events.take(event)).flatten() {
                hand_to_callback(watched);
            }
        }
        _ if call.is_nested => {}
        Effect::Create(Creation::Queue { .. }) => watch_for_exit(),
        Effect::Create(
            Creation::Buffer { .. } | Creation::Image { .. } | Creation::Block { .. },
        ) => poll(Depth::Usual),
        Effect::Nothing if call.info_query().is_some_and(|info| is_reference_count(info.query)) => {
            poll(Depth::All)
        }
        _ => {}
    }
}

/// For any call that has been forwarded.
#[inline]
pub fn hide_our_reference(call: &mut Intercepted) {
    if call.function != Function::clGetEventInfo {
        return;
    }
    if let Args::clGetEventInfo { event, query: CL_EVENT_REFERENCE_COUNT, .. } = call.args() {
        if process::with(|process| process.events.holds(event)) == Some(true) {
            call.change_answer(|count: u32| count.saturating_sub(1));
        }
    }
}

/// Lets go of the events whose commands have ended.
pub fn poll(depth: Depth) {
    let taken = process::with(|process| {
        let events = &mut process.events;
        events.since_poll = 0;
        events.pollers += usize::from(!events.queues.is_empty());
        Vec::from_iter(events.queues.drain())
    });
    let Some(mut taken) = taken.filter(|taken| !taken.is_empty()) else { return };
    let has_ended = |watched: &mut Watched| watched.watcher.get().poll(watched.event.live());
    for (_, queue) in &mut taken {
        queue.credit += 1;
        // In an out-of-order queue, a command that is stuck must not hide those behind it.
        if !queue.is_in_order && (depth == Depth::All || 8 * queue.credit >= queue.watched.len()) {
            queue.watched.retain_mut(|watched| !has_ended(watched));
            queue.credit = 0;
        }
        while queue.watched.front_mut().is_some_and(has_ended) {
            queue.watched.pop_front();
        }
    }
    let for_callbacks = process::with(|process| {
        let events = &mut process.events;
        for (number, mut older) in taken.drain(..) {
            if older.watched.is_empty() {
                older.watched.shrink_to(2 * BATCH);
                events.spare = older.watched;
                continue;
            }
            older
                .watched
                .extend(events.queues.remove(&number).into_iter().flat_map(|newer| newer.watched));
            events.queues.insert(number, older);
        }
        events.pollers -= 1;
        let queues = if events.needs_callbacks {
            std::mem::take(&mut events.queues)
        } else {
            Default::default()
        };
        events.needs_callbacks &= events.pollers > 0;
        queues
    });
    for_callbacks
        .into_iter()
        .flatten()
        .flat_map(|(_, queue)| queue.watched)
        .for_each(hand_to_callback);
}

fn hand_to_callback(Watched { event, watcher }: Watched) {
    unsafe extern "system" fn on_end(event: cl_event, status: cl_int, serial: *mut c_void) {
        let errno = errno::errno();
        let watcher = process::with(|process| process.events.with_callback.remove(&serial.addr()));
        // SAFETY: the driver keeps an event until its callbacks have returned.
        let event = unsafe { Live::new(event) };
        if let Some(mut watcher) = watcher.flatten() {
            THREAD.with(|thread| thread.in_callback(|| watcher.get().ended(event, status)));
        }
        errno::set_errno(errno);
    }
    let serial = process::with(|process| {
        let events = &mut process.events;
        events.callback_count += 1;
        events.with_callback.insert(events.callback_count, watcher);
        events.callback_count
    });
    let serial = std::ptr::without_provenance_mut(serial.unwrap_or(0));
    // SAFETY: a live event, and a function that stays loaded.
    unsafe {
        next().clSetEventCallback(
            event.live().handle(),
            CL_COMPLETE as cl_int,
            Some(on_end),
            serial,
        )
    };
}

/// The driver has started by now, so its own exit handlers run after ours.
fn watch_for_exit() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Relaxed) {
        exit::register(at_exit);
    }
}

extern "C" fn at_exit() {
    if !process::is_started() {
        return;
    }
    if exit::can_call_driver() {
        check::wait_for_looks();
        poll(Depth::All);
    }
    let left = process::with(|process| {
        process.before_exit();
        (
            std::mem::take(&mut process.events.queues),
            std::mem::take(&mut process.events.with_callback),
        )
    });
    let (queues, with_callback) = left.unwrap_or_default();
    let watched = queues.into_values().flat_map(|queue| queue.watched).map(|watched| {
        std::mem::forget(watched.event);
        watched.watcher
    });
    for mut watcher in watched.chain(with_callback.into_values()) {
        watcher.get().abandon();
        // It may hold references too.
        std::mem::forget(watcher);
    }
}
