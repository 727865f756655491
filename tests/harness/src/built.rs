//! The files under test, and the peers beside them.

pub use crate::native::built::*;
use crate::native::spelled;
pub use crate::places::*;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

fn library(name: &str) -> PathBuf {
    release(&format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"))
}

/// Our release build.
pub fn our_loader() -> PathBuf {
    library("OpenCL")
}

pub fn loader_under_test() -> PathBuf {
    std::env::var_os("OCL_TEST_LOADER")
        .map_or_else(our_loader, |path| std::path::absolute(path).unwrap())
}

pub fn fake() -> PathBuf {
    library("fake")
}

pub fn sample_driver() -> PathBuf {
    library("sample_driver")
}

/// A loader that `scripts/fetch-peers` unpacks.
fn peer(name: &str) -> Option<PathBuf> {
    Some(
        std::path::absolute(source_root())
            .unwrap()
            .join("build/peers")
            .join(name)
            .join(spelled("libOpenCL.so.1")),
    )
    .filter(|path| path.exists())
}

/// Those that have been fetched.
pub fn peers() -> impl Iterator<Item = PathBuf> {
    PEERS.into_iter().filter_map(peer)
}

pub fn required_peer(name: &str) -> PathBuf {
    peer(name).unwrap_or_else(|| panic!("`scripts/fetch-peers {name}` has not been run"))
}

pub fn ocl_icd() -> PathBuf {
    required_peer("debian")
}
