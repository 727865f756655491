//! The files under test, built on first use, and the real drivers beside them.

use crate::places::{source_root, target_root};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// Runs `cargo build` in the target folder `name`, and returns the folder of the results.
pub fn cargo_build(name: &str, arguments: &[&str], variables: &[(&str, &str)]) -> PathBuf {
    let folder = target_root().join(name);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(source_root()).args(["build", "--quiet", "--target-dir"]).arg(&folder);
    assert!(cargo.args(arguments).envs(variables.iter().copied()).status().unwrap().success());
    let profile = if arguments.contains(&"--release") { "release" } else { "debug" };
    folder.join(std::env::var_os("CARGO_BUILD_TARGET").unwrap_or_default()).join(profile)
}

static RELEASE: LazyLock<PathBuf> = LazyLock::new(|| {
    cargo_build("", &["--release", "-p", "ocl-loader", "-p", "fake", "-p", "sample-driver"], &[])
});

pub fn release(name: &str) -> PathBuf {
    RELEASE.join(name)
}

/// Makes a debug build whose system folders are relative, so that each test bed has its own.
pub fn relocated_build(arguments: &[&str]) -> PathBuf {
    let folders = [
        ("OCL_LOADER_VENDOR_DIRS", "system:share"),
        ("OCL_LOADER_LAYER_DIRS", "system"),
        ("OCL_LOADER_CHOICE_DIRS", "choices"),
        ("OCL_LOADER_MACHINE_ROOT", "machine"),
    ];
    cargo_build("relocated", arguments, &folders)
}

pub fn relocated_loader() -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| relocated_build(&["-p", "ocl-loader"]));
    FOLDER.join("libOpenCL.so")
}

pub const POCL: &str = "libpocl.so.2";
pub const DEBIAN_DRIVERS: [&str; 4] = [
    POCL,
    "libRusticlOpenCL.so.1",
    "libMesaOpenCL.so.1",
    "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
];

pub const PEERS: [&str; 4] = ["debian", "conda", "pyopencl", "khronos"];
