//! Runs start-up once. The thread that runs it starts drivers, which may call back into the loader.

use super::process::thread_id;
use core::cell::UnsafeCell;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::System::Threading::*;

pub struct Once {
    state: UnsafeCell<INIT_ONCE>,
    /// The thread that is doing the work, or 0.
    worker: AtomicU32,
}

// SAFETY: only the system touches `state`, which is made for sharing.
unsafe impl Sync for Once {}

impl Once {
    #[expect(clippy::new_without_default, reason = "only statics hold one")]
    pub const fn new() -> Self {
        Self { state: UnsafeCell::new(INIT_ONCE { Ptr: null_mut() }), worker: AtomicU32::new(0) }
    }

    /// Does the work or waits for it, however long that takes, and leaves the last error as it was.
    /// Returns false, at once, to a caller that is part of the work.
    pub fn run(&'static self, work: fn()) -> bool {
        if self.worker.load(Relaxed) == thread_id() {
            return false;
        }
        // SAFETY: the state never moves, and the one thread that is told to begin also completes.
        unsafe {
            let (error, mut is_ours) = (GetLastError(), 0);
            InitOnceBeginInitialize(self.state.get(), 0, &mut is_ours, null_mut());
            if is_ours != 0 {
                self.worker.store(thread_id(), Relaxed);
                work();
                self.worker.store(0, Relaxed);
                InitOnceComplete(self.state.get(), 0, null_mut());
            }
            SetLastError(error);
        }
        true
    }
}
