//! The doctor on drivers and layers that load, and then misbehave.

use crate::prelude::*;

fn with_driver(settings: &str) -> Bed {
    let bed = new_bed();
    bed.driver("bad", settings);
    bed
}

#[test]
fn a_healthy_driver_is_reported_with_its_devices_and_its_cost() {
    let bed = new_bed();
    let report = bed.driver("good", "gpus=1; on_start=nap,say; nap_ms=200").doctor();
    let finding = report.finding("loaded", &["good/dev1", "system/good.icd"]);
    assert!(report.is_healthy() && finding["status"] == "ok");
    assert!(
        finding["cost"]["milliseconds"].as_f64() >= Some(200.0)
            && finding["cost"]["megabytes"].is_f64()
    );
}

#[test]
fn the_drivers_own_error() {
    assert_cured(&with_driver("error=-5"), "driver-error", &["CL_OUT_OF_RESOURCES"]);
    assert_cured(&with_driver("filled=2"), "driver-error", &["CL_INVALID_OPERATION"]);
}

#[test]
fn a_platform_that_cannot_be_used() {
    assert_cured(&with_driver("extensions=none"), "bad-platform", &["cl_khr_icd"]);
    assert_noted(&with_driver("null_platform"), "partly-loaded", &["NULL"]);
}

#[test]
fn no_platform_or_no_device_is_a_note_that_blames_nothing() {
    for (settings, verdict) in [("error=-1001", "no-platform"), ("cpus=0", "no-device")] {
        assert!(
            !assert_noted(&with_driver(settings), verdict, &[]).to_string().contains("hardware")
        );
    }
}

#[test]
fn a_machine_with_no_device_at_all_is_not_healthy() {
    assert!(!new_bed().driver("good", "cpus=0").doctor().is_healthy());
}

#[test]
fn a_crash_with_its_signal_and_stage() {
    for (moment, stage) in [
        ("on_load", "loading"),
        ("on_start", "starting"),
        ("on_devices", "listing devices"),
        ("on_unload", "exits"),
    ] {
        let bed = with_driver(&format!("{moment}=say,crash"));
        assert_cured(
            &bed,
            "crash",
            &["SIGSEGV", stage, &format!("bad {moment}"), "ocl-loader disable bad"],
        );
    }
}

#[test]
fn an_exit() {
    assert_cured(&with_driver("on_start=exit"), "crash", &["status 3"]);
}

#[test]
fn a_hang() {
    let bed = with_driver("on_start=hang");
    let report = Report::new(bed.tool(&["doctor", "--json", SHORT_TIMEOUT]));
    let finding = report.finding("hang", &["5 s", "starting", "ocl-loader disable bad"]);
    assert!(finding["status"] == "problem" && bed.after_fix(&finding).is_healthy());
}

#[test]
fn a_driver_that_calls_the_loader_is_not_blamed_for_another() {
    let bed = with_driver("on_load=crash");
    assert_cured(bed.driver("asks", "on_start=call-loader"), "crash", &["disable bad"]);
}

#[test]
fn a_pair_that_crashes_in_either_order() {
    let bed = new_bed();
    bed.driver("one", "on_load=abort-after-rival,be-rival")
        .driver("two", "on_load=abort-after-rival,be-rival");
    assert_cured(&bed, "clash", &["together with one", "SIGABRT", "disable two"]);
}

