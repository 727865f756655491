//! Memory errors, leaks and growth, as valgrind sees them.

use crate::prelude::*;

fn under(bed: &mut Bed, options: &[&str]) {
    bed.timeout_seconds = 300;
    bed.runner = ["valgrind"].iter().chain(options).map(Into::into).collect();
}

#[test]
fn start_calls_and_unloading_are_clean() {
    let mut bed = Bed::default();
    under(&mut bed, &["--error-exitcode=9", "--leak-check=full", "--keep-debuginfo=yes"]);
    bed.set("OCL_ICD_LOG", "debug").set("OCL_ICD_VISIBLE_DEVICES", "all");
    bed.layer("new", "")
        .layer("old", "hide=clInitLayerWithProperties")
        .register("gone", "/no/such.so");
    bed.driver("a", "icd2")
        .driver("b", "icd2; unloadable=1")
        .driver("c", "version=1.2; filled=108");
    let outcome = bed.run_bare(|| {
        for _ in 0..2 {
            let cl = Loader::open();
            for platform in cl.platforms() {
                assert_eq!(cl.finish(cl.devices(platform, CL_DEVICE_TYPE_ALL)[0].0), CL_SUCCESS);
            }
            cl.close();
        }
    });
    assert!(
        outcome.stderr.contains("ERROR SUMMARY: 0 errors") && outcome.stdout.lines().count() == 12
    );
}

/// The number that valgrind prints between two pieces of text, for a start with `files` entries.
fn cost(files: usize, tool: &str, (before, after): (&str, &str)) -> f64 {
    let mut bed = Bed::default();
    under(&mut bed, &[tool]);
    let libraries = [built::sample_driver(), "/no/such.so".into(), "".into(), "libm.so.6".into()];
    for (index, library) in (0..files).zip(libraries.iter().cycle()) {
        bed.register(&format!("{index:04}"), library);
    }
    let report = bed.list().stderr;
    let number = report.split_once(before).unwrap().1.split_once(after).unwrap().0;
    number.trim().replace(',', "").parse().unwrap()
}

#[test]
fn instructions_and_memory_grow_linearly_up_to_a_thousand_files() {
    for (tool, around) in
        [("--tool=callgrind", ("Collected :", "\n")), ("--tool=memcheck", ("frees,", "bytes"))]
    {
        let [few, half, all] = [4, 500, 1000].map(|files| cost(files, tool, around));
        let growth = (all - few) / (half - few);
        assert!(
            (1.5..2.2).contains(&growth),
            "{tool}: twice the files cost {growth} times as much"
        );
    }
}
