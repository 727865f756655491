//! The doctor.

use crate::prelude::*;
use crate::tool::{new_bed, tool};

/// The status and all the problems.
fn examine(bed: &Bed, more: &str) -> (i32, Vec<Value>) {
    fn collect(value: &Value, problems: &mut Vec<Value>) {
        match value {
            Value::Object(_) if value["status"] == "problem" => problems.push(value.clone()),
            Value::Object(members) => members.values().for_each(|member| collect(member, problems)),
            Value::Array(items) => items.iter().for_each(|item| collect(item, problems)),
            _ => {}
        }
    }
    let (outcome, mut problems) =
        (tool(bed, &format!("doctor --json --timeout 50{more}")), Vec::new());
    collect(&serde_json::from_str(&outcome.stdout).expect(&outcome.stderr), &mut problems);
    (outcome.code.unwrap(), problems)
}

#[track_caller]
fn only_problem(bed: &Bed, more: &str, verdict: &str, words: &str) -> Value {
    let (code, mut problems) = examine(bed, more);
    let fits =
        |problem: &Value| problem["verdict"] == verdict && problem.to_string().contains(words);
    assert!(code == 1 && problems.len() == 1 && fits(&problems[0]), "{problems:#?}");
    problems.remove(0)
}

#[test]
fn a_sound_machine_and_program_are_healthy() {
    for more in ["", r" -- app\squares"] {
        assert_eq!(examine(&new_bed(), more), (0, vec![]));
    }
}

#[test]
fn each_bad_value_is_named_and_its_fix_works() {
    type Seed = fn(&Bed) -> std::path::PathBuf;
    let cases: [(Seed, _, _, _); 7] = [
        (|bed| bed.path("gone.dll"), "0", "dead-path", "reg delete"),
        (|bed| bed.fake("bad", ""), "text", "bad-value", "/d 0"),
        (|bed| needy_library(bed, "bad"), "0", "missing-dependency", "needs needed.dll"),
        (|bed| foreign_library(bed, "bad.dll"), "0", "other-architecture", "-bit x86 programs"),
        (|bed| bed.write("bad.dll", "text"), "0", "bad-library", "not a whole DLL"),
        (|bed| bed.fake("bad", "on_start=crash"), "0", "crash", "access violation"),
        (|bed| bed.fake("bad", "miscounts"), "0", "kernel-failed", "result is wrong"),
    ];
    for (seed, data, verdict, words) in cases {
        let bed = new_bed();
        let problem = only_problem(bed.value(seed(&bed), data), "", verdict, words);
        // The name is a plain word, which the command prompt reads as PowerShell does.
        bed.write(
            "fix.bat",
            format!("@{}\r\n@tool\\ocl-loader doctor\r\n", problem["fix"].as_str().unwrap()),
        );
        bed.execute(&mut bed.command(bed.path("fix.bat"))).ok();
    }
}

#[test]
fn a_dependency_that_lacks_a_function() {
    let bed = new_bed();
    bed.fake("needed", "");
    // Wine only fails such an import when it is called, which the C runtime's start does.
    let problem = examine(bed.value(needy_library(&bed, "bad"), "0"), "").1.remove(0);
    assert!(
        problem["verdict"] == "missing-symbol"
            && problem["message"].as_str().unwrap().contains("needed.dll"),
        "{problem}"
    );
}

#[test]
fn no_loader_and_no_driver() {
    let bed = new_bed();
    std::fs::remove_file(bed.path("system32/OpenCL.dll")).unwrap();
    only_problem(&bed, "", "no-loader", "run -- powershell");
    only_problem(&bed, r" -- app\squares", "missing-dependency", "needs OpenCL.dll");
    let bed = new_bed();
    std::fs::remove_file(bed.path("vendors/good.icd")).unwrap();
    only_problem(&bed, "", "no-entries", "display driver");
}

#[test]
fn a_variable_that_elevation_cancels() {
    let mut bed = new_bed();
    only_problem(
        bed.set("OCL_ICD_FILENAMES", bed.fake("listed", "")),
        "",
        "ignored-variable",
        "reg add",
    );
}

#[test]
fn a_loader_that_shadows_the_systems() {
    let mut bed = new_bed();
    old_loader(&bed, "app/OpenCL.dll");
    only_problem(&bed, r" -- app\platforms", "not-tried", "Rename-Item");
    assert!(tool(&bed, r"doctor -- app\platforms").stdout.contains("it shadows C:"));
    only_problem(bed.set("PATH", r"@\app"), "", "shadowing-loader", "lacks 1 device");
}

#[test]
fn a_systems_loader_that_misses_a_driver() {
    let bed = new_bed();
    old_loader(&bed, "system32/OpenCL.dll");
    only_problem(&bed, "", "not-seen", "lacks 1 device of good");
}

