//! The tool with real drivers and programs. `make test` installs them and runs this.

#![cfg(unix)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod alarms;
mod check;
mod check_host_memory;
mod check_rules;
mod doctor_harmless;
mod doctor_loaders;
mod doctor_programs;
mod extensions;
mod faults;
mod headers;
mod inspected;
mod install;
mod profile;
mod pytest;
mod replay;
mod reports;
mod run;
mod runners;
mod scenarios;
#[path = "../../../tests/common/seeded.rs"]
mod seeded;
mod stacks;
mod suppressions;
#[path = "../commands/prelude.rs"]
#[allow(dead_code, unused_imports)]
mod tool;
mod trace;
mod unseen;

mod prelude {
    pub use harness::built::{DEBIAN_DRIVERS, POCL, ocl_icd};
    pub use harness::*;
    pub use std::path::Path;

    /// The tool as `make` lays it out, with its libraries for 32-bit children.
    pub fn made_tool() -> std::path::PathBuf {
        built::source_root().join("build/bin/ocl-loader")
    }

    /// Builds `tests/clients/platforms.c` as the bed's file `name`. In `flags`, `@` is the bed.
    pub fn build_lister(bed: &Bed, name: &str, flags: &[&str]) {
        let flags = flags.iter().map(|flag| bed.expand(flag));
        let source = built::source_root().join("tests/clients/platforms.c");
        bed.execute(
            bed.command("cc").arg(source).args(["-o", name, "-Wl,--no-as-needed"]).args(flags),
        )
        .ok();
    }

    /// A copy of ocl-icd that reads this folder, which starts at the bed's.
    pub fn place_ocl_icd(bed: &Bed, file: &str, folder: &str) {
        bed.patch(&bed.copy(file, ocl_icd()), "/etc/OpenCL/vendors", &format!("{folder}\0"));
    }
}
