//! The rules for single calls: a faulty and a correct program for each.

use crate::check::rules_in;
use crate::inspected::*;
use crate::scenarios::with_scenario;
use crate::tool::*;
use ocl_loader_model::api::*;
use ocl_loader_model::rule::Rule;

const CLIENT: &str = "rules.c";

/// A bed on PoCL whose `./app` is that client.
fn rules_bed() -> Bed {
    with_scenario(CLIENT, "")
}

/// Runs the correct and the faulty form of a scenario, and gives the one finding of the faulty one.
#[track_caller]
pub fn finding_of(bed: &mut Bed, rule: &str, scenario: &str) -> Value {
    bed.set("SCENARIO", scenario);
    let (outcome, report) = inspect_json(bed.unset("FAULTY"), "check");
    assert_eq!(
        (outcome.code, rules_in(&report)),
        (Some(0), vec![]),
        "{scenario}: {}",
        report["errors"]
    );
    let (_, report) = inspect_json(bed.set("FAULTY", "1"), "check");
    assert_eq!(rules_in(&report), [rule], "{scenario}: {}", report["errors"]);
    let finding = report["errors"].get(0).unwrap_or(&report["warnings"][0]);
    assert!(finding["stack"].as_array().unwrap().iter().any(|frame| frame["function"] == "main"));
    finding.clone()
}

/// A row is a rule, a part of the cause, and a scenario.
#[track_caller]
pub fn assert_rows(rows: &[(&str, &str, &str)]) {
    let mut bed = rules_bed();
    for (rule, cause, scenario) in rows {
        let finding = finding_of(&mut bed, rule, scenario);
        assert!(finding["cause"].as_str().unwrap().contains(cause), "{scenario}: {finding}");
    }
}

#[test]
fn the_page_lists_each_rule_once() {
    let page = fs::read_to_string(built::source_root().join("docs/rules.md")).unwrap();
    let mut listed =
        Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()));
    let mut all = Vec::from_iter(Rule::ALL.iter().map(|rule| rule.identifier()));
    listed.sort();
    all.sort();
    assert_eq!(listed, all);
}

#[test]
#[rustfmt::skip]
fn any_call() {
    assert_rows(&[
        ("failed-call", "not from a map", "unmap_of_other_pointer"),
        ("null-handle", "`kernel` is NULL", "null_kernel"),
        ("wait-list", "its length is 1", "wait_list_of_null"),
        ("wait-list", "must be NULL", "empty_wait_list_not_null"),
        ("answer-size", "room for 2", "small_answer"),
        ("mixed-contexts", "`queue` and `buffer`", "buffer_of_other_context"),
        ("mixed-contexts", "`queue` and `waits`", "event_of_other_context"),
        ("mixed-contexts", "another context", "argument_of_other_context"),
    ]);
}

#[test]
#[rustfmt::skip]
fn events() {
    assert_rows(&[
        ("null-handle", "user event, which has no queue", "queue_of_user_event"),
        ("user-event", "only once", "user_event_set_twice"),
        ("user-event", "the status is 1", "user_event_set_to_running"),
        ("cancelled-command", "a user event to -5", "cancelled_command"),
        ("profiling-info", "without CL_QUEUE_PROFILING_ENABLE", "times_without_profiling"),
        ("profiling-info", "user event", "times_of_user_event"),
    ]);
}

#[test]
fn the_status_of_a_cancelled_command_is_not_read_as_an_error_code() {
    let (outcome, text) =
        inspect(&with_scenario(CLIENT, "cancelled_with_minus_one"), "check -- ./app");
    assert!(text.contains("[cancelled-command]") && !text.contains("DEVICE_NOT_FOUND"), "{text}");
    outcome.ok();
}

