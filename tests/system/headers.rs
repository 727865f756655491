//! Our table of entry points, against the system's C headers.

use crate::prelude::*;

const PRELUDE: &str = "
#include <CL/cl_icd.h>
#include <cstddef>
#include <string_view>
#include <type_traits>
template <class T> constexpr char shape = std::is_pointer_v<T> ? 'p' : '0' + sizeof(T);
template <> constexpr char shape<void> = '0';
template <class R, class... P> constexpr bool has_shapes(R (*)(P...), std::string_view ours) {
    const char theirs[] = {shape<R>, shape<P>..., 0};
    return ours == theirs;
}
";

/// `p` for a pointer, or else the size.
fn shape(name: &str, size: usize) -> char {
    let numbers = [
        "()",
        "usize",
        "cl_int",
        "cl_uint",
        "cl_bool",
        "cl_ulong",
        "cl_bitfield",
        "cl_device_type",
    ];
    if numbers.contains(&name) { char::from(b'0' + size as u8) } else { 'p' }
}

#[test]
fn slots_and_signatures_are_the_same() {
    let mut source = String::from(PRELUDE);
    for Call { slot, parameters, result, .. } in &CALLS {
        let (name, version) = (slot.name(), slot.symbol_version());
        let shapes = parameters.iter().map(|(_, name, size)| shape(name, *size));
        let shapes = format!("{}{}", shape(result.0, result.1), String::from_iter(shapes));
        // Older headers end at OpenCL 3.0. The comparison with opencl-sys covers the rest.
        let is_new = version > Some("3.0");
        source += &format!("#if {}\n", if is_new { "defined CL_VERSION_3_1" } else { "1" });
        source += &format!(
            "static_assert(offsetof(cl_icd_dispatch, {name}) == {} * sizeof(void *));\n",
            *slot as usize
        );
        if version.is_some() {
            source += &format!(
                "static_assert(has_shapes(decltype(cl_icd_dispatch::{name}){{}}, \"{shapes}\"));\n"
            );
        }
        source += "#endif\n";
    }
    let bed = real_bed(&built::our_loader(), &[]);
    bed.execute(
        bed.command("c++")
            .args(["-std=c++17", "-fsyntax-only"])
            .arg(bed.write("check.cpp", source)),
    )
    .ok();
}
