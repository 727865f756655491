//! The memory of a process that is stopped in our debugger.

use super::check;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;
use windows_sys::Wdk::System::Threading::*;
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::*;

/// New memory starts at a multiple of this.
const ALLOCATION_GRANULARITY: usize = 1 << 16;

/// Another process. Its addresses are plain numbers here, and are never followed.
pub struct Remote(pub OwnedHandle);

impl Remote {
    /// `None` while it runs.
    pub fn status(&self) -> Option<ExitStatus> {
        let (process, mut code) = (self.0.as_raw_handle(), 0);
        // SAFETY: an open handle, and a place for the code.
        let has_ended = unsafe {
            WaitForSingleObject(process, 0) == WAIT_OBJECT_0
                && GetExitCodeProcess(process, &mut code) != 0
        };
        has_ended.then(|| ExitStatus::from_raw(code))
    }

    /// Whether this is a 64-bit process and the tool a 32-bit one, which cannot address its memory.
    pub fn is_out_of_range(&self) -> bool {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: open handles, and places for the answers.
        unsafe {
            IsWow64Process(GetCurrentProcess(), &mut ours);
            IsWow64Process(self.0.as_raw_handle(), &mut theirs);
        }
        ours != 0 && theirs == 0
    }

    /// Sets `BeingDebugged` in its environment block. A 32-bit process on 64-bit Windows has two.
    pub fn set_debugger_flag(&self, is_set: bool) {
        let (mut basics, mut wow64) = (PROCESS_BASIC_INFORMATION::default(), 0_usize);
        let process = self.0.as_raw_handle();
        // SAFETY: buffers of the sizes given. They stay zero on failure.
        unsafe {
            let (answer, size) = ((&raw mut basics).cast(), size_of_val(&basics) as u32);
            NtQueryInformationProcess(process, ProcessBasicInformation, answer, size, null_mut());
            let (answer, size) = ((&raw mut wow64).cast(), size_of_val(&wow64) as u32);
            NtQueryInformationProcess(process, ProcessWow64Information, answer, size, null_mut());
        }
        for block in [basics.PebBaseAddress as usize, wow64].into_iter().filter(|at| *at != 0) {
            let _ = self.write(block + std::mem::offset_of!(PEB, BeingDebugged), &[is_set.into()]);
        }
    }

    pub fn read(&self, address: usize, size: usize) -> io::Result<Vec<u8>> {
        let (process, mut bytes) = (self.0.as_raw_handle(), vec![0; size]);
        let buffer = bytes.as_mut_ptr().cast();
        // SAFETY: a buffer of the size given.
        check(unsafe { ReadProcessMemory(process, address as _, buffer, size, null_mut()) })?;
        Ok(bytes)
    }

    pub fn write(&self, address: usize, bytes: &[u8]) -> io::Result<()> {
        let (process, buffer) = (self.0.as_raw_handle(), bytes.as_ptr().cast());
        // SAFETY: a buffer of the size given, and memory of another process.
        check(unsafe { WriteProcessMemory(process, address as _, buffer, bytes.len(), null_mut()) })
    }

    /// Writes to code or headers, and leaves their protection as it was.
    pub fn patch(&self, address: usize, bytes: &[u8]) -> io::Result<()> {
        let (process, start, size) = (self.0.as_raw_handle(), address as _, bytes.len());
        let mut before = 0;
        // SAFETY: memory of another process, and a place for the old protection.
        unsafe {
            check(VirtualProtectEx(process, start, size, PAGE_EXECUTE_READWRITE, &mut before))?;
            let result = self.write(address, bytes);
            VirtualProtectEx(process, start, size, before, &mut 0);
            FlushInstructionCache(process, start, size);
            result
        }
    }

    /// Allocates writable memory that a module's tables can point to, and gives its offset from
    /// the module's `base`. Those tables hold 32-bit offsets, so it must lie closely above.
    pub fn allocate_above(&self, base: usize, size: usize) -> io::Result<u32> {
        let (process, mut address) = (self.0.as_raw_handle(), base);
        while let Ok(offset) = i32::try_from(address - base) {
            let mut region = MEMORY_BASIC_INFORMATION::default();
            // SAFETY: memory of another process, and a structure of the size given.
            let is_allocated = unsafe {
                let room = size_of_val(&region);
                check(VirtualQueryEx(process, address as _, &mut region, room) as i32)?;
                let kind = MEM_RESERVE | MEM_COMMIT;
                region.State == MEM_FREE
                    && !VirtualAllocEx(process, address as _, size, kind, PAGE_READWRITE).is_null()
            };
            if is_allocated {
                return Ok(offset as u32);
            }
            address = (address + region.RegionSize).next_multiple_of(ALLOCATION_GRANULARITY);
        }
        Err(io::ErrorKind::OutOfMemory.into())
    }
}
