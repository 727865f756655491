//! Edited sources and added options: in a replay, and back in the program.

use super::*;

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
fn a_slip_in_editing_is_named() {
    let bed = app(r#"RUN(make("kernel void k(global int *a) { }"), 1, buffer)"#);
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
    let bed = app(
        r##"RUN(make("#ifndef N\n#define N 1\n#endif\nkernel void k(global int *a) { a[0] = N; }"), 1, buffer); show(buffer)"##,
    );
    expect(&bed, "ocl-loader run --build-options -DN=7 -- ./app", 0, &["7 0", "to 2 builds"]);
}

/// Builds one source three times: with each of two headers on the disk, and with one in memory.
const THREE_HEADERS: &str = r##"cl_program header = source("#define V 3\n");
    for (int i = 0; i < 3; i++) {
        cl_program built = source("#include \"v.h\"\nkernel void k(global int *a) { *a = 10 * V + __LINE__; }");
        if (i < 2) clBuildProgram(built, 0, 0, i ? "-I b" : "-I a", 0, 0);
        else clCompileProgram(built, 0, 0, "", 1, &header, (const char *[]){"v.h"}, 0, 0), built = clLinkProgram(context, 0, 0, "", 1, &built, 0, 0, 0);
        RUN(clCreateKernel(built, "k", 0), 1, buffer); show(buffer);
    }"##;

#[test]
fn an_edit_reaches_only_the_builds_that_include_the_same_files() {
    let bed = app(THREE_HEADERS);
    bed.write("a/v.h", "#define V 1");
    bed.write("b/v.h", "#define V 2");
    assert_captures(&bed, &["k-1", "k-1.2", "k-1.3"]);
    let replace = |line: &str, notes: &[&str]| {
        expect(&bed, &format!("ocl-loader {line} -- ./app"), 0, notes).lines()
    };

    edit(&bed, "c/k-1/program.cl", "10 * V", "100 * V");
    let notes =
        ["replaced the source of 1 program", "2 builds of that source did not get the edit"];
    assert_eq!(replace("run --replace c/k-1", &notes), "102 0; 22 0; 32 0");
    edit(&bed, "c/k-1.3/include/v.h", "V 3", "V 7");
    assert_eq!(replace("run --replace c/k-1.3", &notes), "12 0; 22 0; 72 0");
    assert_eq!(replace("check --replace c", &[]), "102 0; 22 0; 72 0");

    // A capture has only the text that was built.
    assert_eq!(replace("capture -o d --replace c", &[]), "102 0; 22 0; 72 0");
    let saved = |file| fs::read_to_string(bed.path(file)).unwrap();
    assert_eq!(saved("d/k-1.2/program.cl"), saved("c/k-1.2/program.cl"));
    assert_replays(&bed, "d/k-1");
}
