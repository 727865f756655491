//! The C functions that the program's calls arrive at.
//!
//! They allow unwinding, since a callback in C++ may throw through the driver to the call around it.

use super::extensions::{self, DRIVERS};
use crate::call::{Caller, Intercepted};
use crate::driver::{self, Driver, from_word, to_word};
use crate::memory::CallMemory;
use crate::thread::{THREAD, frame_address};
use ocl_loader_model::api::*;
use ocl_loader_model::{Call, all_functions};

/// Gives the call's result.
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
        let caller = Caller { thread: thread.id(), frame, is_nested, may_wait };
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

/// `$has_slot` for a row of the loader's table, and else `$is_extension`.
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

        /// The hook that leads to one driver's function. A function with a slot has one for all.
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
