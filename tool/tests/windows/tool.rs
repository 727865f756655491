//! The tool's commands, from an elevated prompt.

use crate::prelude::*;

/// Has the tool in `tool`, C programs in `app`, our loader in System32, and a driver `good`.
pub fn new_bed() -> Bed {
    let mut bed = Bed::default();
    bed.timeout_seconds = 60;
    for name in ["ocl-loader.exe", "OpenCL.dll", "ocl_inspect.dll"] {
        bed.copy(format!("tool/{name}"), built::release("tool").join(name));
    }
    for name in ["platforms.exe", "squares.exe", "steps.exe"] {
        bed.copy(format!("app/{name}"), built::release(name));
    }
    bed.driver("good", "").copy("system32/OpenCL.dll", built::our_loader());
    bed
}

pub fn tool(bed: &Bed, line: &str) -> Outcome {
    bed.execute(bed.command(bed.path(r"tool\ocl-loader.exe")).args(line.split(' ')))
}

fn seen(bed: &Bed) -> String {
    bed.execute(&mut bed.command(bed.path(r"app\platforms.exe"))).ok().lines()
}

#[test]
fn list_shows_devices_and_survives_a_crash() {
    let bed = new_bed();
    bed.driver("bad", "on_start=crash");
    let outcome = tool(&bed, "list --json").ok();
    let listed: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(listed["platforms"][0]["devices"][0]["selector"], "good:0");
    assert!(outcome.stderr.contains("bad crashes with an access violation"), "{}", outcome.stderr);
}

#[test]
fn run_selects_drivers_and_passes_on_the_status() {
    let bed = new_bed();
    bed.driver("other", "");
    assert_eq!(
        tool(&bed, r"run --drivers other,good -- app\platforms").ok().lines(),
        "other; good"
    );
    assert_eq!(tool(&bed, "run -- cmd /c exit 1000").code, Some(1000));
    assert_eq!(tool(&bed, "run -- absent").code, Some(127));
}

#[test]
fn run_leaves_out_a_broken_driver() {
    let bed = new_bed();
    bed.driver("bad", "on_load=hang");
    assert_eq!(tool(&bed, r"run --timeout 5 --skip-broken app\platforms").ok().lines(), "good");
}

#[test]
fn choose_steers_one_program() {
    let bed = new_bed();
    tool(bed.driver("other", ""), "choose --for Platforms other:0").ok();
    assert_eq!(seen(&bed), "other");
    tool(&bed, "choose --for platforms.exe --clear").ok();
    assert_eq!(seen(&bed), "good; other");
    assert_eq!(bed.path("home/.config/OpenCL/choices").read_dir().unwrap().count(), 1);
}

#[test]
fn layers_are_listed_by_priority() {
    let bed = new_bed();
    bed.entry("layers/1", bed.fake("z-inner", ""));
    bed.entry("layers/2", bed.fake("a-outer", ""));
    let listed = tool(&bed, "layers").ok().stdout;
    assert_eq!(Vec::from_iter(listed.lines().map(|line| &line[..7])), ["a-outer", "z-inner"]);
}

#[test]
fn what_does_not_apply_says_so() {
    for (line, words) in [
        ("add x.dll", "Windows does not have"),
        ("disable good", "Windows does not have"),
        (r"run --layer good.dll app\platforms", "elevated"),
        (r"trace --own-loader app\platforms", "elevated"),
    ] {
        let outcome = tool(&new_bed(), line);
        assert!(
            outcome.code == Some(1) && outcome.stderr.contains(words),
            "{line}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn check_names_the_line_of_a_leak() {
    let report = tool(&new_bed(), r"check app\squares").ok().stderr;
    assert!(
        report.contains("leak: 1 kernel") && report.contains("squares.c:31 in main"),
        "{report}"
    );
}

#[test]
fn trace_shows_the_call_that_crashes() {
    let bed = new_bed();
    let outcome = tool(bed.driver("good", "on_build=crash"), r"trace app\squares");
    assert_eq!(outcome.code, Some(0xC000_0005_u32 as i32));
    let last = Vec::from_iter(outcome.stderr.lines().rev().take(2));
    assert!(
        last[1].contains("clBuildProgram(") && last[1].ends_with("<did not return>"),
        "{last:?}"
    );
    assert!(last[0].contains("access violation"), "{last:?}");
}

#[test]
fn profile_adds_up_the_children_of_a_script() {
    let bed = new_bed();
    bed.write("twice.bat", "@app\\squares\r\n@app\\squares\r\n");
    let report: Value =
        serde_json::from_str(&tool(&bed, "profile --json twice").ok().stderr).unwrap();
    let kernel = &report["kernels"][0];
    assert_eq!(
        (&kernel["name"], &kernel["total"], &report["processes"]),
        (&"square".into(), &2000.into(), &2.into())
    );
    assert!(
        bed.root.read_dir().unwrap().all(|file| !file
            .unwrap()
            .file_name()
            .to_str()
            .unwrap()
            .starts_with("ocl-loader"))
    );
}
