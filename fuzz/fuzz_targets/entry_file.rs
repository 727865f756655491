//! `.icd` and `.lay` files, and how their text is shown.

#![no_main]

use ocl_loader_discovery::Printable;
use ocl_loader_os::unix::entry_file::parse;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Some(name) = parse(text) else { return };
    assert!(name == name.trim_ascii() && !name.iter().any(|byte| b"\0\r\n".contains(byte)));
    let shown = Printable(&String::from_utf8_lossy(name)).to_string();
    assert!(!shown.contains(Printable::must_escape));
});
