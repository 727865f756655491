//! `check --deep` and `replay --check`.

use super::*;

/// A bed whose `./app` runs this scenario of `self_checks.c`, on the kernels in this file.
fn checking(scenario: &str, kernels: &str) -> Bed {
    let bed = with_scenario("self_checks.c", scenario);
    bed.copy("kernels.cl", kernel_file(kernels));
    bed
}

/// The errors and warnings of a check that has left nothing out.
fn deep_findings(bed: &Bed, options: &str) -> Vec<Value> {
    let line = format!("check --deep --json {options} -- ./app");
    let report: Value = serde_json::from_str(&inspect(bed, &line).1).unwrap();
    assert_eq!(report["complete"], true, "{}", report["deep"]);
    ["errors", "warnings"]
        .iter()
        .flat_map(|list| report[list].as_array().unwrap().clone())
        .collect()
}

/// There is one finding for each comment of the form `// rule: cause`, with its line, and no other.
fn assert_finds_what_is_marked(bed: &Bed) {
    let mut findings = deep_findings(bed, "--write-suppressions known");
    let source = fs::read_to_string(bed.path("kernels.cl")).unwrap();
    for (line, number) in source.lines().zip(1..) {
        let Some((_, mark)) = line.split_once(" // ") else { continue };
        let (rule, cause) = mark.split_once(": ").unwrap();
        let has = |text: &Value, part: &str| text.as_str().unwrap().contains(part);
        let found = findings.iter().position(|it| {
            it["rule"] == rule
                && has(&it["cause"], cause)
                && has(&it["log"], &format!("line {number} of"))
        });
        let found = findings.remove(found.unwrap_or_else(|| panic!("{line}: {findings:#?}")));
        assert!(has(&found["stack"][0]["function"], "run_and_wait"), "{found}");
    }
    assert_eq!(findings, [Value::Null; 0]);
}

#[test]
fn each_kind_of_fault_is_found_once_with_its_line() {
    assert_finds_what_is_marked(&checking("all_kernels", "faulty.cl"));
}

#[test]
fn coordinates_outside_an_image_are_found_where_they_are_undefined() {
    let mut bed = checking("all_kernels", "pictures.cl");
    assert_finds_what_is_marked(&bed);
    assert_eq!(deep_findings(&bed, "--suppressions known"), [Value::Null; 0]);
    bed.set("SCENARIO", "one_image_twice");
    expect(
        &bed,
        "ocl-loader check --deep -- ./app",
        1,
        &["[image-aliased]", "input in and the output out"],
    );
}

#[test]
fn correct_kernels_have_no_finding() {
    assert_eq!(deep_findings(&checking("all_kernels", "correct.cl"), "--nan"), [Value::Null; 0]);
}

/// Like many GPUs, rusticl runs work-items in lockstep and has no 64-bit atomics.
#[test]
fn correct_kernels_have_no_finding_on_rusticl() {
    let mut bed = checking("all_kernels", "correct.cl");
    bed.set("OCL_ICD_VENDORS", "libRusticlOpenCL.so.1");
    let mut findings = deep_findings(&bed, "");
    // It states a lower limit for a kernel's work-groups than it has.
    findings.retain(|it| it["rule"] != "work-group-size");
    assert_eq!(findings, [Value::Null; 0]);
}

#[test]
fn bytes_that_a_kernel_leaves_unwritten_are_followed() {
    let bed = checking("kernel_reads_the_rest", "partial.cl");
    let check = |variables: &str, status: i32, parts: &[&str]| {
        expect(&bed, &format!("{variables} ocl-loader check --deep -- ./app"), status, parts)
    };
    let is_silent = |outcome: Outcome| !outcome.stderr.contains("warning");
    check(
        "FILLED=250",
        1,
        &["kernel use [unwritten-read]", "from numbers[250] on", "(6 work-items)"],
    );
    assert!(is_silent(check("", 0, &["launches checked: 2 of 2"])));
    // Bytes that a kernel should not have written are written all the same.
    check("FLAGS=4", 1, &["[read-only-written]", " 1 error"]);

    let read_back = "SCENARIO=host_reads_the_rest FILLED=250";
    check(read_back, 0, &["[unwritten-result]", "reads 24 bytes", "from numbers[250] on"]);
    check(&format!("{read_back} WRITTEN_BY_HOST=5"), 0, &["reads 4 bytes"]);
    assert!(is_silent(check(&format!("{read_back} WRITTEN_BY_HOST=6"), 0, &[])));
    check("SCENARIO=host_reads_new_buffer", 0, &["[unwritten-result]", "reads 1024 bytes"]);
    assert!(is_silent(check("SCENARIO=host_reads_a_list", 0, &[])));
    assert!(is_silent(check("SCENARIO=host_maps_new_buffer", 0, &[])));
}

