//! The doctor on a machine whose programs get ocl-icd.

use crate::prelude::*;
use crate::tool::*;

pub fn on_ocl_icd() -> Bed {
    let bed = new_bed();
    place_ocl_icd(&bed, "lib/libOpenCL.so.1", "system");
    bed
}

#[track_caller]
fn assert_cured_there(bed: &Bed, verdict: &str, words: &[&str], devices: usize) {
    let after = assert_cured(bed, verdict, words);
    after.finding("other-loader", &[]);
    assert_eq!(after.0["summary"]["devices"], devices);
}

#[test]
fn a_file_that_only_ours_accepts() {
    for (before, after, fault) in
        [("", "\r\n", "CRLF"), ("# mine\n", "\n", "comment"), ("", " \n", "blanks")]
    {
        let bed = on_ocl_icd();
        bed.write("system/odd.icd", format!("{before}{}{after}", bed.fake("odd", "").display()));
        assert!(bed.tool(&["list"]).ok().stderr.contains("lacks 1 device: odd/dev0"));
        assert_cured_there(&bed, "not-seen", &[fault], 2);
    }
}

#[test]
fn a_driver_that_was_added_for_one_user() {
    let bed = on_ocl_icd();
    bed.fake("mine", "");
    assert!(bed.tool(&["add", "mine.so"]).ok().stderr.contains("only ocl-loader reads"));
    assert_cured_there(&bed, "not-seen", &["only for you", "add --system"], 2);
}

#[test]
fn a_loader_that_joins_folder_and_file_without_a_slash() {
    let mut bed = on_ocl_icd();
    bed.patch(&bed.path("lib/libOpenCL.so.1"), "%s/%s\0", "%s%s\0");
    assert_cured_there(bed.set("OCL_ICD_VENDORS", "@/system"), "not-seen", &["a / at the end"], 1);
}

#[test]
fn a_crashing_driver_is_turned_off_where_that_loader_looks() {
    let bed = on_ocl_icd();
    bed.driver("bad", "on_start=crash").tool(&["disable", "bad"]).ok();
    assert_problem(&bed, "still-loaded", &["your `disable`", "SIGSEGV"]);
    assert_cured_there(&bed, "loader-fails", &["disable --system bad"], 1);

    let bed = on_ocl_icd();
    assert_cured_there(bed.driver("bad", "on_start=crash"), "crash", &["disable --system bad"], 1);
}

#[test]
fn a_fix_that_needs_ours_says_so_and_brings_it() {
    let bed = on_ocl_icd();
    bed.driver("one", "on_load=be-rival").driver("two", "fail_after_rival");
    assert_cured(&bed, "clash", &["needs ocl-loader"]).finding("ours", &[]);
}

#[test]
fn a_driver_that_only_ours_can_use() {
    let bed = on_ocl_icd();
    bed.driver("new", "icd2");
    assert_cured(&bed, "loader-fails", &["on ocl-loader it does not"]).finding("ours", &[]);
}

#[test]
fn real_drivers_pass_with_their_kernels() {
    let mut bed = real_bed(&ocl_icd(), &[POCL, DEBIAN_DRIVERS[3]]);
    bed.link("bin/ocl-loader", relocated_tool());
    let report = Report::new(bed.set("PATH", "@/bin:/usr/bin").tool(&["doctor", "--json"]));
    assert!(
        report.is_healthy() && report.0["drivers"][0]["kernels"][0]["error"].is_null(),
        "{:#}",
        report.0
    );
}
