//! `ocl-loader doctor -- PROGRAM`.

use crate::doctor_loaders::on_ocl_icd;
use crate::prelude::*;
use crate::tool::*;

pub fn examine(bed: &Bed, command: &[&str]) -> Report {
    Report::new(bed.tool(&[&["doctor", "--json", "--"], command].concat()))
}

pub fn with_lister(flags: &[&str]) -> Bed {
    let bed = on_ocl_icd();
    build_lister(&bed, "app", &[&["-Llib", "-lOpenCL"], flags].concat());
    bed
}

#[test]
fn a_healthy_program_with_its_loader_and_the_reason_for_that() {
    let bed = with_lister(&["-Wl,--disable-new-dtags,-rpath,@/own"]);
    place_ocl_icd(&bed, "own/libOpenCL.so.1", "system");
    let report = examine(&bed, &["sh", "-c", "./app; ./app; true"]);
    report.finding("other-loader", &["own/libOpenCL.so.1", "RPATH from file"]);
    report.finding("loaded", &["good/dev0"]);
    assert!(report.is_healthy());
}

#[test]
fn a_driver_that_is_lost_to_the_programs_own_copy_of_a_library() {
    let bed = on_ocl_icd();
    bed.patch(&bed.copy("old/libgcc_s.so.1", libgcc()), "\0GCC_4.2.0\0", "\0GCC_0");
    build_lister(
        &bed,
        "app",
        &["-Llib", "-lOpenCL", "old/libgcc_s.so.1", "-Wl,-rpath,@/old,--allow-shlib-undefined"],
    );
    assert!(bed.doctor().is_healthy());

    let finding = examine(&bed, &["./app"])
        .finding("missing-version", &["GCC_4.2.0", "old/libgcc_s.so.1", "LD_PRELOAD="]);
    let cured = bed.execute(bed.command("sh").args(["-c", finding["fix"].as_str().unwrap()]));
    assert_eq!(
        (finding["status"].as_str(), cured.ok().lines().as_str()),
        (Some("problem"), "good")
    );
}

#[test]
fn a_script_that_steers_its_child_away_from_a_driver() {
    let bed = with_lister(&[]);
    bed.fake("good", "on_load=nap; nap_ms=300; hidden_by=HIDE");
    let report = examine(&bed, &["sh", "-c", "HIDE=1 ./app; true"]);
    assert!(report.finding("not-seen", &["because HIDE is 1"])["status"] == "problem");
    let report = examine(&bed, &["sh", "-c", "OCL_ICD_VENDORS=vendors ./app"]);
    assert!(report.finding("not-tried", &["good.icd"])["status"] == "problem");
}

#[test]
fn a_variable_of_the_users_that_leads_to_no_driver() {
    let mut bed = with_lister(&[]);
    for (variable, value, verdict, words) in [
        ("OCL_ICD_VENDORS", "@/gone", "no-folder", "gone, which does not exist"),
        ("OCL_ICD_VENDORS", "@/gone/", "no-folder", "gone/, which does not exist"),
        ("OCL_ICD_VENDORS", "@/gone.icd", "no-folder", "gone.icd, which does not exist"),
        ("OCL_ICD_VENDORS", "@/vendors", "no-entries", "no .icd file"),
        ("OPENCL_VENDOR_PATH", "@/gone", "no-folder", "gone, which does not exist"),
    ] {
        let report = examine(bed.set(variable, value), &["./app"]);
        let finding = report.finding(verdict, &[words]);
        assert_eq!(finding["fix"], format!("unset {variable}"));
        assert_eq!(report.0["summary"]["problems"], 1, "{:#}", report.0);

        let own_value = format!("{variable}=system");
        assert!(examine(&bed, &["env", &own_value, "./app"]).is_healthy());
        bed.unset(variable);
    }
}

#[test]
fn a_file_that_its_loader_misreads() {
    let bed = with_lister(&[]);
    bed.write("system/odd.icd", format!("{}\r\n", bed.fake("odd", "").display()));
    assert!(examine(&bed, &["./app"]).finding("not-tried", &["CRLF"])["status"] == "problem");
}

#[test]
fn a_driver_that_works_nowhere_is_no_loss() {
    let bed = with_lister(&[]);
    let report = examine(bed.register("gone", "/no/such.so"), &["./app"]);
    assert!(report.finding("dead-path", &[])["status"] == "note" && report.is_healthy());
}

#[test]
fn a_sanitized_program() {
    let mut bed = with_lister(&["-fsanitize=address"]);
    let report = examine(bed.set("ASAN_OPTIONS", "detect_leaks=0"), &["./app"]);
    assert!(report.is_healthy(), "{:#}", report.0);
}

#[test]
fn a_program_that_fails_or_has_no_loader_is_never_healthy() {
    let bed = with_lister(&[]);
    build_lister(&bed, "opener", &["-DOPEN"]);
    for (command, verdict, words) in [
        (&["sh", "-c", "./app; exit 3"][..], "program-failed", "status 3"),
        (&["./opener", "libOpenCL.so.9"], "no-loader", "asks for libOpenCL.so.9"),
        (&["true"], "no-loader", "no process of it"),
    ] {
        assert!(examine(&bed, command).finding(verdict, &[words])["status"] == "problem");
    }
    assert_eq!(bed.tool(&["doctor", "--", "./absent"]).code, Some(127));
}

/// Compiles a library with this SONAME into the folder.
fn build_library(bed: &Bed, folder: &str, name: &str, source: &str, flags: &[&str]) {
    let source = bed.write(format!("{folder}/{name}.c"), source);
    let mut cc = bed.command("cc");
    cc.args(["-shared", "-fPIC", &format!("-Wl,--no-as-needed,-soname,{name}")]).arg(source);
    bed.execute(cc.args(flags).arg("-o").arg(Path::new(folder).join(name))).ok();
}

