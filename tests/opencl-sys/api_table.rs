//! Our table of entry points, against the one in the `opencl-sys` crate.

use ocl_loader_api::*;
use opencl_sys::cl_icd::_cl_icd_dispatch as Theirs;

/// A type by the names of its primitive parts. `opencl-sys` has one type for all handles, so the
/// comparison with the C headers tells those apart.
fn shape<T>() -> String {
    let name = std::any::type_name::<T>().replace("extern \"system\"", "extern \"C\"");
    let words = name.split_inclusive([' ', '(', ')', ',', '<', '>']);
    String::from_iter(words.map(|word| {
        let (path, end) =
            word.split_at(word.trim_end_matches([' ', '(', ')', ',', '<', '>']).len());
        match path.rsplit("::").next().unwrap() {
            image if image.contains("cl_image_") => {
                format!("{}{end}", image.trim_start_matches('_'))
            }
            _ if path.starts_with("ocl_loader_api") => format!("*mut c_void{end}"),
            last => format!("{last}{end}"),
        }
    }))
}

trait Signature {
    /// Of the parameters, then of the result. Empty for a slot that is only reserved.
    fn shapes() -> Vec<String>;
}

impl Signature for *mut c_void {
    fn shapes() -> Vec<String> {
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
            fn shapes() -> Vec<String> {
                vec![$(shape::<$parameter>(),)* shape::<R>()]
            }
        }
    };
}

signatures!(Z A B C D E F G H I J K L M N);

fn shapes_of<S: Signature>(_field: fn(&Theirs) -> &S) -> Vec<String> {
    S::shapes()
}

macro_rules! compare {
    ($($row:tt $name:ident $parameters:tt -> $result:ty;)*) => {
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
