//! Captures whose reads are still in the program's queue.
//!
//! Those reads must see the memory as the launch has left it. In the launch's own queue that comes
//! by itself. A command that waits for the launch's event is made to wait for them too, and a
//! program that learns of the launch's end is held until they have ended.

#![forbid(unsafe_code)]

use super::reader::Reader;
use super::saving::Saving;
use super::{Outgoing, settings};
use crate::call::Intercepted;
use crate::driver::Owned;
use crate::process;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How many there may be at once: each call of the program looks at all of them.
const MOST: usize = 256;

pub struct Deferred {
    launch: Owned<cl_event>,
    last_read: Owned<cl_event>,
    has_results: bool,
    /// Whether the program has a callback on the launch's event. rusticl holds an event's lock
    /// during its callbacks, so its status is then asked for only in a call that no callback makes.
    has_callback: AtomicBool,
    /// Whether a call has waited for the reads. If that has timed out, later calls only look.
    has_waited: AtomicBool,
    /// Taken by the thread that finishes it.
    work: Mutex<Option<(Saving, Reader)>>,
}

pub type All = Vec<Arc<Deferred>>;

/// Whether there is any, so that the usual call need not take the lock.
static IS_ANY: AtomicBool = AtomicBool::new(false);

#[inline]
fn all() -> All {
    let all =
        IS_ANY.load(Relaxed).then(|| process::with(|process| process.capture.deferred.clone()));
    all.flatten().unwrap_or_default()
}

pub fn has_room() -> bool {
    all().len() < MOST
}

pub fn add(saving: Saving, reader: Reader, launch: Owned<cl_event>, has_results: bool) {
    let Some(last_read) = reader.last_read().and_then(Owned::retain) else { return };
    let (has_waited, work) = (false.into(), Some((saving, reader)).into());
    let deferred = Arc::new(Deferred {
        launch,
        last_read,
        has_results,
        has_callback: false.into(),
        has_waited,
        work,
    });
    process::with(|process| {
        process.capture.deferred.push(deferred.clone());
        IS_ANY.store(true, Relaxed);
    });
}

/// For each call on its way to the driver.
#[inline]
pub fn before(out: &mut Outgoing) {
    let all = all();
    if all.is_empty() {
        return;
    }
    match out.call.effect {
        Effect::Enqueue(command) => {
            let waits = command.waits.to_vec(&out.call.memory);
            for deferred in all
                .iter()
                .filter(|deferred| waits.contains(&deferred.launch.live().handle().address()))
            {
                out.wait_for(deferred.last_read.live());
            }
            after(out.call)
        }
        Effect::SetEventCallback { event, .. } => {
            let its = all.iter().filter(|deferred| deferred.launch.live().handle() == event);
            its.for_each(|deferred| deferred.has_callback.store(true, Relaxed))
        }
        // The program may have learnt of the end through a callback.
        Effect::Release(_) | Effect::BlockingFree(_) => after(out.call),
        _ => {}
    }
}

/// Finishes those whose launch has ended.
#[inline]
pub fn after(call: &Intercepted) {
    if !call.is_nested {
        all().iter().for_each(|deferred| _ = finish(deferred, call));
    }
}

/// `None` if it is too early, or if another thread is at it.
fn finish(deferred: &Arc<Deferred>, call: &Intercepted) -> Option<()> {
    let may_ask = !deferred.has_callback.load(Relaxed) || call.effect.waits();
    let event = if may_ask { &deferred.launch } else { &deferred.last_read };
    let launch = event.live().outcome_within(Duration::ZERO)?;
    let mut work = deferred.work.try_lock().ok()?;
    if launch.is_ok() {
        work.as_ref()?.1.queue().flush();
    }
    let has_waited = deferred.has_waited.swap(true, Relaxed);
    let patience = if has_waited { Duration::ZERO } else { settings().patience };
    let is_read = launch.is_ok() && deferred.last_read.live().outcome_within(patience)?.is_ok();
    let (saving, reader) = work.take()?;
    // The caller has a reference too, so nothing is released under the lock.
    process::with(|process| {
        process.capture.deferred.retain(|other| !Arc::ptr_eq(other, deferred));
        IS_ANY.store(!process.capture.deferred.is_empty(), Relaxed);
    });
    drop(reader);
    saving.finish(is_read && deferred.has_results);
    Some(())
}
