//! Our table of entry points, against the one in the `opencl-sys` crate.

use crate::prelude::*;
use opencl_sys::cl_icd::_cl_icd_dispatch as Theirs;

/// What the calling convention sees of a type: its size, and whether it is a pointer.
fn shape<T>() -> (usize, bool) {
    let name = std::any::type_name::<T>();
    let is_number = name.len() <= 5 && name.starts_with(['i', 'u', '(']);
    (size_of::<T>(), !is_number)
}

trait Signature {
    /// Of the parameters, then of the result. Empty for a slot that is only reserved.
    fn shapes() -> Vec<(usize, bool)>;
}

impl Signature for *mut c_void {
    fn shapes() -> Vec<(usize, bool)> {
        Vec::new()
    }
}

macro_rules! signatures {
    () => {};
    ($first:ident $($rest:ident)*) => {
        signatures!(@for "C" $($rest)*);
        signatures!(@for "system" $($rest)*);
        signatures!($($rest)*);
    };
    (@for $abi:literal $($parameter:ident)*) => {
        impl<$($parameter,)* R> Signature for Option<unsafe extern $abi fn($($parameter),*) -> R> {
            fn shapes() -> Vec<(usize, bool)> {
                vec![$(shape::<$parameter>(),)* shape::<R>()]
            }
        }
    };
}

signatures!(Z A B C D E F G H I J K L M N);

fn shapes_of<S: Signature>(_field: fn(&Theirs) -> &S) -> Vec<(usize, bool)> {
    S::shapes()
}

macro_rules! compare {
    ($([$origin:ident $version:literal $routing:ident] $name:ident $parameters:tt -> $result:ty;)*) => {
        #[test]
        fn slots_are_in_the_same_places() {
            $(assert_eq!(std::mem::offset_of!(Theirs, $name), Slot::$name as usize * size_of::<usize>());)*
            assert_eq!(size_of::<Theirs>(), size_of::<Table>());
        }

        #[test]
        fn exported_signatures_are_the_same() {
            $(if Slot::$name.symbol_version().is_some() {
                let theirs = shapes_of(|table| &table.$name);
                assert_eq!(<Option<signature::$name>>::shapes(), theirs, stringify!($name));
            })*
        }
    };
}

entry_points!(compare);
