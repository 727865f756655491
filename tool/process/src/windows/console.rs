//! Ctrl-C, Ctrl-Break and the closing of the console. Windows tells each process on it by itself.

use crate::scratch;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

/// Windows gives the processes of a closed console five seconds.
const TIME_TO_CLOSE: Duration = Duration::from_millis(4500);

/// While this is set, Ctrl-C and Ctrl-Break end only the user's program, which is then reported on.
pub(super) static HAS_PROGRAM: AtomicBool = AtomicBool::new(false);
pub(super) static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Runs on a thread of its own. If it answers 0, Windows ends the tool.
extern "system" fn on_event(event: u32) -> i32 {
    INTERRUPTED.store(true, Relaxed);
    if HAS_PROGRAM.load(Relaxed) {
        if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            return 1;
        }
        // The program would end with its debugger, and lose its own time to clean up.
        std::thread::sleep(TIME_TO_CLOSE);
    }
    scratch::remove_all();
    0
}

/// Unlike the setting that ignores Ctrl-C, a handler is not inherited by the program.
pub fn take_over_signals() {
    // SAFETY: a function that may run on any thread.
    unsafe { SetConsoleCtrlHandler(Some(on_event), 1) };
}
