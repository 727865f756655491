//! `check`, `trace` and `profile` on PoCL, beside Intel's cliloader if `CLILOADER` names it.

use crate::field::{Field, medians};
use harness::{Bed, built};
use std::path::PathBuf;
use std::time::Instant;

/// Our command, and cliloader's options for the same job.
const JOBS: [(&str, &str); 4] = [
    ("trace", "-c -f"),
    ("profile", "-h -d -f"),
    ("profile --timeline timeline", "-ccl -cdt"),
    ("check", "-l -e -f"),
];

/// What the program prints, and then the milliseconds of the whole run.
pub fn run(bed: &Bed, line: &str) -> Vec<f64> {
    let (words, began) = (Vec::from_iter(line.split_whitespace()), Instant::now());
    let printed = bed.execute(bed.command(words[0]).args(&words[1..])).ok().stdout;
    let elapsed = began.elapsed().as_secs_f64() * 1e3;
    // Or the next run would pay for dropping them.
    ["out", "timeline"].iter().for_each(|file| _ = std::fs::remove_file(bed.path(file)));
    let _ = std::fs::remove_dir_all(bed.path("home/CLIntercept_Dump"));
    printed.split_whitespace().filter_map(|word| word.parse().ok()).chain([elapsed]).collect()
}

/// A bed with PoCL, in which `tool` and `app` are commands.
pub fn bed_with_tool(app: PathBuf) -> Bed {
    let mut bed = Bed::with_loader(&built::ocl_icd());
    bed.timeout_seconds = 300;
    bed.register("pocl", built::POCL).link("app", app);
    bed.link("tool", built::source_root().join("build/bin/ocl-loader"));
    bed.set("PATH", "@:/usr/bin");
    bed
}

pub fn measure(field: &Field) {
    let bed = bed_with_tool(field.compile("time_launches.c", &["-lOpenCL"]));
    let has_peer = std::env::var_os("CLILOADER").map(|peer| bed.link("cliloader", peer)).is_some();

    let ours = JOBS.map(|(command, _)| format!("tool {command} -o out -- "));
    let theirs = JOBS.map(|(_, options)| format!("cliloader -q {options} "));
    let tools = [&ours[..], if has_peer { &theirs } else { &[] }].concat();
    // The figures without a tool, for the floor, and then with each tool.
    let time = |arguments: &str, rounds| {
        let plain = [format!("app {arguments}"), format!("app {arguments} floor")];
        let lines = Vec::from_iter(
            plain.into_iter().chain(tools.iter().map(|tool| format!("{tool}app {arguments}"))),
        );
        medians(lines.len(), rounds, |subject| run(&bed, &lines[subject]))
    };
    let (long, threaded, short) =
        (time("50000 1000000 1", 9), time("20000 300000 4", 3), time("100 1 1", 9));

    println!(
        "\n| added by a tool, on PoCL | without | ours | cliloader | ours / cliloader |\n| --- |{}",
        " ---: |".repeat(4)
    );
    let row = |label: &str,
               figures: &[Vec<f64>],
               figure: usize,
               job: usize,
               base: usize,
               decimals: usize| {
        let without = figures[base][figure];
        let added =
            |subject: usize| figures.get(2 + subject).map(|figures| figures[figure] - without);
        let (ours, theirs) = (added(job), added(JOBS.len() + job));
        let ratio = ours
            .zip(theirs)
            .filter(|(ours, theirs)| *ours > 0.0 && *theirs > 0.0)
            .map(|(ours, theirs)| ours / theirs);
        let cell = |value: Option<f64>, decimals: usize| {
            value.map_or("-".into(), |value| format!("{value:.decimals$}"))
        };
        let command = JOBS[job].0.trim_end_matches(" timeline");
        println!(
            "| `{command}`: {label} | {without:.decimals$} | {} | {} | {} |",
            cell(ours, decimals),
            cell(theirs, decimals),
            cell(ratio, 2)
        );
    };
    for (job, (command, _)) in JOBS.iter().enumerate() {
        row("µs a call", &long, 1, job, 0, 3);
        match command.starts_with("profile") {
            true => row("µs a launch, over the floor", &long, 0, job, 1, 2),
            false => row("µs a launch", &long, 0, job, 0, 2),
        }
        row("ms a run of 1.2 million calls", &long, 2, job, 0, 0);
        row("ms a run of 1.5 million calls on 4 threads", &threaded, 2, job, 0, 0);
        row("ms a run of 800 calls", &short, 2, job, 0, 0);
    }
}
