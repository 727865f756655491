//! The C functions that the program's calls arrive at.
//!
//! They allow unwinding, since a callback in C++ may throw through the driver to the call around it.

use super::extensions::{self, DRIVERS};
use crate::call::{CallingThread, Intercepted};
use crate::driver::{self, Driver, from_word, to_word};
use crate::memory::CallMemory;
use crate::thread::{THREAD, frame_address};
use ocl_loader_model::api::*;
use ocl_loader_model::{Call, all_functions};

/// Takes a call through the pipeline, and gives its result. Every hook calls this.
///
/// # Safety
/// The program has made this call, to the function `target`, and is waiting for it.
#[inline(never)]
unsafe fn intercept(function: Function, arguments: &[u64], target: Option<FunctionPointer>) -> u64 {
    let (errno, frame) = (errno::errno(), frame_address());
    THREAD.with(|thread| {
        let in_call = thread.enter_call(frame);
        let is_nested = in_call.outer != 0;
        let may_wait = !is_nested && !thread.is_in_callback();
        let caller = CallingThread { thread: thread.id(), frame, is_nested, may_wait };
        // SAFETY: the caller's promise. The frames above ours last until we return.
        let (mut call, mut driver) = unsafe {
            let memory = CallMemory::new(frame..thread.end_of_stack(frame).unwrap_or(frame));
            let call = Call::new(function, arguments);
            (Intercepted::new(call, target, memory, caller, errno), Driver::new())
        };
        super::run(&mut call, &mut driver);
        call.finish(&driver)
    })
}

/// Picks `$has_slot` for a function in the dispatch table, and `$is_extension` for any other.
macro_rules! by_origin {
    ([$extension:ident] $has_slot:block $is_extension:block) => {
        $is_extension
    };
    ($row:tt $has_slot:block $is_extension:block) => {
        $has_slot
    };
}

macro_rules! hooks {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($note:tt)*])?),*) -> $result:ty;)*) => {
        $(#[allow(clippy::unused_unit)]
        unsafe extern "system-unwind" fn $name<const DRIVER: usize>($($parameter: $type),*) -> $result {
            let target = by_origin!($row
                { driver::target(Slot::$name) }
                { extensions::target(Function::$name, DRIVER) });
            // SAFETY: the program's own call, whose result is the driver's, an error code or NULL.
            unsafe { from_word(intercept(Function::$name, &[$(to_word($parameter)),*], target)) }
        })*

        /// An extension function has [`DRIVERS`] hooks, of which `driver` picks one. A function in
        /// the dispatch table has only one, since the loader finds its driver.
        pub fn hook(function: Function, driver: usize) -> Option<FunctionPointer> {
            FunctionPointer::new(match function {$(Function::$name => by_origin!($row
                { $name::<0> as *const c_void }
                {
                    let all: [*const c_void; DRIVERS] = [
                        $name::<0> as _, $name::<1> as _, $name::<2> as _, $name::<3> as _,
                        $name::<4> as _, $name::<5> as _, $name::<6> as _, $name::<7> as _,
                    ];
                    all[driver]
                }),
            )*})
        }
    };
}

all_functions!(hooks);

pub fn for_slot(slot: Slot) -> Option<FunctionPointer> {
    hook(slot.into(), 0)
}
