//! What `std` would provide. The shipped library does without it: see docs/architecture.md.

#[global_allocator]
static ALLOCATOR: libc_alloc::LibcAlloc = libc_alloc::LibcAlloc;

// Debug builds report a panic in full, and only `std` can unwind one.
#[cfg(any(debug_assertions, panic = "unwind"))]
extern crate std;

#[cfg(not(any(debug_assertions, panic = "unwind")))]
mod without_std {
    use ocl_loader_discovery::os;

    /// Reached only when `malloc` fails.
    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        os::write_stderr(b"ocl-loader: out of memory, or an internal error\n");
        os::abort()
    }

    /// The precompiled `alloc` crate names this for unwinding, which never happens here.
    #[unsafe(no_mangle)]
    extern "C" fn rust_eh_personality() -> ! {
        os::abort()
    }
}

/// Stands in for libgcc_s, which every OpenCL program would otherwise pay to load.
#[unsafe(no_mangle)]
extern "C" fn __wrap__Unwind_Resume() -> ! {
    ocl_loader_discovery::os::abort()
}

// `std` would link these. Only ARM takes anything from gcc_eh: its unwind tables name helpers.
#[link(name = "c")]
#[cfg_attr(
    all(target_arch = "arm", target_env = "gnu"),
    link(name = "gcc_eh", kind = "static", modifiers = "-bundle")
)]
unsafe extern "C" {}
