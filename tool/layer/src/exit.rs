//! Handlers that run when the program exits.

use crate::thread::{THREAD, frame_address};
use ocl_loader_process::inside::is_last_thread;

/// The handler runs before those that are registered already, such as the destructors of the
/// driver's static objects.
pub fn register(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    // SAFETY: the layer stays loaded.
    unsafe { atexit(handler) };
}

/// Whether an exit handler may call the driver. It may not if the driver's threads are gone, or if
/// `exit` has interrupted a call.
pub fn can_call_driver() -> bool {
    !is_last_thread() && !THREAD.with(|thread| thread.is_inside_call(frame_address()))
}
