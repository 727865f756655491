//! The exported C functions, and where they lead before start-up has run.

use crate::state::gates::{CurrentGates, Gates};
use crate::terminators::routing::{self, Route};
use crate::terminators::{Exports, slow};
use crate::{startup, teardown};
use ocl_loader_api::*;
use ocl_loader_os::{Once, at_unload, export};

static GATES: CurrentGates = CurrentGates::new(&BEFORE_START);

/// Runs start-up, or waits for it. Returns false if the caller is a driver or layer that start-up
/// is running right now, and that can only be shown the platforms found so far.
fn ensure_started() -> bool {
    static START: Once = Once::new();
    START.run(|| GATES.set(startup::run::<Symbols>()))
}

extern "C" fn unloading() {
    // SAFETY: the system calls this once.
    unsafe { teardown::run(&GATES) };
}

at_unload!(unloading);

/// Whether this function can be the one that triggers start-up. A handle that a program has before
/// start-up came from another loader, so a call on it needs none of our drivers.
const fn may_start(slot: Slot) -> bool {
    !matches!(
        slot.routing(),
        Routing::Handle | Routing::Events | Routing::Devices | Routing::Nothing
    )
}

macro_rules! exports {
    ($([$origin:ident $version:literal $routing:ident $routed_by:tt] $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Each only chooses a function and jumps there, so arguments on the stack stay in place.
        #[allow(unused_mut)]
        mod symbols {
            use super::*;
            $(export! { $origin
                pub unsafe extern "system" fn $name($(mut $parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe {
                        let object = (routing::$routing $routed_by).fast_object();
                        let function = GATES.get().choose(Slot::$name, object);
                        function.cast::<signature::$name>()($($parameter),*)
                    }
                }
            })*
        }

        enum Symbols {}

        impl Exports for Symbols {
            #[inline(always)]
            fn address(slot: Slot) -> *mut c_void {
                match slot { $(Slot::$name => symbols::$name as *mut c_void),* }
            }
        }

        /// The same functions before start-up: each runs it first, if its arguments need a
        /// platform.
        #[allow(unused_mut)]
        mod starting {
            use super::*;
            $(
                pub unsafe extern "system" fn $name($(mut $parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe {
                        let next: signature::$name = if (routing::$routing $routed_by).needs_platforms::<Symbols>() && ensure_started() {
                            GATES.get().chain(Slot::$name).cast()
                        } else {
                            slow::$name::<Symbols>
                        };
                        next($($parameter),*)
                    }
                }
            )*
        }

        // SAFETY: each function is made from its slot's row.
        static BEFORE_START: Gates = Gates::closed(unsafe {
            FullTable::new([$(if may_start(Slot::$name) { starting::$name as _ } else { slow::$name::<Symbols> as _ }),*])
        });
    };
}

entry_points!(exports);
