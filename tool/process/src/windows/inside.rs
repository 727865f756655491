//! What the layer needs inside the user's program, and the tool to read its stacks.

use super::wide;
use crate::paths::std_path;
use ocl_loader_os::SharedLibrary;
use ocl_loader_os::windows::wide::decode;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::ProcessStatus::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

pub use ocl_loader_os::is_readable;

/// The starts of the file names of loaders and of the C runtime. Their frames surround the
/// program's own in a stack.
pub const LOADERS: &str = "opencl.dll";
pub const RUNTIMES: &[&str] = &["kernel32.dll", "ntdll.dll"];

/// # Safety
/// Always safe: Windows has no `fork`, so the handler is never called.
pub unsafe fn in_forked_child(_: extern "C" fn()) {}

/// Windows has no `pthread_cancel`.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// The addresses of the calling thread's stack.
pub fn stack_range() -> std::ops::Range<usize> {
    let (mut start, mut end) = (0, 0);
    // SAFETY: places for two addresses.
    unsafe {
        windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(&mut start, &mut end)
    };
    start..end
}

/// Whether the process is ending, and its other threads have been stopped wherever they were.
#[inline]
pub fn is_last_thread() -> bool {
    ocl_loader_os::is_exiting()
}

/// The file that is mapped at this address, and where it starts.
pub fn mapped_file(address: usize) -> Option<(PathBuf, usize)> {
    let module = SharedLibrary::containing(address)?;
    Some((std_path(&module.path()?).into(), module.base()))
}

/// The library with this name or path, if the process has loaded it. This loads nothing.
pub fn loaded_library(name: &Path) -> Option<SharedLibrary> {
    // SAFETY: a string that ends with a NUL.
    let module = unsafe { GetModuleHandleW(wide(name).as_ptr()) };
    if module.is_null() { None } else { SharedLibrary::containing(module.addr()) }
}

/// The addresses of the program or library that holds this one.
pub fn image_range(address: usize) -> Option<std::ops::Range<usize>> {
    let (module, mut facts) = (SharedLibrary::containing(address)?, MODULEINFO::default());
    let size = size_of_val(&facts) as u32;
    // SAFETY: a module that we hold, and a structure of the size given.
    unsafe { K32GetModuleInformation(GetCurrentProcess(), module.base() as _, &mut facts, size) };
    Some(module.base()..module.base() + facts.SizeOfImage as usize)
}

/// The address of a symbol that the program or any loaded library exports.
pub fn exported(name: &std::ffi::CStr) -> Option<usize> {
    let (mut modules, mut needed) = (vec![null_mut(); 2048], 0);
    let size = size_of_val(&modules[..]) as u32;
    // SAFETY: a list of the size given.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), size, &mut needed) };
    let loaded = modules.into_iter().take_while(|module| !module.is_null());
    let mut held = loaded.filter_map(|module| SharedLibrary::containing(module.addr()));
    held.find_map(|module| Some(module.symbol(name)?.address()))
}

/// The function, the source file and the line, from a PDB file.
pub fn look_up_source(file: &Path, offset: u64) -> Option<(String, String, u32)> {
    const BASE: u64 = 0x1000_0000;
    /// The name runs on past the structure's end.
    #[repr(C)]
    struct Symbol(SYMBOL_INFOW, [u16; 1024]);

    let (name, folder) = (wide(file), wide(file.parent()?));
    // dbghelp wants a process handle to identify the session, and accepts any unused number.
    let session = name.as_ptr().cast_mut().cast();
    let head = SYMBOL_INFOW {
        SizeOfStruct: size_of::<SYMBOL_INFOW>() as u32,
        MaxNameLen: 1024,
        ..Default::default()
    };
    let mut symbol = Symbol(head, [0; 1024]);
    let mut line = IMAGEHLP_LINEW64 {
        SizeOfStruct: size_of::<IMAGEHLP_LINEW64>() as u32,
        ..Default::default()
    };
    // SAFETY: one thread calls dbghelp, with structures of the stated sizes. Its text is copied
    // before the session ends.
    unsafe {
        SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_FAIL_CRITICAL_ERRORS);
        if SymInitializeW(session, folder.as_ptr(), 0) == 0 {
            return None;
        }
        let is_known =
            SymLoadModuleExW(session, null_mut(), name.as_ptr(), null(), BASE, 0, null(), 0) != 0
                && SymFromAddrW(session, BASE + offset, &mut 0, (&raw mut symbol).cast()) != 0
                && SymGetLineFromAddrW64(session, BASE + offset, &mut 0, &mut line) != 0;
        let function = (&raw const symbol).byte_add(std::mem::offset_of!(SYMBOL_INFOW, Name));
        let function = decode(std::slice::from_raw_parts(function.cast(), 1024));
        let found = is_known.then(|| (function, text_at(line.FileName), line.LineNumber));
        SymCleanup(session);
        found
    }
}

/// # Safety
/// The text ends with a NUL.
unsafe fn text_at(start: *const u16) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let length = windows_sys::Win32::Globalization::lstrlenW(start);
        decode(std::slice::from_raw_parts(start, length as usize))
    }
}

pub fn largest_file() -> u64 {
    u64::MAX
}
