//! Checks a driver's pointers by asking Windows, so that a bad one causes no fault.

use windows_sys::Win32::System::Memory::*;

const EXECUTABLE: u32 =
    PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
const READABLE: u32 = EXECUTABLE | PAGE_READONLY | PAGE_READWRITE | PAGE_WRITECOPY;

fn allows(address: usize, access: u32) -> bool {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: takes any address, and a buffer of the size given. That stays zero on failure.
    unsafe { VirtualQuery(address as _, &mut region, size_of_val(&region)) };
    region.State == MEM_COMMIT && region.Protect & access != 0 && region.Protect & PAGE_GUARD == 0
}

pub fn is_readable(address: usize) -> bool {
    allows(address, READABLE)
}

/// Tells code from data.
#[derive(Default)]
pub struct CodeFinder(());

impl CodeFinder {
    pub fn may_be_code(&self, address: usize) -> bool {
        allows(address, EXECUTABLE)
    }
}
