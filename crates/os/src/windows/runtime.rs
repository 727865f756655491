//! What a library without `std` needs in order to be linked, loaded and unloaded.

use core::alloc::{GlobalAlloc, Layout};
use windows_sys::Win32::System::Memory::{GetProcessHeap, HeapAlloc, HeapFree};

/// The process's heap, so that our allocations stay valid after this DLL is unloaded.
pub struct Heap;

// SAFETY: that heap aligns to two words. More is refused.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > 2 * size_of::<usize>() {
            return core::ptr::null_mut();
        }
        // SAFETY: takes any size.
        unsafe { HeapAlloc(GetProcessHeap(), 0, layout.size()).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc`.
        unsafe { HeapFree(GetProcessHeap(), 0, block.cast()) };
    }
}

/// Goes in the root of a library that has no `std`.
#[macro_export]
macro_rules! runtime {
    () => {
        // Debug builds report a panic in full. With MSVC, `std` also brings the C runtime.
        $crate::runtime_unless!(any(debug_assertions, panic = "unwind", target_env = "msvc"));
    };
}

/// Runs the function `$handler` when this library is unloaded, and at exit. That is under the
/// loader lock. A `DllMain` of our own would be exported, so the C runtime's does the work.
#[macro_export]
macro_rules! at_unload {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".CRT$XCU")]
        static AT_LOAD: extern "C" fn() = {
            unsafe extern "C" {
                safe fn atexit(handler: extern "C" fn()) -> core::ffi::c_int;
            }
            extern "C" fn register() {
                atexit($handler);
            }
            register
        };
    };
}
