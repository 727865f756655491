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
        "no other driver has a device",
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
fn only_bytes_that_a_device_skips_pass_for_padding() {
    // `again` rewrites its member with the value that it has, and `wrong` writes a 0 over a 0.
    let bed = with_two_drivers(
        r##"
        #define TYPE "typedef struct { int member, padding; float rounded[2]; } S; constant int SECOND = __OPENCL_VERSION__ == 120;"
        RUN(make(TYPE "kernel void again(global S *s) { s->member = 0; if (SECOND) s->padding = 7; }"), 1, buffer);
        RUN(make(TYPE "kernel void rounds(global S *s) { s->rounded[0] = s->rounded[1] = 1.7f + SECOND * 1e-6f; if (SECOND) s->padding = 7; }"), 1, buffer);
        RUN(make(TYPE "kernel void wrong(global S *s) { s[1].member = SECOND ? 261 : 5; }"), 1, buffer);
        RUN(make(TYPE "kernel void absent(global S *s) { if (SECOND) s[2].member = 5; }"), 1, buffer)"##,
    );
    let verdicts = [
        "again, launch 1: the results differ only in bytes that one device skips",
        "rounds, launch 1: the results differ only in bytes that one device skips",
        "difference: kernel wrong",
        "difference: kernel absent",
    ];
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 1, &verdicts);
}

#[test]
fn the_precision_of_linear_filtering_is_no_difference() {
    // Only a linear filter notices a step this small.
    let bed = with_two_drivers(
        r##"
        #define READ "read_imagef(in, s, (float2)(1.25f + (__OPENCL_VERSION__ == 120) / 256.f, 0.5f)).x"
        cl_mem in = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 2, 1}, (int[]){0, -1}, 0);
        cl_sampler linear = clCreateSampler(context, 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 0);
        RUN(make("kernel void given(read_only image2d_t in, global float *out, sampler_t s) { *out = " READ "; }"), 1, in, buffer, linear);
        RUN(make("constant sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR; kernel void own(read_only image2d_t in, global float *out) { *out = " READ "; }"), 1, in, buffer);
        RUN(make("kernel void wrong(read_only image2d_t in, global float *out, sampler_t s) { *out = __OPENCL_VERSION__ * " READ "; }"), 1, in, buffer, linear)"##,
    );
    let verdicts = [
        "given, launch 1: the results agree only without linear filtering",
        "own, launch 1: the results agree only without linear filtering",
        "difference: kernel wrong",
    ];
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 1, &verdicts);
}

#[test]
fn a_replay_says_when_only_the_order_differs() {
    let bed = with_two_drivers(
        r#"RUN(make("kernel void turn(global int *a) { int i = get_global_id(0); atomic_xchg(a + i, i); }"), 64, buffer)"#,
    );
    expect(&bed, "ocl-loader capture --devices pocl:0 -o c -- ./app", 0, &[]);
    edit(&bed, "c/turn-1/program.cl", "i, i", "i, 63 - i");
    expect(&bed, "ocl-loader replay c", 1, &["the same values in another order"]);
    edit(&bed, "c/turn-1/program.cl", "63 - i", "99 - i");
    assert!(!expect(&bed, "ocl-loader replay c", 1, &[]).stdout.contains("another order"));
}

#[test]
fn a_kernel_that_oclgrind_gives_up_on_does_not_differ() {
    let bed = with_two_drivers(
        r#"RUN(make("kernel void late(global int *a) { __sync_fetch_and_add(a, 5); }"), 1, buffer);
        RUN(make("kernel void early(global int *a) { a[1] = __builtin_bitreverse32(a[0]); }"), 1, buffer)"#,
    );
    let lacks = ["late", "early"]
        .map(|name| format!("{name}, launch 1: the kernel uses something that Oclgrind lacks"));
    let lacks = lacks.each_ref().map(String::as_str);
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 3, &lacks);
    expect(&bed, "ocl-loader check --deep --devices pocl:0 -- ./app", 0, &lacks);
}

#[test]
fn oclgrind_takes_launches_that_pass_its_usual_limits() {
    let bed = with_two_drivers(
        r#"cl_mem table = clCreateBuffer(context, 0, 1 << 17, 0, 0); clEnqueueFillBuffer(queue, table, &(int){3}, 4, 0, 1 << 17, 0, 0, 0);
        cl_kernel k = make("kernel void k(constant int *table, global int *out, local int *room) { if (!get_local_id(0)) *out = *room = *table; }");
        SET(k, table, buffer); clSetKernelArg(k, 2, 1 << 16, 0); run_group(k, 2048)"#,
    );
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 0, &["1 identical"]);
    expect(&bed, "ocl-loader check --deep --devices pocl:0 -- ./app", 0, &["work-group: 1"]);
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
    expect(&bed, "ocl-loader replay c --devices '!0:0,!1:0'", 2, &["leaves no device of: 0:0 "]);
}