#[test]
fn the_fix_for_a_clash_keeps_the_driver_with_the_gpu() {
    let crashes = "on_load=abort-after-rival,be-rival";
    for (first, second, library, loser) in [
        ("gpus=0", "gpus=1", "one.so", "one"),
        ("gpus=1", "gpus=0", "one.so", "two"),
        ("gpus=1", "gpus=1", "liboclgrind-rt-icd.so", "one"),
    ] {
        let bed = new_bed();
        let one = bed.fake("first", &format!("{crashes}; {first}"));
        bed.register("one", bed.link(library, one)).driver("two", &format!("{crashes}; {second}"));
        let after = assert_cured(&bed, "clash", &[&format!("disable {loser}")]);
        assert!(after.0["platforms"].to_string().contains(r#""type":"gpu""#), "{:#}", after.0);
    }
}

#[test]
fn a_pair_that_works_in_the_other_order() {
    let bed = new_bed();
    bed.driver("one", "on_load=be-rival").driver("two", "fail_after_rival");
    let after =
        assert_cured(&bed, "clash", &["together with one", "OCL_ICD_DRIVERS_SELECT='two,*'"]);
    assert_eq!(after.0["summary"]["devices"], 3);
}

#[test]
fn a_kernel_that_does_not_run() {
    assert_cured(&with_driver("miscounts"), "kernel-failed", &["bad/dev0", "the result is wrong"]);
    assert_cured(
        &with_driver("build_log=no such header"),
        "kernel-failed",
        &["CL_BUILD_PROGRAM_FAILURE", "build log: no such header"],
    );
    assert_cured(
        &with_driver("on_build=say,crash"),
        "crash",
        &["running a kernel", "printed: bad on_build"],
    );
}

#[test]
fn the_kernel_can_be_skipped() {
    let bed = with_driver("miscounts");
    assert_eq!(bed.tool(&["doctor", "--no-kernel"]).code, Some(0));
    assert_eq!(bed.tool(&["doctor", "--run-kernel"]).code, Some(1));
}

#[test]
fn a_signal_that_the_driver_raises_is_a_crash() {
    assert_cured(&with_driver("on_start=raise"), "crash", &["SIGSEGV"]);
}

#[test]
fn what_a_c_program_survives_is_no_problem() {
    for action in ["close-descriptors", "start-talkative-daemon"] {
        let report = with_driver(&format!("on_start={action}")).doctor();
        assert!(report.is_healthy() && report.0["summary"]["devices"] == 2, "{:#}", report.0);
    }
}

#[test]
fn a_wrapper_may_need_the_drivers_before_it() {
    let bed = new_bed();
    let report = bed.driver("wrapper", "on_start=abort-without-platforms").doctor();
    assert!(report.is_healthy() && report.0["summary"]["devices"] == 2, "{:#}", report.0);
}

#[test]
fn signal_handlers_and_twin_platforms_are_mentioned() {
    let bed = with_driver("name=good; on_start=handle-sigint");
    assert_noted(&bed, "same-platform", &["bad and good"]);
    assert!(bed.doctor().0["drivers"][0]["details"].to_string().contains("SIGINT"));
}

#[test]
fn required_devices_must_be_there() {
    let mut bed = with_driver("gpus=2");
    let status = |bed: &Bed, list| bed.tool(&["doctor", "--require", list]).code;
    for (list, expected) in [
        ("gpu:1,good:0", 0),
        ("!gpu", 0),
        ("gpu:2", 1),
        ("cpu,tpu", 1),
        ("gpu,!bad", 1),
        ("uuid:x", 1),
    ] {
        assert_eq!(status(&bed, list), Some(expected), "{list}");
    }
    let report = Report::new(bed.set("OCL_ICD_VISIBLE_DEVICES", "cpu").tool(&[
        "doctor",
        "--json",
        "--require=gpu",
    ]));
    report.finding("required-missing", &["gpu is required"]);
}

#[test]
fn layers() {
    assert!(new_bed().layer("top", "").doctor().0["layers"][0]["message"] == "loaded, layer top");
    assert_cured(new_bed().layer("fine", "").layer("top", "api=7"), "layer-error", &["version 7"]);
    assert_cured(new_bed().layer("top", "hide=clGetLayerInfo"), "not-a-layer", &[]);
    let bed = new_bed();
    bed.entry("system/top.lay", bed.fake("top", "on_init=crash"));
    assert_cured(&bed, "crash", &["top.lay", "SIGSEGV"]);
}

#[test]
fn variables_that_leave_nothing() {
    assert_cured(new_bed().set("OCL_ICD_VISIBLE_DEVICES", "gpu"), "devices-hidden", &[]);
    assert_cured(new_bed().set("OCL_ICD_DEFAULT_PLATFORM", "4"), "no-default-platform", &[]);
    assert_eq!(
        new_bed().set("OCL_ICD_PLATFORM_SORT", "none").doctor().0["variables"]["OCL_ICD_PLATFORM_SORT"],
        "none"
    );
}
