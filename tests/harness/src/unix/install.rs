//! Installs the project into a bed, and examines the installed files.

use crate::{Bed, built};
use std::process::Command;

/// In `variables`, `@` stands for the bed's folder.
pub fn make(goal: &str, bed: &Bed, variables: &[&str]) {
    let variables = variables.iter().map(|variable| bed.expand(variable));
    bed.execute(Command::new("make").arg(goal).args(variables).current_dir(built::source_root()))
        .ok();
}

pub fn files_in(bed: &Bed, folder: &str) -> String {
    bed.execute(bed.command("find").args([folder, "!", "-type", "d"])).ok().stdout
}

/// Expects `file` in the build folder to have all that distributions ask of a binary.
#[track_caller]
pub fn assert_hardened(file: &str) {
    let bed = Bed::default();
    let path = built::source_root().join("build").join(file);
    let facts = bed.execute(bed.command("readelf").arg("-Whldn").arg(path)).ok().stdout;
    for mark in ["DYN (", "GNU_RELRO", " NOW", "GNU_STACK", "Build ID"] {
        assert!(facts.contains(mark), "{file} lacks {mark}");
    }
    if cfg!(target_arch = "x86_64") {
        assert!(facts.contains("SHSTK"), "{file} is not marked as fit for a shadow stack");
    }
    for mark in ["RWE", "TEXTREL", "RPATH", "RUNPATH"] {
        assert!(!facts.contains(mark), "{file} has {mark}");
    }
}
