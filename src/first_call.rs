//! Runs start-up once, whoever calls and from wherever.
//!
//! This is no ordinary lock, because its holder runs other people's code: that code may call us
//! again, wait for a thread that calls us, or be cut off by `fork`.

#![forbid(unsafe_code)]

use crate::startup;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicU64};
use ocl_loader_discovery::os;

const POLLS_PER_CHECK: u32 = 100;
/// Two seconds in one and the same wait.
const CHECKS_UNTIL_DEADLOCK: u32 = 20;

static STARTED: AtomicBool = AtomicBool::new(false);
/// The process and thread that run start-up, or 0.
static STARTER: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn has_started() -> bool {
    STARTED.load(Acquire)
}

/// Returns when start-up is done, or at once if the caller is part of it.
pub fn ensure_started() {
    let process = u64::from(os::process_id());
    let me = process << 32 | u64::from(os::thread_id());
    // A starter from another process is our parent's thread, which `fork` did not copy.
    match STARTER.fetch_update(AcqRel, Acquire, |starter| (starter >> 32 != process).then_some(me))
    {
        Ok(_) if !has_started() => {
            startup::run();
            STARTED.store(true, Release);
        }
        Err(starter) if starter != me => wait_for(starter as u32),
        _ => {}
    }
}

/// Gives up if the starter seems to be waiting for us. We may be a thread that a driver joins,
/// or a constructor inside `dlopen`, whose lock the starter needs.
fn wait_for(starter: u32) {
    let (mut last_wait, mut unchanged) = (None, 0);
    while unchanged < CHECKS_UNTIL_DEADLOCK {
        for _ in 0..POLLS_PER_CHECK {
            if has_started() {
                return;
            }
            os::sleep_a_millisecond();
        }
        let wait = os::blocked_on(starter);
        unchanged = if wait.is_some() && wait == last_wait { unchanged + 1 } else { 0 };
        last_wait = wait;
    }
    log::warn!("start-up is blocked on another thread; answering with the platforms known so far");
}
