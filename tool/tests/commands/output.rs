//! Colour, progress, hostile text and closed pipes.

use crate::prelude::*;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

/// Starts the tool, and gives it with its screen.
fn start_on_terminal(bed: &Bed, arguments: &[&str]) -> (Child, fs::File) {
    let (screen, terminal) = pseudo_terminal();
    let mut command = bed.tool_command(arguments);
    (command.stdout(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap(), screen)
}

fn on_terminal(bed: &Bed, arguments: &[&str]) -> String {
    let (mut child, screen) = start_on_terminal(bed, arguments);
    let shown = read_screen(screen);
    child.wait().unwrap();
    shown
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let mut bed = new_bed();
    assert!(on_terminal(bed.set("TERM", "xterm"), &["doctor"]).contains("\x1b["));
    assert!(!bed.tool(&["doctor"]).stdout.contains('\x1b'));
    assert!(!on_terminal(bed.set("NO_COLOR", "1"), &["doctor"]).contains('\x1b'));
}

#[test]
fn a_slow_driver_shows_progress_on_a_terminal_only() {
    let bed = new_bed();
    let (mut child, screen) = start_on_terminal(bed.driver("slow", "on_start=wait"), &["list"]);
    let mut words = BufReader::new(&screen).split(b' ').map(Result::unwrap);
    assert!(words.any(|word| word.ends_with(b"Probing")));
    assert!(words.any(|word| word == b"slow"));
    bed.write("slow.go", "");
    read_screen(screen);
    assert!(child.wait().unwrap().success());

    assert_eq!(bed.driver("slow", "on_start=nap; nap_ms=1500").tool(&["list"]).stderr, "");
}

#[test]
fn text_from_drivers_and_files_stays_text() {
    let name = "\x1b]0\x07\u{9b}\u{202E}\x7f\n\"";
    let mut bed = new_bed();
    bed.set("NO_COLOR", "1")
        .driver("good", &format!("name={name}."))
        .register(name, "/no/\x1b[2J.so");
    bed.driver("noisy", &format!("name={name}.; on_start=say,crash"));
    for arguments in [
        &["list"][..],
        &["doctor"],
        &["list", "--json"],
        &["doctor", "--json"],
        &["disable", "typo"],
    ] {
        let shown = on_terminal(&bed, arguments);
        assert!(shown.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\r' | b'\n')), "{shown:?}");
    }
    assert_eq!(bed.doctor().0["platforms"][0]["name"], format!("{name}."));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let bed = new_bed();
    for arguments in [&["list"][..], &["doctor", "--json"], &["completions", "bash"], &["--help"]] {
        let mut child = bed
            .tool_command(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn a_bad_time_out_is_a_usage_error() {
    for seconds in ["0", "-1", "nan", "soon", "1e99"] {
        assert_eq!(new_bed().tool(&["list", &format!("--timeout={seconds}")]).code, Some(2));
    }
}

#[test]
fn every_with_a_number_points_to_report_every() {
    for line in [
        "check --every 2 -- true",
        "check --every=2 -- true",
        "check --deep --every 0.5s true",
        "profile --every 2 -- true",
        "compare --every 2 -- true",
    ] {
        let outcome = new_bed().tool(&Vec::from_iter(line.split(' ')));
        assert!(outcome.code == Some(2) && outcome.stderr.contains("--report-every"), "{line}");
    }
}

#[test]
fn the_manual_page_has_every_command_and_option() {
    let manual = fs::read_to_string(built::source_root().join("packaging/ocl-loader.1"))
        .unwrap()
        .replace("\\-", "-");
    let bed = new_bed();
    let help = bed.tool(&["--help"]).ok().stdout;
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    for command in commands
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
    {
        let help = bed.tool(&[command, "--help"]).ok().stdout;
        let options = help.split([' ', '\n', '`']).filter(|word| word.starts_with("--"));
        options.chain([command]).for_each(|word| assert!(manual.contains(word), "{word}"));
    }
}
