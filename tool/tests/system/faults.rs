//! The faults that drivers accept, each with its correct twin, and the guards that find them.

use crate::inspected::*;
use crate::prelude::*;
use crate::tool::*;

const RUSTICL: &str = "libRusticlOpenCL.so.1";

fn build_client(bed: &Bed, name: &str) {
    let source = built::source_root().join(format!("tool/tests/clients/{name}.c"));
    bed.execute(bed.command("cc").args(["-g", "-w", "-o", name]).arg(source).arg(ocl_icd())).ok();
}

fn faults_on(driver: &str) -> Bed {
    let mut bed = pocl_bed();
    bed.set("OCL_ICD_VENDORS", driver);
    build_client(&bed, "faults");
    bed
}

/// PoCL under a layer that makes it pass for NVIDIA's driver.
fn faults_on_posing_nvidia() -> Bed {
    let mut bed = faults_on(POCL);
    let source = built::source_root().join("tool/tests/clients/pose_as_nvidia.c");
    bed.execute(bed.command("cc").args(["-shared", "-fPIC", "-o", "gpu.so"]).arg(source)).ok();
    bed.set("OPENCL_LAYERS", "@/gpu.so");
    bed
}

fn check(bed: &Bed, arguments: &str) -> Value {
    serde_json::from_str(&inspect(bed, &format!("check --json -- ./faults {arguments}")).1).unwrap()
}

/// Each case is a name, and the one finding as "severity rule kernel: words of its cause".
#[track_caller]
fn assert_found(bed: &Bed, cases: &[(&str, &str)]) {
    for (name, expected) in cases {
        let ((heading, words), report) = (expected.split_once(": ").unwrap(), check(bed, name));
        let mut found = Vec::new();
        for severity in ["error", "warning"] {
            for finding in report[format!("{severity}s")].as_array().unwrap() {
                let [rule, kernel] =
                    ["rule", "kernel"].map(|key| finding[key].as_str().unwrap_or("-"));
                found.push(format!("{severity} {rule} {kernel}"));
                assert_has(finding["cause"].as_str().unwrap(), &[words]);
                assert_has(&finding["stack"].to_string(), &[&format!("\"{name}\"")]);
            }
        }
        assert_eq!(found, [heading], "{name}");
        let twin = check(bed, &format!("{name} fixed"));
        assert_eq!(
            json!([twin["errors"], twin["warnings"], twin["status"]]),
            json!([[], [], 0]),
            "{name}"
        );
    }
}

const OVERRUNS: [(&str, &str); 8] = [
    ("one_byte_past", "error buffer-overrun poke: 1 byte past the end of argument 0 (char* out)"),
    ("far_past", "error buffer-overrun poke: 9000 bytes past the end"),
    ("past_hidden_buffer", "error buffer-overrun poke: 3 bytes past the end"),
    ("past_last_sub_buffer", "error buffer-overrun poke: 5 bytes past the end"),
    ("past_among_innocents", "error buffer-overrun idle: or else kernel poke has done that"),
    ("past_from_binary", "error buffer-overrun poke: 1 byte past the end of argument 0"),
    ("past_then_crash", "error buffer-overrun poke: 1 byte past the end"),
    ("past_then_release", "error buffer-overrun poke: 1 byte past the end"),
];

#[test]
fn an_overrun_names_the_kernels_that_can_have_done_it() {
    let bed = faults_on(POCL);
    assert_found(&bed, &OVERRUNS);
    assert_found(
        &bed,
        &[
            (
                "past_when_swapped",
                "error buffer-overrun copy: past the end of argument 2 (char* out),",
            ),
            ("past_behind_user_event", "error buffer-overrun poke: 1 byte past the end"),
            ("past_out_of_order", "error buffer-overrun poke: 1 byte past the end"),
            ("past_block", "error buffer-overrun poke: whose SVM block has 4096 bytes"),
            ("past_with_properties", "error buffer-overrun poke: 1 byte past the end"),
            ("past_higher_part", "error buffer-overrun copy: 5 bytes past the end of argument 2"),
            ("past_block_from_its_end", "error buffer-overrun poke: 2 bytes past the end"),
            ("past_buffer_over_block", "error buffer-overrun poke: or else another kernel"),
            (
                "past_block_reached_indirectly",
                "error buffer-overrun idle: or else another kernel that can reach this memory",
            ),
            ("past_then_callback", "error buffer-overrun poke: 1 byte past the end"),
            (
                "past_with_unseen_function",
                "error buffer-overrun poke: or else a command that is not seen",
            ),
            ("past_in_place", "error buffer-overrun copy: past the end of argument 2 (char* out),"),
            ("copy_past_block", "error buffer-overrun -: writes 8 bytes past the end"),
        ],
    );
    assert_has(&check(&bed, "far_past")["errors"][0]["created"].to_string(), &["new_buffer"]);
}