#[test]
#[rustfmt::skip]
fn programs_and_arguments() {
    assert_rows(&[
        ("build-failed", "does not compile", "syntax_error"),
        ("kernel-name", "no kernel gorw; it has: grow", "misspelled_kernel"),
        ("kernels-attached", "kernel", "build_with_a_kernel"),
        ("argument-index", "the kernel has 2", "argument_past_last"),
        ("argument-size", "argument 1 (int amount) takes 4 bytes, but was given 2", "argument_too_small"),
        ("argument-size", "was given 8", "argument_too_large"),
        ("argument-value", "needs a value", "argument_without_value"),
        ("argument-value", "is local memory", "value_for_local_memory"),
        ("argument-value", "takes a buffer", "image_for_buffer"),
        ("argument-value", "takes an image", "buffer_for_image"),
        ("argument-value", "was given an image1d_t", "image_of_other_type"),
        ("image-access", "is read_only, but the image was made with CL_MEM_WRITE_ONLY", "write_only_image_read"),
        ("argument-unset", "argument 0 (int* numbers) is not set", "argument_not_set"),
    ]);
}

#[test]
#[rustfmt::skip]
fn launches() {
    assert_rows(&[
        ("work-dimension", "work_dim is 0", "no_dimension"),
        ("work-group-size", "4096 more than the device's limit of 4096", "group_too_large"),
        ("work-group-size", "128x64 has 8192 items, 4096 more", "flat_group_too_large"),
        ("work-group-divisor", "global size 100 in dimension 0 is no multiple of the local size 7", "group_no_divisor"),
        ("work-group-required", "4x1x1", "group_not_as_required"),
    ]);
}

#[test]
#[rustfmt::skip]
fn allocations() {
    assert_rows(&[
        ("allocation-size", "more than the limit of", "huge_buffer"),
        ("allocation-size", "0 bytes", "empty_svm"),
        ("allocation-alignment", "is 24", "alignment_no_power_of_two"),
        ("allocation-failed", "alignment", "huge_alignment"),
        ("memory-flags", "CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY exclude", "read_only_and_write_only"),
        ("memory-flags", "`buffer` was made with CL_MEM_READ_ONLY", "sub_buffer_with_more_rights"),
        ("memory-flags", "needs CL_MEM_SVM_FINE_GRAIN_BUFFER", "atomics_without_fine_grain"),
        ("host-pointer", "host_ptr is given without", "host_pointer_without_flag"),
        ("sub-buffer-alignment", "starts at byte 4", "misaligned_sub_buffer"),
        ("sub-buffer-parent", "a sub-buffer itself", "sub_buffer_of_sub_buffer"),
        ("transfer-range", "1 bytes past", "sub_buffer_past_end"),
    ]);
}

#[test]
#[rustfmt::skip]
fn images() {
    assert_rows(&[
        ("image-format", "use CL_RGBA", "three_channels"),
        ("image-format", "does not list CL_INTENSITY with CL_SNORM_INT8", "unlisted_format"),
        ("image-format", "the destination CL_RGBA with CL_SIGNED_INT32", "copy_between_formats"),
        ("image-size", "width of 1048576", "image_too_wide"),
        ("pitch", "at least 64", "image_pitch_too_small"),
        ("pitch", "without a host_ptr", "pitch_without_pixels"),
        ("pitch", "must be 0 for a 1D or 2D image", "slice_pitch_of_flat_image"),
        ("transfer-range", "reaches 5x2x1, and `image` is only 4x2x1", "region_past_image"),
        ("transfer-range", "has a 0", "empty_region"),
    ]);
}

#[test]
fn asking_for_a_valid_image_format_is_a_probe() {
    let mut bed = rules_bed();
    for (scenario, is_probe) in [("unlisted_format", true), ("three_channels", false)] {
        let (outcome, _) = inspect_json(bed.set("SCENARIO", scenario).set("FAULTY", "1"), "check");
        assert_eq!(outcome.code, Some(if is_probe { 0 } else { 1 }), "{scenario}");
    }
}

