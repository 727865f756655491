//! The clients that have several scenarios. `tests/clients/scenarios.h` says how they are written.

use crate::inspected::pocl_bed;
use crate::prelude::*;

/// A bed on PoCL whose `./app` runs the scenario with this name, of this file in `tests/clients`.
pub fn with_scenario(file: &str, name: &str) -> Bed {
    let mut bed = pocl_bed();
    let source = built::source_root().join("tool/tests/clients").join(file);
    bed.execute(bed.command("cc").args(["-g", "-o", "app"]).arg(source).arg(ocl_icd())).ok();
    bed.set("SCENARIO", name);
    bed
}
