//! `capture`, `replay`, `--replace`, `compare`, `check --deep` and `check --nan`, on PoCL.

use crate::inspected::{assert_has, inspect, pocl_bed, with_app};
use crate::prelude::*;
use crate::tool::*;
use std::os::unix::fs::PermissionsExt;

const GROW: &str = r#"set_arguments(); launch(256, 0, 0); show(buffer)"#;

/// A program whose body can use the helpers of `tests/clients/launching.h`.
fn app(body: &str) -> Bed {
    let helpers = built::source_root().join("tests/clients/launching.h");
    let mut bed = with_app(&format!("\n#include {helpers:?}\n#line 1\n{body}; clFinish(queue)"));
    fs::create_dir(bed.path("temporary")).unwrap();
    bed.set("TMPDIR", "@/temporary");
    bed
}

fn shell(bed: &Bed, line: &str) -> Outcome {
    bed.execute(bed.command("sh").arg("-c").arg(line))
}

/// Runs a line of the shell, which must end with this status and print all these.
#[track_caller]
fn expect(bed: &Bed, line: &str, status: i32, parts: &[&str]) -> Outcome {
    let outcome = shell(bed, line);
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.code, Some(status), "{line}: {text}");
    assert_has(&text, parts);
    outcome
}

fn names_in(bed: &Bed, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(bed.path(folder)).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn reproduce(launch: &str) -> String {
    format!(
        "cd {launch} && cc -std=c99 -Wall -Werror reproduce.c -l:libOpenCL.so.1 -o ../r && ../r"
    )
}

/// The launch replays, both in the tool and in its reproducer.
#[track_caller]
fn assert_replays(bed: &Bed, launch: &str) {
    expect(bed, &format!("ocl-loader replay {launch}"), 0, &["match, bit for bit"]);
    expect(bed, &reproduce(launch), 0, &["the results match"]);
}

/// The program prints the same when it is captured into `c`, and each of these launches replays.
#[track_caller]
fn assert_captures(bed: &Bed, launches: &[&str]) {
    let plain = shell(bed, "./app").ok().stdout;
    assert_eq!(expect(bed, "ocl-loader --timeout 1 capture -o c -- ./app", 0, &[]).stdout, plain);
    assert_eq!(names_in(bed, "c"), launches);
    launches.iter().for_each(|launch| assert_replays(bed, &format!("c/{launch}")));
}

fn edit(bed: &Bed, file: &str, old: &str, new: &str) {
    let text = fs::read_to_string(bed.path(file)).unwrap();
    assert!(text.contains(old), "{text}");
    bed.write(file, text.replace(old, new));
}

#[test]
fn an_edit_reaches_the_replay_the_reproducer_and_the_program() {
    let bed = app(GROW);
    assert_captures(&bed, &["grow-1"]);
    expect(
        &bed,
        "ocl-loader run --replace c -- ./app",
        0,
        &["no source in the capture has been edited"],
    );
    edit(&bed, "c/grow-1/program.cl", "+= amount", "+= get_global_id(0) < 9 ? 1 : 5");
    let difference =
        ["247 of 256 values differ, first numbers[9]", "1 as captured", "5 in the replay"];
    expect(&bed, "ocl-loader replay c/grow-1", 1, &difference);
    expect(&bed, &reproduce("c/grow-1"), 1, &["number 9 is 5, and was 1"]);
    for command in ["run", "check", "trace", "profile"] {
        let line = format!("ocl-loader {command} --replace c -- ./app");
        expect(
            &bed,
            &line,
            0,
            &["1 5", "replaced the source of 1 program with c/grow-1/program.cl"],
        );
    }
    expect(&bed, "ocl-loader run --replace c -- true", 0, &["nothing matched c/grow-1/program.cl"]);

    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &["c/grow-1.2"]);
    assert_has(&fs::read_to_string(bed.path("c/grow-1/program.cl")).unwrap(), &["< 9"]);
    edit(&bed, "c/grow-1.2/program.cl", "+= amount", "+= oops");
    expect(&bed, "ocl-loader replay c/grow-1.2", 2, &["the build failed", "oops"]);
    expect(&bed, "ocl-loader run --replace c -- ./app", 1, &["different edits of one source"]);
}

