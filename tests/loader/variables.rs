//! The variables that say where drivers are.

use crate::prelude::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

fn scattered() -> Bed {
    let bed = Bed::default();
    bed.driver("a", "").driver("b", "");
    bed.entry("other/c.icd", bed.fake("c", ""));
    bed.entry("here.icd", bed.fake("here", ""));
    bed
}

#[test]
fn vendors_takes_a_folder_a_file_or_a_library() {
    let mut bed = scattered();
    for (value, expected) in
        [("@/other", "c"), ("@/vendors/b.icd", "b"), ("@/a.so", "a"), ("@/missing/", "")]
    {
        assert_eq!(bed.set("OCL_ICD_VENDORS", value).platforms(), expected, "{value}");
    }
}

#[test]
fn a_bare_file_name_is_sought_in_the_folders_and_then_here() {
    let mut bed = scattered();
    bed.set("OPENCL_VENDOR_PATH", "@/vendors");
    assert_eq!(bed.set("OCL_ICD_VENDORS", "b.icd").platforms(), "b");
    assert_eq!(bed.set("OCL_ICD_VENDORS", "here.icd").platforms(), "here");
}

#[test]
fn vendor_path_counts_where_vendors_is_empty() {
    let mut bed = scattered();
    assert_eq!(bed.set("OPENCL_VENDOR_PATH", "@/other").platforms(), "a b");
    assert_eq!(bed.set("OCL_ICD_VENDORS", "").platforms(), "c");
}

#[test]
fn both_take_colon_lists() {
    let mut bed = scattered();
    assert_eq!(bed.set("OCL_ICD_VENDORS", "@/other:@/vendors/b.icd::@/a.so").platforms(), "a b c");
    assert_eq!(
        bed.unset("OCL_ICD_VENDORS").set("OPENCL_VENDOR_PATH", "@/other:@/vendors").platforms(),
        "a b c"
    );
}

#[test]
fn a_folder_may_have_a_colon_in_its_name() {
    let mut bed = Bed::default();
    bed.entry("12:00/a.icd", bed.fake("a", ""));
    assert_eq!(bed.set("OCL_ICD_VENDORS", "@/12:00/").platforms(), "a");
}

#[test]
fn junk_in_any_variable_is_survived() {
    let names = Vec::from_iter(ocl_loader_os::Variable::ALL.iter().map(|known| known.name()));
    let mut bed = scattered();
    for junk in [
        b"\xFF\xFE:\x80,*".to_vec(),
        b":::,,,".to_vec(),
        "é*/".repeat(20_000).into(),
        b"-9:9999999999999999999999".to_vec(),
    ] {
        for name in &names {
            bed.set("OCL_ICD_LOG", "debug").set(name, OsStr::from_bytes(&junk)).list();
            bed.unset(name)
                .set("OCL_ICD_VENDORS", "@/vendors")
                .set("OPENCL_LAYER_PATH", "@/layers");
        }
    }
}

#[test]
fn the_environment_and_dlerror_are_left_alone() {
    let mut bed = scattered();
    bed.register("gone", "/no/such.so");
    bed.set("OCL_ICD_FILENAMES", "@/c.so:@/here.so").layer("one", "").layer("two", "").run(|cl| {
        let before = Vec::from_iter(std::env::vars_os());
        unsafe { libc::dlerror() };
        cl.platforms();
        assert!(unsafe { libc::dlerror() }.is_null());
        assert_eq!(before, Vec::from_iter(std::env::vars_os()));
    });
}
