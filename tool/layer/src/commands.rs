//! Keeps an event for each command, and looks at it once the program has waited.
//!
//! A callback would need no polling, but some drivers run those late and on a thread of their own.

use crate::ask::{Ask, Live, Owned};
use crate::call::Call;
use crate::memory::{self, address_of};
use crate::process;
use crate::queues::{Pending, QUEUES, Settle};
use crate::session::session;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{Kind, POINTER};
use ocl_loader_model::record::{Command, Mode, Note, Tag};
use ocl_loader_model::signature::Signature;
use ocl_loader_process::inside::is_last_thread;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// A program that never waits has its finished commands collected this often.
const BATCH: usize = 256;

/// Markers and barriers do no work, and some must fail without an event.
#[inline]
pub fn is_work(signature: &Signature) -> bool {
    use Slot::{clEnqueueBarrierWithWaitList, clEnqueueMarker, clEnqueueMarkerWithWaitList};
    signature.event.is_some()
        && !matches!(
            signature.slot,
            clEnqueueMarker | clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList
        )
}

/// Passes on a call for which [`is_work`] holds, and gives a reference to its event.
#[inline]
pub fn forward(call: &mut Call) -> Option<Owned> {
    let index = call.signature.event?;
    let (theirs, mut ours) = (call.arguments()[index], 0_usize);
    // SAFETY: an event may be asked of any command. One that has succeeded has made it.
    unsafe {
        call.forward_with((theirs == 0).then(|| (index, address_of(&raw mut ours))));
        match (call.has_succeeded(), theirs) {
            (false, _) => None,
            (true, 0) => Owned::new(ours as u64, Slot::clReleaseEvent),
            (true, _) => Owned::retain_event(Live::new(memory::read(theirs, POINTER)?)),
        }
    }
}

unsafe extern "C" {
    fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

extern "C" fn at_exit() {
    if !is_last_thread() {
        poll(Depth::Last);
    } else if session().mode != Mode::Check && !process::is_held() && !QUEUES.is_held() {
        // A driver whose threads are gone is not to be called, so these stay without their times.
        for Pending { slot, command, .. } in QUEUES.lock().pending.values().flatten() {
            process::send(Tag::Command, *slot, |record| record.extend(command.pack()));
        }
    }
}

fn introduce(queue: Live) -> u64 {
    static HAS_EXIT_HANDLER: AtomicBool = AtomicBool::new(false);
    if !HAS_EXIT_HANDLER.swap(true, Relaxed) {
        // SAFETY: the layer stays loaded. The driver has started, so its own handlers run later.
        unsafe { atexit(at_exit) };
    }
    let device = queue.object(CL_QUEUE_DEVICE);
    let device_name = device.and_then(|device| device.text(CL_DEVICE_NAME)).unwrap_or_default();
    let queues = &mut *QUEUES.lock();
    *queues.numbers.entry(queue.handle()).or_insert_with(|| {
        process::note(&Note::Queue { device: device.map_or(0, Live::handle), device_name });
        queues.count += 1;
        queues.count
    })
}

#[inline]
pub fn watch(call: &Call, event: Owned, site: u64, mut command: Command, settle: Settle) {
    let Some(queue) = Live::accepted_by(call, 0) else { return };
    let kernel = call.launched_kernel().and_then(|_| Live::accepted_by(call, 1));
    command.kernel = kernel.map_or(0, process::name_number);
    let mut queues = QUEUES.lock();
    command.queue = match queues.numbers.get(&queue.handle()) {
        Some(number) => *number,
        None => {
            drop(queues);
            let number = introduce(queue);
            queues = QUEUES.lock();
            number
        }
    };
    let pending = Pending { event, slot: call.slot(), site, command, settle };
    queues.pending.entry(command.queue).or_default().push_back(pending);
    queues.since_poll += 1;
    if queues.since_poll >= BATCH {
        // A command that is stuck in an out-of-order queue must not make the rest pile up.
        let waiting: usize = queues.pending.values().map(VecDeque::len).sum();
        let is_piling = waiting > 2 * queues.left + 16 * BATCH;
        drop(queues);
        poll(if is_piling { Depth::All } else { Depth::Oldest });
    }
}

/// Does what any call that has been passed on means for the commands that we watch.
#[inline]
pub fn after(call: &Call, filled: u64) {
    if call.waits() || matches!(call.slot(), Slot::clReleaseCommandQueue | Slot::clReleaseContext) {
        poll(Depth::Oldest);
    } else if call.signature.creates && call.signature.event.is_none() {
        Live::each_made_by(call, filled, Kind::Kernel, process::forget_name);
        Live::each_made_by(call, filled, Kind::Queue, |queue| {
            QUEUES.lock().numbers.remove(&queue.handle());
        });
    } else if call.slot() == Slot::clGetEventInfo {
        crate::disguise::hide_our_reference(call);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// Up to the first command of each queue that has not ended.
    Oldest,
    All,
    /// All, for the last time.
    Last,
}

fn poll(depth: Depth) {
    let has_ended = |pending: &Pending| (pending.settle)(pending, depth == Depth::Last);
    let mut taken = {
        let mut queues = QUEUES.lock();
        queues.since_poll = 0;
        Vec::from_iter(queues.pending.drain())
    };
    for (_, pending) in &mut taken {
        if depth == Depth::Oldest {
            while pending.front().is_some_and(has_ended) {
                pending.pop_front();
            }
        } else {
            pending.retain(|pending| !has_ended(pending));
        }
    }
    taken.retain(|(_, pending)| !pending.is_empty());
    if taken.is_empty() {
        return;
    }
    let mut queues = QUEUES.lock();
    if depth == Depth::All {
        queues.left = taken.iter().map(|(_, pending)| pending.len()).sum();
    }
    for (number, mut older) in taken {
        older.extend(queues.pending.remove(&number).into_iter().flatten());
        queues.pending.insert(number, older);
    }
}
