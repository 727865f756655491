//! What FreeBSD does in its own way.

use crate::prelude::*;
use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::AtomicU32;

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::issetugid() != 0 }
}

pub fn executed_path() -> Option<PathBuf> {
    let mut path = vec![0_u8; libc::PATH_MAX as usize];
    // SAFETY: a buffer of the size given. It stays empty on failure.
    unsafe { libc::elf_aux_info(libc::AT_EXECPATH, path.as_mut_ptr().cast(), libc::PATH_MAX) };
    Some(core::ffi::CStr::from_bytes_until_nul(&path).ok()?.to_bytes().into())
}

/// The kernel's number for the calling thread.
pub fn thread_id() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::pthread_getthreadid_np() as u32 }
}

pub fn is_main_thread() -> bool {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::pthread_main_np() != 0 }
}

/// Whether the call succeeded.
fn umtx(address: usize, operation: c_int, value: u32, timeout: *mut libc::timespec) -> bool {
    // SAFETY: waiting and waking write to no memory, and the kernel checks the addresses.
    unsafe {
        libc::_umtx_op(address as _, operation, value.into(), null_mut(), timeout.cast()) == 0
    }
}

/// May return early.
pub fn wait_while(word: &AtomicU32, value: u32) {
    umtx(word.as_ptr() as usize, libc::UMTX_OP_WAIT_UINT_PRIVATE, value, null_mut());
}

pub fn wake_all(word: &AtomicU32) {
    umtx(word.as_ptr() as usize, libc::UMTX_OP_WAKE_PRIVATE, i32::MAX as u32, null_mut());
}

/// Has the kernel read an aligned address, which gives an error where we would get a signal.
pub fn is_unreadable(address: usize) -> bool {
    // If the address holds this value, the kernel sleeps briefly before it times out. So the value
    // must be one that data seldom has, unlike 0 or all ones.
    const RARE: u32 = 0xB3A9_5D17;
    // SAFETY: all zeros is no time.
    let mut at_once = unsafe { core::mem::zeroed() };
    !umtx(address, libc::UMTX_OP_WAIT_UINT_PRIVATE, RARE, &mut at_once)
        && errno::errno().0 == libc::EFAULT
}
