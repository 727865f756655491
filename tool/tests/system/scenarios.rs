//! The clients that have several scenarios. `tests/clients/scenarios.h` says how they are written.

use crate::inspected::pocl_bed;
use crate::prelude::*;

fn client(file: &str) -> std::path::PathBuf {
    built::source_root().join("tool/tests/clients").join(file)
}

/// The number of the first line of a client that has this text.
pub fn line_with(file: &str, text: &str) -> usize {
    let source = std::fs::read_to_string(client(file)).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

/// A bed on PoCL whose `./app` runs the scenario with this name, of this file in `tests/clients`.
pub fn with_scenario(file: &str, name: &str) -> Bed {
    let mut bed = pocl_bed();
    bed.execute(bed.command("cc").args(["-g", "-o", "app"]).arg(client(file)).arg(ocl_icd())).ok();
    bed.set("SCENARIO", name);
    bed
}
