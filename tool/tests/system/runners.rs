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
