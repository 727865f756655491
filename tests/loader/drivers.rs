//! Opening a driver, and drivers that misreport.

use crate::prelude::*;

/// The platforms of a driver `a` with these settings, next to a healthy `z`.
#[track_caller]
fn beside_healthy(settings: &str) -> String {
    Bed::default().driver("a", settings).driver("z", "").list().sorted()
}

#[test]
fn nothing_is_loaded_before_a_call_needs_a_platform() {
    Bed::default().driver("a", "").run(|cl| {
        cl.finish(Object::NULL);
        assert!(!is_mapped("a.so"));
        cl.platforms();
        assert!(is_mapped("a.so"));
        #[cfg(unix)]
        assert!(unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"fake_recording".as_ptr()) }.is_null());
    });
}

#[test]
fn start_up_functions_come_from_look_up_export_or_table() {
    for settings in [
        "withholds=clIcdGetPlatformIDsKHR,clGetPlatformInfo",
        "hide=clIcdGetPlatformIDsKHR; hide=clGetPlatformInfo",
        "withholds=clGetPlatformInfo; hide=clGetPlatformInfo",
        "withholds=clGetPlatformInfo; hide=clGetPlatformInfo; icd2",
    ] {
        assert_eq!(beside_healthy(settings), "a z", "{settings}");
    }
}

#[test]
fn a_platform_must_list_the_extension_unless_that_is_assumed() {
    let mut bed = Bed::default();
    bed.driver("a", "extensions=cl_other").driver("z", "");
    assert_eq!(bed.set("OCL_ICD_ASSUME_ICD_EXTENSION", "").platforms(), "z");
    assert_eq!(bed.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1").platforms(), "a z");
}

#[test]
fn the_suffix_is_optional() {
    assert_eq!(beside_healthy("no_suffix"), "a z");
}

#[test]
fn a_driver_may_have_several_platforms() {
    assert_eq!(beside_healthy("platforms=3"), "a a+ a++ z");
    assert_eq!(beside_healthy("platforms=2; icd2"), "a a+ z");
}

#[test]
#[cfg(unix)]
fn a_library_or_platform_met_twice_is_listed_once() {
    let mut bed = Bed::default();
    bed.driver("a", "repeat_platform").register("b", bed.link("alias.so", "a.so"));
    assert_eq!(bed.set("OCL_ICD_FILENAMES", "@/a.so").platforms(), "a");
}

#[test]
fn a_broken_icd2_platform_is_skipped() {
    for settings in [
        "icd2=half",
        "icd2; withholds=clIcdGetFunctionAddressForPlatformKHR",
        "icd2; withholds=clIcdSetPlatformDispatchDataKHR",
        "icd2; dispatch_data_error=-5; drops_dispatch_data",
    ] {
        assert_eq!(beside_healthy(settings), "z", "{settings}");
    }
}

#[test]
fn a_driver_that_fails_is_skipped() {
    for settings in ["error=-6", "error=-1001", "error=12345", "platforms=0"] {
        assert_eq!(beside_healthy(settings), "z", "{settings}");
    }
}

#[test]
fn null_platforms_and_tables_are_skipped() {
    assert_eq!(beside_healthy("null_platform"), "a z");
    assert_eq!(beside_healthy("no_table"), "z");
}

#[test]
fn wrong_counts_are_survived() {
    for count in ["5", "4294967295"] {
        assert_eq!(beside_healthy(&format!("count_lie={count}")), "a z");
    }
}

#[test]
fn wrong_sizes_and_unterminated_strings_are_survived() {
    for settings in [
        "unterminated",
        "size_lie=0",
        "size_lie=4000000000",
        "size_lie=1; padding=5000",
        "padding=200000",
        "padding=200000; ignores_room",
    ] {
        assert_eq!(beside_healthy(settings), "a z", "{settings}");
    }
}

#[test]
fn an_assumed_extension_is_not_asked_for() {
    let mut bed = Bed::default();
    assert_eq!(
        bed.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1").driver("a", "on_extensions=crash").platforms(),
        "a"
    );
}

#[test]
fn start_up_asks_no_platform_for_a_function() {
    assert_eq!(beside_healthy("version=3.0; on_look_up=crash"), "a z");
}

#[test]
fn an_icd2_driver_that_takes_its_table_may_report_an_error() {
    assert_eq!(beside_healthy("icd2; dispatch_data_error=-5"), "a z");
}

#[test]
#[cfg(unix)]
fn a_driver_may_have_some_signs_of_a_loader() {
    for settings in [
        // As clvk.
        "soname=libOpenCL.so.1; hide=clIcdGetPlatformIDsKHR; hide=clCreateFromGLBuffer",
        "soname=libOpenCL.so.1",
        "hide=clIcdGetPlatformIDsKHR",
    ] {
        assert_eq!(beside_healthy(settings), "a z", "{settings}");
    }
}

#[test]
#[cfg(unix)]
fn a_library_with_all_signs_of_a_loader_is_never_called() {
    assert_eq!(
        beside_healthy("soname=libOpenCL.so.1; hide=clIcdGetPlatformIDsKHR; on_start=crash"),
        "z"
    );
}
