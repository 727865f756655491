//! What Linux does in its own way.

use crate::prelude::*;
use core::ffi::c_int;
use core::sync::atomic::AtomicU32;

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    // SAFETY: takes a constant and cannot fail.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// The path that was given to `exec`, which for a script or a link is not the file that runs.
pub fn executed_path() -> Option<PathBuf> {
    // SAFETY: NULL, or a C string that the kernel left on the first stack.
    unsafe { super::c_text(libc::getauxval(libc::AT_EXECFN) as _) }
        .map(|path| path.to_bytes().into())
}

/// The kernel's number for the calling thread.
pub fn thread_id() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

pub fn is_main_thread() -> bool {
    thread_id() == super::process::process_id()
}

/// Whether the call succeeded.
fn futex(address: usize, operation: c_int, value: u32, timeout: *const libc::timespec) -> bool {
    let operation = operation | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: waiting and waking write to no memory, and the kernel checks the addresses.
    unsafe { libc::syscall(libc::SYS_futex, address, operation, value, timeout) >= 0 }
}

/// May return early.
pub fn wait_while(word: &AtomicU32, value: u32) {
    futex(word.as_ptr() as usize, libc::FUTEX_WAIT, value, core::ptr::null());
}

pub fn wake_all(word: &AtomicU32) {
    futex(word.as_ptr() as usize, libc::FUTEX_WAKE, i32::MAX as u32, core::ptr::null());
}

/// Has the kernel read an aligned address, which gives `EFAULT` where we would get a signal. A
/// futex wait with no time does that without a descriptor, and every sandbox allows it.
pub fn is_unreadable(address: usize) -> bool {
    // If the address holds this value, the kernel sleeps briefly before it times out. So the value
    // must be one that data seldom has, unlike 0 or all ones.
    const RARE: u32 = 0xB3A9_5D17;
    // SAFETY: all zeros is no time.
    let at_once = unsafe { core::mem::zeroed() };
    !futex(address, libc::FUTEX_WAIT, RARE, &at_once) && errno::errno().0 == libc::EFAULT
}
