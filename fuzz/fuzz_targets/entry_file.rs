//! `.icd` and `.lay` files, and how their text is shown.

#![no_main]

use ocl_loader_discovery::Printable;
use ocl_loader_os::unix::entry_file::parse;
use ocl_loader_process::paths::os_str;
use ocl_loader_terminal::shell;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Some(name) = parse(text) else { return };
    assert!(name == name.trim_ascii() && !name.iter().any(|byte| b"\0\r\n".contains(byte)));
    for shown in [Printable(&String::from_utf8_lossy(name)).to_string(), shell::quote(os_str(name))]
    {
        assert!(!shown.contains(Printable::must_escape));
    }
});
