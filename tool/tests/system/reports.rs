//! The forms of `check`'s report: a short text, `--all` and SARIF.

use crate::inspected::*;
use crate::prelude::*;
use crate::scenarios::{line_with, with_scenario};
use crate::tool::*;

#[test]
fn many_leaks_take_a_few_lines_unless_all_are_asked_for() {
    let bed = with_scenario("reported.c", "many_leaks");
    let text = inspect(&bed, "check -- ./app").1;
    assert_has(&text, &["1024 bytes", "from 8 other places: ", "4 memory objects", "13 leaked"]);
    assert_eq!(text.lines().count(), 12, "{text}");
    assert_eq!(inspect(&bed, "check --all -- ./app").1.matches("never released").count(), 13);
}

#[test]
fn leaks_behind_one_line_add_up_in_the_summary() {
    let bed = with_app(
        "void make() { clCreateBuffer(context, 0, 100, 0, 0); }\nmake();\nmake();\nmake()",
    );
    let text = inspect(&bed, "check -- ./app").1;
    assert_has(&text, &["3 memory objects, 300 bytes, never released"]);
}

#[test]
fn findings_of_one_cause_are_shown_once() {
    let bed = with_scenario("reported.c", "one_cause");
    let text = inspect(&bed, "check -- ./app").1;
    assert_has(&text, &["error 1 stands for 2 more findings", "check: 1 error,"]);
    assert_eq!(text.matches("[buffer-overrun]").count(), 1, "{text}");
    assert_has(&inspect(&bed, "check --all -- ./app").1, &["error 3: ", "check: 3 errors,"]);
    assert_eq!(inspect_json(&bed, "check").1["errors"].as_array().unwrap().len(), 3);
}

#[test]
fn calls_that_fail_differently_at_one_line_stay_apart() {
    let bed = with_app(
        "void set(int index) { clSetKernelArg(kernel, index, 4, numbers); }\nset(5);\nset(6);\nset(6)",
    );
    let parts = ["error 2 stands for 1 more finding", "reached from app.c:4", "check: 2 errors,"];
    assert_has(&inspect(&bed, "check -- ./app").1, &parts);
    assert_has(&inspect(&bed, "check --break -- ./app").1, &["error 3: "]);
    assert_eq!(inspect_json(&bed, "check").1["errors"].as_array().unwrap().len(), 3);
}

#[test]
fn sarif_places_a_finding_at_the_innermost_line_in_the_current_folder() {
    let bed = with_scenario("reported.c", "one_cause");
    let clients = built::source_root().join("tool/tests/clients");
    bed.copy("my code/app.c", clients.join("reported.c"));
    let mut compile = bed.command("cc");
    bed.execute(
        compile.args(["-g", "my code/app.c", "-o", "app", "-I"]).arg(clients).arg(ocl_icd()),
    )
    .ok();
    assert_eq!(inspect(&bed, "check --sarif found -- ./app").0.code, Some(1));
    let log: Value = serde_json::from_slice(&fs::read(bed.path("found")).unwrap()).unwrap();
    let first = &log["runs"][0]["results"][0];
    assert_eq!([&first["ruleId"], &first["level"]], ["buffer-overrun", "error"]);
    let line = line_with("reported.c", "/* the launch */");
    let place =
        json!({"artifactLocation": {"uri": "my%20code/app.c"}, "region": {"startLine": line}});
    assert_eq!(first["locations"][0]["physicalLocation"], place);
    assert_eq!(first["relatedLocations"][0]["message"]["text"], "created at");

    bed.write("known", "version 1\n");
    for option in ["-o", "--suppressions"] {
        let outcome = bed.tool(&["check", option, "known", "--sarif", "known", "--", "./app"]);
        assert_has(&outcome.stderr, &["a file each"]);
    }
}
