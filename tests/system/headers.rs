//! Our table of entry points, against the system's C headers.

use crate::prelude::*;

/// A Rust type as C++ spells it.
trait CType {
    fn spelling() -> String;
}

macro_rules! named {
    ($($type:ty = $spelling:expr),*) => {$(
        impl CType for $type {
            fn spelling() -> String {
                $spelling.into()
            }
        }
    )*};
    ($($type:ident)*) => { named!($($type = stringify!($type)),*); };
}

named!(() = "void", c_void = "void", i32 = "int32_t", u32 = "uint32_t", u64 = "uint64_t");
named!(usize = "size_t", isize = "intptr_t", u8 = "unsigned char", i8 = "char");
named!(cl_platform_id cl_device_id cl_context cl_command_queue cl_mem cl_sampler cl_program);
named!(cl_kernel cl_event cl_image_format cl_image_desc);

impl<T: CType> CType for *const T {
    fn spelling() -> String {
        format!("{} const *", T::spelling())
    }
}

impl<T: CType> CType for *mut T {
    fn spelling() -> String {
        format!("{} *", T::spelling())
    }
}

macro_rules! functions {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$($rest: CType,)* R: CType> CType for Option<unsafe extern "system" fn($($rest),*) -> R> {
            fn spelling() -> String {
                let parameters: &[String] = &[$($rest::spelling()),*];
                format!("Function<{}({})>", R::spelling(), parameters.join(", "))
            }
        }
        functions!($($rest)*);
    };
}

functions!(Z A B C D E F G H I J K L M N);

macro_rules! spellings {
    ($($row:tt $name:ident $parameters:tt -> $result:ty;)*) => {
        [$((Slot::$name, <Option<signature::$name>>::spelling())),*]
    };
}

/// We pass an OpenGL sync object on as a plain pointer.
const PRELUDE: &str = "
#include <CL/cl_icd.h>
#include <cstddef>
#include <type_traits>
template <class F> using Function = F *;
template <class T> using Plain = std::conditional_t<std::is_same_v<T, cl_GLsync>, void *, T>;
template <class R, class... P> auto plain(R (*)(P...)) -> R (*)(Plain<P>...);
";

#[test]
fn slots_and_signatures_are_the_same() {
    let mut source = String::from(PRELUDE);
    for (slot, ours) in entry_points!(spellings) {
        let (name, version) = (slot.name(), slot.symbol_version());
        // Older headers end at OpenCL 3.0. The comparison with opencl-sys covers the rest.
        let is_new = version > Some("3.0");
        source += &format!("#if {}\n", if is_new { "defined CL_VERSION_3_1" } else { "1" });
        source += &format!(
            "static_assert(offsetof(cl_icd_dispatch, {name}) == {} * sizeof(void *));\n",
            slot as usize
        );
        if version.is_some() {
            let theirs = format!("decltype(plain(cl_icd_dispatch{{}}.{name}))");
            source += &format!("static_assert(std::is_same_v<{theirs}, {ours}>);\n");
        }
        source += "#endif\n";
    }
    Bed::default().check_cpp(&source);
}
