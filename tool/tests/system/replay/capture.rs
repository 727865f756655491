//! What `capture` saves, and that it replays.

use super::*;
use std::os::unix::fs::PermissionsExt;

#[test]
fn launches_are_chosen_and_their_files_are_private() {
    let bed = scenario("refused_then_four");
    expect(&bed, "ocl-loader capture -o c --kernel grow --launch 1,3 -- ./app", 0, &["2 saved"]);
    assert_eq!(names_in(&bed, "c"), ["grow-1", "grow-3"]);
    for (file, value) in [("before", 2), ("after", 3)] {
        let load = format!("a = numpy.load('c/grow-3/0-numbers.{file}.npy')");
        let line = format!("python3 -c \"import numpy; {load}; print(a.dtype, a.shape, a[0])\"");
        expect(&bed, &line, 0, &[&format!("int32 (256,) {value}")]);
    }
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
    let bed = scenario("each_kind_of_argument");
    assert_captures(&bed, &["mixed-1"]);
    expect(&bed, "./app", 0, &["325 0"]);
}

#[test]
fn images_and_samplers_replay() {
    let bed = scenario("images");
    assert_captures(&bed, &["sample-1"]);
    edit(&bed, "c/sample-1/program.cl", "(i, 2)", "(i, i > 4 ? 1 : 2)");
    expect(&bed, "ocl-loader replay c/sample-1", 1, &["first out(5, 1).s0"]);
}

#[test]
fn linked_programs_replay_without_the_files_that_they_included() {
    let bed = scenario("linked");
    bed.write("api.txt", "#include \"../deep/b.h\"\nint twice(int);");
    bed.write(
        "main.cl",
        "#include \"given/api.h\"\nkernel void first(global int *a) { *a = twice(B) + C; }",
    );
    bed.write("part.cl", "#include <a.h>\nint twice(int x) { return A * x; }");
    bed.write("inc/a.h", "#pragma once\n#include \"../deep/b.h\"\n#define A 2\n");
    bed.write("deep/b.h", "#ifndef B\n#define B 4\n#include \"../inc/a.h\"\n#endif\n");
    expect(&bed, "ocl-loader capture -o 'c d' -- ./app && rm -r inc deep", 0, &["108 0"]);
    assert_replays(&bed, "'c d/first-1'");
    edit(&bed, "c d/first-1/include-2/a.h", "A 2", "A 3");
    expect(&bed, "ocl-loader replay --type 0=int 'c d/first-1'", 1, &["112 in the replay"]);
}

#[test]
fn pointers_into_shared_memory_move_with_it() {
    let bed = scenario("pointers");
    assert_captures(&bed, &["follow-1"]);
    assert_eq!(
        names_in(&bed, "c/follow-1").iter().filter(|name| name.ends_with(".after.npy")).count(),
        4
    );
}

#[test]
fn too_little_room_is_refused_and_the_program_runs_on() {
    let bed = scenario("large_then_small");
    expect(
        &bed,
        "ocl-loader capture -o c --limit 1M -- ./app",
        3,
        &["1 1", "not saved: idle", "--limit"],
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
    let bed = with_kernel("#ifdef NAME\n#include NAME\n#endif\nkernel void k(global int *a) { }");
    let note =
        "c/k-1 may lack files that its source includes: `#include NAME` could not be followed";
    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &[note]);
    expect(&bed, "ocl-loader replay c/k-1", 0, &[note]);
    expect(&bed, "ocl-loader capture -o d --json -- ./app", 0, &[r##""#include NAME""##]);
}

#[test]
fn a_replay_gives_times_as_a_profile_does() {
    let bed = scenario("grow_once");
    let line = "ocl-loader capture -o c -- ./app && ocl-loader replay c --repeat 3 | grep -E \
        'took [0-9.]+ [num]?s, the median of 3 runs from [0-9.]+ [num]?s to [0-9.]+ [num]?s$'";
    expect(&bed, line, 0, &[]);
}
