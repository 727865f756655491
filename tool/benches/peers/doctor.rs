//! `list` and `doctor`, beside clinfo.

use crate::field::{Field, medians};
use harness::{Bed, built};
use std::time::Instant;

fn milliseconds(bed: &Bed, program: &str, arguments: &str) -> f64 {
    let began = Instant::now();
    bed.execute(bed.command(program).args(arguments.split(' '))).ok();
    began.elapsed().as_secs_f64() * 1e3
}

pub fn measure(_: &Field) {
    let tool = built::source_root().join("build/bin/ocl-loader");
    let tool = tool.to_str().unwrap();
    println!(
        "\n| milliseconds | `ocl-loader list` | `ocl-loader doctor` | `clinfo --list` |\n| --- | ---: | ---: | ---: |"
    );
    let store = Bed::default();
    let real = built::DEBIAN_DRIVERS.map(Into::into).into();
    for (label, drivers, doctor, rounds) in [
        ("4 real drivers, with kernels", real, "doctor", 7),
        ("1,000 inert drivers, without", store.copies_of_sample(1000), "doctor --no-kernel", 1),
    ] {
        let commands = [(tool, "list"), (tool, doctor), ("clinfo", "--list")];
        let mut bed = Bed::default();
        bed.timeout_seconds = 300;
        bed.set("RUSTICL_ENABLE", "llvmpipe").set("LP_CL", "1").register_all(&drivers);
        let times = medians(commands.len(), rounds, |subject| {
            vec![milliseconds(&bed, commands[subject].0, commands[subject].1)]
        });
        println!(
            "| {label} | {} |",
            Vec::from_iter(times.iter().map(|time| format!("{:.0}", time[0]))).join(" | ")
        );
    }
}
