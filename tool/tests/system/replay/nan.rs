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
    let found = ["kernel root [non-finite]", "launch 3", "NaN in values[50]", "NaNs: 5", "1 error"];
    expect_of(&bed, "root,root,root,root,halve", "", 1, &found);
    assert_eq!(names_in(&bed, "temporary"), [""; 0]);
}

#[test]
fn bytes_of_an_unknown_type_are_no_finding_until_it_is_stated() {
    let bed = scenario("named_kernels");
    expect_of(&bed, "finite_hits", "", 0, &["0 errors"]);
    expect_of(&bed, "missed_hit", "", 3, &["0 errors", "as floats", "--type hits=float"]);
    expect_of(&bed, "missed_hit", "--type Hit=int", 0, &["0 errors"]);
    expect_of(&bed, "root_bytes", "", 3, &["0 errors", "--type values=float"]);
    expect_of(&bed, "root_bytes", "--type uchar=float", 1, &["NaN in values[50]"]);
    expect_of(&bed, "root_typedef", "", 1, &["NaN in values[50]"]);
}

#[test]
fn a_search_that_left_out_a_launch_or_had_none_is_incomplete() {
    let (bed, incomplete) = (scenario("named_kernels"), r#""complete": false"#);
    expect_of(&bed, "halve", "--json", 0, &[r#""complete": true"#]);
    expect_of(&bed, "halve", "--json --limit 1k", 3, &[incomplete, "--limit"]);
    expect_of(&bed, "halve", "--kernel halve,typo", 3, &["no launch of typo"]);
    expect(&bed, "SCENARIO=no_launch ocl-loader check --nan --json -- ./app", 3, &[incomplete]);
}
