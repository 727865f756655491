//! `-o` and `--timeline` destroy no file.

use crate::prelude::*;

/// A bed with a report from yesterday, a program, a script that is not executable, an executable
/// without `#!`, and links.
fn with_files_to_protect() -> Bed {
    let bed = Bed::default();
    let script = "echo earlier > report; cp /bin/true program; echo '#!/bin/sh' > script
        echo true > marked; chmod +x marked; ln report hard; ln -s report soft; ln -s absent dangling";
    shell(&bed, script).ok();
    bed
}

fn shell(bed: &Bed, script: &str) -> Outcome {
    bed.execute(bed.command("sh").args(["-c", script]).arg(relocated_tool()))
}

fn contents(bed: &Bed) -> String {
    shell(bed, "cksum report program script marked; ls -d absent new").stdout
}

#[test]
fn a_slip_is_refused_and_changes_nothing() {
    let bed = with_files_to_protect();
    let before = contents(&bed);
    for (line, cause) in [
        ("profile --timeline ./program argument", "it is a program"),
        ("trace -o script true", "it is a program"),
        ("check -o marked true", "it is a program"),
        ("check -o report -- ./absent", "cannot run"),
        ("check -o new -- ./absent", "cannot run"),
        ("profile -o dangling --timeline report -- ./typo", "cannot run"),
        ("trace -o report --only nothing true", "no OpenCL function"),
        ("trace -o hard -- cat soft", "the command names"),
        ("trace -o report -- true --input=./report", "the command names"),
        ("trace -o report -- true -ireport", "the command names"),
        ("trace -o report -- sh -c 'wc <report'", "the command names"),
        ("trace -o new -- touch new", "the command names"),
        ("trace -o report -- cat < hard", "the program's input"),
        ("profile -o hard --timeline ./soft true", "a file each"),
        ("profile -o new --timeline ./new true", "a file each"),
        ("profile -o report --timeline absent/timeline true", "cannot write"),
    ] {
        let outcome = shell(&bed, &format!("\"$0\" {line}"));
        assert!(
            outcome.code != Some(0) && outcome.stderr.contains(cause),
            "{line}: {}",
            outcome.stderr
        );
        assert_eq!(contents(&bed), before, "{line}");
    }
}

#[test]
fn a_file_that_the_shell_has_opened_is_added_to() {
    let bed = with_files_to_protect();
    for line in ["/dev/stdout true >> report", "/dev/fd/7 true 7>> report", "hard true 2>> report"]
    {
        shell(&bed, &format!("\"$0\" check -o {line}")).ok();
    }
    let report = fs::read_to_string(bed.path("report")).unwrap();
    assert!(report.starts_with("earlier\n") && report.matches("check: ").count() == 3, "{report}");
}

#[test]
fn an_old_report_is_replaced_whole_and_a_device_may_be_named_twice() {
    let bed = with_files_to_protect();
    shell(&bed, "seq 9999 > report; \"$0\" check -o soft true").ok();
    assert!(!fs::read_to_string(bed.path("report")).unwrap().contains("9999"));
    shell(&bed, "\"$0\" profile -o /dev/null --timeline /dev/null true < /dev/null").ok();
}
