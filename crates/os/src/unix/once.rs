//! Runs start-up once, whoever calls and from wherever.
//!
//! This is no ordinary lock, because its holder runs other people's code, which may call us again
//! or be cut off by `fork`.

use super::kernel;
use super::process::process_id;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicUsize};

const NOT_BEGUN: u32 = 0;
const DONE: u32 = u32::MAX;

pub struct Once {
    /// One of the two constants, or the process in which the work is under way.
    state: AtomicU32,
    /// The thread that does the work, by the kernel's number, which `fork` changes...
    worker_id: AtomicU32,
    /// ...and by the C library's, which it keeps.
    worker_handle: AtomicUsize,
}

impl Once {
    #[expect(clippy::new_without_default, reason = "only statics hold one")]
    pub const fn new() -> Self {
        Self {
            state: AtomicU32::new(NOT_BEGUN),
            worker_id: AtomicU32::new(0),
            worker_handle: AtomicUsize::new(0),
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
        let (process, thread) = (process_id(), kernel::thread_id());
        loop {
            match self.state.load(Acquire) {
                DONE => return true,
                state if state == process && self.worker_id.load(Relaxed) == thread => {
                    return false;
                }
                state if state == process => kernel::wait_while(&self.state, state),
                state if state != NOT_BEGUN && self.worker_forked_us() => return false,
                // Nobody has begun, or a thread of our parent has, which `fork` did not copy.
                state if self.state.compare_exchange(state, process, Acquire, Relaxed).is_ok() => {
                    self.worker_id.store(thread, Relaxed);
                    self.worker_handle.store(thread_handle(), Relaxed);
                    without_cancellation(work);
                    self.state.store(DONE, Release);
                    kernel::wake_all(&self.state);
                }
                _ => {}
            }
        }
    }

    fn worker_forked_us(&self) -> bool {
        kernel::is_main_thread() && self.worker_handle.load(Relaxed) == thread_handle()
    }
}

fn thread_handle() -> usize {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::pthread_self() as usize }
}

/// A worker that was cancelled half-way would leave the others waiting.
fn without_cancellation(work: fn()) {
    unsafe extern "C" {
        // The libc crate lacks this on Linux.
        safe fn pthread_setcancelstate(state: c_int, before: &mut c_int) -> c_int;
    }
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    let mut before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before);
    work();
    pthread_setcancelstate(before, &mut 0);
}
