//! The two C functions that each row of the API table becomes: its export and its terminator.
//!
//! Both only choose a function and tail-call it, so arguments on the stack stay where they are.

use crate::{extensions, first_call, gates, platforms, routing};
use core::sync::atomic::AtomicPtr;
use ocl_loader_api::*;

/// The object that the gates are tried with. NULL passes no gate.
macro_rules! gate_object {
    (handle $handle:ident $($rest:ident)*) => {
        $handle.object()
    };
    (platform $platform:ident $($rest:ident)*) => {
        $platform.object()
    };
    (events $count:ident $list:ident) => {
        routing::usual_first($count, $list)
    };
    (devices $properties:ident $count:ident $list:ident $($rest:ident)*) => {
        routing::usual_context_target($properties, $count, $list)
    };
    (properties $properties:ident $($rest:ident)*) => {
        routing::platform_of($properties).map_or(Object::NULL, Handle::object)
    };
    ($($other:ident)*) => {
        Object::NULL
    };
}

/// Whether the call needs the list of platforms. A call with a handle does not: before
/// start-up, the handle is another loader's.
macro_rules! needs_platforms {
    (listing $($rest:ident)*) => {
        true
    };
    (properties $($rest:ident)*) => {
        true
    };
    (platform $platform:ident $($rest:ident)*) => {
        $platform.object().is_null()
    };
    (platform_name $platform:ident $name:ident) => {
        $platform.object().is_null()
    };
    (name $name:ident) => {
        extensions::needs_drivers($name)
    };
    ($($other:ident)*) => {
        false
    };
}

/// The object whose table takes the call, or the error for the caller.
macro_rules! target {
    (handle $handle:ident $($rest:ident)*) => {
        $handle.checked()
    };
    (platform $platform:ident $($rest:ident)*) => {
        $platform.checked()
    };
    (events $count:ident $list:ident) => {
        routing::first($count, $list).and_then(Handle::checked)
    };
    (devices $properties:ident $count:ident $list:ident $($rest:ident)*) => {
        routing::context_target($properties, $count, $list)
    };
    (properties $properties:ident $($rest:ident)*) => {
        routing::platform_of($properties).map(Handle::object)
    };
}

macro_rules! terminator_body {
    (listing $name:ident $signature:tt $arguments:tt) => { platforms::list $arguments };
    (name $name:ident $signature:tt $arguments:tt) => { extensions::address $arguments };
    (platform_name $name:ident $signature:tt $arguments:tt) => { extensions::address_for_platform $arguments };
    (nothing $name:ident $signature:tt $arguments:tt) => { CL_SUCCESS };
    ($routing:ident $name:ident [$($type:ty),* => $result:ty] ($($parameter:ident),*)) => {{
        #[cold]
        #[inline(never)]
        unsafe extern "system" fn careful($($parameter: $type),*) -> $result {
            terminator_body!(@default_platform $routing $($parameter)*);
            // SAFETY: the caller meets the contract of the OpenCL function.
            unsafe {
                match target!($routing $($parameter)*).and_then(|object| routing::function(Slot::$name, object)) {
                    Ok(function) => function.cast::<signature::$name>()($($parameter),*),
                    Err(code) => refuse!(code; $($parameter)*),
                }
            }
        }
        let object = gate_object!($routing $($parameter)*);
        gates::from_terminator::<signature::$name>(Slot::$name, object, careful)($($parameter),*)
    }};
    (@default_platform platform $platform:ident $($rest:ident)*) => { let $platform = platforms::or_default($platform); };
    (@default_platform $($other:ident)*) => {};
}

macro_rules! forwarders {
    ($([$origin:ident $version:literal $routing:ident] $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// What programs call. The version script keeps the rows without a version local.
        mod exports {
            use super::*;
            $(
                #[unsafe(no_mangle)]
                pub unsafe extern "system" fn $name($($parameter: $type),*) -> $result {
                    #[cold]
                    #[inline(never)]
                    unsafe extern "system" fn starting($($parameter: $type),*) -> $result {
                        // SAFETY: the caller meets the contract of the OpenCL function.
                        unsafe {
                            if needs_platforms!($routing $($parameter)*) {
                                first_call::ensure_started();
                            }
                            gates::chain(Slot::$name).cast::<signature::$name>()($($parameter),*)
                        }
                    }
                    // SAFETY: as above.
                    unsafe {
                        if forwarders!(@is_own $routing) && gates::is_unhooked(Slot::$name) {
                            return terminators::$name($($parameter),*);
                        }
                        let function: signature::$name = match gates::from_export(Slot::$name, gate_object!($routing $($parameter)*)) {
                            Some(function) => function.cast(),
                            None if forwarders!(@may_start $routing) && !first_call::has_started() => starting,
                            None => gates::chain(Slot::$name).cast(),
                        };
                        function($($parameter),*)
                    }
                }
            )*
        }

        /// The bottom of the layer chain, where a call is handed to a driver.
        pub mod terminators {
            use super::*;
            $(
                #[allow(unused_unsafe, reason = "clUnloadCompiler does nothing")]
                pub unsafe extern "system" fn $name($($parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe { terminator_body!($routing $name [$($type),* => $result] ($($parameter),*)) }
                }
            )*
        }

        /// Where an export goes when its gates are closed: the outermost hook, or the terminator.
        pub static CHAIN: [AtomicPtr<c_void>; Slot::COUNT] = [$(AtomicPtr::new(terminators::$name as *mut c_void)),*];

        /// Inlined with a known slot, this is one address and needs no relocated table.
        #[inline(always)]
        pub fn export(slot: Slot) -> *mut c_void {
            match slot { $(Slot::$name => exports::$name as *mut c_void),* }
        }
    };
    (@is_own $routing:ident) => { matches!(stringify!($routing), "listing" | "name" | "platform_name" | "nothing") };
    (@may_start $routing:ident) => { !matches!(stringify!($routing), "handle" | "events" | "devices") };
}

entry_points!(forwarders);
