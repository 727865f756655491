//! The stacks that `check` shows, native and Python.

use crate::inspected::*;
use crate::prelude::ocl_icd;
use crate::tool::*;

const PYTHON: &str = "/usr/bin/python3";

fn errors_of(bed: &Bed, program: &str) -> (Outcome, Vec<Value>) {
    let (outcome, text) = inspect(bed, &format!("check --json -- {program}"));
    let report: Value = serde_json::from_str(&text).unwrap();
    (outcome, report["errors"].as_array().unwrap().clone())
}

#[test]
fn a_failed_call_is_shown_once_and_names_each_caller_behind_a_deep_wrapper() {
    let wrappers = String::from_iter((1..60).map(|n| format!("void f{n}() {{ f{}(); }}", n - 1)));
    let bed = with_app(&format!(
        "void f0() {{ clFlush(0); }} {wrappers} void first() {{ f59(); }} void second() {{ f59(); }}
        for (int i = 0; i < 3; i++) first(), second(); finish()"
    ));
    let text = inspect(&bed, "check -- ./app").1;
    assert_has(&text, &["from first", "also reached from app.c:1 in second", "check: 1 error,"]);
    assert!(text.lines().count() < 30, "{text}");
    let text = inspect(&bed, "check --all -- ./app").1;
    assert_has(&text, &["from first", "from second", "error 2 happened 3 times", "2 errors"]);
}

#[test]
fn many_calls_from_one_depth_are_each_recognised() {
    let calls = "fail();\n".repeat(150);
    let bed = with_app(&format!(
        "void fail() {{ clFlush(0); }} for (int i = 0; i < 3; i++) {{ {calls} }}"
    ));
    let errors = errors_of(&bed, "./app").1;
    let found = errors.iter().map(|error| json!([error["stack"][1]["line"], error["count"]]));
    assert_eq!(Vec::from_iter(found), Vec::from_iter((1..=150).map(|line| json!([line, 3]))));
}

#[test]
fn a_recursion_is_not_a_new_finding_at_each_depth() {
    let bed = with_app("void down(int n) { clFlush(0); if (n) down(n - 1); } down(200)");
    let counts = errors_of(&bed, "./app").1.into_iter().map(|error| error["count"].clone());
    assert_eq!(Vec::from_iter(counts), [1, 200]);
}

#[test]
fn long_template_arguments_are_left_out_of_the_text_only() {
    let bed = pocl_bed();
    bed.write(
        "app.cpp",
        "#include <map>\n#include <string>\nextern \"C\" int clGetPlatformIDs(int, void *, void *);\n\
         template <class T> struct Box { void operator<<(int) { clGetPlatformIDs(0, 0, 0); } };\n\
         template <class T> void brief() { Box<std::map<std::string, T>>() << 1; }\n\
         int main() { brief<int>(); }",
    );
    bed.execute(bed.command("c++").args(["-g", "app.cpp", "-o", "app"]).arg(ocl_icd())).ok();
    let text = inspect(&bed, "check --write-suppressions known -- ./app").1;
    assert_has(&text, &["app.cpp:4 in Box<...>::operator<<\n", "brief<int>"]);
    assert_has(&errors_of(&bed, "./app").1[0]["stack"].to_string(), &["Box<std::map<"]);
    assert_has(&std::fs::read_to_string(bed.path("known")).unwrap(), &["Box<std::map<"]);
    assert_eq!(inspect(&bed, "check --suppressions known -- ./app").0.code, Some(0));
}

/// `OCL_TEST_PYTHONS` names further interpreters to try, with spaces between them.
#[test]
fn python_lines_are_those_that_python_itself_gives() {
    let bed = pocl_bed();
    bed.copy("lines.py", built::source_root().join("tool/tests/clients/python_lines.py"));
    let others = std::env::var("OCL_TEST_PYTHONS").unwrap_or_default();
    for python in others.split_whitespace().chain([PYTHON]) {
        let (outcome, errors) = errors_of(&bed, &format!("{python} -X utf8 lines.py"));
        let found = errors.iter().map(|error| {
            let [file, function] = ["file", "function"].map(|key| error["stack"][0][key].as_str());
            format!(
                "{}:{}:{}",
                file.unwrap_or("?"),
                error["stack"][0]["line"],
                function.unwrap_or("?")
            )
        });
        assert_eq!(errors.len(), 28, "{python}: {}", outcome.stderr);
        assert_eq!(Vec::from_iter(found), Vec::from_iter(outcome.stdout.lines()), "{python}");
    }
}

