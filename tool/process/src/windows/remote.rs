//! The memory of a child that is standing still.

use super::check;
use std::ffi::c_void;
use std::io;
use std::ptr::{null, null_mut};
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Diagnostics::Debug::{ReadProcessMemory, WriteProcessMemory};
use windows_sys::Win32::System::Memory::{MEM_COMMIT, PAGE_READWRITE, VirtualAllocEx};
use windows_sys::Win32::System::Threading::{PEB, PROCESS_BASIC_INFORMATION};

/// Its addresses are never followed here, so a wrong one can harm only the child.
#[derive(Clone, Copy)]
pub struct Remote(pub HANDLE);

impl Remote {
    /// Where its environment block is, and a copy of that.
    pub fn block(self) -> io::Result<(*mut c_void, PEB)> {
        let (mut basics, mut block) = (PROCESS_BASIC_INFORMATION::default(), PEB::default());
        // SAFETY: buffers of the sizes given, for which any bits are valid.
        unsafe {
            let (answer, size) = ((&raw mut basics).cast(), size_of_val(&basics) as u32);
            NtQueryInformationProcess(self.0, ProcessBasicInformation, answer, size, null_mut());
            let (place, copy) = (basics.PebBaseAddress.cast(), (&raw mut block).cast());
            check(ReadProcessMemory(self.0, place, copy, size_of_val(&block), null_mut()))?;
            Ok((place, block))
        }
    }

    pub fn write<T>(self, place: *mut c_void, items: &[T]) -> io::Result<()> {
        let (start, size) = (items.as_ptr().cast(), size_of_val(items));
        // SAFETY: a slice, and memory of another process.
        check(unsafe { WriteProcessMemory(self.0, place, start, size, null_mut()) })
    }

    pub fn copy(self, text: &[u16]) -> io::Result<*mut c_void> {
        // SAFETY: new memory in another process. If there is none, the write fails.
        let place = unsafe {
            VirtualAllocEx(self.0, null(), size_of_val(text), MEM_COMMIT, PAGE_READWRITE)
        };
        self.write(place, text).map(|()| place)
    }
}
