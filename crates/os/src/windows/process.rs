//! The process that the loader lives in.

use super::wide;
use crate::Variable;
use crate::prelude::*;
use core::ffi::CStr;
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{CloseHandle, HANDLE};
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::WriteFile;
use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Environment::GetEnvironmentVariableW;
use windows_sys::Win32::System::SystemServices::SECURITY_MANDATORY_MEDIUM_RID;
use windows_sys::Win32::System::Threading::*;

pub fn variable(name: &CStr) -> Option<Vec<u8>> {
    let name = wide::encode(name.to_bytes());
    // SAFETY: a string that ends with a NUL, and a buffer of the size given.
    wide::fetch(|buffer, room| unsafe { GetEnvironmentVariableW(name.as_ptr(), buffer, room) })
        .map(String::into_bytes)
}

/// An elevated process inherits the variables of a user who is not, so it ignores those that
/// name a library to load.
pub fn obeys(variable: Variable) -> bool {
    use Variable::*;
    match variable {
        Vendors | VendorPath | LayerPath | Inherit | Home => false,
        Filenames | Layers => !is_elevated(),
        _ => true,
    }
}

/// Whether the integrity level is above medium, or unknown.
pub fn is_elevated() -> bool {
    let (mut token, mut label) = (null_mut(), [0_usize; 32]);
    let (room, label) = (size_of_val(&label) as u32, label.as_mut_ptr());
    // SAFETY: an aligned buffer with room for any label, which is read only if it was filled in.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) == 0 {
            return true;
        }
        let is_known = GetTokenInformation(token, TokenIntegrityLevel, label.cast(), room, &mut 0);
        CloseHandle(token);
        let level = (*label.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
        is_known == 0 || *GetSidSubAuthority(level, 0) > SECURITY_MANDATORY_MEDIUM_RID as u32
    }
}

/// Whether this is a 32-bit process on 64-bit Windows.
pub(super) fn is_wow64() -> bool {
    let mut answer = 0;
    // SAFETY: our own process, and a place for the answer.
    usize::BITS == 32 && unsafe { IsWow64Process(GetCurrentProcess(), &mut answer) } & answer != 0
}

pub fn thread_id() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { GetCurrentThreadId() }
}

pub fn abort() -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}

/// Windows itself tells an exit from a `FreeLibrary`.
pub fn watch_for_exit() {}

/// Whether the process is exiting. Its other threads are gone then, and no library may be freed.
pub fn is_exiting() -> bool {
    // The SDK's import libraries lack it.
    #[cfg_attr(
        target_arch = "x86",
        link(name = "ntdll", kind = "raw-dylib", import_name_type = "undecorated")
    )]
    #[cfg_attr(not(target_arch = "x86"), link(name = "ntdll", kind = "raw-dylib"))]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

fn stderr() -> HANDLE {
    // SAFETY: takes a constant.
    unsafe { GetStdHandle(STD_ERROR_HANDLE) }
}

pub fn stderr_is_terminal() -> bool {
    // SAFETY: takes any handle, and a place for the mode.
    unsafe { GetConsoleMode(stderr(), &mut 0) != 0 }
}

/// One write to stderr. It ignores failure.
pub fn write_stderr(bytes: &[u8]) {
    // SAFETY: buffers of the sizes given.
    unsafe {
        if stderr_is_terminal() {
            let text = wide::encode(bytes);
            WriteConsoleW(stderr(), text.as_ptr(), text.len() as u32 - 1, &mut 0, null());
        } else {
            WriteFile(stderr(), bytes.as_ptr(), bytes.len() as u32, &mut 0, null_mut());
        }
    }
}