#[test]
#[rustfmt::skip]
fn transfers() {
    assert_rows(&[
        ("transfer-range", "from byte 1000 to 1100 ends 76 bytes past `buffer`, which has 1024", "read_past_end"),
        ("transfer-range", "4 bytes past `dst_buffer`", "copy_past_end"),
        ("transfer-range", "to 1032 ends 8 bytes past", "rectangle_past_end"),
        ("pitch", "at least 8", "rectangle_pitch_too_small"),
        ("host-pointer", "is NULL", "read_into_null"),
        ("host-access", "CL_MEM_HOST_WRITE_ONLY", "read_of_host_write_only"),
        ("memory-flags", "CL_MAP_READ and CL_MAP_WRITE_INVALIDATE_REGION", "map_to_read_and_invalidate"),
        ("map-overlap", "mapped for writing already", "overlapping_maps"),
        ("copy-overlap", "overlap", "overlapping_copy"),
        ("fill-pattern", "multiples", "fill_at_odd_offset"),
        ("fill-pattern", "power of two", "pattern_no_power_of_two"),
    ]);
}

/// PoCL does what it is asked, while a layer reports less. A row starts with that layer's answers.
#[test]
#[rustfmt::skip]
fn what_a_driver_lets_pass_is_an_error_all_the_same() {
    for (query, answer, rule, scenario) in [
        (CL_KERNEL_WORK_GROUP_SIZE, "8", "work-group-size", "group_of_16"),
        (CL_DEVICE_LOCAL_MEM_SIZE, "1024", "local-memory", "much_local_memory"),
        (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, "1024", "constant-memory", "much_constant_memory"),
        (CL_DEVICE_MAX_MEM_ALLOC_SIZE, "1048576", "allocation-size", "buffer_past_one_mebibyte"),
        (CL_DEVICE_MEM_BASE_ADDR_ALIGN, "4096", "sub-buffer-alignment", "sub_buffer_at_128"),
        (CL_DEVICE_IMAGE2D_MAX_HEIGHT, "2", "image-size", "image_of_three_rows"),
        (CL_DEVICE_VERSION, "OpenCL 1.2", "global-size", "no_work_items"),
        (CL_PLATFORM_VERSION, "OpenCL 1.2", "unsupported-function", "queue_with_properties"),
        (CL_DEVICE_SVM_CAPABILITIES, "1", "unsupported-feature", "fine_grained_svm"),
        (CL_DEVICE_QUEUE_PROPERTIES, "2", "unsupported-feature", "out_of_order_queue"),
        (CL_DEVICE_VERSION, "OpenCL 1.2", "language-version", "opencl_c_3"),
    ] {
        let mut bed = rules_bed();
        bed.layer("modest", &format!("quiet;modest;answer_{query:x}={answer}"));
        assert_eq!(finding_of(&mut bed, rule, scenario)["kind"], "portability", "{scenario}");
    }
}

#[test]
fn rusticl_lets_a_large_work_group_pass() {
    let mut bed = rules_bed();
    bed.set("OCL_ICD_VENDORS", "libRusticlOpenCL.so.1");
    assert_eq!(
        finding_of(&mut bed, "work-group-size", "twice_the_kernels_limit")["kind"],
        "portability"
    );
}

/// No kernel crashes on a CPU without taking the process along, so a layer acts as a GPU's driver does.
#[test]
fn failures_on_the_device() {
    for (settings, rule, cause) in [
        (
            format!("modest;answer_{CL_EVENT_COMMAND_EXECUTION_STATUS:x}=-5"),
            "failed-command",
            "its status is -5",
        ),
        (format!("finish_error={CL_OUT_OF_RESOURCES}"), "kernel-crashed", "these ran: grow"),
    ] {
        let mut bed = with_app("set_arguments(); launch(8, 0, &event); clFinish(queue)");
        assert_eq!(rules_in(&inspect_json(&bed, "check").1), [""; 0]);
        let (_, report) = inspect_json(bed.layer("gpu", &format!("quiet;{settings}")), "check");
        assert_eq!(rules_in(&report), [rule], "{report}");
        assert_has(report["errors"][0]["cause"].as_str().unwrap(), &[cause]);
    }
}
