//! The doctor on drivers without a device: what they say, what they lack, and what cures them.

use crate::machine::with_library;
use crate::prelude::*;

#[test]
fn what_it_printed_is_shown() {
    assert_noted(
        &with_library("libx.so", "on_start=say; error=-1001"),
        "no-platform",
        &["it printed: idle on_start"],
    );
}

#[test]
fn a_library_that_it_fails_to_open_is_named_and_sought() {
    let bed = with_library("libx.so", "opens=libhelper.so.2");
    assert_noted(&bed, "no-device", &["failed to open libhelper.so.2"]);
    bed.link("machine/opt/rocm-6/lib/libhelper.so.2", built::sample_driver());
    assert_eq!(assert_cured(&bed, "no-device", &["LD_LIBRARY_PATH"]).0["summary"]["devices"], 2);
}

#[test]
fn a_missing_part_of_the_compiler_is_named() {
    let bed = with_library("libnvidia-opencl.so.1", "compiler=libnvidia-nvvm.so.4");
    assert_problem(&bed, "kernel-failed", &["libnvidia-nvvm.so.4 (a part of its compiler"]);
}

#[test]
fn a_variable_is_blamed_only_if_the_driver_works_without_it() {
    let mut bed = with_library("libpocl.so.2", "hidden_by=POCL_DEVICES");
    assert_noted(bed.set("POCL_DEVICES", "none"), "devices-hidden", &["unset POCL_DEVICES"]);
    bed.fake("idle", "cpus=0");
    assert!(assert_noted(&bed, "no-device", &[])["fix"].is_null());
}

#[test]
fn a_cache_folder_that_cannot_be_made() {
    let bed = with_library("libpocl.so.2", "needs=POCL_CACHE_DIR");
    assert_eq!(
        assert_cured(&bed, "no-cache-folder", &["POCL_CACHE_DIR"]).0["summary"]["devices"],
        2
    );
}
