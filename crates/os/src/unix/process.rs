//! The process that the loader lives in.

use crate::Variable;
use crate::prelude::*;
use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use rustix::fd::BorrowedFd;
use rustix::io::Errno;

pub(super) fn process_id() -> u32 {
    rustix::process::getpid().as_raw_nonzero().get() as u32
}

pub fn variable(name: &CStr) -> Option<Vec<u8>> {
    // SAFETY: a C string goes in, and what comes out is copied at once.
    unsafe { super::c_text(libc::getenv(name.as_ptr())) }.map(|value| value.to_bytes().into())
}

/// Whether this variable may be obeyed. A set-id or capability-raised process obeys none.
pub fn obeys(_: Variable) -> bool {
    !super::kernel::is_privileged()
}

pub fn abort() -> ! {
    // SAFETY: takes nothing.
    unsafe { libc::abort() }
}

/// Runs `work` with `pthread_cancel` held off until it has returned.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        // The libc crate lacks this on Linux.
        safe fn pthread_setcancelstate(state: c_int, before: &mut c_int) -> c_int;
    }
    const PTHREAD_CANCEL_DISABLE: c_int = 1;
    let mut before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before);
    let result = work();
    pthread_setcancelstate(before, &mut 0);
    result
}

static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// Lets [`is_exiting`] tell an exit from a `dlclose`: at exit our handler runs before the
/// library's destructor, and at `dlclose` after it.
///
/// A handler that was registered before `main` runs after the destructor at exit too. That is
/// harmless, since by then glibc's `dlclose` unloads nothing.
pub fn watch_for_exit() {
    extern "C" fn note_exit() {
        IS_EXITING.store(true, Relaxed);
    }
    // SAFETY: the C library drops the handler when the library that registered it is unloaded.
    unsafe { libc::atexit(note_exit) };
}

pub fn is_exiting() -> bool {
    IS_EXITING.load(Relaxed)
}

// SAFETY: if the program has closed it, calls on it fail, which is harmless here.
const STDERR: BorrowedFd = unsafe { BorrowedFd::borrow_raw(libc::STDERR_FILENO) };

pub fn stderr_is_terminal() -> bool {
    rustix::termios::isatty(STDERR)
}

/// One write to stderr. It takes no lock, ignores failure, and cannot raise SIGPIPE.
pub fn write_stderr(bytes: &[u8]) {
    let (mut pipe, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each signal set is initialised before it is read, and the thread's mask is restored.
    unsafe {
        libc::sigemptyset(pipe.as_mut_ptr());
        libc::sigaddset(pipe.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, pipe.as_ptr(), before.as_mut_ptr());
        if rustix::io::write(STDERR, bytes) == Err(Errno::PIPE) {
            libc::sigtimedwait(pipe.as_ptr(), core::ptr::null_mut(), &core::mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), core::ptr::null_mut());
    }
}
