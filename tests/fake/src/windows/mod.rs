//! What the fake does in Windows' way. A copy of it also stands in for the parts that Wine lacks.
//!
//! Those fakes take no structure from the product's bindings. `tests/clients/layouts.c` checks
//! their numbers against MinGW's headers.

mod adapters;
mod devices;
mod package;

use ocl_loader_api::*;
use std::ffi::CStr;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use windows_sys::Win32::System::Diagnostics::Debug::{GetThreadErrorMode, SEM_FAILCRITICALERRORS};
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Memory::*;

/// What loaders say where they look for drivers.
pub const VENDORS_PLACE: &CStr = cr"SOFTWARE\Khronos\OpenCL\Vendors";

#[used]
#[unsafe(link_section = ".CRT$XCU")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn constructor() {
        unsafe { libc::atexit(crate::unloaded) };
        crate::loaded();
    }
    constructor
};

pub fn own_file() -> PathBuf {
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let (mut module, mut name) = (null_mut(), [0; 1024]);
    unsafe {
        GetModuleHandleExW(flags, own_file as _, &mut module);
        GetModuleFileNameW(module, name.as_mut_ptr(), 1024);
        text_at(name.as_ptr()).into()
    }
}

fn export(library: &CStr, name: &CStr) -> Option<Function> {
    let library = unsafe { GetModuleHandleA(library.as_ptr().cast()) };
    Function::new(unsafe { GetProcAddress(library, name.as_ptr().cast()) }? as _)
}

/// What an import of this function from the loader would lead to.
pub fn bound(slot: Slot) -> Option<Function> {
    export(c"OpenCL.dll", slot.c_name())
}

pub fn process_id_function() -> *const c_void {
    Function::pointer(export(c"kernel32.dll", c"GetCurrentProcessId"))
}

pub fn opens(library: &CStr) -> bool {
    !unsafe { LoadLibraryA(library.as_ptr().cast()) }.is_null()
}

/// `size` bytes, of which only the first `usable` can be touched.
pub unsafe fn map(size: usize, usable: usize, is_code: bool) -> *mut c_void {
    let pages = VirtualAlloc(null(), size, MEM_RESERVE, PAGE_NOACCESS);
    VirtualAlloc(
        pages,
        usable,
        MEM_COMMIT,
        if is_code { PAGE_EXECUTE_READWRITE } else { PAGE_READWRITE },
    )
}

pub unsafe fn perform(action: &str, _call_loader: fn()) {
    match action {
        "dlopen" => assert!(opens(c"version.dll")),
        "call-helper" => {
            assert!(opens(c"helper.dll"));
            export(c"helper.dll", c"help").unwrap().cast::<extern "C" fn() -> i32>()();
        }
        "abort-if-dialogs-show" => assert_ne!(GetThreadErrorMode() & SEM_FAILCRITICALERRORS, 0),
        _ => panic!("unknown action {action}"),
    }
}

unsafe fn text_at(start: *const u16) -> String {
    String::from_utf16(&Vec::from_iter(
        (0..).map(|index| *start.add(index)).take_while(|unit| *unit != 0),
    ))
    .unwrap()
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// The items of a setting such as `key=a:1|b:2`, each in its parts.
fn items(key: &str) -> Vec<Vec<&'static str>> {
    let items = crate::config::get(key).into_iter().flat_map(|list| list.split('|'));
    items.filter(|item| !item.is_empty()).map(|item| item.split(':').collect()).collect()
}

/// A file of the bed, which the setting `root` names.
fn in_bed(name: &str) -> String {
    format!(r"{}\{name}", crate::config::get("root").unwrap())
}

/// The value that this process must ask for. Wine is 64-bit Windows.
const DRIVER_VALUE: &str =
    if usize::BITS == 32 { "OpenCLDriverNameWow" } else { "OpenCLDriverName" };
