//! The process that the loader lives in.

use std::ffi::c_int;
use std::mem::MaybeUninit;

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    #[cfg(target_os = "linux")]
    // SAFETY: takes a constant and cannot fail.
    return unsafe { libc::getauxval(libc::AT_SECURE) != 0 };
    #[cfg(target_os = "freebsd")]
    // SAFETY: takes nothing and cannot fail.
    return unsafe { libc::issetugid() != 0 };
}

/// The kernel's number for the calling thread, which is never 0.
pub fn thread_id() -> u32 {
    #[cfg(target_os = "linux")]
    // SAFETY: takes nothing and cannot fail.
    return unsafe { libc::syscall(libc::SYS_gettid) as u32 };
    #[cfg(target_os = "freebsd")]
    // SAFETY: takes nothing and cannot fail.
    return unsafe { libc::pthread_getthreadid_np() as u32 };
}

/// If that thread is waiting for a lock or for another thread, text that identifies the wait.
pub fn blocked_on(thread: u32) -> Option<Vec<u8>> {
    #[cfg(target_os = "linux")]
    return std::fs::read(format!("/proc/self/task/{thread}/syscall"))
        .ok()
        .filter(|call| call.starts_with(format!("{} ", libc::SYS_futex).as_bytes()));
    #[cfg(target_os = "freebsd")]
    return (thread == 0).then(Vec::new);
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

/// One write to stderr. It takes no lock, ignores failure, and cannot raise SIGPIPE.
pub fn write_stderr(bytes: &[u8]) {
    let (mut pipe, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each signal set is initialised before it is read, and the thread's mask is restored.
    unsafe {
        libc::sigemptyset(pipe.as_mut_ptr());
        libc::sigaddset(pipe.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, pipe.as_ptr(), before.as_mut_ptr());
        let failed = libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) < 0;
        if failed && errno() == Some(libc::EPIPE) {
            libc::sigtimedwait(pipe.as_ptr(), std::ptr::null_mut(), &std::mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
    }
}

fn errno() -> Option<c_int> {
    std::io::Error::last_os_error().raw_os_error()
}
