//! Lists of paths and UTF-16, as Windows has them. The sources are compiled in here, since their
//! crate has them only on Windows.

#![no_main]

use ocl_loader_os::prelude;

#[allow(dead_code, unused_imports)]
#[path = "../../crates/os/src/windows/paths.rs"]
mod paths;
#[allow(dead_code, unused_imports)]
#[path = "../../crates/os/src/windows/wide.rs"]
mod wide;

const DRIVER_ENDING: &str = ".dll";

libfuzzer_sys::fuzz_target!(|input: (Vec<u16>, &[u8])| {
    let (units, list) = input;
    let text = wide::decode(&units);
    assert_eq!(wide::decode(&wide::encode(&text)), text);
    for path in paths::split_paths(list).into_iter().chain(paths::split_paths(text.as_bytes())) {
        assert_eq!(paths::typed(path.as_bytes()).as_bytes(), path.as_bytes());
        assert!(paths::file_name(&path).starts_with(paths::driver_name(&path)));
        assert_eq!(paths::file_name(&paths::sibling(&path, "a.dll")), b"a.dll");
    }
});
