//! `check --break`: stops the program in a debugger, in the call that a finding is about.

use ocl_loader_process::{breakpoint, inside};
use std::time::Duration;

/// The tool has found that a debugger is attached, or has asked the user to attach one.
#[cold]
#[inline(never)]
pub fn stop_at_finding() {
    inside::without_cancellation(|| {
        while breakpoint::has_debugger(std::process::id()) == Some(false) {
            std::thread::sleep(Duration::from_millis(100));
        }
        breakpoint::trap();
    });
}