/// The driver is a library with this source, which links a fake for its OpenCL functions.
fn register_needy_driver(bed: &Bed, source: &str, flags: &[&str]) {
    // A stand-in for the static linker, since every fake has the same SONAME.
    build_library(bed, "stand-in", "core.so", "", &[]);
    let flags = [&["stand-in/core.so", "-Wl,-rpath,$ORIGIN"], flags].concat();
    build_library(bed, ".", "needy.so", source, &flags);
    bed.fake("core", "");
    bed.register("needy", bed.path("needy.so"));
}

/// The driver `needy` has this source, and links `new/libhelp.so`. `app` links `old/libhelp.so`.
/// Before that, each links its own `libother.so`, which does no harm.
fn with_driver_that_needs_help(source: &str) -> Bed {
    let bed = on_ocl_icd();
    build_library(&bed, "old", "libhelp.so", "", &[]);
    build_library(&bed, "new", "libhelp.so", "int level; void help(void) {}", &[]);
    build_library(&bed, "old", "libother.so", "", &[]);
    build_library(&bed, "new", "libother.so", "", &[]);
    let new = ["new/libother.so", "new/libhelp.so", "-Wl,-rpath,$ORIGIN/new"];
    register_needy_driver(&bed, source, &new);
    let old = ["-Llib", "-lOpenCL", "old/libother.so", "old/libhelp.so", "-Wl,-rpath,@/old"];
    build_lister(&bed, "app", &old);
    bed
}

#[test]
fn a_driver_that_lacks_a_symbol_in_this_program_and_a_fix_that_keeps_the_users_preload() {
    let mut bed = with_driver_that_needs_help("extern int level; int *place = &level;");
    let finding = examine(bed.set("LD_PRELOAD", "libm.so.6"), &["./app"])
        .finding("missing-symbol", &["level", "old/libhelp.so", "new/libhelp.so:libm.so.6"]);
    let cured = bed.execute(bed.command("sh").args(["-c", finding["fix"].as_str().unwrap()]));
    assert_eq!(cured.ok().sorted(), "core good");
}

#[test]
fn a_missing_function_counts_only_if_it_is_bound_at_once() {
    let bed = with_driver_that_needs_help("void help(void); void later(void) { help(); }");
    assert!(examine(&bed, &["./app"]).is_healthy());
    let report = examine(&bed, &["env", "LD_BIND_NOW=1", "./app"]);
    assert!(!report.is_healthy(), "{:#}", report.0);
}

#[test]
fn a_driver_whose_dependency_this_program_does_not_find() {
    let mut bed = with_lister(&[]);
    build_library(&bed, "extra", "libhelp.so", "", &[]);
    register_needy_driver(&bed, "", &["extra/libhelp.so"]);
    bed.set("LD_LIBRARY_PATH", "@/lib:@/extra");
    let report = examine(
        &bed,
        &["sh", "-c", "cd home; LD_LIBRARY_PATH=../lib OCL_ICD_VENDORS=$HOME/../system ../app"],
    );
    assert_eq!(report.finding("missing-dependency", &["libhelp.so"])["status"], "problem");
}

#[test]
fn what_kept_a_program_from_starting() {
    let bed = with_lister(&[]);
    bed.patch(&bed.copy("old/libOpenCL.so.1", ocl_icd()), "\0OPENCL_1.0\0", "\0OPENCL_0");
    examine(&bed, &["env", "LD_LIBRARY_PATH=old", "./app"])
        .finding("loader-fails", &["does not start", "old/libOpenCL.so.1: version `OPENCL_1.0'"]);
    build_library(&bed, "extra", "libhelp.so", "", &[]);
    build_lister(&bed, "needy", &["-Llib", "-lOpenCL", "extra/libhelp.so"]);
    examine(&bed, &["./needy"]).finding("loader-fails", &["libhelp.so: cannot open"]);
}

#[test]
fn a_child_that_is_not_seen_is_named() {
    let bed = with_lister(&[]);
    let report = examine(&bed, &["sh", "-c", "./app; env -i LD_LIBRARY_PATH=lib ./app; true"]);
    assert_eq!(report.finding("not-watched", &["./app was run"])["status"], "problem");
    let report = examine(&bed, &["sh", "-c", "./app; env -i /bin/true"]);
    assert!(report.finding("not-watched", &["/bin/true"])["status"] == "note");
    assert_eq!(report.0["summary"]["complete"], false);
}

#[test]
fn a_driver_that_a_scripts_choice_leaves_out_is_no_loss() {
    let bed = new_bed();
    build_lister(&bed, "bin/python3", &["-Llib", "-lOpenCL"]);
    let choice = bed.expand("@/train.py = good:0");
    bed.driver("other", "").write("home/.config/OpenCL/choices/a.conf", choice);
    let report = examine(&bed, &["python3", "-u", "train.py"]);
    assert_eq!(report.finding("not-tried", &["other.icd"])["status"], "note");
    assert!(report.is_healthy(), "{:#}", report.0);
}

#[test]
fn a_choice_that_the_programs_own_loader_ignores_is_named() {
    let bed = new_bed();
    place_ocl_icd(&bed, "own/libOpenCL.so.1", "system");
    build_lister(&bed, "app", &["-Llib", "-lOpenCL", "-Wl,--disable-new-dtags,-rpath,@/own"]);
    bed.driver("other", "").write("home/.config/OpenCL/choices/a.conf", "app = other:0");
    let finding = examine(&bed, &["./app"]).finding("other-loader", &["ignores", "other:0"]);
    let cured = bed.execute(bed.command("sh").args(["-c", finding["fix"].as_str().unwrap()]));
    assert_eq!(cured.ok().lines(), "other");
}
