//! The plugin for pytest, on the tests in `checked_tests.py`.

use crate::inspected::*;
use crate::prelude::*;

const PYTEST: &str = "/usr/bin/python3 -m pytest";

fn bed() -> Bed {
    let (mut bed, tool) = (pocl_bed(), built::source_root().join("tool"));
    bed.copy("test_all.py", tool.join("tests/clients/checked_tests.py"));
    bed.set("PYTHONPATH", tool.join("wheel")).set("PYTHONDONTWRITEBYTECODE", "1");
    bed.set("PYTEST_ADDOPTS", "-p ocl_loader_pytest --junitxml junit");
    bed
}

struct Run {
    status: Option<i32>,
    /// What pytest has printed.
    text: String,
    /// What the tool has printed after that.
    report: String,
}

fn shell(bed: &Bed, line: &str) -> Run {
    let ran = bed.execute(bed.command("sh").args(["-c", line]));
    Run { status: ran.code, text: ran.stdout, report: ran.stderr }
}

fn pytest(bed: &Bed, options: &str) -> Run {
    shell(bed, &format!("{PYTEST} {options}"))
}

/// The sorted names of the tests that have this element in the JUnit file.
fn tests_with(bed: &Bed, element: &str) -> Vec<String> {
    let junit = std::fs::read_to_string(bed.path("junit")).unwrap();
    let cases = junit.split("<testcase ").filter(|case| case.contains(&format!("<{element} ")));
    let names = cases.filter_map(|case| case.split(" name=\"").nth(1)?.split('"').next());
    let mut names = Vec::from_iter(names.map(String::from));
    names.sort();
    names
}

#[test]
fn it_does_nothing_unasked() {
    let run = pytest(&bed(), "-k 'probe or child'");
    assert_eq!((run.status, &*run.report), (Some(0), ""));
    assert!(!run.text.contains("OpenCLWarning"), "{}", run.text);
}

#[test]
fn only_the_guilty_cases_fail_and_they_share_a_session_fixture() {
    let bed = bed();
    let run = pytest(&bed, "--ocl-check -k 'fill or probe or itself or skipped'");
    let guilty = ["test_fails_by_itself", "test_fill[62]", "test_fill[63]", "test_skipped"];
    assert_eq!(tests_with(&bed, "failure"), guilty);
    assert_has(&run.text, &["writes 8 bytes past", "writes 4 bytes past", "Captured ocl-loader"]);
    assert_has(&run.text, &["OpenCLWarning: ocl-loader: clBuildProgram failed"]);
    assert_has(&run.report, &["4 errors, 1 warning"]);
    assert_eq!(std::fs::read_to_string(bed.path("set-ups")).unwrap(), "program\n");
}

#[test]
fn each_case_has_its_deep_verdict_also_under_xdist() {
    // The limit has room for the launch of one case in each worker, and not for all five.
    for workers in ["-n0", "-n2"] {
        let bed = bed();
        let options = "--ocl-check=deep --ocl-options='--limit 600' -k 'pick or child'";
        let run = pytest(&bed, &format!("{options} {workers}"));
        assert_eq!(tests_with(&bed, "failure"), ["test_child", "test_pick[4]", "test_pick[5]"]);
        assert_has(&run.text, &["[read-outside]"]);
        assert_has(&run.report, &["launches checked: 5 of 5"]);
        assert!(!run.report.contains("child running"), "{}", run.report);
    }
}

#[test]
fn a_known_error_can_be_expected_or_suppressed_and_is_still_in_sarif() {
    let bed = bed();
    let run = pytest(&bed, "--ocl-check -k known --ocl-options='--sarif s --write-suppressions k'");
    assert_eq!(run.status, Some(0), "{}", run.report);
    assert_has(&run.text, &["1 xfailed"]);
    let sarif = std::fs::read_to_string(bed.path("s")).unwrap();
    assert_has(&sarif, &["clGetPlatformIDs failed", "caused by test_all.py::test_known"]);
    // A worker of xdist has other frames above the test.
    let run = pytest(&bed, "--ocl-check -n1 -k known --runxfail --ocl-options='--suppressions k'");
    assert_eq!(run.status, Some(0), "{}", run.text);
}

#[test]
fn a_failure_that_is_expected_for_another_reason_hides_no_error() {
    let bed = bed();
    assert_eq!(pytest(&bed, "--ocl-check -k excused").status, Some(1));
    assert_eq!(tests_with(&bed, "failure"), ["test_excused_by_call", "test_excused_by_mark"]);
}

#[test]
fn an_error_in_a_fixture_belongs_to_that_set_up_or_teardown() {
    let bed = bed();
    let run = pytest(&bed, "--ocl-check -k fixture");
    assert_eq!(tests_with(&bed, "error"), ["test_fixture_end", "test_fixture_start[first]"]);
    assert_has(&run.text, &["ERROR at teardown of test_fixture_end", "2 passed"]);
}

#[test]
fn an_error_that_shows_late_fails_no_other_test_and_hides_no_other_error() {
    let bed = bed();
    let run = pytest(&bed, "--ocl-check -k late");
    assert_eq!(tests_with(&bed, "failure"), ["test_late_between"]);
    assert_has(&run.report, &["writes 16 bytes", "caused by test_all.py::test_late_never_waits"]);
    assert_eq!(pytest(&bed, "--ocl-check -k 'late and waits'").status, Some(1));

    let run = pytest(&bed, "--ocl-check=deep -k late");
    assert_eq!(tests_with(&bed, "failure"), ["test_late_between", "test_late_never_waits"]);
    assert_has(&run.report, &["check: 2 errors"]);
}

