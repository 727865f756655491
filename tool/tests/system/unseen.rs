//! A correct program cannot tell that it is inspected, and what the tool cannot see is reported.

use crate::check::rules_in;
use crate::inspected::*;
use crate::prelude::*;
use crate::scenarios::with_scenario;
use crate::tool::*;

const RUSTICL: &str = "libRusticlOpenCL.so.1";

/// A bed with this scenario and only this driver, in which a hang does not take long to show.
fn app_on(driver: &str, scenario: &str) -> Bed {
    let mut bed = with_scenario("unusual_programs.c", scenario);
    bed.register("0", driver);
    bed.timeout_seconds = 30;
    bed
}

fn shell(bed: &Bed, script: &str) -> Outcome {
    bed.execute(bed.command("sh").args(["-c", script]))
}

/// Under each command, `./app` prints what it prints alone, and ends with 0.
#[track_caller]
fn assert_unchanged(bed: &Bed) {
    assert_unchanged_but(bed, &[], &[]);
}

/// The same for a program that makes mistakes on purpose, for which `check` has exactly these rules.
/// If it cuts the layer's work short, a report may have one of these gaps, and then has status 3.
#[track_caller]
fn assert_unchanged_but(bed: &Bed, rules: &[&str], gaps: &[&str]) {
    let alone = bed.execute(&mut bed.command("./app")).ok().stdout;
    assert_ne!(alone, "");
    for command in ALL {
        let (outcome, text) = inspect(bed, &format!("{command} --json -- ./app"));
        assert_eq!(outcome.stdout, alone, "{command}\n{}", outcome.stderr);
        let has_gap =
            gaps.iter().any(|gap| text.contains(gap) || outcome.stderr.contains("went on unseen"));
        let mut status = if has_gap { 3 } else { 0 };
        if command == "check" {
            assert_eq!(rules_in(&serde_json::from_str(&text).unwrap()), rules, "{text}");
            status = if rules.is_empty() { status } else { 1 };
        }
        assert_eq!(outcome.code, Some(status), "{command}\n{text}{}", outcome.stderr);
    }
}

/// Runs `./app` under `check`, after these words of the shell.
fn check_after(bed: &Bed, prefix: &str) -> (Outcome, Value) {
    let outcome = shell(bed, &format!("{prefix} ocl-loader check --json -o out -- ./app"));
    let report = serde_json::from_slice(&fs::read(bed.path("out")).unwrap());
    let report = report.expect(&outcome.stderr);
    (outcome, report)
}

/// Gives a process the rights of root over namespaces of its own.
const AS_ROOT: &str = "unshare --map-root-user --mount";

#[test]
fn a_program_that_polls_gets_its_memory_back() {
    assert_unchanged(&app_on(RUSTICL, "polling"));
}

#[test]
fn a_destructor_callback_comes_without_another_call() {
    for driver in [POCL, RUSTICL] {
        assert_unchanged(&app_on(driver, "awaited_destructor"));
    }
}

#[test]
fn an_event_callback_may_release_objects_and_wait_for_the_caller() {
    for driver in [POCL, RUSTICL] {
        assert_unchanged(&app_on(driver, "callback_that_waits"));
    }
}

#[test]
fn reference_counts_are_those_of_the_program() {
    for driver in [POCL, RUSTICL] {
        // PoCL keeps the last event of each buffer, which is then that of a guard's read. So the counts
        // of events, queues and contexts, which have the driver's own references in them, may differ.
        assert_unchanged(&app_on(driver, "reference_counts"));
    }
}

#[test]
fn exit_in_a_signal_handler_ends_the_program() {
    let bed = app_on(POCL, "exit_in_signal_handler");
    (0..3).for_each(|_| assert_unchanged_but(&bed, &[], &["layer-interrupted"]));
}

#[test]
fn a_thread_can_be_cancelled() {
    assert_unchanged(&app_on(POCL, "cancelled_threads"));
}

#[test]
fn a_thread_may_have_a_small_stack() {
    let bed = app_on(POCL, "small_stack");
    assert_unchanged_but(&bed, &["argument-size"], &[]);
}

#[test]
fn a_callback_can_be_left_by_longjmp() {
    assert_unchanged(&app_on(POCL, "callback_left_by_longjmp"));
}

#[test]
fn an_exception_passes_from_a_callback_to_the_caller() {
    let bed = pocl_bed();
    bed.register("0", bed.fake("thrower", "notifies"));
    bed.link(
        "app.cpp",
        built::source_root().join("tool/tests/clients/throwing_context_callback.cpp"),
    );
    shell(&bed, "c++ app.cpp -o app -Llib -lOpenCL").ok();
    assert_unchanged(&bed);
}

#[test]
fn errno_is_as_the_driver_leaves_it() {
    let bed = app_on(POCL, "errno_after_calls");
    assert_unchanged_but(&bed, &["argument-index", "null-handle", "allocation-size"], &[]);
}

#[test]
fn a_pointer_that_the_driver_never_follows_may_be_bad() {
    let bed = app_on(POCL, "bad_pointers");
    let rules = ["null-handle", "null-handle", "null-handle", "argument-size", "argument-index"];
    assert_unchanged_but(&bed, &rules, &[]);
}

#[test]
fn correct_calls_that_look_like_misuse_are_left_alone() {
    let bed = app_on(POCL, "seeming_misuse");
    let report = inspect_json(&bed, "check").1;
    let errors = report["errors"].as_array().unwrap();
    assert_eq!((&report["status"], errors.len()), (&json!(0), 1), "{report}");
    assert_eq!(errors[0]["function"], "clEnqueueSVMFree");
}

