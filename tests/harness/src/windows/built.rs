//! The files under test. Cargo cannot run under Wine, so `scripts/test-windows` has built them.

use std::path::PathBuf;

/// A file in the release folder beside the one that this test is in.
pub fn release(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("release").join(name)
}

pub const PEERS: [&str; 1] = ["khronos-windows"];
