//! `compare`, between PoCL and Oclgrind.

use super::*;

const COMPARE: &str = "ocl-loader compare --devices pocl:0 --with oclgrind:0";

fn with_two_drivers(name: &str) -> Bed {
    let bed = scenario(name);
    bed.copy("kernels.cl", kernel_file("compared.cl"));
    bed.register("pocl", POCL).register("oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so");
    bed
}

/// Compares a program that launches these kernels in turn.
#[track_caller]
fn expect_of(bed: &Bed, kernels: &str, options: &str, status: i32, parts: &[&str]) -> Outcome {
    expect(bed, &format!("KERNELS={kernels} {COMPARE} {options} -- ./app"), status, parts)
}

#[test]
fn the_first_kernel_that_differs_is_named_and_saved() {
    let bed = with_two_drivers("named_kernels");
    let kernels = ["count,late"; 4].join(",");
    expect_of(&bed, &kernels, "", 0, &["0 differing kernels", "6 identical"]);
    let found = [
        "kernel late, launch 3",
        "1 of 256 values differ, first out[77]",
        "120 on Oclgrind",
        "in named_kernels",
        "captures/late-3",
        "no other driver has a device",
    ];
    let line = format!("KERNELS={kernels} ocl-loader compare --devices pocl:0 --every -- ./app");
    expect(&bed, &line, 1, &found);
    assert_replays(&bed, "captures/late-3");
    expect(&bed, "ocl-loader replay --devices oclgrind:0 captures/late-3", 1, &["out[77]"]);
    assert_eq!(names_in(&bed, "temporary"), [""; 0]);
}

#[test]
fn rounding_passes_also_in_the_reproducer_and_huge_values_excuse_nothing() {
    let bed = with_two_drivers("named_kernels");
    expect_of(&bed, "rounded", "", 0, &["1 within the tolerance"]);
    expect_of(&bed, "rounded", "--tolerance 0", 1, &["1 differing kernel"]);
    expect(
        &bed,
        &format!("{} Oclgrind", reproduce("captures/rounded-1")),
        0,
        &["Oclgrind", "match"],
    );
    expect_of(&bed, "beside_huge", "", 1, &["1 of 256 values differ", "-7.0 on Oclgrind"]);
    let line = format!("{} Oclgrind", reproduce("captures/beside_huge-1"));
    expect(&bed, &line, 1, &["number 0 is -7, and was 1"]);
}

#[test]
fn clang_tells_the_types_behind_typedefs_and_structures() {
    let bed = with_two_drivers("named_kernels");
    expect_of(&bed, "rounded_typedef,rounded_hits", "", 0, &["2 within the tolerance"]);
    expect_of(&bed, "other_hit", "", 1, &["first out[9].id"]);
    expect(&bed, "KERNELS=rounded_typedef ocl-loader capture -o captures -- ./app", 0, &[]);
    let load = |launch: &str| {
        format!(
            "/usr/bin/python3 -c \"import numpy; print(numpy.load('captures/{launch}/0-out.after.npy')[9])\""
        )
    };
    expect(&bed, &load("rounded_typedef-1"), 0, &["10.5"]);
    expect(&bed, &load("other_hit-1"), 0, &["(1, 1.5, 0, 2)"]);
}

#[test]
fn bytes_of_an_unknown_type_give_no_verdict_until_it_is_stated() {
    let bed = with_two_drivers("named_kernels");
    let floats = "as floats, all would be within the tolerance, such as 1.5 and 1.50001";
    let hint = "declared uchar*, is not known; state it, as in --type out=float";
    expect_of(&bed, "rounded_bytes", "", 3, &["undecided: kernel rounded_bytes", floats, hint]);
    expect_of(&bed, "rounded_bytes", "--type out=float", 0, &["1 within the tolerance"]);
    expect_of(&bed, "pixels", "", 3, &["16 of 1024 bytes differ, first byte 0 of out", "255 on"]);
    expect_of(&bed, "pixels", "--type pixels:0=uchar", 1, &["16 of 1024 values differ"]);
    // The saved launch keeps the type.
    expect(&bed, "ocl-loader replay --devices oclgrind:0 captures/pixels-1", 1, &["out[0]"]);
}

