//! Small programs on PoCL, for `check`, `trace` and `profile`.

use crate::prelude::*;
use crate::scenarios::with_scenario;
use crate::tool::*;
use std::path::PathBuf;

pub fn pocl_bed() -> Bed {
    pocl_bed_on(&built::ocl_icd())
}

fn pocl_bed_on(loader: &Path) -> Bed {
    let mut bed = real_bed(loader, &[POCL]);
    bed.link("bin/ocl-loader", made_tool());
    bed.set("PATH", "@/bin:/usr/bin:/bin");
    // One cache for all tests, since each build takes a second.
    bed.set("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
    bed
}

/// Builds `./app`, which calls the fixture's `start` and then has `body` from line 1 of `app.c`.
pub fn build(bed: &Bed, body: &str) {
    bed.write("app.c", format!("int main(void) {{ start(); {body}; return 0; }}"));
    compile(bed);
}

/// Builds `./app` from `app.c`, with the fixture included first.
pub fn compile(bed: &Bed) {
    let fixture = built::source_root().join("tool/tests/clients/fixture.h");
    let words = "-g -w app.c -o app -include".split(' ');
    bed.execute(bed.command("cc").args(words).arg(fixture).arg(built::ocl_icd())).ok();
}

pub fn with_app(body: &str) -> Bed {
    let bed = pocl_bed();
    build(&bed, body);
    bed
}

/// Runs a command line of the tool's, with its output in the file `out`, and gives that too.
pub fn inspect(bed: &Bed, line: &str) -> (Outcome, String) {
    let (command, rest) = line.split_once(' ').unwrap();
    let outcome = bed.execute(
        bed.command("sh").arg("-c").arg(format!("exec ocl-loader {command} -o out {rest}")),
    );
    (outcome, fs::read_to_string(bed.path("out")).unwrap())
}

pub fn inspect_json(bed: &Bed, command: &str) -> (Outcome, Value) {
    let (outcome, text) = inspect(bed, &format!("{command} --json -- ./app"));
    (outcome, serde_json::from_str(&text).unwrap())
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in {text}"));
}

pub const ALL: [&str; 3] = ["check", "trace", "profile"];

#[test]
fn each_follows_children_and_keeps_the_programs_output_and_status() {
    let bed =
        with_app("set_arguments(); launch(8, 0, 0); clFinish(queue); clFlush(0); puts(\"hi\")");
    for (command, parts) in ALL.into_iter().zip([["happened 2 times"], ["clFinish("], ["grow"]]) {
        let (outcome, text) = inspect(&bed, &format!("{command} -- sh -c './app; ./app; exit 7'"));
        assert_eq!((outcome.code, outcome.lines().as_str()), (Some(7), "hi; hi"));
        assert_has(&text, &parts);
    }
}

#[test]
fn a_child_that_outlives_the_program_is_followed() {
    let bed = with_app(
        r#"pid_t launcher = getppid(); fclose(fopen("started", "w"));
        while (getppid() == launcher) usleep(1000);
        usleep(300000); clFlush(queue)"#,
    );
    let line = "trace -- sh -c './app & until [ -e started ]; do sleep 0.01; done'";
    assert_has(&inspect(&bed, line).1, &["clFlush"]);
}

fn assert_layer_works_under(peer: &str) {
    let bed = pocl_bed_on(&built::required_peer(peer));
    build(
        &bed,
        "set_arguments(); launch(8, 0, 0); clFinish(queue); clSetKernelArg(kernel, 5, 4, numbers)",
    );
    for (command, part) in
        ALL.into_iter().zip(["app.c:1 in main", "clFinish(queue=queue1)", "grow"])
    {
        assert_has(&inspect(&bed, &format!("{command} --own-loader -- ./app")).1, &[part]);
    }
}

#[test]
fn the_layer_works_under_debians_loader() {
    assert_layer_works_under("debian");
}

#[test]
#[ignore = "needs the loaders from conda-forge and PyPI; `make compare` fetches them and runs this"]
fn the_layer_works_under_every_loader() {
    built::PEERS.into_iter().for_each(assert_layer_works_under);
}

#[test]
fn a_full_disk_or_a_closed_pipe_is_told_once_and_harms_nothing() {
    let bed = with_app("for (int i = 0; i < 100000; i++) set_arguments(); puts(\"done\")");
    for line in [
        "check -o /dev/full -- ./app",
        "trace -o /dev/full -- ./app",
        "profile -o out --timeline /dev/full -- ./app",
        "trace -o /dev/fd/3 -- ./app 3>&1 >&4 | true",
    ] {
        let outcome =
            bed.execute(bed.command("sh").arg("-c").arg(format!("exec 4>&1; ocl-loader {line}")));
        assert_eq!(outcome.code, Some(if line.contains("/dev/full") { 3 } else { 0 }), "{line}");
        assert_eq!(
            (outcome.lines().as_str(), outcome.stderr.matches("cannot write").count()),
            ("done", 1)
        );
    }
}

#[test]
fn the_program_outlives_a_tool_that_is_killed() {
    let bed = with_scenario("unusual_programs.c", "killing_the_tool");
    let outcome =
        bed.execute(bed.command("sh").args(["-c", "ocl-loader trace -o out -- ./app | cat"]));
    // All that stays behind is the name of the socket.
    let socket = PathBuf::from(outcome.ok().stdout.split('"').next().unwrap());
    fs::remove_file(&socket).and_then(|()| fs::remove_dir(socket.parent().unwrap())).unwrap();
}

#[test]
fn a_signal_to_the_tool_ends_the_program_and_leaves_the_report() {
    let bed = with_app("kill(getppid(), SIGTERM); pause()");
    let (outcome, text) = inspect(&bed, "trace -- ./app");
    assert_eq!(outcome.code, Some(143));
    assert_has(&text, &["clCreateBuffer", "SIGTERM"]);
}

#[test]
fn silence_is_not_taken_for_health() {
    let bed = with_app(
        "clGetExtensionFunctionAddressForPlatform(platform, \"clCreateCommandBufferKHR\")",
    );
    for command in ALL {
        for (program, part) in
            [("true", "no OpenCL call was seen"), ("./app", "not seen: clCreateCommandBufferKHR")]
        {
            let (outcome, text) = inspect(&bed, &format!("{command} -- {program}"));
            assert_has(&(text + &outcome.ok().stderr), &[part]);
        }
        assert_eq!(bed.tool(&[command, "--", "./absent"]).code, Some(127));
    }
}

#[test]
fn text_from_the_program_stays_text() {
    let bed = with_app(r#"clCreateKernel(program, "\033[2J\"\n\xc2\x9b\xff", 0)"#);
    for command in ["check", "check --json", "trace", "trace --json"] {
        let text = inspect(&bed, &format!("{command} -- ./app")).1;
        assert!(text.contains("[2J") && !text.contains(['\x1b', '\u{9b}']), "{text}");
    }
}

#[test]
fn memory_does_not_grow_with_the_calls() {
    let peak = |command: &str, rounds: u32| {
        let mut bed = with_scenario("unusual_programs.c", "many_launches");
        bed.set("ROUNDS", rounds.to_string());
        let outcome = bed.execute(
            bed.command("sh").arg("-c").arg(format!("ocl-loader {command} -o /dev/null -- ./app")),
        );
        outcome
            .ok()
            .stdout
            .split_whitespace()
            .filter_map(|word| word.parse::<u64>().ok())
            .sum::<u64>()
    };
    for command in ["check", "trace", "profile --timeline /dev/zero"] {
        let (short, long) = (peak(command, 100_000), peak(command, 500_000));
        assert!(long < short + 8000, "{command}: {short} kB, then {long} kB");
    }
}
