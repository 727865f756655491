//! Names in the commands that the tool suggests.

#![no_main]

use ocl_loader_discovery::Printable;
use ocl_loader_process::paths::os_str;
use ocl_loader_terminal::shell;

libfuzzer_sys::fuzz_target!(|name: &[u8]| {
    assert!(!shell::quote(os_str(name)).contains(Printable::must_escape));
});
