//! Edited sources and added options: in a replay, and back in the program.

use super::*;

#[test]
fn an_edit_reaches_the_replay_the_reproducer_and_the_program() {
    let bed = scenario("grow_once");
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
fn a_slip_in_editing_is_named() {
    let bed = with_kernel("kernel void k(global int *a) { }");
    expect(&bed, "ocl-loader capture -o c -- ./app", 0, &[]);
    let not_a_folder = ["program.cl is a file; name the folder of a launch"];
    expect(&bed, "ocl-loader replay c/k-1/program.cl", 2, &not_a_folder);
    expect(&bed, "ocl-loader run --replace c/k-1/program.cl -- ./app", 1, &not_a_folder);
    edit(&bed, "c/k-1/program.cl", "*a", "*a, int more");
    expect(&bed, "ocl-loader replay c", 2, &["parameters number 2, and the launch's arguments 1"]);
    edit(&bed, "c/k-1/program.cl", "void k", "void renamed");
    expect(&bed, "ocl-loader replay c", 2, &["the code gives no kernel k"]);
}

#[test]
fn options_are_added_to_builds() {
    let bed =
        with_kernel("#ifndef N\n#define N 1\n#endif\nkernel void k(global int *a) { *a = N; }");
    expect(&bed, "ocl-loader run --build-options -DN=7 -- ./app", 0, &["7 0", "to 2 builds"]);
}

#[test]
fn an_edit_brings_its_headers_and_is_refused_where_builds_had_different_ones() {
    let bed = scenario("two_sets_of_headers");
    // The source starts with a byte order mark.
    bed.write("main.cl", "\u{feff}#include \"v.h\"\nkernel void first(global int *a) { *a = V; }");
    bed.write("a/v.h", "#define V 1");
    bed.write("b/v.h", "#define V 2");
    assert_captures(&bed, &["first-1", "first-1.2"]);
    edit(&bed, "c/first-1/include/v.h", "V 1", "V 7");
    expect(&bed, "ocl-loader replay c/first-1", 1, &["7 in the replay"]);
    expect(&bed, "ocl-loader run --replace c -- ./app", 1, &["one source with different headers"]);
    let note = "2 programs with c/first-1/program.cl, and the headers saved with it";
    let outcome = expect(&bed, "ocl-loader run --replace c/first-1 -- ./app", 0, &[note]);
    assert_eq!(outcome.lines(), "7 0; 7 0");
}

#[test]
fn a_header_that_was_added_reaches_the_replay_the_reproducer_and_the_program() {
    let bed = with_kernel("kernel void k(global int *a) { *a = 1; }");
    assert_captures(&bed, &["k-1"]);
    bed.write("c/k-1/program.cl", "#include \"new.h\"\nkernel void k(global int *a) { *a = NEW; }");
    for (header, value) in [("c/k-1/include/new.h", 5), ("c/k-1/new.h", 6), ("c/k-1/new.h", 7)] {
        bed.write(header, format!("#define NEW {value}"));
        expect(&bed, "ocl-loader replay c", 1, &[&format!("{value} in the replay")]);
        expect(&bed, &reproduce("c/k-1"), 1, &[&format!("number 0 is {value}")]);
        expect(&bed, "ocl-loader run --replace c -- ./app", 0, &[&format!("{value} 0")]);
    }
}

#[test]
fn an_array_that_numpy_saved_again_must_keep_its_dtype() {
    let bed = scenario("grow_once");
    assert_captures(&bed, &["grow-1"]);
    let save = |dtype: &str| {
        let array = format!("'c/grow-1/0-numbers.before.npy', numpy.ones(256, '{dtype}')");
        expect(&bed, &format!("python3 -c \"import numpy; numpy.save({array})\""), 0, &[]);
    };
    save("i4");
    expect(&bed, "ocl-loader replay c", 1, &["2 in the replay"]);
    expect(&bed, &reproduce("c/grow-1"), 1, &["number 0 is 2"]);
    save("f4");
    expect(&bed, "ocl-loader replay c", 2, &["0-numbers.before.npy", "dtype <f4", "astype('<i4')"]);
    expect(&bed, &reproduce("c/grow-1"), 2, &["wrong dtype"]);
}

#[test]
fn no_output_replaces_a_file_of_the_capture_that_is_read() {
    let bed = with_kernel("#include \"v.h\"\nkernel void k(global int *a) { *a = V; }");
    bed.write("v.h", "#define V 1");
    assert_captures(&bed, &["k-1"]);
    let sums = || shell(&bed, "cksum c/k-1/*.* c/k-1/include/*").ok().stdout;
    let before = sums();
    shell(&bed, "ln c/k-1/program.cl linked").ok();
    for option in [
        "check -o c/k-1/program.cl",
        "trace -o linked",
        "profile --timeline c/k-1/include/v.h",
        "capture -o d --report c/k-1/launch.json",
        "check --write-suppressions c/k-1/0-a.before.npy",
    ] {
        let line = format!("ocl-loader {option} --replace c -- ./app");
        expect(&bed, &line, 1, &["part of the capture that --replace names"]);
    }
    assert_eq!(sums(), before);
    expect(&bed, "ocl-loader check -o c/k-1/report --replace c -- ./app", 0, &[]);
}
