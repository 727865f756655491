//! `capture` on PoCL, beside Intel's cliloader if `CLILOADER` names it.

use crate::field::{Field, medians};
use crate::inspection::run;
use harness::{Bed, built};

/// Each line's printed numbers and milliseconds.
fn time(bed: &Bed, lines: &[&str], rounds: usize) -> Vec<Vec<f64>> {
    medians(lines.len(), rounds, |subject| {
        let figures = run(bed, lines[subject]);
        ["before", "after"].iter().for_each(|file| _ = std::fs::remove_file(bed.path(file)));
        let _ = std::fs::remove_dir_all(bed.path("saved"));
        figures
    })
}

fn row(label: &str, decimals: usize, ours: f64, peer: &str, theirs: f64) {
    println!(
        "| {label} | {ours:.decimals$} | {peer} | {theirs:.decimals$} | {:.4} |",
        ours / theirs
    );
}

pub fn measure(field: &Field) {
    let mut bed = Bed::with_loader(&built::ocl_icd());
    bed.timeout_seconds = 600;
    bed.register("pocl", built::POCL);
    bed.link("app", field.compile("time_capture.c", &["-w", "-lOpenCL"]));
    bed.link("tiny", field.compile("time_launches.c", &["-lOpenCL"]));
    bed.link("tool", built::source_root().join("build/bin/ocl-loader"));
    bed.set("PATH", "@:/usr/bin");
    let has_peer = std::env::var_os("CLILOADER").map(|peer| bed.link("cliloader", peer)).is_some();
    println!("\n| on PoCL | ours | beside | theirs | ratio |\n| --- | ---: | --- | ---: | ---: |");

    let mut lines = vec!["app large", "tool capture -o saved -- app large", "app large floor"];
    lines.extend(has_peer.then_some("env CLI_CaptureReplay=1 cliloader -q app large"));
    let large = time(&bed, &lines, 9);
    let added = |subject: usize, figure: usize| large[subject][figure] - large[0][figure];
    for (subject, peer) in (2..lines.len()).zip(["reading and writing the bytes", "cliloader"]) {
        row("`capture` of a launch with 1 GiB: ms added", 0, added(1, 1), peer, added(subject, 1));
    }
    row("the same: MiB added", 0, added(1, 0), "the target", 128.0);

    let commands = ["check -o out", "capture -o saved", "check --deep --launch 1 -o out"];
    let lines = commands.map(|command| format!("tool {command} -- tiny 50000 1 1"));
    let tiny = time(&bed, &lines.each_ref().map(String::as_str), 9);
    row("a launch that `capture` does not sample: µs", 2, tiny[1][0], "`check`", tiny[0][0]);
    row("a launch that `check --deep` does not sample: µs", 2, tiny[2][0], "`check`", tiny[0][0]);
}
