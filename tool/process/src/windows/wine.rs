//! Wine does not pass `SetDllDirectory` on to a child, as Windows does. This does it in Wine's place.

use super::libraries::search_folders;
use super::remote::Remote;
use super::{check, wide};
use crate::environment::list;
use ocl_loader_os::Handle;
use std::ffi::CStr;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::Child;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::{CloseHandle, HANDLE, NTSTATUS, UNICODE_STRING};
use windows_sys::Win32::System::Threading::*;

type NextThread = unsafe extern "system" fn(HANDLE, HANDLE, u32, u32, u32, *mut HANDLE) -> NTSTATUS;

/// # Safety
/// `F` is the function's type. Both libraries that are asked for stay loaded.
unsafe fn function<F: Copy>(library: &str, name: &CStr) -> io::Result<F> {
    let found = Handle::open_global(library.as_ref()).ok().and_then(|library| library.symbol(name));
    // SAFETY: the caller's promise.
    Ok(unsafe { found.ok_or(io::ErrorKind::Unsupported)?.cast() })
}

pub fn is_wine() -> bool {
    // SAFETY: it is not called.
    unsafe { function::<fn()>("ntdll.dll", c"wine_get_version") }.is_ok()
}

/// Has a suspended child of our architecture search `folder`, and lets it start.
pub fn resume_with(child: &Child, program: &Path, folder: &Path) -> io::Result<()> {
    let process = Remote(child.as_raw_handle());

    // The program's imports are sought on `DllPath`, which precedes `ImagePathName`.
    let path = wide(list(program.parent().map(Into::into).into_iter().chain(search_folders())));
    let size = u16::try_from(size_of_val(&*path)).map_err(io::Error::other)?;
    let path = UNICODE_STRING {
        Length: size - 2,
        MaximumLength: size,
        Buffer: process.copy(&path)?.cast(),
    };
    let offset =
        std::mem::offset_of!(RTL_USER_PROCESS_PARAMETERS, ImagePathName) - size_of_val(&path);
    process
        .write(process.block()?.1.ProcessParameters.wrapping_byte_add(offset).cast(), &[path])?;

    // What it loads later goes by this call, which it makes before its `main`.
    let (folder, mut thread) = (process.copy(&wide(folder))?, null_mut());
    // SAFETY: both functions have these types, and the thread's handle is closed once.
    unsafe {
        let next_thread: NextThread = function("ntdll.dll", c"NtGetNextThread")?;
        next_thread(process.0, null_mut(), THREAD_ALL_ACCESS, 0, 0, &mut thread);
        let call = function("kernel32.dll", c"SetDllDirectoryW")?;
        check(QueueUserAPC(Some(call), thread, folder as usize) as i32)?;
        ResumeThread(thread);
        check(CloseHandle(thread))
    }
}
