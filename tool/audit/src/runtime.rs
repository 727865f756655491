//! What compiled code expects from a C library, which this one does without.
//!
//! Only this library sees these names, since it is loaded in a namespace of its own. The accesses
//! are volatile, or the compiler would turn each loop into a call of the function that holds it.

use core::ffi::c_int;

// It is recorded as a dependency only if something is taken from it, as `system.rs` does on some
// processors.
#[link(name = "c")]
unsafe extern "C" {}

// Tests and lints build with unwinding, which only `std` has.
#[cfg(panic = "unwind")]
extern crate std;

#[cfg(not(panic = "unwind"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    crate::system::abort()
}

/// The precompiled `core` crate names this, though nothing unwinds.
#[cfg(not(panic = "unwind"))]
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    // SAFETY: as for the C function.
    (0..length).for_each(|index| unsafe { to.add(index).write_volatile(*from.add(index)) });
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memset(to: *mut u8, byte: c_int, length: usize) -> *mut u8 {
    // SAFETY: as for the C function.
    (0..length).for_each(|index| unsafe { to.add(index).write_volatile(byte as u8) });
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> c_int {
    // SAFETY: as for the C function.
    let byte = |bytes: *const u8, index| c_int::from(unsafe { bytes.add(index).read_volatile() });
    let mut differences = (0..length).map(|index| byte(a, index) - byte(b, index));
    differences.find(|difference| *difference != 0).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, length: usize) -> c_int {
    // SAFETY: as for the C function.
    (0..length).any(|index| unsafe { a.add(index).read_volatile() != *b.add(index) }).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    // SAFETY: as for the C function.
    (0..).take_while(|index| unsafe { text.add(*index).read_volatile() } != 0).count()
}
