//! Puts fakes between a loader and Windows, by rewriting the loader's table of imports.
//!
//! The process then counts as not elevated. If the bed has a `machine.dll`, its exports stand in
//! for the system's functions of the same names.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use windows_sys::Win32::Foundation::{HANDLE, HMODULE};
use windows_sys::Win32::Globalization::lstrcmpW;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Memory::{PAGE_READWRITE, VirtualProtect};
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::core::w;

/// With this variable a scenario counts as elevated, as every process under Wine really is.
pub const ELEVATED: &str = "OCL_TEST_ELEVATED";

static MACHINE: LazyLock<Option<libloading::Library>> = LazyLock::new(|| {
    unsafe { libloading::Library::new(std::path::absolute("machine.dll").unwrap()) }.ok()
});

unsafe extern "system" fn token_information(
    token: HANDLE,
    class: i32,
    answer: *mut c_void,
    room: u32,
    size: *mut u32,
) -> i32 {
    unsafe {
        let is_known = GetTokenInformation(token, class, answer, room, size);
        if is_known != 0 && class == TokenIntegrityLevel {
            let level = (*answer.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
            *GetSidSubAuthority(level, 0) = SECURITY_MANDATORY_MEDIUM_RID as u32;
        }
        is_known
    }
}

unsafe extern "system" fn procedure_address(module: HMODULE, name: *const u8) -> usize {
    unsafe {
        fake(CStr::from_ptr(name.cast()))
            .or(GetProcAddress(module, name).map(|real| real as usize))
            .unwrap_or(0)
    }
}

// Wine's own DXGI would start a desktop, which takes many seconds without a display.

unsafe extern "system" fn load_wide(name: *const u16, file: HANDLE, flags: u32) -> HMODULE {
    unsafe {
        if lstrcmpW(name, w!("dxgi.dll")) != 0 {
            return LoadLibraryExW(name, file, flags);
        }
        assert_eq!(flags, LOAD_LIBRARY_SEARCH_SYSTEM32);
        LoadLibraryW(w!("version.dll"))
    }
}

unsafe extern "system" fn load_narrow(name: *const c_char) -> HMODULE {
    unsafe {
        LoadLibraryA(
            if CStr::from_ptr(name) == c"dxgi.dll" { c"version.dll".as_ptr() } else { name }.cast(),
        )
    }
}

fn fake(name: &CStr) -> Option<usize> {
    match name.to_bytes() {
        b"GetProcAddress" => Some(procedure_address as *const () as usize),
        b"GetTokenInformation" if std::env::var_os(ELEVATED).is_none() => {
            Some(token_information as *const () as usize)
        }
        b"LoadLibraryExW" => Some(load_wide as *const () as usize),
        b"LoadLibraryA" => Some(load_narrow as *const () as usize),
        [b'c', b'l', ..] => None,
        name => Some(*unsafe { MACHINE.as_ref()?.get(name) }.ok()?),
    }
}

pub unsafe fn imports_of(module: HMODULE) {
    /// Within the NT headers: the second of the data directories.
    const IMPORTS: usize = if usize::BITS == 64 { 144 } else { 128 };
    unsafe {
        let at = |offset: usize| module.byte_add(offset);
        let number = |offset: usize| at(offset).cast::<u32>().read_unaligned() as usize;
        let descriptors = (number(number(0x3C) + IMPORTS)..).step_by(20);
        for descriptor in descriptors.take_while(|descriptor| number(*descriptor) != 0) {
            let names = (number(descriptor)..)
                .step_by(size_of::<usize>())
                .map(|entry| *at(entry).cast::<isize>());
            let slots = (number(descriptor + 16)..).step_by(size_of::<usize>()).map(at);
            for (name, slot) in
                names.take_while(|name| *name != 0).zip(slots).filter(|(name, _)| *name > 0)
            {
                if let Some(fake) = fake(CStr::from_ptr(at(name as usize + 2).cast())) {
                    VirtualProtect(slot, size_of::<usize>(), PAGE_READWRITE, &mut 0);
                    slot.cast::<usize>().write(fake);
                }
            }
        }
    }
}
