//! The dynamic linker's messages and its trace.

#![no_main]

use ocl_loader_process::unix::linker::{message, trace::Trace};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(message) = message::parse(text) {
        assert!(text.contains(message.name) && text.contains(message.file));
    }
    let mut trace = Trace::default();
    assert!(text.lines().all(|line| trace.take_line(&format!("1:\t{line}"))));
    for index in trace.opens() {
        trace.failure(index);
    }
});
