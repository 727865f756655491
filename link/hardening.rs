//! The hardening that rustc does not turn on by itself. The tool's crates use this file too.

use std::env;

pub fn main() {
    let is = |name, value| env::var(name).is_ok_and(|actual| actual == value);
    let uses_gold = env::var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| flags.contains("=gold"));
    // Marks the file as fit for a shadow stack, which Rust's code is. A single unmarked library
    // would turn that protection off for the whole process. Gold cannot write the mark.
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ARCH", "x86_64") && !uses_gold {
        println!("cargo::rustc-link-arg=-Wl,-z,shstk");
    }
    println!("cargo::rerun-if-env-changed=CC");
}