/// `opencl.hpp` adds this option, and PoCL 3.1 accepts it without having generic pointers.
#[test]
fn a_kernel_that_is_built_as_opencl_c_2_is_checked() {
    let line = "OPTIONS='-cl-std=CL2.0 -DSHIFT=1' FILLED=256 ocl-loader check --deep -- ./app";
    expect(&checking("host_reads_the_rest", "partial.cl"), line, 1, &["work-item 255 writes"]);
}

#[test]
fn an_overrun_that_a_guard_shows_too_is_one_finding() {
    let bed = checking("host_reads_the_rest", "partial.cl");
    let line = "OPTIONS=-DSHIFT=1 FILLED=256 ocl-loader check --deep -- ./app";
    expect(&bed, line, 1, &["[buffer-overrun]", "work-item 255 writes", "line 7 of", " 1 error"]);
}

#[test]
fn without_a_source_or_clang_only_fill_patterns_are_left() {
    let bed = checking("cached_binary", "partial.cl");
    let (line, fallback) =
        ("ocl-loader check --deep -- ./app", "only replayed with fill patterns: ");
    expect(&bed, line, 0, &["launches checked: 1 of 1"]);
    expect(&bed, line, 3, &["loaded it as a binary", fallback]);

    bed.link("only/ld", "/usr/bin/ld");
    let without_clang = format!("SCENARIO=kernel_reads_the_rest PATH=$PWD/only bin/{line}");
    expect(&bed, &without_clang, 3, &["there is no clang", fallback]);
    expect(&bed, &format!("FILLED=250 {without_clang}"), 1, &["[unwritten-read]"]);
}

#[test]
fn a_copy_that_outlasts_a_wait_is_not_passed_in_silence() {
    let bed = checking("all_kernels", "two_copies.cl");
    expect(&bed, "ocl-loader check --deep -- ./app", 3, &["after a wait for another", "line 4 of"]);
}

#[test]
fn a_kernel_that_has_timed_out_is_not_tried_again() {
    let bed = checking("all_kernels", "endless.cl");
    let line = "ROUNDS=4 ocl-loader check --deep --replay-timeout 10 -- ./app";
    expect(&bed, line, 3, &["still running the kernel", "launch 2 and 1 more", "not tried again"]);
}

#[test]
fn a_saved_launch_is_checked_alone_and_with_further_options() {
    let bed = checking("host_reads_the_rest", "partial.cl");
    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &[]);
    expect(&bed, "ocl-loader replay --check c", 0, &["no error", "the checked kernel took"]);
    let shifted = "ocl-loader replay --check --build-options -DSHIFT=-2 c";
    expect(&bed, shifted, 1, &["[buffer-overrun]", "offset -8 of numbers", "(2 work-items)"]);
    let report = expect(&bed, &format!("{shifted} --json"), 1, &[]).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["checks"][0]["findings"][0]["lines"][0]["line"], 7);
}

#[test]
fn temporary_launches_go_when_the_tool_is_killed() {
    let bed = app(
        "set_arguments(); launch(256, 0, 0); system(\"ls temporary/*\"); kill(getppid(), SIGKILL)",
    );
    expect(
        &bed,
        "ocl-loader check --deep -- ./app | cat; while ls temporary/* >/dev/null 2>&1; do sleep 0.1; done",
        0,
        &["grow-1"],
    );
}

#[test]
fn a_check_that_left_out_a_launch_or_had_none_is_incomplete() {
    let (launching, idle) = (app(GROW), app("set_arguments()"));
    for option in ["--deep", "--nan"] {
        let line = |more| format!("ocl-loader check --json {option} {more} -- ./app");
        expect(&launching, &line(""), 0, &[r#""complete": true"#]);
        expect(&launching, &line("--limit 1k"), 3, &[r#""complete": false"#, "--limit"]);
        // It passes, so that a build system can put the tool in front of a test of host code.
        expect(&idle, &line(""), 0, &[r#""complete": false"#]);
        expect(&idle, &line("--kernel fill"), 3, &[r#""complete": false"#]);
    }
}
