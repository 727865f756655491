//! Correct programs get no error, and run under every command as they do alone.

use crate::check::rules_in;
use crate::inspected::*;
use crate::prelude::*;
use crate::scenarios::with_scenario;
use crate::tool::*;

/// Each scenario of `alarms.c`, with the rules of its warnings.
const CORRECT: [(&str, &[&str]); 15] = [
    ("source_freed_by_destructor", &[]),
    ("source_freed_with_a_block", &[]),
    ("source_reused_once_a_later_command_runs", &[]),
    ("source_reused_once_a_kernel_says_so", &[]),
    ("many_tiles_read_and_then_written", &[]),
    ("unmapped_before_the_gate_opens", &[]),
    ("source_filled_before_the_gate_opens", &["host-memory-changed"]),
    ("empty_launch_on_a_mapped_buffer", &[]),
    ("cancelled_launch", &["cancelled-command", "cancelled-command"]),
    ("build_as_a_probe", &["build-failed"]),
    ("released_while_pending", &[]),
    ("block_used_while_its_free_waits", &[]),
    ("destructor_set_after_the_release", &[]),
    ("ordered_by_a_native_kernel", &["unordered-commands"]),
    ("listed_block_is_mapped", &["use-while-mapped"]),
];

#[test]
fn correct_programs_that_look_wrong_get_no_error() {
    let mut bed = with_scenario("alarms.c", "");
    for (name, warnings) in CORRECT {
        bed.set("SCENARIO", name);
        let alone = bed.execute(&mut bed.command("./app")).ok().stdout;
        let (outcome, report) = inspect_json(&bed, "check");
        let seen = (outcome.code, outcome.stdout, rules_in(&report));
        assert_eq!(seen, (Some(0), alone, warnings.to_vec()), "{name}: {report}");
    }
}

#[test]
fn nothing_is_queued_behind_a_launch_that_is_cancelled() {
    let bed = with_scenario("alarms.c", "cancelled_launch");
    let alone = bed.execute(&mut bed.command("./app")).ok().stdout;
    // The launch is held back, so those that save launches say that they have not.
    for (command, status) in [("trace", 0), ("profile", 0), ("capture", 3), ("check --deep", 3)] {
        let line = format!("ocl-loader {command} -o out-{status}{} -- ./app", command.len());
        let outcome = bed.execute(bed.command("sh").args(["-c", &line]));
        assert_eq!((outcome.code, &outcome.stdout), (Some(status), &alone), "{command}");
    }
}

#[test]
fn a_probe_is_an_error_only_if_the_program_fails() {
    let mut bed = with_scenario("alarms.c", "build_as_a_probe");
    let (outcome, report) = inspect_json(bed.set("GIVES_UP", "1"), "check");
    let seen = json!([outcome.code, report["errors"][0]["rule"], report["warnings"]]);
    assert_eq!(seen, json!([9, "build-failed", []]));
    assert_has(
        &inspect(&bed, "check -- ./app").1,
        &["warning 1 counts as an error", "check: 1 error"],
    );
}

#[test]
fn strict_fails_on_a_warning_a_leak_and_a_run_without_calls() {
    let bed = with_scenario("alarms.c", "build_as_a_probe");
    bed.write("leaks.txt", "version 1\nsuppress leak\n");
    // The second entry is for a rule that has gone, and is still accepted.
    bed.write("probe.txt", "version 1\nsuppress build-failed\nsuppress unmapped-svm-written\n");
    for (line, status) in [
        ("-- ./app", 0),
        ("-- true", 0),
        ("--strict --suppressions leaks.txt -- ./app", 1),
        ("--strict --suppressions probe.txt -- ./app", 1),
        ("--strict --suppressions leaks.txt --suppressions probe.txt -- ./app", 0),
        ("--strict -- true", 1),
    ] {
        assert_eq!(inspect(&bed, &format!("check {line}")).0.code, Some(status), "{line}");
    }
}

#[test]
fn released_buffers_are_kept_for_their_guards_only_up_to_a_limit() {
    let report = inspect_json(&with_scenario("alarms.c", "released_while_pending"), "check").1;
    let unguarded = &report["unguarded"][0];
    assert_eq!(unguarded["reason"], "not-read");
    assert!((196..200).contains(&unguarded["count"].as_u64().unwrap()), "{unguarded}");
}

