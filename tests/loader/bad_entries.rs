//! One bad entry never costs the others, and the log gives its cause.

use crate::prelude::*;

/// `seed` makes `vendors/bad.icd`. The cause is checked for our loader only, as others word it otherwise.
#[track_caller]
fn assert_skipped<T>(cause: &str, seed: impl FnOnce(&Bed) -> T) {
    let mut bed = Bed::default();
    bed.driver("a", "").driver("z", "");
    seed(&bed);
    let outcome = bed.list();
    assert_eq!((outcome.sorted().as_str(), outcome.stderr.as_str()), ("a z", ""));

    bed.link("lib/libOpenCL.so.1", built::our_loader());
    let log = bed.set("OCL_ICD_LOG", "warn").list().stderr;
    assert!(log.lines().count() == 1 && log.contains("bad.icd") && log.contains(cause), "{log}");
}

#[test]
fn empty_file() {
    assert_skipped("empty", |bed| bed.write("vendors/bad.icd", ""));
    assert_skipped("empty", |bed| bed.write("vendors/bad.icd", "\n"));
}

#[test]
fn dead_link() {
    assert_skipped("No such file", |bed| bed.link("vendors/bad.icd", "gone"));
}

#[test]
fn link_loop() {
    assert_skipped("link", |bed| bed.link("vendors/bad.icd", "bad.icd"));
}

#[test]
fn folder() {
    assert_skipped("not a regular file", |bed| bed.write("vendors/bad.icd/inside", ""));
}

#[test]
fn pipe() {
    assert_skipped("not a regular file", |bed| bed.pipe("vendors/bad.icd"));
}

#[test]
fn endless_device() {
    assert_skipped("not a regular file", |bed| bed.link("vendors/bad.icd", "/dev/zero"));
}

#[test]
fn huge_file() {
    let sparse = |bed: &Bed| {
        std::fs::File::create(bed.path("vendors/bad.icd")).unwrap().set_len(1 << 36).unwrap()
    };
    assert_skipped("larger than 64 KiB", sparse);
}

#[test]
fn utf16_file() {
    assert_skipped("UTF-16", |bed| bed.write("vendors/bad.icd", b"\xFF\xFEl\0i\0b\0"));
}

#[test]
fn missing_library() {
    assert_skipped("No such file", |bed| bed.entry("vendors/bad.icd", "/no/such/driver.so"));
}

#[test]
fn library_that_is_a_pipe() {
    assert_skipped("not a regular file", |bed| bed.entry("vendors/bad.icd", bed.pipe("bad.so")));
}

#[test]
fn truncated_library() {
    let head = &std::fs::read(built::fake()).unwrap()[..20_000];
    assert_skipped("truncated", |bed| bed.entry("vendors/bad.icd", bed.write("bad.so", head)));
}

#[test]
fn text_in_place_of_a_library() {
    assert_skipped("failed to load", |bed| {
        bed.entry("vendors/bad.icd", bed.write("bad.so", "text"))
    });
}

#[test]
fn library_that_is_no_driver() {
    let plain = "hide=clIcdGetPlatformIDsKHR; hide=clGetExtensionFunctionAddress";
    assert_skipped("not an OpenCL driver", |bed| {
        bed.entry("vendors/bad.icd", bed.fake("bad", plain))
    });
}

#[test]
fn driver_error_by_name() {
    assert_skipped("CL_OUT_OF_RESOURCES", |bed| {
        bed.entry("vendors/bad.icd", bed.fake("bad", "error=-5"))
    });
}

#[test]
fn the_loader_itself() {
    assert_skipped("itself an OpenCL loader", |bed| bed.entry("vendors/bad.icd", "libOpenCL.so.1"));
}

#[test]
fn a_copy_of_the_loader() {
    let copy = std::fs::read(built::loader_under_test()).unwrap();
    assert_skipped("itself an OpenCL loader", |bed| {
        bed.entry("vendors/bad.icd", bed.write("copy.so", copy))
    });
}
