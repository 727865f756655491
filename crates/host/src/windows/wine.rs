//! Wine does not pass `SetDllDirectory` on to a child, as Windows does. This does it in Wine's place.

use super::libraries::search_folders;
use super::{check, wide};
use crate::environment::list;
use ocl_loader_system::Handle;
use std::ffi::{CStr, c_void};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::Child;
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{CloseHandle, HANDLE, NTSTATUS, UNICODE_STRING};
use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows_sys::Win32::System::Memory::{MEM_COMMIT, PAGE_READWRITE, VirtualAllocEx};
use windows_sys::Win32::System::Threading::*;

type Query = unsafe extern "system" fn(HANDLE, i32, *mut c_void, u32, *mut u32) -> NTSTATUS;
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

fn write<T>(process: HANDLE, place: *const c_void, items: &[T]) -> io::Result<()> {
    // SAFETY: a slice, and memory of another process.
    check(unsafe {
        WriteProcessMemory(process, place, items.as_ptr().cast(), size_of_val(items), null_mut())
    })
}

fn copy_into(process: HANDLE, text: &[u16]) -> io::Result<*mut c_void> {
    // SAFETY: new memory in another process. If there is none, the write fails.
    let place =
        unsafe { VirtualAllocEx(process, null(), size_of_val(text), MEM_COMMIT, PAGE_READWRITE) };
    write(process, place, text).map(|()| place)
}

/// Has a suspended child of our architecture search `folder`, and lets it start.
pub fn resume_with(child: &Child, program: &Path, folder: &Path) -> io::Result<()> {
    let process = child.as_raw_handle();
    let path = wide(list(program.parent().map(Into::into).into_iter().chain(search_folders())));
    let size = u16::try_from(size_of_val(&*path)).map_err(io::Error::other)?;
    let path = UNICODE_STRING {
        Length: size - 2,
        MaximumLength: size,
        Buffer: copy_into(process, &path)?.cast(),
    };
    let (mut basics, mut block, mut thread) =
        (PROCESS_BASIC_INFORMATION::default(), PEB::default(), null_mut());
    // SAFETY: buffers of the sizes given. Pointers into the child are never followed here.
    unsafe {
        // The program's imports are sought on `DllPath`, which precedes `ImagePathName`.
        let query: Query = function("ntdll.dll", c"NtQueryInformationProcess")?;
        query(process, 0, (&raw mut basics).cast(), size_of_val(&basics) as u32, null_mut());
        let (from, to) = (basics.PebBaseAddress.cast(), (&raw mut block).cast());
        check(ReadProcessMemory(process, from, to, size_of_val(&block), null_mut()))?;
        let offset =
            std::mem::offset_of!(RTL_USER_PROCESS_PARAMETERS, ImagePathName) - size_of_val(&path);
        write(process, block.ProcessParameters.wrapping_byte_add(offset).cast(), &[path])?;

        // What it loads later goes by this call, which it makes before its `main`.
        let next_thread: NextThread = function("ntdll.dll", c"NtGetNextThread")?;
        next_thread(process, null_mut(), THREAD_ALL_ACCESS, 0, 0, &mut thread);
        let (call, folder) =
            (function("kernel32.dll", c"SetDllDirectoryW")?, copy_into(process, &wide(folder))?);
        check(QueueUserAPC(Some(call), thread, folder as usize) as i32)?;
        ResumeThread(thread);
        check(CloseHandle(thread))
    }
}