#[test]
fn a_replay_and_the_reproducer_do_not_guess_a_type_either() {
    let bed = with_two_drivers("named_kernels");
    expect(&bed, "KERNELS=pixels ocl-loader capture --devices pocl:0 -o c -- ./app", 0, &[]);
    let replay = "ocl-loader replay --devices oclgrind:0 c";
    expect(&bed, replay, 3, &["may both be right", "--type out=float"]);
    expect(&bed, &format!("{replay} --type uchar=uchar"), 1, &["the results differ"]);
    expect(&bed, &format!("{replay} --type typo=float"), 2, &["typo, which is no argument"]);
    expect(&bed, &format!("{replay} --type out=flaot"), 2, &["`flaot` is no number"]);
    expect(&bed, &format!("{} Oclgrind", reproduce("c/pixels-1")), 3, &["unknown type"]);
}

#[test]
fn a_difference_that_rounding_may_explain_gives_no_verdict() {
    let bed = with_two_drivers("named_kernels");
    for (kernels, option) in [
        ("thousands,cancelled", "--absolute-tolerance 0.01"),
        ("rounded_pixels", "--absolute-tolerance 1"),
    ] {
        expect_of(&bed, kernels, "", 3, &["no verdict", &format!("{option} accepts that")]);
        expect_of(&bed, kernels, option, 0, &["1 within the tolerance"]);
    }
    // With no large inputs, nothing can have cancelled.
    expect_of(&bed, "cancelled", "", 1, &["1 differing kernel"]);
}

#[test]
fn results_that_vary_on_one_device_are_a_difference() {
    let bed = with_two_drivers("named_kernels");
    for devices in ["pocl:0 --with oclgrind:0", "oclgrind:0 --with pocl:0"] {
        let line = format!("KERNELS=varies ocl-loader compare --json -o out --devices {devices}");
        expect(&bed, &format!("{line} -- ./app"), 1, &[]);
        let report: Value = serde_json::from_slice(&fs::read(bed.path("out")).unwrap()).unwrap();
        let (found, varies) =
            (&report["differing"][0], &report["differing"][0]["differences"][0]["varies"]);
        assert_eq!(varies["device"]["platform"], "Portable Computing Language");
        assert_ne!(varies["expected"], varies["actual"]);
        assert!(bed.path(found["folder"].as_str().unwrap()).is_dir());
    }
    expect_of(&bed, "varies", "", 1, &["it varies from run to run, only on pthread", "in another"]);
    let on_both = "KERNELS=varies ocl-loader compare --devices pocl:0 --with pocl:0 -- ./app";
    expect(&bed, on_both, 3, &["vary from run to run on both devices"]);
}

#[test]
fn the_fourth_lane_of_a_vector_of_three_gives_no_verdict_until_the_type_is_stated() {
    let bed = with_two_drivers("named_kernels");
    expect_of(&bed, "packed", "", 3, &["only the fourth lanes differ", "100.0 on Oclgrind"]);
    expect_of(&bed, "packed", "--type 0=float", 1, &["first out[3]"]);
    expect_of(&bed, "packed", "--type 0=float3", 0, &["0 differing kernels"]);
    expect(&bed, "KERNELS=packed ocl-loader capture --devices pocl:0 -o c -- ./app", 0, &[]);
    expect(&bed, &format!("{} Oclgrind", reproduce("c/packed-1")), 3, &["only padding"]);
}

#[test]
fn a_comparison_of_a_device_with_itself_says_so() {
    let bed = with_two_drivers("grow_once");
    let line = "ocl-loader compare --devices pocl:0 --with pocl:0 -- ./app";
    expect(&bed, line, 0, &["note: both sides ran on the same kind of device"]);
}

#[test]
fn native_functions_are_named_with_a_difference() {
    let bed = with_two_drivers("named_kernels");
    expect_of(&bed, "fast", "", 1, &["its program uses native_sqrt, whose precision"]);
}

