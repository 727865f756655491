//! The model's names, values and types, against the system's C headers.

use crate::prelude::*;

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
    Bed::default()
        .check_cpp(&format!("{includes}{}", String::from_iter(all.into_iter().map(check))));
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
