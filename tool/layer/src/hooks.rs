//! The C functions that the program's calls arrive at.

use crate::call::{Intercepted, from_word, to_word};
use crate::memory::CallMemory;
use crate::session::session;
use crate::thread::{THREAD, frame_address};
use crate::{amend, capture, check, extensions, profile, trace};
use ocl_loader_model::api::*;
use ocl_loader_model::{Call, all_functions};
use ocl_loader_wire::Mode;

/// How many drivers can each have their own function behind one extension's name.
pub const DRIVERS: usize = 8;

/// Gives the call's result.
///
/// # Safety
/// The program has made this call, to the function `target`, and is waiting for it.
#[inline(never)]
unsafe fn intercept(function: Function, arguments: &[u64], target: Option<FunctionPointer>) -> u64 {
    let (errno, frame) = (errno::errno(), frame_address());
    THREAD.with(|thread| {
        let outer = thread.enter_call(frame);
        // SAFETY: the caller's promise. The frames above ours last until we return.
        let call = &mut unsafe {
            let memory = CallMemory::new(frame..thread.end_of_stack(frame).unwrap_or(frame));
            Intercepted::new(
                Call::new(function, arguments),
                target,
                memory,
                thread.id(),
                outer != 0,
                errno,
            )
        };
        // SAFETY: it is kept to the end of the call.
        let _amendment = amend::needs(function).then(|| unsafe { amend::Amendment::apply(call) });
        match session().settings.mode {
            Mode::Amend => call.forward(),
            Mode::Capture => capture::around(call),
            Mode::Check => check::around(call),
            Mode::Trace => trace::around(call),
            mode => profile::around(call, mode == Mode::Timeline),
        }
        if function == Function::clBuildProgram {
            check::parameters::end_builds_at_exit();
        }
        thread.leave_call(outer);
        call.finish()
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
        unsafe extern "system" fn $name<const DRIVER: usize>($($parameter: $type),*) -> $result {
            let target = by_origin!($row
                { session().next[Slot::$name] }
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
