//! The headers of a library's file.

#![no_main]

use ocl_loader_os::unix::library_file::{is_dynamic, is_truncated};

libfuzzer_sys::fuzz_target!(|input: (u64, &[u8])| {
    let (size, head) = input;
    is_dynamic(head);
    assert!(!is_truncated(head, u64::MAX));
    assert!(is_truncated(head, size / 2) || !is_truncated(head, size));
});
