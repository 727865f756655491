//! What `capture` saves, and that it replays.

use super::*;
use std::os::unix::fs::PermissionsExt;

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
    expect(&bed, "ocl-loader capture -o e --kernel grow,typo -- ./app", 3, &["no launch of typo"]);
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
    let sample = built::source_root().join("tool/tests/stored/launch-1");
    shell(&bed, &format!("mkdir c; cp -r '{}' c", sample.display())).ok();
    expect(&bed, "ocl-loader replay c/launch-1", 0, &["match, bit for bit"]);
}

#[test]
fn an_include_through_a_macro_is_warned_of() {
    let bed = app(
        r##"RUN(make("#define NAME <v.h>\n#ifdef WANTED\n#include NAME\n#endif\nkernel void k(global int *a) { }"), 1, buffer)"##,
    );
    let note =
        "c/k-1 may lack files that its source includes: `#include NAME` could not be followed";
    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &[note]);
    expect(&bed, "ocl-loader replay c/k-1", 0, &[note]);
    expect(&bed, "ocl-loader capture -o d --json -- ./app", 0, &[r##""#include NAME""##]);
}

#[test]
fn a_replay_gives_times_as_a_profile_does() {
    let bed = app(GROW);
    let line = "ocl-loader capture -o c -- ./app && ocl-loader replay c --repeat 3 | grep -E \
        'took [0-9.]+ [num]?s, the median of 3 runs from [0-9.]+ [num]?s to [0-9.]+ [num]?s$'";
    expect(&bed, line, 0, &[]);
}
