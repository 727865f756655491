//! Runs start-up once, whichever threads call.
//!
//! `pthread_once` will not do. The work runs drivers, which may call the loader again or fork, and
//! another thread may fork meanwhile and leave a child in which nobody finishes the work.

use super::kernel;
use super::process::{process_id, without_cancellation};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

const NOT_BEGUN: u32 = 0;
const DONE: u32 = u32::MAX;

pub struct Once {
    /// One of the two constants, or the id of the process in which the work is under way.
    state: AtomicU32,
    /// The `pthread_t` of the thread that does the work. `fork` preserves it.
    worker: AtomicUsize,
    /// The process that `worker` was stored in. In a forked child that starts over, a new thread
    /// can have the `pthread_t` of the parent's worker, and must not take itself for that.
    worker_process: AtomicU32,
    /// Whether a thread has gone to sleep on `state`, so that the worker must wake it.
    has_waiters: AtomicBool,
}

impl Once {
    #[expect(clippy::new_without_default, reason = "only statics hold one")]
    pub const fn new() -> Self {
        Self {
            state: AtomicU32::new(NOT_BEGUN),
            worker: AtomicUsize::new(0),
            worker_process: AtomicU32::new(0),
            has_waiters: AtomicBool::new(false),
        }
    }

    /// Does the work or waits for it, however long that takes, and leaves `errno` as it was.
    /// Returns false, at once, to a caller that is part of the work.
    pub fn run(&self, work: fn()) -> bool {
        let errno = errno::errno();
        let is_done = self.run_or_wait(work);
        errno::set_errno(errno);
        is_done
    }

    fn run_or_wait(&self, work: fn()) -> bool {
        let (process, thread) = (process_id(), current_thread());
        let is_worker_of = |process| {
            self.worker_process.load(SeqCst) == process && self.worker.load(SeqCst) == thread
        };
        loop {
            match self.state.load(SeqCst) {
                DONE => return true,
                state if state == process && is_worker_of(process) => return false,
                state if state == process => {
                    self.has_waiters.store(true, SeqCst);
                    kernel::wait_while(&self.state, state);
                }
                // A driver forked during the work, and this is the child's copy of the worker.
                parent
                    if parent != NOT_BEGUN && is_worker_of(parent) && kernel::is_main_thread() =>
                {
                    return false;
                }
                // Nobody has begun, or a thread of our parent has, which `fork` did not copy.
                state if self.state.compare_exchange(state, process, SeqCst, SeqCst).is_ok() => {
                    self.worker.store(thread, SeqCst);
                    self.worker_process.store(process, SeqCst);
                    // A worker that was cancelled half-way would leave the others waiting.
                    without_cancellation(work);
                    self.state.store(DONE, SeqCst);
                    if self.has_waiters.load(SeqCst) {
                        kernel::wake_all(&self.state);
                    }
                }
                _ => {}
            }
        }
    }
}

fn current_thread() -> usize {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::pthread_self() as usize }
}