#[test]
fn what_belongs_to_no_test_fails_the_run() {
    let bed = bed();
    let run = shell(&bed, &format!("FAILS_AT_IMPORT=1 {PYTEST} --ocl-check -k probe"));
    assert_eq!((run.status, tests_with(&bed, "failure")), (Some(1), Vec::new()));
    assert_has(&run.report, &["error 1: clGetPlatformIDs failed"]);

    let run = pytest(&bed, "--ocl-check -k unseen");
    assert_eq!(run.status, Some(3));
    assert_has(&run.report, &["could not reach the tool"]);
}

#[test]
fn launches_that_are_not_checked_fail_the_run_only_if_all_are() {
    let bed = bed();
    // The limit has room for a launch of `pick`, but not for the larger buffer of this `fill`.
    let options = "--ocl-check=deep --ocl-options='--limit 600' -k";
    let run = pytest(&bed, &format!("{options} 'fill[128] or pick[0]'"));
    assert_eq!(run.status, Some(0));
    assert_has(&run.report, &["not examined: fill", "launches checked: 1 of 2"]);
    assert_has(&run.report, &["  in test_all.py::test_fill[128]\n", "which is not all"]);
    assert!(!run.report.contains("test_pick"), "{}", run.report);
    assert_eq!(pytest(&bed, &format!("{options} 'fill[128]'")).status, Some(3));
}

#[test]
fn many_kernels_that_are_not_checked_for_one_reason_share_an_entry() {
    let bed = bed();
    let run = pytest(&bed, "--ocl-check=deep --ocl-options='--sarif s' -k binaries");
    let entry = "  likewise b, c, d\n  in test_all.py::test_binaries";
    assert_has(&run.report, &["not checked: a, launch 1: ", entry]);
    assert_eq!(run.report.matches("not checked").count(), 1, "{}", run.report);
    let sarif = std::fs::read_to_string(bed.path("s")).unwrap();
    assert_has(&sarif, &[&format!("\\n{}", entry.replace('\n', "\\n"))]);
}

#[test]
fn a_slow_launch_keeps_no_later_test_from_being_checked() {
    let bed = bed();
    let options = "--ocl-check=deep --ocl-options='--kernel pick --timeout 3'";
    let run = pytest(&bed, &format!("{options} -k 'stalls or pick[4]'"));
    assert_has(&run.report, &["still running after --timeout", "launches checked: 1 of 3"]);
    assert_eq!(tests_with(&bed, "failure"), ["test_pick[4]"]);
}

#[test]
fn a_warning_fails_its_test_or_the_run_only_on_request() {
    let bed = bed();
    assert_eq!(pytest(&bed, "--ocl-check=deep -k probe").status, Some(0));
    assert_eq!(pytest(&bed, "--ocl-check -k probe --ocl-options=--strict").status, Some(1));
    pytest(&bed, "--ocl-check -k probe -W error::ocl_loader_pytest.OpenCLWarning");
    assert_eq!(tests_with(&bed, "failure"), ["test_probe"]);
}

#[test]
fn a_test_may_mock_what_the_plugin_uses() {
    let run = pytest(&bed(), "--ocl-check -k mocks");
    assert_eq!(run.status, Some(0), "{}", run.text);
}

#[test]
fn launches_are_checked_on_a_driver_that_only_the_tests_have() {
    let mut bed = bed();
    bed.write("conftest.py", "import os; os.environ['OCL_ICD_VENDORS'] = 'libpocl.so.2'");
    let run = pytest(bed.set("OCL_ICD_VENDORS", "@/none/"), "--ocl-check=deep -k pick");
    assert_eq!(tests_with(&bed, "failure"), ["test_pick[4]", "test_pick[5]"], "{}", run.report);
}

#[test]
fn pyopencls_cache_is_left_on_if_the_user_asks() {
    let run = pytest(bed().set("PYOPENCL_NO_CACHE", "0"), "--ocl-check=deep -k cache");
    assert_has(&run.text, &["1 passed"]);
}

#[test]
fn a_crash_loses_no_error() {
    let run = pytest(&bed(), "--ocl-check -k crash");
    assert_eq!(run.status, Some(139));
    assert_has(&run.report, &["caused by test_all.py::test_crash", "crashes with SIGSEGV"]);
}

#[test]
fn it_keeps_the_interpreters_options_or_says_why_it_cannot_start() {
    let bed = bed();
    let run = shell(&bed, "/usr/bin/python3 -O -m pytest --ocl-check -k optimised");
    assert_has(&run.text, &["1 passed"]);
    assert_has(&run.report, &["no OpenCL call was seen"]);

    let run = pytest(&bed, "--ocl-check --ocl-options=--bad");
    assert_eq!((run.status, &*run.text), (Some(2), ""));
    assert_has(&run.report, &["--bad"]);

    let caller = "/usr/bin/python3 -c 'import pytest; pytest.main()' --ocl-check -k known";
    assert_has(&shell(&bed, caller).report, &["run that as `ocl-loader check -- PROGRAM`"]);
    assert_has(&shell(&bed, &format!("ocl-loader check -- {caller}")).text, &["1 xfailed"]);
    let run = shell(&bed, &format!("ocl-loader check -- {PYTEST} --ocl-check=deep"));
    assert_has(&run.report, &["so give `--deep` to that"]);
}