#[test]
fn a_guard_that_may_have_missed_an_overrun_is_listed() {
    let mut bed = with_scenario("alarms.c", "");
    for (name, reason) in
        [("first_launches_in_two_queues", "unordered"), ("exit_without_handlers", "not-read")]
    {
        let report = inspect_json(bed.set("SCENARIO", name), "check").1;
        assert_eq!(report["unguarded"][0]["reason"], reason, "{report}");
    }
}

#[test]
fn a_kernel_that_kills_the_program_is_an_error_with_its_arguments() {
    let mut bed = with_scenario("waiting.c", "crash");
    let report = inspect_json(&bed, "check").1;
    let crash = report["errors"].as_array().unwrap().last().unwrap();
    assert_eq!([&crash["rule"], &crash["kernel"]], ["kernel-crashed", "crash"], "{report}");
    assert_has(
        crash["log"].as_str().unwrap(),
        &["argument 0: memory of 1024 bytes", "argument 1: 549755813888"],
    );

    let report = inspect_json(bed.set("SCENARIO", "host_crashes"), "check").1;
    assert_eq!(json!([report["errors"], report["warnings"][0]["kernel"]]), json!([[], "grow"]));
}

#[test]
fn a_crash_shows_each_stack_once_and_advises_deep_only_without_it() {
    let bed = with_scenario("waiting.c", "crash");
    for (command, is_advised) in [("check", true), ("check --deep --kernel other", false)] {
        let text = inspect(&bed, &format!("{command} -- ./app")).1;
        assert_has(&text, &["[kernel-crashed]", "waiting at"]);
        assert!(!text.contains("in flight:") && !text.contains("blocked:"), "{text}");
        assert_eq!(text.contains("`check --deep`"), is_advised, "{text}");
    }
    assert_eq!(inspect_json(&bed, "check").1["in_flight"][0]["kernel"], "crash");
}

#[test]
fn no_amended_binary_reaches_the_programs_cache() {
    let bed = with_scenario("cached_build.c", "");
    let run = |options: &[&str]| bed.tool(&[options, &["--", "./app"]].concat()).ok().lines();
    assert_eq!([run(&["run", "--build-options", "-DV=42"]), run(&["run"])], ["42 0", "7 0"]);

    fs::remove_file(bed.path("cache.bin")).unwrap();
    run(&["capture", "-o", "c"]);
    fs::remove_file(bed.path("cache.bin")).unwrap();
    let source = fs::read_to_string(bed.path("c/k-1/program.cl")).unwrap();
    bed.write("c/k-1/program.cl", source.replace("= V", "= 43"));
    assert_eq!([run(&["run", "--replace", "c"]), run(&["run"])], ["43 0", "7 0"]);
}

#[test]
fn a_binary_that_is_loaded_in_the_same_run_is_amended() {
    let mut bed = with_scenario("cached_build.c", "");
    bed.set("RELOADS", "1");
    for steps in ["build", "compile and link"] {
        let run =
            bed.set("STEPS", steps).tool(&["run", "--build-options", "-DV=42", "--", "./app"]);
        assert_eq!(run.ok().lines(), "42 0", "{steps}");
        fs::remove_file(bed.path("cache.bin")).unwrap();
    }
}

#[test]
fn the_layer_gives_address_sanitizer_and_valgrind_nothing_to_report() {
    let mut bed = pocl_bed();
    let source = built::source_root().join("tool/tests/clients/heap_arguments.c");
    for (name, flag) in [("sanitized", "-fsanitize=address"), ("plain", "-g")] {
        bed.execute(bed.command("cc").args([flag, "-o", name]).arg(&source).arg(ocl_icd())).ok();
    }
    bed.set("ASAN_OPTIONS", "detect_leaks=0");
    for command in ALL {
        assert_eq!(inspect(&bed, &format!("{command} -- ./sanitized")).0.ok().lines(), "done");
    }
    // A real driver has errors of its own under valgrind, and is slow there.
    bed.register("0", built::sample_driver());
    for command in ALL {
        let line = format!("{command} -- valgrind -q --error-exitcode=9 ./plain");
        let outcome = inspect(&bed, &line).0;
        // `check` ends with 1, since this driver refuses most of the calls.
        let status = Some(i32::from(command == "check"));
        assert_eq!((outcome.code, &*outcome.stdout), (status, "done\n"), "{}", outcome.stderr);
    }
}
