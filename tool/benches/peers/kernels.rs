//! What the checks of `check --deep` cost: for one kernel, and for whole programs.
//!
//! `BENCH_DRIVER` names another driver's library than PoCL's. `PREVIOUS_TOOL` names the `ocl-loader`
//! of an earlier release, as a peer.

use crate::field::{Field, medians};
use crate::inspection::run;
use harness::{Bed, built};
use serde_json::Value;

const LAUNCHES: u32 = 210;
/// Oclgrind would take many minutes over all launches, so its time is scaled up from so many.
const SIMULATED: u32 = 4;

/// The least microseconds of a saved launch, with or without `--check`.
fn kernel_time(bed: &Bed, launch: &str, options: &[&str], list: &str) -> f64 {
    let mut command = bed.command("tool");
    command.args(["replay", "--json", "--repeat", "5", launch]).args(options);
    let report: Value = serde_json::from_str(&bed.execute(&mut command).ok().stdout).unwrap();
    let times = report[list][0]["nanoseconds"].as_array().unwrap();
    times.iter().filter_map(Value::as_f64).fold(f64::INFINITY, f64::min) / 1e3
}

fn measure_kernels(bed: &Bed) {
    println!("\n| kernel | µs | checked | ratio |\n| --- | ---: | ---: | ---: |");
    run(bed, "tool capture -o saved -- app typical 1024");
    let folders = std::fs::read_dir(bed.path("saved")).unwrap();
    let mut names =
        Vec::from_iter(folders.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    let mut ratios = Vec::new();
    for name in names {
        let launch = format!("saved/{name}");
        let plain = kernel_time(bed, &launch, &[], "replays");
        let checked = kernel_time(bed, &launch, &["--check"], "checks");
        let kernel = name.trim_end_matches("-1");
        println!("| `{kernel}` | {plain:.0} | {checked:.0} | {:.1} |", checked / plain);
        ratios.push(checked / plain);
    }
    ratios.sort_by(f64::total_cmp);
    let median = (ratios[(ratios.len() - 1) / 2] + ratios[ratios.len() / 2]) / 2.0;
    println!("| the median | | | {median:.1} |");
}

fn measure_programs(bed: &Bed, has_previous: bool) {
    println!(
        "\n| `check --deep` | ms | beside | theirs | ratio |\n| --- | ---: | --- | ---: | ---: |"
    );
    let row = |label: &str, ours: f64, peer: &str, theirs: f64| {
        println!("| {label} | {ours:.0} | {peer} | {theirs:.0} | {:.4} |", ours / theirs);
    };
    let stencil = format!("app smooth 512 {LAUNCHES}");
    let programs = [
        ("210 launches of a 512 by 512 stencil", &*stencil),
        ("the kernels above", "app typical 512"),
    ];
    let tools = if has_previous { &["tool", "previous"][..] } else { &["tool"] };
    for (label, program) in programs {
        let check = |subject: usize| {
            run(bed, &format!("{} check --deep -o out -- {program}", tools[subject]))
        };
        let times = medians(tools.len(), 3, check);
        let plain = medians(1, 3, |_| run(bed, program));
        row(label, times[0][1], "no tool", plain[0][1]);
        if has_previous {
            row(label, times[0][1], "the earlier release", times[1][1]);
        }
        if program == stencil {
            let oclgrind = "oclgrind --check-api --data-races --uninitialized app smooth 512";
            let [start, some] =
                [0, SIMULATED].map(|rounds| run(bed, &format!("{oclgrind} {rounds}"))[1]);
            let all = start + (some - start) * f64::from(LAUNCHES) / f64::from(SIMULATED);
            row(label, times[0][1], "Oclgrind", all);
        }
    }
}

pub fn measure(field: &Field) {
    let mut bed = Bed::with_loader(&built::ocl_icd());
    bed.timeout_seconds = 600;
    bed.register("driver", std::env::var("BENCH_DRIVER").unwrap_or(built::POCL.into()));
    bed.link("app", field.compile("time_capture.c", &["-w", "-lOpenCL"]));
    bed.link("tool", built::source_root().join("build/bin/ocl-loader"));
    bed.link("typical.cl", built::source_root().join("tool/tests/clients/kernels/typical.cl"));
    bed.set("PATH", "@:/usr/bin");
    let previous = std::env::var_os("PREVIOUS_TOOL");
    if let Some(previous) = &previous {
        bed.link("previous", previous);
    }
    measure_kernels(&bed);
    measure_programs(&bed, previous.is_some());
}