#[test]
fn what_was_not_compared_never_passes_for_equal() {
    let bed = with_two_drivers("named_kernels");
    for (option, status, verdict, parts) in [
        ("--kernel count", 0, "same", ["0 differing kernels", "1 identical"]),
        ("--kernel reordered", 3, "incomplete", ["in another order", "1 undecided"]),
        (
            "--kernel count,typo",
            3,
            "incomplete",
            ["not everything was compared", "no launch of typo"],
        ),
        ("--limit 1k", 3, "incomplete", ["not compared: count", "nothing was compared"]),
    ] {
        expect_of(&bed, "count,reordered", option, status, &parts);
        let members =
            [format!(r#""verdict": "{verdict}""#), format!(r#""complete": {}"#, status == 0)];
        let members = members.each_ref().map(String::as_str);
        expect_of(&bed, "count,reordered", &format!("{option} --json"), status, &members);
    }
    let line = format!("SCENARIO=no_memory {COMPARE} -- ./app");
    expect(&bed, &line, 3, &["no buffer or image", "nothing was compared"]);
}

#[test]
fn a_kernel_that_the_second_driver_cannot_run_does_not_differ() {
    let bed = with_two_drivers("named_kernels");
    bed.write("kernels.cl", "kernel void odd(global int *a) { __sync_fetch_and_add(a, 5); }");
    expect_of(
        &bed,
        "odd",
        "",
        3,
        &["odd, launch 1: the kernel uses something that Oclgrind lacks"],
    );
    edit(
        &bed,
        "kernels.cl",
        "kernel",
        "#if __OPENCL_VERSION__ == 120\n#error here\n#endif\nkernel",
    );
    expect_of(&bed, "odd", "", 3, &["not compared: odd, launch 1: the build failed", "here"]);
}

#[test]
fn the_precision_of_linear_filtering_gives_no_verdict() {
    let bed = with_two_drivers("filters");
    let verdicts = [
        "undecided: kernel given_filter",
        "undecided: kernel own_filter",
        "the results agree without linear filtering",
        "difference: kernel wrong_filter",
    ];
    expect(&bed, &format!("{COMPARE} -- ./app"), 1, &verdicts);
}

#[test]
fn a_replay_says_when_only_the_order_differs() {
    let bed = with_two_drivers("named_kernels");
    expect(&bed, "KERNELS=reordered ocl-loader capture --devices pocl:0 -o c -- ./app", 0, &[]);
    edit(&bed, "c/reordered-1/program.cl", "63 - I : I", "0 : 63 - I");
    expect(&bed, "ocl-loader replay c", 3, &["the same values in another order"]);
    edit(&bed, "c/reordered-1/program.cl", "63 - I", "99 - I");
    expect(&bed, "ocl-loader replay c", 1, &["the results differ"]);
}

#[test]
fn oclgrind_takes_launches_that_pass_its_usual_limits() {
    let bed = with_two_drivers("past_oclgrinds_limits");
    expect(&bed, &format!("{COMPARE} -- ./app"), 0, &["1 identical"]);
}

#[test]
fn a_selector_that_matches_nothing_is_answered_with_the_devices() {
    let bed = with_two_drivers("grow_once");
    expect(&bed, "ocl-loader capture --devices pocl:0 -o c -- ./app", 0, &[]);
    for (line, option, status) in [
        ("compare --with typo -- ./app", "--with", 2),
        ("replay c --devices typo", "--devices", 2),
        ("replay c --devices oclgrind:0,typo", "--devices", 0),
    ] {
        let complaint = format!("{option}: nothing matches typo; the devices are: 0:0 ");
        let parts = [&*complaint, "; 1:0 ", "Oclgrind Simulator"];
        expect(&bed, &format!("ocl-loader {line}"), status, &parts);
    }
    expect(&bed, "ocl-loader replay c --devices '!0:0,!1:0'", 2, &["leaves no device of: 0:0 "]);
}

#[test]
fn every_report_names_a_driver_that_did_not_load() {
    let bed = with_two_drivers("grow_once");
    bed.register("lost", "/absent/liblost.so");
    let program = "--devices pocl:0,lost:0 -- ./app";
    for command in ["check -o", "trace -o", "profile -o", "capture -o c --report", "compare -o"] {
        for (format, part) in [("", "a driver did not load"), ("--json", "_not_loaded\": ")] {
            expect(&bed, &format!("ocl-loader {command} out {format} {program}"), 0, &[]);
            let report = fs::read_to_string(bed.path("out")).unwrap();
            assert_has(&report, &[part, "lost.icd -> /absent/liblost.so"]);
            assert!(!report.contains("pocl.icd") && !report.contains("oclgrind.icd"), "{report}");
        }
    }
    // The program does not need it here, but the second device may have been on it.
    let line = "ocl-loader compare --devices pocl:0 -o out -- ./app 2>/dev/null; cat out";
    expect(&bed, line, 0, &["liblost.so"]);
    expect(&bed, "ocl-loader compare --with lost:0 -- ./app", 2, &["liblost.so"]);
    let unwanted = expect(&bed, "ocl-loader check --devices pocl:0 -- ./app", 0, &[]);
    assert!(!unwanted.stderr.contains("liblost"), "{}", unwanted.stderr);
}
