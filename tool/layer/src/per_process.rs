//! State behind a lock, which a forked child starts without.
//!
//! No such lock is held during a call to the driver, which may call back.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// For a forked child. The parent's state is left as it lies, since its lock may be held.
pub fn forget_all() {
    FORKS.fetch_add(1, Relaxed);
}

/// With how many forks it was made.
pub struct PerProcess<T>(AtomicPtr<(u32, Mutex<T>)>);

impl<T: Default + Send> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    #[inline]
    fn mutex(&self) -> &Mutex<T> {
        loop {
            let current = self.0.load(Acquire);
            // SAFETY: NULL, or a box that is never freed.
            match unsafe { current.as_ref() } {
                Some((forks, mutex)) if *forks == FORKS.load(Relaxed) => return mutex,
                _ => self.replace(current),
            }
        }
    }

    #[cold]
    fn replace(&self, old: *mut (u32, Mutex<T>)) {
        let new = Box::into_raw(Box::new((FORKS.load(Relaxed), Mutex::default())));
        let _ = self.0.compare_exchange(old, new, AcqRel, Acquire);
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.mutex().lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_held(&self) -> bool {
        self.mutex().try_lock().is_err()
    }
}
