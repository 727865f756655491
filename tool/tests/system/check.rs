//! `ocl-loader check`.

use crate::inspected::*;
use crate::scenarios::{line_with, with_scenario};
use crate::tool::*;

/// The identifiers of all errors and warnings in a report.
pub fn rules_in(report: &Value) -> Vec<&str> {
    let findings = ["errors", "warnings"].map(|severity| report[severity].as_array().unwrap());
    findings.into_iter().flatten().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

/// Gives the one error of a program.
#[track_caller]
fn only_error(bed: &Bed, rule: &str) -> Value {
    let (outcome, report) = inspect_json(bed, "check");
    assert_eq!((outcome.code, rules_in(&report)), (Some(1), vec![rule]), "{report}");
    report["errors"][0].clone()
}

#[test]
fn the_example_has_three_errors_a_probe_and_a_leak() {
    let bed = pocl_bed();
    let source = built::source_root().join("tool/tests/clients/five_bugs.c");
    bed.execute(bed.command("cc").arg(source).args("-g -O2 -o app -Llib -lOpenCL".split(' '))).ok();
    let (outcome, report) = inspect_json(&bed, "check");
    let lines = Vec::from_iter(
        report["errors"]
            .as_array()
            .unwrap()
            .iter()
            .map(|error| error["stack"][0]["line"].as_u64().unwrap()),
    );
    assert_eq!((outcome.code, lines), (Some(1), vec![32, 33, 36]));
    assert_eq!(report["warnings"][0]["rule"], "build-failed");
    assert_eq!(report["errors"][0]["argument"], "factor");
    assert_eq!(
        (&report["leaks"][0]["bytes"], &report["leaks"][0]["created"][0]["line"]),
        (&json!(1 << 20), &json!(27))
    );
}

#[test]
fn a_released_object_never_reaches_the_driver() {
    let mut bed = with_scenario("lifetimes.c", "");
    for (scenario, rule) in [
        ("buffer_released_twice", "double-release"),
        ("released_buffer_retained", "use-after-release"),
        ("released_buffer_as_argument", "use-after-release"),
        ("argument_released_before_launch", "use-after-release"),
        ("released_event_awaited", "use-after-release"),
        ("context_with_buffer_released_twice", "double-release"),
        ("block_freed_twice", "double-release"),
    ] {
        let error = only_error(bed.set("SCENARIO", scenario), rule);
        let lines = ["created", "released", "stack"].map(|stack| {
            let mut frames = error[stack].as_array().unwrap().iter();
            &frames.find(|frame| frame["function"] == scenario).unwrap()["line"]
        });
        let heading = line_with("lifetimes.c", scenario);
        assert_eq!(lines, [heading + 1, heading + 2, heading + 3], "{scenario}");
    }
}

#[test]
fn repeats_are_counted_and_leaks_are_only_warnings() {
    let error = only_error(&with_app("for (int i = 0; i < 5000; i++) clFlush(0)"), "null-handle");
    assert_eq!(error["count"], 5000);
    let bed = with_app(
        "set_arguments();
        for (int i = 0; i < 30; i++) launch(8, 0, &event);
        launch(8, 0, &event); clFinish(queue); finish()",
    );
    let (outcome, text) = inspect(&bed, "check -- ./app");
    assert_has(
        &text,
        &[
            "30 events never",
            "app.c:2 in main",
            "1 event never",
            "app.c:3 in main",
            "0 errors, 31 leaked",
        ],
    );
    outcome.ok();
}

#[test]
fn what_is_allowed_raises_no_alarm() {
    let mut bed = with_scenario("lifetimes.c", "");
    for scenario in [
        "failed_queries",
        "release_at_exit",
        "free_in_callback",
        "program_used_before_link_returns",
        "search_for_a_device_type",
        "parents_kept_by_children",
        "buffer_kept_by_sub_buffer",
        "queue_kept_by_event",
        "event_kept_by_callback",
        "addresses_reused_by_two_threads",
        "number_like_a_released_handle",
        "release_in_child_and_parent",
    ] {
        let (outcome, text) = inspect(bed.set("SCENARIO", scenario), "check -- ./app");
        let summary = "ocl-loader check: 0 errors, 0 leaked objects";
        assert_eq!((outcome.code, text.lines().last()), (Some(0), Some(summary)), "{scenario}");
    }
}

#[test]
fn real_programs_are_clean() {
    let bed = pocl_bed();
    let python =
        format!("python3 {}/tests/clients/time_kernels.py", built::source_root().display());
    for program in ["clinfo", "clpeak --kernel-latency", &python] {
        let (outcome, text) = inspect(&bed, &format!("check -- {program}"));
        assert!(
            outcome.code == Some(0) && text.contains("0 errors") && !text.contains("note"),
            "{text}"
        );
    }
}
