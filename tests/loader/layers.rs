//! Layers. A fake layer prints its name when `clFinish` passes through it.

use crate::prelude::*;

#[track_caller]
fn chain(bed: &Bed) -> String {
    bed.driver("a", "").run(|cl| assert_eq!(cl.finish(cl.object()), CL_SUCCESS)).lines()
}

#[test]
fn files_load_by_name_then_the_list_and_the_last_is_called_first() {
    let mut bed = Bed::default();
    bed.entry("layers/2.lay", bed.fake("second", ""));
    bed.entry("layers/1.lay", bed.fake("first", ""));
    assert_eq!(chain(bed.layer("third", "").layer("fourth", "")), "fourth; third; second; first");
}

#[test]
fn each_layer_is_started_in_the_newest_way_that_it_has() {
    let mut bed = Bed::default();
    bed.layer("old", "trace; hide=clInitLayerWithProperties").layer("new", "trace");
    assert_eq!(
        chain(&bed),
        "old old-init with 1; new new-init with 1; new; old; new deinit with 1"
    );
}

#[test]
fn they_stop_outermost_first_while_drivers_work() {
    let mut bed = Bed::default();
    bed.layer("in", "trace; quiet").layer("out", "trace; quiet");
    assert!(chain(&bed).ends_with("out deinit with 1; in deinit with 1"));
}

#[test]
fn legacy_termination_starts_them_the_old_way_and_never_stops_them() {
    let mut bed = Bed::default();
    bed.layer("both", "trace; quiet").layer("new", "trace; quiet; hide=clInitLayer");
    assert_eq!(
        chain(bed.set("OCL_ICD_FORCE_LEGACY_TERMINATION", "1")),
        "both old-init with 1; new new-init with 1"
    );
}

#[test]
fn they_load_without_a_driver() {
    assert_eq!(
        Bed::default().layer("top", "trace").platforms(),
        "top new-init with 0; ; top deinit with 0"
    );
}

#[test]
fn one_that_fails_is_skipped() {
    for settings in [
        "api=99",
        "error=-5",
        "hide=clGetLayerInfo",
        "hide=clInitLayer; hide=clInitLayerWithProperties",
    ] {
        let mut bed = Bed::default();
        bed.entry("layers/gone.lay", "/no/such.so");
        assert_eq!(
            chain(bed.layer("in", "").layer("bad", settings).layer("out", "")),
            "out; in",
            "{settings}"
        );
    }
}

#[test]
fn one_named_twice_loads_once() {
    let mut bed = Bed::default();
    bed.layer("top", "").layer("top", "");
    bed.entry("layers/top.lay", bed.path("top.so"));
    assert_eq!(chain(&bed), "top");
}

#[test]
fn name_and_deinit_are_optional() {
    assert_eq!(chain(Bed::default().layer("top", "no_name; hide=clDeinitLayer")), "top");
}

#[test]
fn a_table_may_be_shorter_or_longer_than_ours() {
    assert_eq!(
        chain(Bed::default().layer("short", "entries=10").layer("long", "entries=400")),
        "long"
    );
}

#[test]
fn the_table_below_is_complete() {
    assert_eq!(
        chain(Bed::default().layer("in", "checks_target; entries=0").layer("out", "checks_target")),
        "out"
    );
}

#[test]
fn a_hook_that_was_bound_to_the_loader_does_not_loop() {
    assert_eq!(chain(Bed::default().layer("in", "").layer("out", "bound; hide=clFinish")), "in");
}

#[test]
fn a_first_call_with_a_null_platform_passes_through_them() {
    let mut bed = Bed::default();
    bed.layer("top", "renames")
        .driver("a", "")
        .run(|cl| assert_eq!(cl.platform_name(cl_platform_id::NULL), "top"));
}

#[test]
#[cfg(unix)]
fn one_may_be_named_like_a_loader() {
    let settings =
        "soname=libOpenCLTraceLayer.so; hide=clIcdGetPlatformIDsKHR; hide=clCreateFromGLBuffer";
    assert_eq!(chain(Bed::default().layer("top", settings)), "top");
}
