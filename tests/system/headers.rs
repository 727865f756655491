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
    compile(source);
}

fn compile(source: String) {
    let bed = real_bed(&built::our_loader(), &[]);
    bed.execute(
        bed.command("c++")
            .args(["-std=c++17", "-fsyntax-only"])
            .arg(bed.write("check.cpp", source)),
    )
    .ok();
}

#[test]
fn enumerations_and_flags_have_the_same_values() {
    use ocl_loader_model::constants::*;
    let flags = [
        DEVICE_TYPES,
        QUEUE_FLAGS,
        MEM_FLAGS,
        MAP_FLAGS,
        MIGRATION_FLAGS,
        EXECUTION_STATES,
        TRUTHS,
    ]
    .concat();
    let names = ENUMERATORS.iter().map(|(value, known)| (*value, known.name)).chain(flags);
    let checks = names.map(|(value, name)| format!("static_assert({name} == {value});\n"));
    compile(format!("#include <CL/cl_ext.h>\n{}", String::from_iter(checks)));
}

/// The compiler takes all enumerations for one type, so this compares their names.
#[test]
fn parameters_name_the_same_enumerations() {
    use ocl_loader_model::meaning::{Item, Meaning::*};
    let headers = ["cl", "cl_gl", "cl_egl", "cl_ext"]
        .map(|name| std::fs::read_to_string(format!("/usr/include/CL/{name}.h")).unwrap())
        .concat();
    let is_named =
        |name: &&str| matches!(Item::of_type(name).meaning, Enumerator | Flags(_) | Properties);
    let mut compared = 0;
    for signature in &*ocl_loader_model::signature::SIGNATURES {
        let Some((_, rest)) = headers.split_once(&format!("\n{}(", signature.name)) else {
            continue;
        };
        let words = rest[..rest.find(';').unwrap()].split([' ', '\n', '*', ',', '(']);
        let theirs = words
            .filter(|word| word.starts_with("cl_") && *word != "cl_gl_object_type")
            .filter(is_named);
        let ours =
            signature.parameters.iter().map(|parameter| parameter.type_name).filter(is_named);
        assert_eq!(Vec::from_iter(ours), Vec::from_iter(theirs), "{}", signature.name);
        compared += 1;
    }
    assert!(compared > 120);
}