#[test]
fn the_compiler_is_not_run_once_the_program_has_begun_to_exit() {
    let bed = app_on(POCL, "mistake_at_exit");
    let report = inspect_json(&bed, "check").1;
    // Only a build of ours could have told the argument's name.
    let [rule, name] = ["rule", "argument"].map(|key| &report["errors"][0][key]);
    assert_eq!(json!([report["status"], rule, name]), json!([0, "argument-size", null]));
}

#[track_caller]
fn assert_saw_mistakes((outcome, report): (Outcome, Value), count: u64) {
    let seen = [&report["errors"][0]["count"], &report["complete"], &report["status"]];
    assert_eq!(seen, [&json!(count), &json!(true), &json!(0)], "{report}\n{}", outcome.stderr);
    assert_eq!(outcome.code, Some(1));
}

/// The program's child gives up these rights, and then makes a mistake.
fn with_confined_worker(rights: &str) -> Bed {
    let mut bed = app_on(POCL, "confined_worker");
    bed.set("CONFINE", rights);
    bed
}

#[test]
fn a_limit_of_file_size_harms_nothing() {
    let bed = app_on(POCL, "many_mistakes");
    // In blocks of 512 bytes. PoCL needs some for its own files.
    assert_saw_mistakes(check_after(&bed, "ulimit -f 4000;"), 50000);
    assert_saw_mistakes(check_after(&with_confined_worker("file-size"), ""), 1);
}

#[test]
fn forty_workers_need_no_shared_folder_and_few_descriptors() {
    let bed = app_on(POCL, "forty_workers");
    assert_saw_mistakes(check_after(&bed, "ulimit -n 32;"), 40);
    for options in ["size=4k", "ro"] {
        let mount = format!("{AS_ROOT} sh -c 'mount -t tmpfs -o {options} - /dev/shm && \"$@\"' -");
        assert_saw_mistakes(check_after(&bed, &mount), 40);
    }
}

#[test]
fn a_worker_that_confines_itself_is_seen() {
    let mut confinements = vec!["root", "network"];
    let prefix = if unsafe { libc::geteuid() } == 0 {
        confinements.extend(["user", "network user"]);
        ""
    } else {
        AS_ROOT
    };
    for confine in confinements {
        assert_saw_mistakes(check_after(&with_confined_worker(confine), prefix), 1);
    }
}

#[test]
fn a_worker_that_cannot_be_seen_shows_in_the_summary_and_the_status() {
    for confine in ["descriptors", "network root"] {
        let bed = with_confined_worker(confine);
        let (outcome, report) = check_after(&bed, AS_ROOT);
        assert_eq!(
            (outcome.code, &report["complete"], &report["gaps"]),
            (Some(3), &json!(false), &json!(["not-connected"]))
        );
        for command in ALL {
            let outcome = shell(&bed, &format!("{AS_ROOT} ocl-loader {command} -- ./app"));
            assert_eq!(outcome.code, Some(3));
            assert_has(&outcome.stderr, &["a process could not reach the tool"]);
        }
    }
}

#[test]
fn a_program_that_starts_in_a_sandbox_is_seen_or_says_that_it_is_not() {
    let bed = app_on(POCL, "mistake");
    let in_sandbox = |options: &str| {
        let sandbox =
            format!("unshare --net --mount {options} sh -c 'mount -t tmpfs - /dev/shm && ./app'");
        shell(&bed, &format!("{AS_ROOT} ocl-loader check -- {sandbox}"))
    };
    assert_has(&in_sandbox("").stderr, &["check: 1 error"]);
    assert_has(
        &in_sandbox("--pid --fork --mount-proc").stderr,
        &["cannot record process", "sandbox", "nothing was checked"],
    );
}

#[test]
fn a_stopped_tool_does_not_hold_up_the_program() {
    let bed = app_on(POCL, "stopping_the_tool");
    let (outcome, text) = inspect(&bed, "trace -- ./app");
    assert_eq!(outcome.code, Some(3));
    assert_has(&(text + &outcome.stderr), &["while the tool was stopped"]);
}

#[test]
fn an_interrupted_program_has_no_leaks_but_objects_that_are_alive() {
    for (signal, code) in [("SIGINT", 130), ("SIGTERM", 143)] {
        let bed = with_app(&format!("kill(getppid(), {signal}); pause()"));
        let (outcome, report) = inspect_json(&bed, "check");
        assert_eq!(
            (outcome.code, &report["interrupted"], &report["leaks"], &report["alive"][0]["bytes"]),
            (Some(code), &json!(true), &json!([]), &json!(1024))
        );
        let text = inspect(&bed, "check -- ./app").1;
        assert_has(&text, &["still alive", &format!("was interrupted by {signal}")]);
    }
}

#[test]
fn a_wrapper_does_not_hide_how_its_child_has_ended() {
    let bed = with_app("set_arguments(); launch(8, 0, 0); raise(SIGTERM)");
    assert_has(&inspect(&bed, "check -- sh -c './app; exit $?'").1, &["5 objects still alive"]);
    assert_has(&inspect(&bed, "profile -- sh -c './app; true'").1, &["last wait are missing"]);
}

#[test]
fn uncommon_signals_reach_the_program_too() {
    let bed = app_on(POCL, "uncommon_signals");
    assert_eq!(inspect(&bed, "check -- ./app").0.ok().lines(), "all caught");
}
