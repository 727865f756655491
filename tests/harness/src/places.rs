//! The checkout and its build folder.

use std::path::{Path, PathBuf};

pub fn source_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn target_root() -> PathBuf {
    source_root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}
