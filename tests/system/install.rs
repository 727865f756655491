//! `make install` and `make uninstall`.

use crate::prelude::*;
use std::process::Command;

fn make(goal: &str, bed: &Bed, variables: &[&str]) {
    let variables =
        variables.iter().map(|variable| variable.replace('@', bed.root.to_str().unwrap()));
    bed.execute(Command::new("make").arg(goal).args(variables).current_dir(built::source_root()))
        .ok();
}

fn files_in(bed: &Bed, folder: &str) -> String {
    bed.execute(bed.command("find").args([folder, "!", "-type", "d"])).ok().stdout
}

#[test]
fn programs_build_and_run_against_a_prefix() {
    let mut bed = real_bed(&built::our_loader(), &[]);
    make("install", &bed, &["PREFIX=@/prefix"]);
    bed.entry("prefix/etc/OpenCL/vendors/pocl.icd", POCL);
    bed.unset("OCL_ICD_VENDORS")
        .set("AUTOPKGTEST_TMP", "@/home")
        .set("PATH", "@/prefix/bin:/usr/bin:/bin");
    bed.set("LD_LIBRARY_PATH", "@/prefix/lib")
        .set("PKG_CONFIG_PATH", "@/prefix/lib/pkgconfig")
        .set("CMAKE_PREFIX_PATH", "@/prefix");
    let report = bed
        .execute(&mut bed.command(built::source_root().join("debian/tests/build-and-run")))
        .ok()
        .stdout;
    assert!(report.contains("prefix/etc/OpenCL/vendors/pocl.icd"), "{report}");
}

#[test]
fn a_staged_tree_is_whole_and_can_be_removed_again() {
    let bed = real_bed(&built::our_loader(), &[]);
    let variables = ["DESTDIR=@/my stage", "PREFIX=/opt/cl", "LIBDIR=/opt/cl/lib64"];
    make("install", &bed, &variables);
    assert!(
        files_in(&bed, "my stage")
            .lines()
            .all(|file| file.starts_with("my stage/opt/cl/") && bed.path(file).exists())
    );
    let mut tool = bed.command(bed.path("my stage/opt/cl/bin/ocl-loader"));
    let maps = bed.execute(tool.args(["run", "cat", "/proc/self/maps"])).ok().stdout;
    assert!(maps.contains("my stage/opt/cl/lib64/libOpenCL.so.1.0.0"));
    make("uninstall", &bed, &variables);
    assert_eq!(files_in(&bed, "my stage"), "");
}
