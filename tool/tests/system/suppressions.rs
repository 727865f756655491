//! `check --suppressions`, `--write-suppressions` and `--break`.

use crate::inspected::*;
use crate::tool::*;

/// Builds `./app`, whose `main` runs these statements below some functions with faults.
fn build_faulty(bed: &Bed, above: &str, statements: &str) {
    bed.write(
        "app.c",
        format!(
            "{above} void make(size_t size) {{ clCreateBuffer(context, 0, size, 0, 0); }}
            void on_purpose(void) {{ make(0); }} void by_mistake(void) {{ make(0); }}
            void keep(void) {{ clCreateBuffer(context, 0, 8, 0, 0); }}
            void set(void) {{ clSetKernelArg(kernel, 7, 4, numbers); }}
            void test_bad_index(void) {{ set(); }}
            int main(void) {{ start(); {statements}; finish(); }}"
        ),
    );
    compile(bed);
}

fn faulty(statements: &str) -> Bed {
    let bed = pocl_bed();
    build_faulty(&bed, "", statements);
    bed
}

fn read(bed: &Bed, file: &str) -> String {
    fs::read_to_string(bed.path(file)).unwrap()
}

#[test]
fn known_findings_stay_suppressed_after_a_rebuild_and_new_ones_do_not() {
    let bed = faulty("on_purpose(); keep(); clFlush(0)");
    assert_eq!(inspect(&bed, "check --write-suppressions known -- ./app").0.code, Some(1));
    build_faulty(&bed, "\n\nvoid added(void) { clFlush(0); }", "keep(); clFlush(0); on_purpose()");
    let (outcome, text) = inspect(&bed, "check --suppressions known -- ./app");
    outcome.ok();
    assert_has(&text, &["0 errors, 0 leaked objects; 2 errors and 1 leaked object suppressed"]);
    assert!(!text.contains("app.c"), "{text}");

    build_faulty(&bed, "void added(void) { clFlush(0); }", "on_purpose(); by_mistake(); added()");
    let (outcome, text) = inspect(&bed, "check --suppressions known -- ./app");
    assert_has(&text, &["error 1: clCreateBuffer", "by_mistake", "error 2: clFlush", "2 errors,"]);
    assert_eq!((outcome.code, text.contains("on_purpose")), (Some(1), false));
}

#[test]
fn a_stored_file_of_version_1_still_works() {
    let bed = faulty("on_purpose(); test_bad_index(); keep(); keep(); set()");
    bed.copy("known", built::source_root().join("tool/tests/stored/suppressions-1.txt"));
    let report = inspect_json(&bed, "check --suppressions known").1;
    assert_eq!(report["suppressed"], json!({"errors": 2, "warnings": 0, "leaks": 2}));
    assert_eq!((report["errors"].as_array().unwrap().len(), &report["leaks"]), (1, &json!([])));
}

#[test]
fn writing_only_adds_what_is_not_covered_and_keeps_edits_made_meanwhile() {
    let bed = faulty("on_purpose(); keep(); system(\"cp edited new && mv new known\")");
    let edited = "version 1\r\n# mine\r\nsuppress leak # all of them";
    bed.write("known", "version 1\n");
    bed.write("edited", edited);
    let said = inspect(&bed, "check --write-suppressions known -- ./app").0.stderr;
    assert_has(&said, &["1 suppression added to known"]);
    let added = "\n\nsuppress allocation-size\n  call clCreateBuffer\n  from make\n  from on_purpose\n  from main\n";
    let written = read(&bed, "known");
    assert_eq!(written, edited.to_owned() + &added.replace('\n', "\r\n"));
    bed.write("edited", &written);
    inspect(&bed, "check --write-suppressions known -- ./app");
    assert_eq!(read(&bed, "known"), written);
}

