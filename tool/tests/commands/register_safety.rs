//! No file is lost and no command gets stuck: races, kills, and folders from earlier releases.

use crate::prelude::*;
use crate::register::files;

const MASK: &str = "# Turned off by `ocl-loader disable`. `ocl-loader enable` undoes that.\n";

#[test]
fn racing_commands_never_lose_the_users_file() {
    let bed = new_bed();
    bed.entry(&format!("{USER}/mine.icd"), bed.fake("mine", ""));
    let before = files(&bed);
    let script = "for n in $(seq 30); do for verb in disable enable enable; do ocl-loader --timeout=50 $verb mine & done; done; wait";
    assert_eq!(bed.execute(bed.command("sh").args(["-c", script])).ok().stderr, "");
    bed.tool(&["enable", "mine"]).ok();
    assert_eq!(files(&bed), before);
}

#[test]
fn a_disable_that_was_killed_can_be_finished_or_undone() {
    for (command, platforms) in [("disable", "good"), ("enable", "good mine")] {
        let bed = new_bed();
        bed.entry(&format!("{USER}/mine.icd.disabled"), bed.fake("mine", ""));
        bed.write(format!("{USER}/.mine.icd.Ab12Cd"), "a draft");
        bed.tool(&[command, "mine"]).ok();
        assert_eq!(bed.platforms(), platforms);
        bed.tool(&["enable", "mine"]).ok();
        assert_eq!(bed.platforms(), "good mine");
    }
}

#[test]
fn a_folder_from_the_first_release_still_works() {
    let bed = new_bed();
    bed.entry(&format!("{USER}/added.icd"), bed.fake("added", ""));
    bed.entry(&format!("{USER}/own.icd.disabled"), bed.fake("own", ""));
    bed.entry(&format!("{USER}/old.icd.removed"), bed.fake("old", "on_load=crash"));
    for mask in ["own", "good"] {
        bed.write(format!("{USER}/{mask}.icd"), MASK);
    }
    assert!(bed.platforms() == "added" && bed.doctor().is_healthy());
    for name in ["own", "good"] {
        bed.tool(&["enable", name]).ok();
    }
    assert_eq!(bed.platforms(), "added good own");
    assert_eq!(
        files(&bed),
        ["added.icd=@/added.so\n", "old.icd.removed=@/old.so\n", "own.icd=@/own.so\n"]
    );
}
