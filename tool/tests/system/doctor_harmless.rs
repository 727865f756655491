//! `ocl-loader doctor -- PROGRAM` changes nothing for the program or its children.

use crate::doctor_programs::{examine, with_lister};
use crate::prelude::*;
use crate::tool::*;

/// What the script prints under the doctor, on stdout and stderr together.
fn printed(bed: &Bed, script: &str) -> String {
    let mut doctor = bed.command(made_tool());
    bed.execute(doctor.args(["doctor", "--json", "--", "bash", "-c", script])).stderr
}

#[test]
fn it_writes_into_none_of_the_programs_files() {
    let bed = with_lister(&[]);
    let script = "exec 3>>table 4>>table; echo a >&3; ./app >/dev/null; enable -f ./none.so x 2>&-
        echo b >&4";
    assert!(examine(&bed, &["bash", "-c", script]).is_healthy());
    assert_eq!(fs::read_to_string(bed.path("table")).unwrap(), "a\nb\n");
}

#[test]
fn it_leaves_no_descriptor_and_loads_no_second_c_library() {
    let bed = with_lister(&[]);
    let script = "ls /proc/self/fd; grep -c /libc.so /proc/self/maps";
    let plain = bed.execute(bed.command("bash").args(["-c", script])).stdout;
    assert_eq!(printed(&bed, script), plain);
}

#[test]
fn a_limit_on_file_size_and_a_doctor_that_does_not_read_stop_nothing() {
    let bed = with_lister(&[]);
    assert!(examine(&bed, &["sh", "-c", "ulimit -f 0; ./app"]).is_healthy());
    let flood = "kill -STOP $PPID; until grep -q stopped /proc/$PPID/status; do :; done
        export BIG=$(printf %0100000d 0)
        for _ in $(seq 20); do /bin/true; done; kill -CONT $PPID; ./app";
    let finding = examine(&bed, &["sh", "-c", flood]).finding("not-watched", &["not recorded"]);
    assert_eq!(finding["status"], "problem");
}

#[test]
fn a_child_that_outlives_it_prints_only_its_own_words() {
    let bed = with_lister(&[]);
    bed.pipe("go");
    bed.pipe("out");
    let script = "sh -c 'echo >up; read _ <go; ./app >out 2>&1' >/dev/null 2>&1 &
        until [ -e up ]; do :; done; ./app";
    let report = examine(&bed, &["sh", "-c", script]);
    report.finding("not-watched", &["still runs"]);
    fs::write(bed.path("go"), "\n").unwrap();
    assert_eq!(fs::read_to_string(bed.path("out")).unwrap(), "good\n");
}

#[test]
fn a_child_that_cannot_read_the_tools_folder_prints_only_its_own_words() {
    let bed = with_lister(&[]);
    let private = made_tool().with_file_name("../lib/ocl-loader");
    let hidden = format!("mount -t tmpfs none {}; /bin/echo hidden", private.display());
    assert_eq!(printed(&bed, &format!("unshare -rm bash -c '{hidden}'")), "hidden\n");

    let make_root = "for file in /bin/echo $(ldd /bin/echo | grep -o '/[^ ]*'); do
        install -D $file root$file; done";
    bed.execute(bed.command("sh").args(["-c", make_root])).ok();
    assert_eq!(printed(&bed, "unshare -r /usr/sbin/chroot root /bin/echo jailed"), "jailed\n");
    let report = examine(&bed, &["sh", "-c", "./app; unshare -rR root /bin/echo"]);
    report.finding("not-watched", &["unshare"]);
}

#[test]
fn the_users_own_audit_library_and_debug_output_stay() {
    let mut bed = with_lister(&[]);
    bed.write("own.c", "unsigned la_version(unsigned version) { return version; }");
    bed.execute(bed.command("cc").args(["-shared", "own.c", "-o", "own.so"])).ok();
    bed.set("LD_AUDIT", "@/own.so").set("LD_DEBUG_OUTPUT", "mine");
    let script = "grep -q own.so /proc/self/maps && echo $LD_DEBUG_OUTPUT $LD_DEBUG";
    assert_eq!(printed(&bed, script), "mine\n");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_program_with_much_thread_local_storage_starts_and_is_seen() {
    let mut bed = with_lister(&["-fsanitize=leak"]);
    let report = examine(bed.set("LSAN_OPTIONS", "detect_leaks=0"), &["sh", "-c", "./app"]);
    assert!(report.is_healthy(), "{:#}", report.0);

    bed.write("big.c", "__thread char big[100000]; char *get(void) { return big; }");
    let flags = ["-shared", "-fPIC", "-ftls-model=initial-exec", "big.c", "-o", "big.so"];
    bed.execute(bed.command("cc").args(flags)).ok();
    build_lister(&bed, "late", &["-Llib", "-lOpenCL", "./big.so"]);
    let report = examine(&bed, &["./late"]);
    assert!(report.is_healthy(), "{:#}", report.0);
    let text = "#!/bin/sh\necho $0 $1 $(cat /proc/$$/cmdline | tr '\\0' ,)";
    set_mode(bed.copy("script", bed.write("script.txt", text)), 0o755);
    let script = "LD_PRELOAD=./big.so ./script word";
    assert_eq!(printed(&bed, script), "./script word /bin/sh,./script,word,\n");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_child_prints_only_its_own_words_and_is_named_as_not_seen() {
    let bed = with_lister(&[]);
    let source = built::source_root().join("tool/tests/clients/no_start_files.c");
    let flags = ["-m32", "-nostdlib", "/lib32/libc.so.6", "-o", "bin/small"];
    bed.execute(bed.command("cc").arg(source).args(flags)).ok();
    assert_eq!(printed(&bed, "bin/small; env small"), "ran\nran\n");
    let report = examine(&bed, &["sh", "-c", "./app; bin/small"]);
    report.finding("not-watched", &["small was run"]);
}

#[test]
fn valgrind_finds_no_error_of_its_making() {
    let bed = with_lister(&[]);
    let script = "valgrind --quiet --error-exitcode=9 /bin/echo clean; echo $?";
    assert_eq!(printed(&bed, script), "clean\n0\n");
    let report = examine(&bed, &["valgrind", "./app"]);
    report.finding("not-watched", &["valgrind"]);
    report.finding("no-loader", &["was seen to ask"]);
}