#[test]
fn a_bad_line_is_named_before_the_program_starts() {
    let bed = pocl_bed();
    for (text, complaint) in [
        ("suppress leak", "line 1: a file of suppressions starts with `version 1`"),
        ("version 2", "line 1: this release reads version 1"),
        ("version 1\n\nsuppress laek", "line 3: there is no rule `laek`"),
        ("version 1\nfrom main", "line 2: `from` needs a line `suppress RULE`"),
        ("version 1\nsuppress leak\nmain", "line 3: expected suppress"),
        ("version 1\nsuppress leak\nfrom # main", "line 3: `from` needs a name"),
        ("version 1\nsuppress *\ncall clFlsh", "line 3: there is no OpenCL function"),
        ("version 1\nsuppress leak\nobject buffer", "line 3: `buffer` is none of"),
        ("version 1\nsuppress *\nkernel a\nkernel b", "line 4: this entry has a `kernel`"),
    ] {
        bed.write("known", text);
        for option in ["--suppressions", "--write-suppressions"] {
            let outcome = bed.tool(&["check", option, "known", "--", "echo", "started"]);
            assert_has(&outcome.stderr, &["known", complaint]);
            assert_eq!(
                (outcome.code, &*outcome.stdout, &*read(&bed, "known")),
                (Some(1), "", text)
            );
        }
    }
}

#[test]
fn a_header_is_not_taken_for_a_file_of_comments() {
    let (bed, header) = (pocl_bed(), "#pragma once\n#define SIZE 4\n");
    bed.write("sizes.h", header);
    let outcome = bed.tool(&["check", "--write-suppressions", "sizes.h", "--", "echo", "started"]);
    assert_has(&outcome.stderr, &["cannot add to sizes.h", "no line `version 1`"]);
    assert_eq!((outcome.code, &*outcome.stdout, &*read(&bed, "sizes.h")), (Some(1), "", header));
}

#[test]
fn a_slip_on_the_command_line_costs_no_file() {
    let bed = faulty("on_purpose()");
    bed.write("known", "version 1\n");
    for (line, complaint) in [
        ("--suppressions known -o known -- ./app", "need a file each"),
        ("--write-suppressions known -o ./known -- ./app", "need a file each"),
        ("--write-suppressions fresh -o fresh -- ./app", "need a file each"),
        ("--write-suppressions ./app true", "it is a program"),
        ("--write-suppressions known -- ./app known", "the command names that file too"),
        ("--write-suppressions fresh -- ./absent", "cannot run"),
        ("--suppressions fresh -- ./app", "cannot read fresh"),
    ] {
        let outcome = bed.tool(&Vec::from_iter(["check"].into_iter().chain(line.split(' '))));
        assert_has(&outcome.stderr, &[complaint]);
        assert_eq!((&*read(&bed, "known"), bed.path("fresh").exists()), ("version 1\n", false));
    }
}

#[test]
fn a_debugger_stops_at_each_new_finding_that_is_not_suppressed() {
    // The program says itself that it got to its end: gdb can lose track of threads that exit.
    let bed =
        faulty("on_purpose(); for (int i = 0; i < 3; i++) by_mistake(); set(); puts(\"the end\")");
    bed.copy("known", built::source_root().join("tool/tests/stored/suppressions-1.txt"));
    let gdb = "gdb -batch -nx -ex run -ex bt -ex continue -ex bt -ex continue ./app";
    let seen = inspect(&bed, &format!("check --break --suppressions known -- {gdb}")).0.stdout;
    let stops = Vec::from_iter(seen.split("SIGTRAP").skip(1));
    assert_eq!(stops.len(), 2, "{seen}");
    assert_has(stops[0], &["in by_mistake ()"]);
    assert_has(stops[1], &["in set ()", "the end"]);
}

#[test]
fn without_a_debugger_or_a_terminal_the_program_runs_on() {
    let bed = faulty("on_purpose(); by_mistake(); puts(\"done\")");
    let outcome = inspect(&bed, "check --break -- ./app").0;
    assert_eq!((outcome.lines().as_str(), outcome.stderr.matches("runs on").count()), ("done", 1));
    let outcome = inspect(&bed, "check --break -- strace -o /dev/null ./app").0;
    assert_eq!((outcome.lines().as_str(), outcome.code), ("done", Some(1)));
}