#[test]
fn options_are_added_to_builds() {
    let bed = app(
        r##"RUN(make("#ifndef N\n#define N 1\n#endif\nkernel void k(global int *a) { a[0] = N; }"), 1, buffer); show(buffer)"##,
    );
    expect(&bed, "ocl-loader run --build-options -DN=7 -- ./app", 0, &["7 0", "to 2 builds"]);
}

#[test]
fn launches_are_chosen_and_their_files_are_private() {
    let bed = app(
        "set_arguments(); launch(256, 7, 0); for (int i = 0; i < 4; i++) launch(256, 0, 0); show(buffer)",
    );
    expect(&bed, "ocl-loader capture -o c --kernel grow --launch 1,3 -- ./app", 0, &["2 saved"]);
    assert_eq!(names_in(&bed, "c"), ["grow-1", "grow-3"]);
    let load = "import numpy; print([(a.dtype.name, a.shape, int(a[0])) for a in [numpy.load(f'c/grow-3/0-numbers.{t}.npy') for t in ('before', 'after')]])";
    expect(
        &bed,
        &format!("python3 -c \"{load}\""),
        0,
        &["[('int32', (256,), 2), ('int32', (256,), 3)]"],
    );
    for name in names_in(&bed, "c/grow-1").into_iter().chain([".".into(), "..".into()]) {
        assert_eq!(
            bed.path("c/grow-1").join(name).metadata().unwrap().permissions().mode() & 0o77,
            0
        );
    }
    expect(&bed, "ocl-loader capture -o d --kernel other -- ./app", 3, &["no launch matched"]);
}

#[test]
fn sub_buffers_local_memory_structures_and_offsets_replay() {
    let bed = app(r#"
        cl_mem hidden = clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4096, 0, 0);
        cl_mem low = clCreateSubBuffer(hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 1024}, 0);
        cl_mem high = clCreateSubBuffer(hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 1024}, 0);
        clEnqueueFillBuffer(queue, hidden, &(int){3}, 4, 0, 4096, 0, 0, 0); clReleaseMemObject(hidden);
        cl_kernel k = make("typedef struct { char a; int b; } S;"
            "kernel void k(global volatile int *low, global volatile int *high, global int *out, local int *room, S s, global int *none) {"
            "  room[0] = s.a + s.b + get_global_id(0); low[128] = room[0]; out[0] = high[0] + high[255] + !none; }");
        SET(k, low, high, buffer); clSetKernelArg(k, 3, 64, 0); clSetKernelArg(k, 4, 8, (int[]){1, 20}); clSetKernelArg(k, 5, 8, 0);
        clEnqueueNDRangeKernel(queue, k, 1, &(size_t){300}, &(size_t){1}, &(size_t){1}, 0, 0, 0); show(buffer)"#);
    assert_captures(&bed, &["k-1"]);
    expect(&bed, "./app", 0, &["325 0"]);
}

#[test]
fn images_and_samplers_replay() {
    let bed = app(r#"
        for (int i = 0; i < 256; i++) numbers[i] = i * 0x01030507;
        cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
        cl_mem in = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &(cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 4, 8, 2, 0, 32}, numbers, 0);
        cl_mem out = clCreateImage(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, &format, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 3}, numbers, 0);
        cl_sampler sampler = clCreateSampler(context, 1, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 0);
        RUN(make("kernel void k(read_only image3d_t in, sampler_t s, write_only image2d_t out) { int i = get_global_id(0);"
            "  write_imagef(out, (int2)(i, 2), read_imagef(in, s, (float4)(i * 0.3f, 0.6f, 0.7f, 0))); }"), 16, in, sampler, out)"#);
    assert_captures(&bed, &["k-1"]);
    edit(&bed, "c/k-1/program.cl", "(i, 2)", "(i, i > 4 ? 1 : 2)");
    expect(&bed, "ocl-loader replay c/k-1", 1, &["first out(5, 1).s0"]);
}

