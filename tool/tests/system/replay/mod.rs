//! `capture`, `replay`, `--replace`, `compare`, `check --deep` and `check --nan`, on PoCL.

mod capture;
mod compare;
mod deep;
mod deep_property;
mod nan;
mod replace;
mod waiting;

use crate::inspected::{assert_has, inspect, pocl_bed, with_app};
use crate::prelude::*;
use crate::scenarios::with_scenario;
use crate::tool::*;

const GROW: &str = r#"set_arguments(); launch(256, 0, 0); show(buffer)"#;

/// A program whose body can use the helpers of `tool/tests/clients/launching.h`.
fn app(body: &str) -> Bed {
    let helpers = built::source_root().join("tool/tests/clients/launching.h");
    let mut bed = with_app(&format!("\n#include {helpers:?}\n#line 1\n{body}; clFinish(queue)"));
    fs::create_dir(bed.path("temporary")).unwrap();
    bed.set("TMPDIR", "@/temporary");
    bed
}

fn kernel_file(name: &str) -> std::path::PathBuf {
    built::source_root().join("tool/tests/clients/kernels").join(name)
}

/// A bed whose `./app` runs this scenario of `saved_launches.c`.
fn scenario(name: &str) -> Bed {
    let mut bed = with_scenario("saved_launches.c", name);
    bed.copy("saved.cl", kernel_file("saved.cl"));
    fs::create_dir(bed.path("temporary")).unwrap();
    bed.set("TMPDIR", "@/temporary");
    bed
}

/// A bed whose `./app` launches the kernel `k` of this source, on one buffer.
fn with_kernel(source: &str) -> Bed {
    let mut bed = scenario("named_kernels");
    bed.write("kernels.cl", source);
    bed.set("KERNELS", "k");
    bed
}

fn shell(bed: &Bed, line: &str) -> Outcome {
    bed.execute(bed.command("sh").arg("-c").arg(line))
}

/// Runs a line of the shell, which must end with this status and print all these.
#[track_caller]
fn expect(bed: &Bed, line: &str, status: i32, parts: &[&str]) -> Outcome {
    let outcome = shell(bed, line);
    let text = format!("{}{}", outcome.stdout, outcome.stderr);
    assert_eq!(outcome.code, Some(status), "{line}: {text}");
    assert_has(&text, parts);
    outcome
}

fn names_in(bed: &Bed, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(bed.path(folder)).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn reproduce(launch: &str) -> String {
    format!(
        "cd {launch} && cc -std=c99 -Wall -Werror reproduce.c -l:libOpenCL.so.1 -o ../r && ../r"
    )
}

/// The launch replays, both in the tool and in its reproducer.
#[track_caller]
fn assert_replays(bed: &Bed, launch: &str) {
    expect(bed, &format!("ocl-loader replay {launch}"), 0, &["match, bit for bit"]);
    expect(bed, &reproduce(launch), 0, &["the results match"]);
}

/// The program prints the same when it is captured into `c`, and each of these launches replays.
#[track_caller]
fn assert_captures(bed: &Bed, launches: &[&str]) {
    let plain = shell(bed, "./app").ok().stdout;
    // Longer than a test may take: no wait ends early on a slow machine, and a needless one fails.
    let line = "ocl-loader --timeout 1000 capture -o c -- ./app";
    assert_eq!(expect(bed, line, 0, &[]).stdout, plain);
    assert_eq!(names_in(bed, "c"), launches);
    launches.iter().for_each(|launch| assert_replays(bed, &format!("c/{launch}")));
}

fn edit(bed: &Bed, file: &str, old: &str, new: &str) {
    let text = fs::read_to_string(bed.path(file)).unwrap();
    assert!(text.contains(old), "{text}");
    bed.write(file, text.replace(old, new));
}
