//! The two C functions that each row of the API table becomes: its export and its terminator.
//!
//! Both only choose a function and tail-call it, so arguments on the stack stay where they are.

use crate::{extensions, first_call, gates, platforms, routing};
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
        routing::first($count, $list).map_or(Object::NULL, Handle::object)
    };
    (devices $properties:ident $count:ident $list:ident $($rest:ident)*) => {
        routing::first($count, $list)
            .ok()
            .filter(|_| $properties.is_null())
            .map_or(Object::NULL, Handle::object)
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
        let direct = gates::from_terminator(Slot::$name, gate_object!($routing $($parameter)*));
        match direct {
            Some(function) => function.cast::<signature::$name>()($($parameter),*),
            None => careful($($parameter),*),
        }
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
        mod terminators {
            use super::*;
            $(
                #[allow(unused_unsafe, reason = "clUnloadCompiler does nothing")]
                pub unsafe extern "system" fn $name($($parameter: $type),*) -> $result {
                    // SAFETY: the caller meets the contract of the OpenCL function.
                    unsafe { terminator_body!($routing $name [$($type),* => $result] ($($parameter),*)) }
                }
            )*
        }

        pub static TERMINATORS: Table = Table([$(Function::new(terminators::$name as *const c_void)),*]);

        /// Inlined with a known slot, this is one address and needs no relocated table.
        #[inline(always)]
        pub fn export(slot: Slot) -> *mut c_void {
            match slot { $(Slot::$name => exports::$name as *mut c_void),* }
        }
    };
    (@may_start handle) => { false };
    (@may_start events) => { false };
    (@may_start devices) => { false };
    (@may_start $other:ident) => { true };
}

entry_points!(forwarders);
