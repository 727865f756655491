//! The manual's recipes for test runners.

use crate::inspected::*;
use crate::prelude::*;

#[test]
fn ctest_fails_only_the_guilty_test() {
    let bed = pocl_bed();
    let version = bed.execute(bed.command("cmake").arg("--version")).ok().stdout;
    let numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    let has_launchers = Vec::from_iter(numbers.take(2)) >= vec![3, 29];
    let variable = if has_launchers { "TEST_LAUNCHER" } else { "CROSSCOMPILING_EMULATOR" };
    let mut configure = bed.command("cmake");
    configure.arg(built::source_root().join("tool/tests/clients/ctest"));
    configure.args(["-B", "build", "-DCMAKE_BUILD_TYPE=Debug"]);
    configure.arg(format!("-DOpenCL_LIBRARY={}", ocl_icd().display()));
    bed.execute(configure.arg(format!("-DCMAKE_{variable}=ocl-loader;check;--"))).ok();
    bed.execute(bed.command("cmake").args(["--build", "build"])).ok();
    let ran =
        bed.execute(bed.command("ctest").args(["--test-dir", "build", "--output-on-failure"]));
    assert_has(
        &ran.stdout,
        &["1 tests failed out of 2", "wrong (Failed)", "[argument-index]", "scale.c:8"],
    );
}

/// Runs `checked_tests.py` with the plugin, and gives pytest's output and the tests that have failed.
fn pytest(options: &str) -> (String, Vec<String>) {
    let (mut bed, tool) = (pocl_bed(), built::source_root().join("tool"));
    bed.copy("test_all.py", tool.join("tests/clients/checked_tests.py"));
    bed.set("PYTHONPATH", tool.join("wheel")).set("PYTHONDONTWRITEBYTECODE", "1");
    let line = format!("-m pytest -p ocl_loader_pytest --junitxml junit {options} test_all.py");
    let text = bed.execute(bed.command("/usr/bin/python3").args(line.split_whitespace())).stdout;
    let junit = std::fs::read_to_string(bed.path("junit")).expect(&text);
    let cases = junit.split("<testcase ").filter(|case| case.contains("<failure"));
    let names = cases.filter_map(|case| case.split(" name=\"").nth(1)?.split('"').next());
    let mut failed = Vec::from_iter(names.map(String::from));
    failed.sort();
    (text, failed)
}

#[test]
fn the_pytest_plugin_does_nothing_unasked() {
    // The overruns are left out, since without guards they may crash the process.
    let (text, failed) = pytest("-k not(fill)");
    assert_eq!(failed, ["test_fails_by_itself"]);
    assert!(!text.contains("OpenCLWarning"), "{text}");
}

#[test]
fn pytest_fails_the_guilty_cases_and_passes_on_warnings_and_notes() {
    let (text, failed) = pytest("--ocl-check -k not(unseen)");
    assert_eq!(failed, ["test_fails_by_itself", "test_fill[62]", "test_fill[63]"]);
    assert_has(&text, &["writes 8 bytes past the end", "OpenCLWarning: clBuildProgram failed"]);
    assert_has(&text, &["its own warning", "1 skipped", "no OpenCL call was seen"]);
}

#[test]
fn pytest_gives_each_case_its_deep_verdict_under_xdist() {
    let (text, failed) = pytest("--ocl-check=deep -n2 -k shift");
    assert_eq!(failed, ["test_shift[1]"]);
    assert_has(&text, &["[read-outside]", "1 passed"]);
}

#[test]
fn pytest_fails_a_test_whose_calls_were_lost() {
    let (text, failed) = pytest("--ocl-check -k unseen");
    assert_eq!(failed, ["test_unseen"]);
    assert_has(&text, &["could not reach the tool"]);
}
