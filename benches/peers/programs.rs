//! Real programs on PoCL.

use crate::field::{Field, column, medians, row};
use harness::built;

pub fn measure(field: &Field) {
    let beds = field.beds(|bed| _ = bed.register("pocl", built::POCL));
    let script = built::source_root().join("tests/clients/time_kernels.py");
    let times = medians(beds.len(), 15, |subject| {
        let bed = &beds[subject];
        let clpeak = bed.execute(bed.command("clpeak").arg("--kernel-latency")).ok().stdout;
        let latency = clpeak.split("latency : ").nth(1).unwrap().split(' ').next().unwrap();
        let python = bed.execute(bed.command("python3").arg(&script)).ok().stdout;
        vec![latency.parse().unwrap(), python.trim().parse().unwrap()]
    });
    field.heading("microseconds on PoCL");
    row("clpeak's kernel launch latency", 1, None, &column(&times, 0));
    row("a launch in a pyopencl loop", 1, None, &column(&times, 1));
}
