//! The bottom of the layer chain, where a call is handed to a driver or answered by the loader.
//!
//! Each function has a slow terminator, which is right in every case. Start-up puts a fast one in
//! its place where the drivers' tables allow.

pub mod device_filter;
mod extensions;
mod resolve;
pub mod routing;

use crate::state::dispatch_mode::{DispatchMode, DispatchModes};
use crate::state::gates::has_checked_gate;
use ocl_loader_api::*;
use ocl_loader_discovery::keep;
pub use resolve::Exports;
use routing::Route;

/// The driver's function, found with only the checks of `MODE`.
///
/// # Safety
/// `object` is live, and `MODE` is enough for this slot.
#[inline(always)]
unsafe fn fast_function<const MODE: u8>(slot: Slot, object: Object) -> Option<Function> {
    // SAFETY: the caller's promise.
    unsafe {
        match MODE {
            DIRECT => Some(object.own_table().get_present(slot)),
            TAGGED => Some(object.table().get_present(slot)),
            _ => object.own_table().get(slot),
        }
    }
}

// A const generic parameter cannot be an enum.
const DIRECT: u8 = DispatchMode::Direct as u8;
const TAGGED: u8 = DispatchMode::Tagged as u8;
const NULL_CHECKED: u8 = DispatchMode::NullChecked as u8;

const fn has_fast_terminator(slot: Slot, mode: u8) -> bool {
    // The other functions are called once or twice, so a fast terminator is not worth its size.
    let is_frequent =
        matches!(slot.routing(), Routing::Handle | Routing::Platform | Routing::Events);
    // An export with a second gate does these modes' checks itself. Only calls from a layer reach
    // its terminator then, and those may take the slow one.
    is_frequent && !slot.is_direct3d() && (mode == DIRECT || !has_checked_gate(slot))
}

macro_rules! terminators {
    ($([$origin:ident $version:literal $routing:ident $routed_by:tt] $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[allow(unused_mut)]
        pub mod slow {
            use super::*;
            $(
                #[inline(never)]
                pub unsafe extern "system" fn $name<E: Exports>($(mut $parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe {
                        match (routing::$routing $routed_by).function::<E>(Slot::$name) {
                            Ok(function) => function.cast::<signature::$name>()($($parameter),*),
                            Err(code) => refuse!(code; $($parameter)*),
                        }
                    }
                }
            )*
        }

        #[allow(unused_mut)]
        mod fast {
            use super::*;
            $(
                pub unsafe extern "system" fn $name<E: Exports, const MODE: u8>($(mut $parameter: $type),*) -> $result {
                    // SAFETY: as above, and `table` chose `MODE`.
                    unsafe {
                        let object = (routing::$routing $routed_by).fast_object();
                        match (!object.is_null()).then(|| fast_function::<MODE>(Slot::$name, object)).flatten() {
                            Some(function) => function.cast::<signature::$name>()($($parameter),*),
                            None => slow::$name::<E>($($parameter),*),
                        }
                    }
                }
            )*
        }

        // The table is filled in by these functions. As a constant, each of its pointers would have
        // to be relocated when the library is loaded, even in a program that never calls it.

        #[inline(never)]
        fn list_slow<E: Exports>(addresses: &mut Addresses) {
            $(addresses[Slot::$name as usize] = slow::$name::<E> as _;)*
        }

        #[inline(never)]
        fn list_fast<E: Exports, const MODE: u8>(addresses: &mut Addresses) {
            $(if const { has_fast_terminator(Slot::$name, MODE) } {
                addresses[Slot::$name as usize] = fast::$name::<E, MODE> as _;
            })*
        }
    };
}

entry_points!(terminators);

type Addresses = [*const c_void; Slot::COUNT];

/// The table of terminators, with the fastest that each function's mode allows.
#[inline(never)]
pub fn table<E: Exports>(modes: &DispatchModes) -> &'static FullTable {
    let mut addresses = [core::ptr::null(); Slot::COUNT];
    list_slow::<E>(&mut addresses);
    for (mode, list) in [
        (DispatchMode::Direct, list_fast::<E, DIRECT> as fn(&mut _)),
        (DispatchMode::Tagged, list_fast::<E, TAGGED>),
        (DispatchMode::NullChecked, list_fast::<E, NULL_CHECKED>),
    ] {
        if modes.any(mode) {
            let mut fast = addresses;
            list(&mut fast);
            for slot in Slot::all().filter(|slot| modes.of(*slot) == mode) {
                addresses[slot as usize] = fast[slot as usize];
            }
        }
    }
    // SAFETY: each function is made from its slot's row.
    keep(unsafe { FullTable::new(addresses) })
}