#[test]
fn linked_programs_replay_without_the_files_that_they_included() {
    let bed = app(r##"
        cl_program header = source("#include \"../deep/b.h\"\nint twice(int);"), units[] = {
            source("#include \"given/api.h\"\nkernel void k(global int *a) { a[0] = twice(B) + C; }"),
            source("#include <a.h>\nint twice(int x) { return A * x; }")};
        clCompileProgram(units[0], 0, 0, "-DC=100 -I inc", 1, &header, (const char *[]){"given/api.h"}, 0, 0);
        clCompileProgram(units[1], 0, 0, "-Iinc", 0, 0, 0, 0, 0);
        RUN(clCreateKernel(clLinkProgram(context, 0, 0, "", 2, units, 0, 0, 0), "k", 0), 1, buffer); show(buffer)"##);
    bed.write("inc/a.h", "#pragma once\n#include \"../deep/b.h\"\n#define A 2\n");
    bed.write("deep/b.h", "#ifndef B\n#define B 4\n#include \"../inc/a.h\"\n#endif\n");
    expect(&bed, "ocl-loader capture -o 'c d' -- ./app && rm -r inc deep", 0, &["108 0"]);
    assert_replays(&bed, "'c d/k-1'");
    edit(&bed, "c d/k-1/include-2/a.h", "A 2", "A 3");
    expect(&bed, "ocl-loader replay 'c d/k-1'", 1, &["112 in the replay"]);
}

#[test]
fn pointers_into_shared_memory_move_with_it() {
    let bed = app(r#"
        int *first = clSVMAlloc(context, 0, 64, 0), *second = clSVMAlloc(context, 0, 64, 0), *list[] = {first + 2, second + 1};
        void *table = clSVMAlloc(context, 0, 64, 0), *unused = clSVMAlloc(context, 0, 64, 0);
        clEnqueueSVMMemFill(queue, first, &(int){5}, 4, 64, 0, 0, 0); clEnqueueSVMMemFill(queue, second, &(int){6}, 4, 64, 0, 0, 0);
        clEnqueueSVMMemFill(queue, table, &(int){0}, 4, 64, 0, 0, 0); clEnqueueSVMMemcpy(queue, 1, (char *)table + 16, list, 8, 0, 0, 0);
        cl_kernel k = make("typedef struct { ulong to; } S; kernel void k(global ulong *table, S s, global int *out) {"
            "  out[0] = *(global int *)s.to += *(global int *)table[0]; table[1] = s.to + 4; }");
        clSetKernelArgSVMPointer(k, 0, (char *)table + 16); clSetKernelArg(k, 1, 8, &list[1]); clSetKernelArg(k, 2, 8, &buffer);
        run(k, 1); show(buffer)"#);
    assert_captures(&bed, &["k-1"]);
    assert_eq!(
        names_in(&bed, "c/k-1").iter().filter(|name| name.ends_with(".after.npy")).count(),
        4
    );
}

#[test]
fn a_launch_behind_a_user_event_is_saved_as_it_later_runs() {
    let bed = app(r#"
        cl_command_queue other = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
        cl_event gate = clCreateUserEvent(context, 0); static int late[256];
        clEnqueueWriteBuffer(queue, buffer, 0, 0, sizeof late, late, 1, &gate, 0);
        set_arguments(); launch(256, 0, &event); clFlush(queue);
        clEnqueueFillBuffer(other, buffer, &(int){9}, 4, 0, 4, 1, &event, 0);
        late[255] = 40; clSetUserEventStatus(gate, CL_COMPLETE); clFinish(other); show(buffer)"#);
    assert_captures(&bed, &["grow-1"]);
    edit(&bed, "c/grow-1/program.cl", "+= amount", "= 1");
    expect(&bed, "ocl-loader replay c/grow-1", 1, &["1 of 256", "41 as captured"]);
}

#[test]
fn a_launch_that_is_never_let_go_leaves_no_false_inputs() {
    let bed = app(
        "cl_event gate = clCreateUserEvent(context, 0); clEnqueueMarkerWithWaitList(queue, 1, &gate, 0); set_arguments(); launch(256, 0, 0); _exit(0)",
    );
    expect(
        &bed,
        "ocl-loader capture -o c -- ./app",
        3,
        &["not saved: grow, launch 1: the program ended before"],
    );
    assert_eq!(names_in(&bed, "c"), [""; 0]);
}

#[test]
fn a_kernel_that_waits_for_the_host_does_not_deadlock() {
    let bed = app(r#"
        volatile int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0); *flag = 0;
        cl_kernel k = make("kernel void k(global volatile int *flag) { while (!*flag); }");
        clSetKernelArgSVMPointer(k, 0, flag); run(k, 1); *flag = 1; clFinish(queue); puts("done")"#);
    expect(&bed, "ocl-loader --timeout 0.5 capture -o c -- ./app", 0, &["done", "1 saved"]);
}

#[test]
fn a_crash_a_hang_and_a_failed_build_are_saved() {
    let bed = app(r#"
        build("kernel void broken() { oops; }");
        cl_kernel k = make(getenv("HANG") ? "kernel void hang(global volatile int *a) { while (!a[0]); }" : "kernel void crash(global int *a) { a[1L << 45] = 1; }");
        RUN(k, 1, buffer); raise(getenv("HANG") ? SIGKILL : 0); clFinish(queue)"#);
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
    expect(
        &bed,
        "HANG=1 ocl-loader --timeout 0.5 capture -o c -- ./app",
        137,
        &["c/hang-1", "no results"],
    );
    expect(&bed, "ocl-loader replay --replay-timeout 3 c/hang-1", 2, &["after 3 s"]);
}

#[test]
fn too_little_room_is_refused_and_the_program_runs_on() {
    let bed = app(
        r#"cl_mem large = clCreateBuffer(context, 0, 64 << 20, 0, 0); RUN(make("kernel void k(global int *a) { }"), 1, large);
        set_arguments(); launch(256, 0, 0); show(buffer)"#,
    );
    expect(
        &bed,
        "ocl-loader capture -o c --limit 1M -- ./app",
        3,
        &["1 1", "not saved: k", "--limit"],
    );
    expect(&bed, "ulimit -f 40000; ocl-loader capture -o d -- ./app", 3, &["1 1", "ulimit -f"]);
    expect(&bed, "ocl-loader capture -o e --limit 10 -- ./app", 3, &["0 saved, 2 not saved"]);
    assert_eq!([names_in(&bed, "c"), names_in(&bed, "d")], [["grow-1"]; 2]);
}

#[test]
fn the_stored_sample_replays() {
    let bed = pocl_bed();
    let sample = built::source_root().join("tests/stored/launch-1");
    shell(&bed, &format!("mkdir c; cp -r '{}' c", sample.display())).ok();
    expect(&bed, "ocl-loader replay c/launch-1", 0, &["match, bit for bit"]);
}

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
    expect(
        &bed,
        "ocl-loader compare --with nothing -- ./app",
        2,
        &["no device matches --with nothing"],
    );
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
fn an_edit_is_refused_for_a_source_with_several_sets_of_includes() {
    let bed = app(r##"for (int i = 0; i < 2; i++) {
        cl_program built = source("#include \"v.h\"\nkernel void k(global int *a) { *a = V; }");
        clBuildProgram(built, 0, 0, i ? "-I a" : "-I b", 0, 0); RUN(clCreateKernel(built, "k", 0), 1, buffer); }"##);
    bed.write("a/v.h", "#define V 1");
    bed.write("b/v.h", "#define V 2");
    expect(
        &bed,
        "ocl-loader capture -o c -- ./app && echo // >> c/k-1/program.cl",
        0,
        &["2 saved"],
    );
    expect(&bed, "ocl-loader run --replace c -- ./app", 1, &["several sets of included files"]);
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
    expect(&bed, &format!("{WITH_OCLGRIND} -- ./app"), 0, &listed);
    expect(
        &bed,
        &format!("{WITH_OCLGRIND} --kernel wave --tolerance 0 -- ./app"),
        1,
        &["(read as float)"],
    );
    expect(&bed, &format!("{WITH_OCLGRIND} --kernel picky -- ./app"), 3, &["nothing was compared"]);
}

#[test]
fn temporary_launches_go_when_the_tool_is_killed() {
    let bed = app(
        "set_arguments(); launch(256, 0, 0); system(\"ls temporary/*\"); kill(getppid(), SIGKILL)",
    );
    expect(
        &bed,
        "ocl-loader check --deep -- ./app | cat; while ls temporary/* >/dev/null 2>&1; do sleep 0.1; done",
        0,
        &["grow-1"],
    );
}

fn deep_findings(bed: &Bed, options: &str) -> Vec<String> {
    let report: Value =
        serde_json::from_str(&inspect(bed, &format!("check --json {options} -- ./app")).1).unwrap();
    let findings =
        ["errors", "warnings"].into_iter().flat_map(|list| report[list].as_array().unwrap());
    findings
        .map(|it| {
            format!(
                "{} {} {} {} {}",
                it["rule"], it["kernel"], it["stack"][0]["line"], it["cause"], it["log"]
            )
        })
        .collect()
}

#[test]
fn deep_finds_each_kind_of_fault_inside_a_kernel() {
    let bed = app(
        r#"cl_mem fresh = clCreateBuffer(context, 0, 1024, 0, 0), out = clCreateBuffer(context, 0, 1024, 0, 0); cl_kernel k;
        RUN(make("kernel void past(global const int *in, global int *out) { int i = get_global_id(0); out[i] = max(0, in[i + 1]); }"), 256, buffer, out);
        clEnqueueWriteBuffer(queue, fresh, 1, 0, 400, numbers, 0, 0, 0); RUN(make("kernel void add(global int *sum) { sum[get_global_id(0)]++; }"), 256, fresh);
        k = make("kernel void stash(global int *out) { local int t[4]; t[get_local_id(0) + 1] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[get_local_id(0)] = t[1]; }"); SET(k, out); run_group(k, 4);
        k = make("kernel void race(global int *out) { local int t[4]; int i = get_local_id(0); t[i] = i;\n out[i] = t[3 - i]; }"); SET(k, out); run_group(k, 4);
        k = make("kernel void split(global int *out) { if (get_local_id(0) >= out[9] - 300) out[get_local_id(0)] = 1; if (get_local_id(0) < __OPENCL_VERSION__ - 118) barrier(CLK_LOCAL_MEM_FENCE); }"); SET(k, out); run_group(k, 4); clFinish(queue)"#,
    );
    let found = deep_findings(&bed, "--deep --write-suppressions known").join("\n");
    assert_has(
        &found,
        &[
            r#""read-outside" "past" 2 "launch 1: the result in out[255] depends on a read past the end of in"#,
            r#""unwritten-read" "add" 3"#,
            "from sum[100] on",
            r#""local-overrun" "stash" 4"#,
            r#""data-race" "race" 5"#,
            "line 2 of the kernel's source: out[i] = t[3 - i]",
            r#""divergent-barrier" "split" 6"#,
        ],
    );
    assert_eq!(deep_findings(&bed, "--deep --suppressions known"), [""; 0]);
    assert_has(&inspect(&bed, "check -- ./app").1, &["check --deep"]);
}

#[test]
fn deep_is_silent_on_outputs_that_are_only_partly_written() {
    let bed = app(
        r#"cl_mem out = clCreateBuffer(context, 0, 4096, 0, 0), mapped = clCreateBuffer(context, 0, 1024, 0, 0);
        clEnqueueUnmapMemObject(queue, mapped, memset(clEnqueueMapBuffer(queue, mapped, 1, CL_MAP_WRITE, 0, 1024, 0, 0, 0, 0), 0, 1024), 0, 0, 0);
        RUN(make("kernel void k(global float3 *out, global int *in) { out[get_global_id(0)] = in[get_global_id(0)] + 1; }"), 100, out, mapped); clFinish(queue)"#,
    );
    assert_eq!(deep_findings(&bed, "--deep --nan"), [""; 0]);
    bed.link("only/sh", "/bin/sh");
    expect(
        &bed,
        "PATH=$PWD/only bin/ocl-loader check --deep -- ./app 2>&1 | grep Oclgrind",
        0,
        &["were not looked for"],
    );
}

#[test]
fn nan_looks_at_every_launch_and_blames_only_the_first() {
    let bed = app(
        r#"cl_kernel root = make("kernel void root(global float *a) { int i = get_global_id(0); a[i] += i == 70 ? sqrt(1 - a[i]) * 0 + 0.17f : 1; }");
        for (int i = 0; i < 9; i++) RUN(root, 256, buffer);
        RUN(make("kernel void halve(global float *a) { a[get_global_id(0)] /= 2; }"), 256, buffer)"#,
    );
    let found = deep_findings(&bed, "--nan");
    assert_eq!(found.len(), 1, "{found:?}");
    assert_has(&found[0], &[r#""non-finite" "root" 2 "launch 7"#, "NaN in a[70]"]);
    assert_eq!(names_in(&bed, "temporary"), [""; 0]);
}