/// The tool and the loaders are made to take the fake for the configuration manager.
fn with_displays(devices: &str) -> Bed {
    let bed = new_bed();
    for file in ["tool/ocl-loader.exe", "tool/OpenCL.dll", "system32/OpenCL.dll"] {
        bed.patch(&bed.path(file), "cfgmgr32.dll", "machine3.dll");
    }
    bed.fake(r"system32\machine3", &format!("root={}; devices={devices}", bed.root.display()));
    bed.fake("nv", "gpus=1; cpus=0; vendor_id=4318");
    bed.fake("idle", "cpus=0");
    bed
}

#[test]
fn a_gpu_that_no_driver_shows() {
    assert_eq!(examine(&with_displays("10DE:nv|1002:-:22|1414:-"), ""), (0, vec![]));
    for (devices, verdict, words) in [
        ("10DE:nv|1002:-", "no-driver", "AMD GPU"),
        ("10DE:nv|10DE:nv", "unused-gpu", "Fake GPU"),
        ("10DE:nv:restart", "device-problem", "needs a restart"),
        ("8086:-:43", "device-problem", "code 43"),
        ("8086:idle", "no-device", "came with the display driver"),
    ] {
        only_problem(&with_displays(devices), "", verdict, words);
    }
}

/// `imports-helper.exe` in `app`, with its DLL in a private assembly.
fn with_private_assembly() -> Bed {
    let bed = new_bed();
    let processor = if usize::BITS == 64 { "amd64" } else { "x86" };
    let identity = format!(
        r#"<assemblyIdentity type="win32" name="Parts" version="1.0.0.0" processorArchitecture="{processor}"/>"#
    );
    let manifest = |body: String| {
        format!(
            r#"<assembly xmlns="urn:schemas-microsoft-com:asm.v1" manifestVersion="1.0">{body}</assembly>"#
        )
    };
    let dependency =
        format!("<dependency><dependentAssembly>{identity}</dependentAssembly></dependency>");
    bed.write("app/imports-helper.exe.manifest", manifest(dependency));
    bed.write("app/Parts/Parts.manifest", manifest(identity + r#"<file name="helper.dll"/>"#));
    bed.copy("app/Parts/helper.dll", built::release("helper.dll"));
    bed.copy("app/imports-helper.exe", built::release("imports-helper.exe"));
    bed
}

#[test]
fn a_program_that_fails_by_itself_lacks_no_dll() {
    let (bed, program) =
        (with_private_assembly(), r" -- app\imports-helper helper list OpenCL.dll exit 1");
    only_problem(&bed, program, "program-failed", "status 1, though its drivers load");
    assert!(tool(&bed, &format!("doctor{program}")).stdout.contains("good, 1 device"));
}

#[test]
fn a_missing_dll_is_named_in_a_child_too() {
    let bed = with_private_assembly();
    bed.patch(&bed.path("app/imports-helper.exe"), "msvcrt.dll", "needed.dll");
    let program = r" -- app\steps run app\imports-helper.exe";
    only_problem(&bed, program, "missing-dependency", "needs needed.dll");
}

/// Two folders on `PATH` have `helper.dll`, and the first one's crashes.
fn with_stale_helper() -> Bed {
    let mut bed = new_bed();
    bed.copy("old/helper.dll", built::release("stale-helper.dll"));
    bed.copy("new/helper.dll", built::release("helper.dll"));
    bed.set("PATH", r"@\old;@\new");
    bed
}

#[test]
fn a_programs_crash_names_the_module_and_its_folder() {
    let program = r" -- app\steps list OpenCL.dll helper";
    let problem = only_problem(&with_stale_helper(), program, "crash", r"old, which is on PATH");
    assert!(problem["message"].as_str().unwrap().ends_with(r"\old\helper.dll"), "{problem}");
}

#[test]
fn a_drivers_crash_is_traced_to_a_stale_dll_on_the_path() {
    for (moment, verdict) in [("on_start", "crash"), ("on_load", "load-failed")] {
        let mut bed = with_stale_helper();
        bed.driver("needy", &format!("{moment}=call-helper"));
        let problem = only_problem(&bed, "", verdict, r"\\old\\helper.dll");
        let (fix, old) = (problem["fix"].as_str().unwrap(), bed.path("old"));
        assert!(fix.starts_with("$env:PATH") && fix.contains(old.to_str().unwrap()), "{fix}");
        assert_eq!(examine(bed.set("PATH", r"@\new"), ""), (0, vec![]));
    }
}

#[test]
fn what_was_not_watched_is_not_called_healthy() {
    let bed = new_bed();
    let program = r" -- app\steps be-debugger list OpenCL.dll";
    only_problem(&bed, program, "not-watched", "not watched to its end, since it is a debugger");
}
