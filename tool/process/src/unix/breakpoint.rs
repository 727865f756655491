//! Stopping in the user's debugger.

use nix::sys::signal::Signal::SIGTRAP;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, raise, sigaction};
use std::sync::Mutex;

/// The command that attaches a debugger, up to the number of the process.
pub const ATTACH: &str = "gdb -p";

/// `None` if the system does not tell.
#[cfg(target_os = "linux")]
pub fn has_debugger(process: u32) -> Option<bool> {
    let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
    let mut lines = status.split(|byte| *byte == b'\n');
    Some(lines.find_map(|line| line.strip_prefix(b"TracerPid:"))?.trim_ascii() != b"0")
}

/// `None` if the system does not tell.
#[cfg(not(target_os = "linux"))]
pub fn has_debugger(process: u32) -> Option<bool> {
    use nix::libc::{P_PID, PROC_TRACE_STATUS, c_int, procctl};
    let mut tracer: c_int = 0;
    // SAFETY: this command writes one integer.
    let status =
        unsafe { procctl(P_PID, process.into(), PROC_TRACE_STATUS, (&raw mut tracer).cast()) };
    (status == 0).then_some(tracer > 0)
}

/// Stops in the debugger. A debugger also sees a signal that is ignored, so this does no harm if
/// there is none after all, or if the tracer is one such as `strace`.
pub fn trap() {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let ignore = SigAction::new(SigHandler::SigIgn, SaFlags::empty(), SigSet::empty());
    // SAFETY: no function is installed.
    let Ok(action) = (unsafe { sigaction(SIGTRAP, &ignore) }) else { return };
    if let Ok(mask) = SigSet::from(SIGTRAP).thread_swap_mask(SigmaskHow::SIG_UNBLOCK) {
        let _ = raise(SIGTRAP);
        let _ = mask.thread_set_mask();
    }
    // SAFETY: the program's own action is put back.
    let _ = unsafe { sigaction(SIGTRAP, &action) };
}
