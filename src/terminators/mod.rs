//! The bottom of the layer chain, where a call is handed to a driver or answered by the loader.
//!
//! Each function has a careful terminator that is right in every case. Start-up puts a quicker one
//! in front of it where the drivers allow.

pub mod device_filter;
mod extensions;
mod resolve;
pub mod routing;

use crate::state::care::{Care, Cares};
use crate::state::gates::has_guarded_gate;
use ocl_loader_api::*;
use ocl_loader_discovery::keep;
pub use resolve::Exports;
use routing::Route;

/// The driver's function, where it takes no more than `CARE` to find.
///
/// # Safety
/// `object` is live, and `CARE` is enough for this slot.
#[inline(always)]
unsafe fn quick_function<const CARE: u8>(slot: Slot, object: Object) -> Option<Function> {
    // SAFETY: the caller's promise.
    unsafe {
        match CARE {
            DIRECT => Some(object.own_table().get_present(slot)),
            TAGGED => Some(object.table().get_present(slot)),
            _ => object.own_table().get(slot),
        }
    }
}

// A constant parameter cannot be an enumeration.
const DIRECT: u8 = Care::Direct as u8;
const TAGGED: u8 = Care::Tagged as u8;
const CHECKED: u8 = Care::Checked as u8;

const fn has_quick(slot: Slot, care: u8) -> bool {
    // The other functions are called once or twice, so no user would feel a short cut.
    let is_frequent =
        matches!(slot.routing(), Routing::Handle | Routing::Platform | Routing::Events);
    // Only a layer can reach a terminator whose work the export does itself.
    is_frequent && !slot.is_direct3d() && (care == DIRECT || !has_guarded_gate(slot))
}

macro_rules! terminators {
    ($([$origin:ident $version:literal $routing:ident $key:tt] $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[allow(unused_mut)]
        pub mod careful {
            use super::*;
            $(
                #[inline(never)]
                pub unsafe extern "system" fn $name<E: Exports>($(mut $parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe {
                        match (routing::$routing $key).function::<E>(Slot::$name) {
                            Ok(function) => function.cast::<signature::$name>()($($parameter),*),
                            Err(code) => refuse!(code; $($parameter)*),
                        }
                    }
                }
            )*
        }

        #[allow(unused_mut)]
        mod quick {
            use super::*;
            $(
                pub unsafe extern "system" fn $name<E: Exports, const CARE: u8>($(mut $parameter: $type),*) -> $result {
                    // SAFETY: as above, and `table` chose `CARE`.
                    unsafe {
                        let object = (routing::$routing $key).plain_object();
                        match (!object.is_null()).then(|| quick_function::<CARE>(Slot::$name, object)).flatten() {
                            Some(function) => function.cast::<signature::$name>()($($parameter),*),
                            None => careful::$name::<E>($($parameter),*),
                        }
                    }
                }
            )*
        }

        // Both lists are statements, since a constant table is relocated at every program's start.

        #[inline(never)]
        fn list_careful<E: Exports>(addresses: &mut Addresses) {
            $(addresses[Slot::$name as usize] = careful::$name::<E> as _;)*
        }

        #[inline(never)]
        fn list_quick<E: Exports, const CARE: u8>(addresses: &mut Addresses) {
            $(if const { has_quick(Slot::$name, CARE) } {
                addresses[Slot::$name as usize] = quick::$name::<E, CARE> as _;
            })*
        }
    };
}

entry_points!(terminators);

type Addresses = [*const c_void; Slot::COUNT];

/// The quickest terminator of each function that takes the care it needs.
#[inline(never)]
pub fn table<E: Exports>(cares: &Cares) -> &'static FullTable {
    let mut addresses = [core::ptr::null(); Slot::COUNT];
    list_careful::<E>(&mut addresses);
    for (care, list) in [
        (Care::Direct, list_quick::<E, DIRECT> as fn(&mut _)),
        (Care::Tagged, list_quick::<E, TAGGED>),
        (Care::Checked, list_quick::<E, CHECKED>),
    ] {
        if cares.any(care) {
            let mut quick = addresses;
            list(&mut quick);
            for slot in Slot::all().filter(|slot| cares.of(*slot) == care) {
                addresses[slot as usize] = quick[slot as usize];
            }
        }
    }
    // SAFETY: each function is made from its slot's row.
    keep(unsafe { FullTable::new(addresses) })
}
