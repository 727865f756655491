//! A tool that is killed leaves no process and no file behind.

use crate::tool::new_bed;
use std::time::Duration;

fn eventually(condition: impl Fn() -> bool) -> bool {
    (0..600).any(|_| {
        condition() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    })
}

#[test]
fn a_killed_tool_leaves_nothing_behind() {
    for line in
        ["list", "doctor", r"doctor -- app\platforms", r"run app\platforms", r"check app\platforms"]
    {
        let mut bed = new_bed();
        std::fs::create_dir(bed.path("temp")).unwrap();
        bed.set("TEMP", r"@\temp").set("TMP", r"@\temp").driver("stuck", "on_start=mark,hang");
        let has_started = || bed.path("stuck.reached").exists();
        // Windows lets nobody write to a DLL that a process has loaded. Nor does it load one that
        // is open for writing, so this must not be asked before the driver has started.
        let is_loaded =
            || std::fs::File::options().write(true).open(bed.path("stuck.dll")).is_err();
        let mut command = bed.command(bed.path(r"tool\ocl-loader.exe"));
        bed.kill_when(command.args(line.split(' ')), || {
            assert!(eventually(has_started) && is_loaded(), "{line}")
        });
        assert!(eventually(|| !is_loaded()), "{line} leaves a process");
        let is_empty = || bed.path("temp").read_dir().unwrap().next().is_none();
        assert!(eventually(is_empty), "{line} leaves a file");
    }
}

#[test]
fn the_sweeper_removes_no_other_folder() {
    let bed = new_bed();
    let outcome = crate::tool::tool(&bed, "--sweep app");
    assert!(outcome.stderr.contains("no temporary folder of this tool"), "{}", outcome.stderr);
    assert!(bed.path("app/steps.exe").exists());
}
