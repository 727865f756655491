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

/// Debian's headers may be older than a name. Those that they do have must agree.
#[test]
fn enumerations_flags_and_errors_have_the_same_values() {
    use ocl_loader_model::api::*;
    let flags = [
        DEVICE_TYPES,
        QUEUE_FLAGS,
        MEM_FLAGS,
        MAP_FLAGS,
        MIGRATION_FLAGS,
        EXECUTION_STATES,
        TRUTHS,
    ];
    let names = ENUMERATORS.iter().map(|(value, known)| (*value, known.name)).chain(flags.concat());
    let errors = EXTENSION_ERRORS.iter().map(|(code, name)| (i64::from(*code), *name));
    let check =
        |(value, name)| format!("#ifdef {name}\nstatic_assert({name} == {value});\n#endif\n");
    let all = Vec::from_iter(names.map(|(value, name)| (value as i64, name)).chain(errors));
    let headers = headers();
    let unknown = Vec::from_iter(all.iter().filter(|(_, name)| !headers.contains(name)));
    assert!(unknown.len() < all.len() / 10, "{unknown:?}");
    let includes = "#include <CL/cl_ext.h>\n#include <CL/cl_gl.h>\n#include <CL/cl_egl.h>\n";
    compile(format!("{includes}{}", String::from_iter(all.into_iter().map(check))));
}

fn headers() -> String {
    let read = |name| std::fs::read_to_string(format!("/usr/include/CL/{name}.h")).unwrap();
    ["cl", "cl_gl", "cl_egl", "cl_ext", "cl_va_api_media_sharing_intel"].map(read).concat()
}

macro_rules! spelled_types {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($note:tt)*])?),*) -> $result:ty;)*) => {
        [$(&[$(stringify!($type)),*] as &[&str]),*]
    };
}

/// The compiler takes all enumerations for one type, so this compares the types by their names. It
/// also covers the extensions, of which the headers have no table.
#[test]
fn parameters_have_the_types_that_the_headers_name() {
    use ocl_loader_model::api::{Function, Meaning::*};
    let (headers, mut compared) = (headers(), 0);
    for (function, types) in
        Function::ALL.iter().zip(ocl_loader_model::all_functions!(spelled_types))
    {
        let signature = function.signature();
        let Some((_, rest)) = headers.split_once(&format!("\n{}(", signature.name)) else {
            continue;
        };
        // These headers may have an older version of a provisional extension.
        if signature.extension.and_then(ocl_loader_model::api::known_versions).is_some() {
            continue;
        }
        let mut depth = 0;
        let theirs = rest[..rest.find(';').unwrap()].split(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth == 0
        });
        let theirs = Vec::from_iter(theirs.filter(|parameter| !parameter.starts_with("void)")));
        assert_eq!(theirs.len(), types.len(), "{}", signature.name);
        for ((theirs, ours), parameter) in theirs.iter().zip(types).zip(signature.parameters) {
            let name = ours.rsplit(' ').next().unwrap();
            let is_named = matches!(
                parameter.value_type.meaning,
                Enumerator | Flags(_) | Properties | Object(_)
            );
            let is_comparable =
                is_named && !["c_void", "cl_uint"].contains(&name) && !theirs.contains("reimport");
            assert!(
                !is_comparable || theirs.contains(name),
                "{}: {theirs} is no {name}",
                signature.name
            );
        }
        compared += 1;
    }
    assert!(compared > 150, "{compared}");
}
