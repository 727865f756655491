//! What a library without `std` needs in order to be linked, loaded and unloaded.

use core::alloc::{GlobalAlloc, Layout};

/// The C library's heap, so that our allocations stay valid after this library is unloaded.
pub struct Heap;

// SAFETY: `malloc` aligns to two words, or to the size if that is less. More is refused.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() > 2 * size_of::<usize>() {
            return core::ptr::null_mut();
        }
        // SAFETY: takes any size.
        unsafe { libc::malloc(layout.pad_to_align().size()).cast() }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `alloc` or `realloc`.
        unsafe { libc::free(block.cast()) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { libc::realloc(block.cast(), size.max(layout.align())).cast() }
    }
}

/// Goes in the root of a library that has no `std`.
#[macro_export]
macro_rules! runtime {
    () => {
        // Debug builds report a panic in full, and only `std` can unwind one.
        $crate::runtime_unless!(any(debug_assertions, panic = "unwind"));

        /// The precompiled `alloc` crate names this. It is asked only about a C++ exception from a
        /// driver or a callback, and lets that pass as a frame of C would.
        #[cfg(not(any(debug_assertions, panic = "unwind")))]
        #[unsafe(no_mangle)]
        extern "C" fn rust_eh_personality() -> core::ffi::c_int {
            const CONTINUE_UNWIND: core::ffi::c_int = 8;
            // ARM's unwinder would have us step over the frame ourselves.
            if cfg!(target_arch = "arm") { $crate::abort() } else { CONTINUE_UNWIND }
        }

        /// Stands in for libgcc_s, which every OpenCL program would otherwise pay to load.
        #[unsafe(no_mangle)]
        extern "C" fn __wrap__Unwind_Resume() -> ! {
            $crate::abort()
        }

        // `std` would link these. Only ARM takes anything from gcc_eh: its unwind tables name helpers.
        #[link(name = "c")]
        // Before version 2.34, glibc has these apart.
        #[cfg_attr(target_env = "gnu", link(name = "dl"), link(name = "pthread"))]
        #[cfg_attr(
            all(target_arch = "arm", target_env = "gnu"),
            link(name = "gcc_eh", kind = "static", modifiers = "-bundle")
        )]
        unsafe extern "C" {}
    };
}

/// Runs the function `$handler` when this library is unloaded, and at exit.
#[macro_export]
macro_rules! at_unload {
    ($handler:path) => {
        #[used]
        #[unsafe(link_section = ".fini_array")]
        static AT_UNLOAD: extern "C" fn() = $handler;
    };
}
