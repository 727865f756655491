//! `check --nan`.

use super::*;

/// Checks a program that launches these kernels of `nan.cl` in turn.
#[track_caller]
fn expect_of(bed: &Bed, kernels: &str, options: &str, status: i32, parts: &[&str]) -> Outcome {
    bed.copy("kernels.cl", kernel_file("nan.cl"));
    expect(
        bed,
        &format!("KERNELS={kernels} ocl-loader check --nan {options} -- ./app"),
        status,
        parts,
    )
}

#[test]
fn every_launch_is_searched_and_only_the_first_is_blamed() {
    let bed = scenario("named_kernels");
    let found = [
        "kernel root [non-finite]",
        "launch 3",
        "NaN in values[50]",
        "line 9 of",
        "NaNs: 5",
        "1 error",
    ];
    expect_of(&bed, "root,root,root,root,halve", "", 1, &found);
    assert_eq!(names_in(&bed, "temporary"), [""; 0]);
}

#[test]
fn bytes_of_an_unknown_type_are_no_finding_until_it_is_stated() {
    let bed = scenario("named_kernels");
    expect_of(&bed, "root_bytes", "", 3, &["0 errors", "--type values=float"]);
    expect_of(&bed, "root_bytes", "--type uchar=float", 1, &["NaN in values[50]"]);
}

#[test]
fn clang_tells_which_bytes_are_floats() {
    let bed = scenario("named_kernels");
    expect_of(&bed, "finite_hits,missed_hit", "", 0, &["0 errors"]);
    // Launch 3 is kept only for its NaN. None may be listed as not examined too.
    let thrice = ["finite_hits,root_typedef"; 3].join(",");
    expect_of(&bed, &thrice, "--deep --json", 1, &["NaN in values[50]", r#""complete": true"#]);
    expect_of(&bed, "root_typedef", "--json", 1, &["NaN in values[50]", r#""complete": true"#]);
    expect_of(&bed, "root_in_structure", "", 1, &["NaN in hits[50].distance"]);
}

#[test]
fn a_nan_that_becomes_an_integer_is_found() {
    let found = ["work-item 50 converts a NaN", "(14 work-items)"];
    for kernel in ["converted", "added"] {
        expect_of(&scenario("named_kernels"), kernel, "", 1, &found);
    }
}

#[test]
fn a_search_that_left_out_a_launch_is_incomplete() {
    let (bed, incomplete) = (scenario("named_kernels"), r#""complete": false"#);
    expect_of(&bed, "halve", "--json", 0, &[r#""complete": true"#]);
    expect_of(&bed, "halve", "--json --limit 1k", 3, &[incomplete, "--limit"]);
    expect_of(&bed, "halve", "--kernel halve,typo", 3, &["no launch of typo"]);
}
