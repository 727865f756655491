//! `ocl-loader doctor -- PROGRAM`.

use crate::doctor_loaders::on_ocl_icd;
use crate::prelude::*;
use crate::tool::*;

fn examine(bed: &Bed, command: &[&str]) -> Report {
    Report::new(bed.tool(&[&["doctor", "--json", "--"], command].concat()))
}

fn with_lister(flags: &[&str]) -> Bed {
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
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps.split_whitespace().find(|word| word.contains("/libgcc_s")).unwrap();
    bed.patch(&bed.copy("old/libgcc_s.so.1", real), "\0GCC_4.2.0\0", "\0GCC_0");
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

#[test]
#[cfg(target_arch = "x86_64")]
fn our_own_loader_is_known_in_a_32_bit_program() {
    let bed = real_bed(&built::our_loader(), &[POCL]);
    let script = r#"
        link="cc -m32 -nostdlib -Wl,--no-as-needed -xassembler - -xnone"
        echo ".asciz \"$1\"" | $link -shared -o libOpenCL.so.1 -Wl,-soname,libOpenCL.so.1
        echo '.globl _start; _start: mov $1, %eax; int $0x80' | $link -o app libOpenCL.so.1 -Wl,-rpath,$PWD
        "$0" doctor -- ./app"#;
    for (text, name) in [("OCL_ICD_INHERIT_DRIVERS", "got ocl-loader"), ("", "another loader (one")]
    {
        let tool = built::relocated_tool();
        let report = bed.execute(bed.command("sh").args(["-c", script]).arg(tool).arg(text)).stdout;
        assert!(report.contains(&format!("{name} for 32-bit x86")), "{report}");
    }
}
