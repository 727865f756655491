//! The time of a call from a C program that links the loader.

use crate::field::{Field, column, medians, row};
use harness::built;

pub fn measure(field: &Field) {
    let program = field.compile("time_calls.c", &["-lOpenCL", "-pthread"]);
    let beds = field.beds(|bed| _ = bed.register("sample", built::sample_driver()));
    let report = |subject: usize| {
        let (bed, direct) = beds.get(subject).map_or((&beds[0], Some("direct")), |bed| (bed, None));
        // Windows takes the loader from beside the program.
        let program = bed.link("lib/time_calls.exe", &program);
        let report = bed.execute(bed.command(&program).args(direct)).ok().stdout;
        let lines = report.lines().filter_map(|line| line.split_once(": "));
        Vec::from_iter(lines.map(|(label, time)| (label.to_owned(), time.parse::<f64>().unwrap())))
    };
    let mut times = medians(beds.len() + 1, 7, |subject| {
        report(subject).into_iter().map(|(_, time)| time).collect()
    });
    let floors = times.pop().unwrap();

    field.heading("nanoseconds a call, over the floor");
    for (figure, (label, _)) in report(0).iter().enumerate() {
        // The loader answers these two without asking the driver.
        let floor =
            Some(floors[figure]).filter(|_| !label.contains("slot") && !label.contains("unknown"));
        let added =
            column(&times, figure).into_iter().map(|time| Some(time? - floor.unwrap_or(0.0)));
        row(label, 2, floor, &Vec::from_iter(added));
    }
}
