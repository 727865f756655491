//! `compare`, between PoCL and Oclgrind.

use super::*;

const WITH_OCLGRIND: &str = "ocl-loader compare --devices pocl:0 --with oclgrind:0";

fn with_two_drivers(body: &str) -> Bed {
    let bed = app(body);
    bed.register("pocl", POCL).register("oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so");
    bed
}

#[test]
fn compare_names_and_saves_the_first_kernel_that_differs() {
    let bed = with_two_drivers(
        r#"set_arguments(); launch(256, 0, 0); cl_kernel k = make("kernel void odd(global int *out) { out[77] = out[0] == 3 ? __OPENCL_VERSION__ : 0; }");
        for (int i = 0; i < 4; i++) { RUN(k, 1, buffer); launch(256, 0, 0); }"#,
    );
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 0, &["0 differing kernels", "6 identical"]);
    let found = [
        "kernel odd, launch 3",
        "1 of 256 values differ, first out[77]",
        "120 on Oclgrind",
        "app.c:2",
        "captures/odd-3",
    ];
    expect(&bed, "ocl-loader compare --devices pocl:0 --every -- ./app", 1, &found);
    assert_replays(&bed, "captures/odd-3");
    expect(&bed, "ocl-loader replay --devices oclgrind:0 captures/odd-3", 1, &["out[77]"]);
    assert_eq!(names_in(&bed, "temporary"), [""; 0]);
}

#[test]
fn neither_a_mask_nor_a_comment_nor_a_typo_passes_for_success() {
    let bed = with_two_drivers(
        r#"RUN(make("kernel void mask(global float *a) { int i = get_global_id(0); a[i] = i ? 0.5f : -1e9f; }"), 64, buffer);
        RUN(make("/* no atomic_add */ kernel void turn(global int *atom_ids) { int i = get_global_id(0); atom_ids[i] = __OPENCL_VERSION__ == 120 ? 63 - i : i; }"), 64, buffer)"#,
    );
    expect(
        &bed,
        "ocl-loader capture --devices pocl:0 -o c -- ./app && sed -i s/0.5f/-900.f/ c/mask-1/program.cl",
        0,
        &[],
    );
    expect(&bed, "ocl-loader replay c/mask-1", 1, &["-900"]);
    expect(&bed, &reproduce("c/mask-1"), 1, &["63 numbers differ"]);
    expect(&bed, &format!("{WITH_OCLGRIND} --kernel turn -- ./app"), 1, &["1 differing kernel"]);
    expect(&bed, "ocl-loader check --nan --kernel typo -- ./app", 3, &["no kernel typo"]);
}

#[test]
fn compare_allows_rounding_and_lists_what_it_cannot_judge() {
    let bed = with_two_drivers(
        r##"
        RUN(make("typedef float real; kernel void wave(global real *a) { a[get_global_id(0)] = 1.5f + get_global_id(0) + __OPENCL_VERSION__ * 1e-7f; }"), 256, buffer);
        RUN(make("kernel void where(global ulong *a) { int own; a[0] = (ulong)a + (ulong)&own; }"), 1, buffer);
        RUN(make("#if __OPENCL_VERSION__ == 120\n#error not here\n#endif\nkernel void picky(global int *a) { }"), 1, buffer)"##,
    );
    let listed = [
        "1 within the tolerance",
        "not compared: where, launch 1: the kernel differs from itself",
        "not compared: picky",
        "not here",
    ];
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 3, &listed);
    expect(
        &bed,
        &format!("{WITH_OCLGRIND} --kernel wave --tolerance 0 -- ./app"),
        1,
        &["(read as float)"],
    );
    expect(&bed, &format!("{WITH_OCLGRIND} --kernel picky -- ./app"), 3, &["nothing was compared"]);
}

#[test]
fn what_was_not_compared_never_passes_for_equal() {
    let bed = with_two_drivers(
        r#"set_arguments(); launch(256, 0, 0); RUN(make("kernel void mute(global int *none) { }"), 1, 0);
        RUN(make("kernel void turn(global int *a) { int i = get_global_id(0); atomic_xchg(a + i, __OPENCL_VERSION__ == 120 ? 63 - i : i); }"), 64, buffer)"#,
    );
    for (kernels, status, verdict, parts) in [
        ("grow", 0, "same", ["0 differing kernels", "1 identical"]),
        ("turn", 3, "incomplete", ["in another order", "nothing was compared"]),
        ("mute", 3, "incomplete", ["no buffer or image", "nothing was compared"]),
        ("grow,turn", 3, "incomplete", ["not everything was compared", "1 not compared"]),
        ("grow,typo", 3, "incomplete", ["not everything was compared", "no launch of typo"]),
    ] {
        let line = format!("{WITH_OCLGRIND} --kernel {kernels}");
        expect(&bed, &format!("{line} -- ./app"), status, &parts);
        let member = format!(r#""verdict": "{verdict}""#);
        expect(&bed, &format!("{line} --json -- ./app"), status, &[&member]);
    }
}

#[test]
fn a_selector_that_matches_nothing_is_answered_with_the_devices() {
    let bed = with_two_drivers(GROW);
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
}
