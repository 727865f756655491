//! Stopping in the user's debugger.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_INFORMATION};

/// The command that attaches a debugger, up to the number of the process.
pub const ATTACH: &str = "windbg -p";

/// `None` if the system does not tell.
pub fn has_debugger(process: u32) -> Option<bool> {
    let mut is_present = 0;
    // SAFETY: the handle is NULL or ours, and there is a place for the answer.
    let is_known = unsafe {
        let raw = OpenProcess(PROCESS_QUERY_INFORMATION, 0, process);
        let handle = OwnedHandle::try_from(HandleOrNull::from_raw_handle(raw)).ok()?;
        CheckRemoteDebuggerPresent(handle.as_raw_handle(), &mut is_present) != 0
    };
    is_known.then_some(is_present != 0)
}

/// Stops in the debugger, if there is one.
pub fn trap() {
    // SAFETY: neither takes anything, and the debugger handles the exception.
    unsafe {
        if IsDebuggerPresent() != 0 {
            DebugBreak();
        }
    }
}
