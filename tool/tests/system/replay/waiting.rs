//! Captures of launches that wait, hang or crash.

use super::*;
use crate::scenarios::with_scenario;

const CAPTURE: &str = "ocl-loader --timeout 3 capture -o c -- ./app";

#[test]
fn a_launch_behind_a_user_event_is_listed_as_not_saved() {
    let bed = with_scenario("waiting.c", "behind_a_user_event");
    expect(&bed, CAPTURE, 3, &["1 1", "not saved: grow, launch 1: it waits for a user event"]);
    assert_eq!(names_in(&bed, "c"), [""; 0]);
}

#[test]
fn a_launch_behind_a_queue_that_is_flushed_later_is_saved() {
    let mut bed = with_scenario("waiting.c", "behind_an_unflushed_queue");
    bed.set("OCL_ICD_VENDORS", "libRusticlOpenCL.so.1");
    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &["5 5", "1 saved"]);
}

#[test]
fn a_kernel_that_waits_for_the_host_does_not_deadlock() {
    let bed = with_scenario("waiting.c", "kernel_waits_for_the_host");
    expect(
        &bed,
        CAPTURE,
        3,
        &["1 1", "c/spin-1", "grow, launch 1: an earlier launch was still running"],
    );
}

#[test]
fn a_crash_a_hang_and_a_failed_build_are_saved() {
    let mut bed = with_scenario("waiting.c", "crash");
    expect(
        &bed,
        "ocl-loader capture -o c -- ./app",
        139,
        &["c/crash-1", "no results", "c/failed-build-1"],
    );
    expect(
        &bed,
        "ocl-loader replay c/crash-1",
        2,
        &["crashes with SIGSEGV while running the kernel"],
    );
    expect(
        &bed,
        "cat c/failed-build-1/build.log; ocl-loader replay c/failed-build-1",
        2,
        &["oops"],
    );
    edit(&bed, "c/failed-build-1/program.cl", "oops;", "");
    expect(&bed, "ocl-loader replay c/failed-build-1", 0, &["the program builds"]);
    expect(bed.set("SCENARIO", "hang"), CAPTURE, 137, &["c/hang-1", "no results"]);
    expect(&bed, "ocl-loader replay --replay-timeout 3 c/hang-1", 2, &["after 3 s"]);
}

#[test]
fn nothing_is_replayed_once_the_tool_is_asked_to_stop() {
    let bed = app(&format!("{GROW}; kill(getppid(), SIGTERM); pause()"));
    for (command, summary) in
        [("check --deep", "launches checked: 0 of 1"), ("compare --with 0", "nothing was compared")]
    {
        let parts = ["grow, launch 1: the tool was asked to stop", summary];
        expect(&bed, &format!("ocl-loader {command} -- ./app"), 143, &parts);
    }
}