#[test]
fn a_kernel_that_only_reads_is_not_blamed_for_one_that_runs_beside_it() {
    let errors = &check(&faults_on(POCL), "past_beside_reader")["errors"];
    assert_eq!((errors.as_array().unwrap().len(), &errors[0]["kernel"]), (1, &json!("poke")));
}

#[test]
fn overruns_are_found_on_rusticl_too() {
    assert_found(&faults_on(RUSTICL), &OVERRUNS);
}

#[test]
fn a_work_group_that_nvidia_runs_is_not_held_to_its_nominal_limit() {
    let bed = faults_on_posing_nvidia();
    build(
        &bed,
        r#"const char *source = "kernel void k() {}";
        cl_program other = clCreateProgramWithSource(context, 1, &source, 0, 0);
        clBuildProgram(other, 0, 0, 0, 0, 0);
        kernel = clCreateKernel(other, "k", 0);
        assert(!launch(1024, 1024, 0) && launch(8192, 8192, 0) && !clFinish(queue))"#,
    );
    let errors = &inspect_json(&bed, "check").1["errors"];
    assert_eq!(errors.as_array().unwrap().len(), 1, "{errors}");
    assert_has(errors[0]["cause"].as_str().unwrap(), &["size 8192"]);
}

#[test]
fn memory_that_must_not_be_touched_is_watched() {
    assert_found(
        &faults_on(POCL),
        &[
            ("launch_while_mapped", "error use-while-mapped peek: mapped for writing"),
            ("write_to_read_mapping", "error read-mapping-written -: only CL_MAP_READ"),
        ],
    );
}

#[test]
fn order_is_judged_by_what_the_program_has_asked_for() {
    assert_found(
        &faults_on(POCL),
        &[
            ("two_queues", "error unordered-commands -: writes bytes 63 to 127"),
            ("after_many_pieces", "error unordered-commands -: writes bytes 3 to 4"),
            ("image_and_its_buffer", "error unordered-commands -: reads bytes 60 to 68"),
            (
                "kernels_out_of_order",
                "warning unordered-commands peek: if the kernel touches those bytes",
            ),
            ("source_changed", "error host-memory-changed -: has changed the source"),
            ("source_freed", "error host-memory-changed -: has freed the source"),
            ("result_not_awaited", "error result-not-awaited -: yet to deliver"),
            ("free_while_pending", "error free-while-pending -: kernel poke uses this block"),
            ("unflushed_queue", "warning unflushed-queue -: queue1, which has not been flushed"),
            ("argument_race", "warning argument-race poke: has set argument 1"),
        ],
    );
}

#[test]
fn a_hang_shows_the_kernels_in_flight_and_what_was_awaited() {
    assert_has(
        &inspect(&faults_on(POCL), "check -- ./faults hang").1,
        &[
            "in flight: kernel poke, launched once",
            "was in clFinish",
            "waiting for kernel poke, enqueued at",
            "a user event that was never set",
        ],
    );
}

#[test]
fn a_flush_that_is_the_first_call_of_another_thread_is_no_error() {
    for driver in [POCL, RUSTICL] {
        let report = check(&faults_on(driver), "flushed_elsewhere");
        assert_eq!(json!([report["errors"], report["status"]]), json!([[], 0]), "{driver}");
    }
}

#[test]
fn memory_without_guards_is_named() {
    let bed = faults_on(POCL);
    assert_has(
        &inspect(&bed, "check -- ./faults lent_memory").1,
        &["unguarded: 1 memory object: with CL_MEM_USE_HOST_PTR", "argument 0 of kernel poke"],
    );
    assert_eq!(check(&bed, "lent_memory")["unguarded"][0]["created"][0]["function"], "lent_memory");
    assert_eq!(check(&bed, "lent_memory fixed")["unguarded"], json!([]));
    assert_eq!(check(&bed, "past_higher_part fixed")["unguarded"][0]["reason"], "sub-buffer");
    assert_eq!(
        check(&bed, "past_block_reached_indirectly fixed")["unguarded"][0]["reason"],
        "indirect"
    );
    assert_eq!(check(&bed, "first_launch_held_back")["unguarded"][0]["reason"], "held-back");
}

#[test]
fn a_program_cannot_tell_that_its_memory_has_guards() {
    for driver in [POCL, RUSTICL] {
        let bed = faults_on(driver);
        build_client(&bed, "guarded");
        let plain = bed.execute(&mut bed.command("./guarded")).ok();
        assert_has(&plain.stdout, &["pixel 0"]);
        assert_eq!(inspect(&bed, "check -- ./guarded").0.stdout, plain.stdout, "{driver}");
    }
}
