//! A program with all that it starts.

pub use crate::native::descendants::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// On Unix, [`Descendants`] collects the status of every child of the tool, but not while another
/// thread holds this. So that thread can start children and wait for them.
pub fn right_to_wait() -> MutexGuard<'static, ()> {
    static RIGHT: Mutex<()> = Mutex::new(());
    RIGHT.lock().unwrap_or_else(PoisonError::into_inner)
}
