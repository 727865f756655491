//! System calls.

use crate::start::Strings;
use crate::wire::Header;
use core::ffi::{CStr, c_int, c_long, c_void};

/// A negative result is a failure.
///
/// # Safety
/// As for that system call.
unsafe fn call(number: c_long, [a, b, c, d]: [usize; 4]) -> isize {
    let result;
    // SAFETY: the kernel's convention on this processor, and the caller's promise.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        core::arch::asm!(
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    // SAFETY: the same.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        core::arch::asm!(
            "svc 0",
            in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d,
            options(nostack),
        );
    }
    // Elsewhere the dynamic linker loads a second C library for us, with an `errno` of its own.
    // SAFETY: the caller's promise.
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    unsafe {
        result = libc::syscall(number, a, b, c, d) as isize;
    }
    result
}

const HERE: usize = libc::AT_FDCWD as usize;

pub fn process_id() -> u32 {
    // SAFETY: takes nothing.
    unsafe { call(libc::SYS_getpid, [0; 4]) as u32 }
}

/// With the status that the dynamic linker gives to its own fatal errors.
#[cfg(not(panic = "unwind"))]
pub fn abort() -> ! {
    loop {
        // SAFETY: takes only numbers.
        unsafe { call(libc::SYS_exit_group, [127, 0, 0, 0]) };
    }
}

/// Empty if it is not known.
pub fn working_folder(buffer: &mut [u8]) -> &[u8] {
    // SAFETY: a buffer and its size.
    let size = unsafe { call(libc::SYS_getcwd, [buffer.as_mut_ptr() as _, buffer.len(), 0, 0]) };
    buffer.get(..(size - 1) as usize).unwrap_or_default()
}

/// Empty if it is not known.
pub fn executable(buffer: &mut [u8]) -> &[u8] {
    let arguments = [HERE, c"/proc/self/exe".as_ptr() as _, buffer.as_mut_ptr() as _, buffer.len()];
    // SAFETY: a C string, a buffer and its size.
    buffer.get(..unsafe { call(libc::SYS_readlinkat, arguments) } as usize).unwrap_or_default()
}

/// Whether a program that this process runs next may read the file.
pub fn may_read(path: &CStr) -> bool {
    // SAFETY: a C string.
    unsafe { call(libc::SYS_faccessat, [HERE, path.as_ptr() as _, libc::R_OK as _, 0]) == 0 }
}

/// Returns only if it fails.
///
/// # Safety
/// Both lists are valid.
pub unsafe fn execute(path: &CStr, arguments: Strings, environment: Strings) {
    // SAFETY: a C string, and the caller's promise.
    unsafe { call(libc::SYS_execve, [path.as_ptr() as _, arguments as _, environment as _, 0]) };
}

pub struct File(usize);

impl File {
    pub fn open(path: &CStr, flags: c_int) -> Option<Self> {
        let flags = flags | libc::O_CLOEXEC | libc::O_NOCTTY;
        // SAFETY: a C string.
        let descriptor =
            unsafe { call(libc::SYS_openat, [HERE, path.as_ptr() as _, flags as _, 0]) };
        descriptor.try_into().ok().map(Self)
    }

    /// Both go in one write.
    pub fn write(&self, header: &Header, text: &[u8]) {
        let pieces = [
            libc::iovec { iov_base: &raw const *header as _, iov_len: size_of::<Header>() },
            libc::iovec { iov_base: text.as_ptr() as *mut c_void, iov_len: text.len() },
        ];
        // SAFETY: two buffers, which are only read.
        unsafe { call(libc::SYS_writev, [self.0, pieces.as_ptr() as _, pieces.len(), 0]) };
    }

    /// # Safety
    /// Any bytes are a valid `T`.
    pub unsafe fn read_at<T>(&self, offset: usize) -> Option<T> {
        let mut value = core::mem::MaybeUninit::<T>::uninit();
        // SAFETY: a buffer and its size. Once that is full, the caller's promise.
        unsafe {
            let is_read = call(libc::SYS_lseek, [self.0, offset, libc::SEEK_SET as _, 0]) >= 0
                && call(libc::SYS_read, [self.0, value.as_mut_ptr() as _, size_of::<T>(), 0])
                    == size_of::<T>() as isize;
            is_read.then(|| value.assume_init())
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: our own descriptor.
        unsafe { call(libc::SYS_close, [self.0, 0, 0, 0]) };
    }
}
