//! The process that the loader lives in.

use crate::prelude::*;
use core::ffi::CStr;
use core::mem::MaybeUninit;
use rustix::fd::BorrowedFd;
use rustix::io::Errno;

#[cfg(target_os = "freebsd")]
pub use freebsd::*;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "linux")]
mod linux {
    use crate::os::File;
    use crate::prelude::*;

    /// Whether the process has more rights than whoever set its environment.
    pub fn is_privileged() -> bool {
        // SAFETY: takes a constant and cannot fail.
        unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
    }

    /// The kernel's number for the calling thread.
    pub fn thread_id() -> u32 {
        // SAFETY: takes nothing and cannot fail.
        unsafe { libc::syscall(libc::SYS_gettid) as u32 }
    }

    /// If that thread is waiting for a lock or for another thread, text that identifies the wait.
    pub fn blocked_on(thread: u32) -> Option<Vec<u8>> {
        let path = format!("/proc/self/task/{thread}/syscall");
        let call = File::open(Path::new(&path)).ok()??.0.head(256).ok()?;
        call.starts_with(format!("{} ", libc::SYS_futex).as_bytes()).then_some(call)
    }
}

#[cfg(target_os = "freebsd")]
mod freebsd {
    use crate::prelude::*;

    pub fn is_privileged() -> bool {
        // SAFETY: takes nothing and cannot fail.
        unsafe { libc::issetugid() != 0 }
    }

    pub fn thread_id() -> u32 {
        // SAFETY: takes nothing and cannot fail.
        unsafe { libc::pthread_getthreadid_np() as u32 }
    }

    /// FreeBSD has no file that tells.
    pub fn blocked_on(_thread: u32) -> Option<Vec<u8>> {
        None
    }
}

pub fn process_id() -> u32 {
    rustix::process::getpid().as_raw_nonzero().get() as u32
}

pub fn variable(name: &CStr) -> Option<Vec<u8>> {
    // SAFETY: a C string goes in, and what comes out is copied at once.
    unsafe { super::c_text(libc::getenv(name.as_ptr())) }.map(|value| value.to_bytes().into())
}

pub fn sleep_a_millisecond() {
    // A signal may cut it short, which callers that poll do not mind.
    let _ = rustix::thread::nanosleep(&rustix::thread::Timespec { tv_sec: 0, tv_nsec: 1_000_000 });
}

pub fn abort() -> ! {
    // SAFETY: takes nothing.
    unsafe { libc::abort() }
}

/// Runs `handler` at exit before the handlers that exist now, or when this library is unloaded.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the C library drops the handler when the library that registered it is unloaded.
    unsafe { libc::atexit(handler) };
}

/// Runs the function `$handler` when this library is unloaded, and at exit.
#[macro_export]
macro_rules! at_unload {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".fini_array")]
        static AT_UNLOAD: extern "C" fn() = $handler;
    };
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