#[test]
fn the_frames_of_pyopencl_are_passed_over() {
    let bed = pocl_bed();
    bed.write(
        "app.py",
        "import pyopencl as cl, pyopencl.array\n\
         queue = cl.CommandQueue(context := cl.create_some_context(False))\n\
         def attempt(work):\n  try: work()\n  except cl.Error: pass\n\
         attempt(lambda: cl.array.empty(queue, 1 << 48, 'f'))\n\
         kernel = cl.Program(context, 'kernel void k() {}').build().k\n\
         attempt(lambda: kernel(queue, (100,), (7,)))\n",
    );
    let errors = errors_of(&bed, &format!("{PYTHON} app.py")).1;
    let lines = errors.iter().map(|error| {
        Value::from_iter(
            error["stack"].as_array().unwrap().iter().map(|place| place["line"].clone()),
        )
    });
    let mut lines = Vec::from_iter(lines);
    // pyopencl tries a failed allocation again.
    lines.dedup();
    assert_eq!(lines, [json!([6, 4, 6]), json!([8, 4, 8])]);
}

#[test]
fn a_python_that_is_unknown_or_laid_out_otherwise_gives_native_frames() {
    let bed = pocl_bed();
    let source = built::source_root().join("tool/tests/clients/false_python.c");
    bed.execute(bed.command("cc").args("-shared -fPIC -o python.so".split(' ')).arg(source)).ok();
    build(&bed, "clFlush(0)");
    for version in
        ["3.99.0", "3.9.0", "3.11.0", "3.14.0", "3.14.0 free-threading", "3.9.0' 'LOOP=1"]
    {
        let program =
            format!("sh -c \"LD_PRELOAD=./python.so:\\$LD_PRELOAD env 'VERSION={version}' ./app\"");
        let (outcome, errors) = errors_of(&bed, &program);
        assert_eq!((outcome.code, &errors[0]["stack"][0]["function"]), (Some(1), &json!("main")));
    }
}

#[test]
fn compressed_debug_information_gives_lines_and_damaged_is_named() {
    let bed = with_app("clFlush(0)");
    let after = |line: &str| {
        bed.execute(bed.command("sh").args(["-c", line])).ok();
        inspect(&bed, "check -- ./changed").1
    };
    for format in ["zlib", "zstd"] {
        let text = after(&format!("objcopy --compress-debug-sections={format} app changed"));
        assert_has(&text, &["app.c:1 in main"]);
    }
    let text =
        after("yes | head -99 > junk; objcopy --update-section .debug_info=junk app changed");
    assert_has(&text, &["in main (its debug information cannot be read: "]);
}

#[test]
fn neither_generated_code_nor_a_runner_is_the_users_line() {
    let bed = pocl_bed();
    let clients = built::source_root().join("tool/tests/clients");
    bed.copy("site-packages/installed_test.py", clients.join("installed_test.py"));
    let line = crate::scenarios::line_with("installed_test.py", "# the user's line");
    let place = format!("installed_test.py:{line} in test_launch");
    // A worker of xdist starts as `python -c`, whose script has the name of the generated code.
    let pytest = "/usr/bin/pytest-3 -p no:cacheprovider --pyargs";
    for runner in [pytest, &format!("{pytest} -n1"), "-m unittest"] {
        let program =
            format!("-- env PYTHONPATH=site-packages {PYTHON} -B {runner} installed_test");
        let text = inspect(&bed, &format!("check {program}")).1;
        assert_has(&text, &[&place]);
        assert!(!text.contains("pytest") && !text.contains("suite"), "{text}");
        let text = inspect(&bed, &format!("profile {program}")).1;
        assert_has(&text, &[&format!("{place}: k")]);
    }
}
