//! `check`, `trace` and `profile` on the functions that a program gets from a driver by name.
//!
//! The drivers are fakes, and the program is `tool/tests/clients/extensions.c`. This runs on Windows too.

use crate::prelude::*;
use serde_json::{Value, json};

/// Versions of `cl_khr_command_buffer`, as the fake's settings.
const KNOWN: &str = "command_buffers=6";
const TOO_OLD: &str = "command_buffers=4";
const TOO_NEW: &str = "command_buffers=99";

#[cfg(unix)]
fn bed_with_program() -> (Bed, std::path::PathBuf) {
    let bed = Bed::with_loader(&built::our_loader());
    let source = built::source_root().join("tool/tests/clients/extensions.c");
    let flags = "-g -Wall -Werror -o app/extensions -Llib -lOpenCL".split(' ');
    std::fs::create_dir(bed.path("app")).unwrap();
    bed.execute(bed.command("cc").arg(source).args(flags)).ok();
    (bed, made_tool())
}

#[cfg(windows)]
fn bed_with_program() -> (Bed, std::path::PathBuf) {
    let bed = crate::tool::new_bed();
    bed.copy("app/extensions.exe", built::release("extensions.exe"));
    let tool = bed.path(r"tool\ocl-loader.exe");
    (bed, tool)
}

struct Machine {
    bed: Bed,
    tool: std::path::PathBuf,
}

impl Machine {
    /// With one driver for each of these settings.
    fn new(drivers: &[&str]) -> Self {
        let (mut bed, tool) = bed_with_program();
        bed.timeout_seconds = 60;
        ["good", "other"].iter().zip(drivers).for_each(|(name, one)| _ = bed.driver(name, one));
        Self { bed, tool }
    }

    /// Gives the tool's exit status and its report.
    fn run(&self, command: &str, scene: &str) -> (Option<i32>, String) {
        let mut tool = self.bed.command(&self.tool);
        tool.args(command.split(' ')).args(["-o", "out", "--"]);
        let outcome = self.bed.execute(tool.arg(spelled("app/extensions")).args(scene.split(' ')));
        assert!(!outcome.stdout.contains("failed"), "{command} {scene}: {}", outcome.stdout);
        (outcome.code, std::fs::read_to_string(self.bed.path("out")).expect(&outcome.stderr))
    }

    fn json(&self, command: &str, scene: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{command} --json"), scene).1).unwrap()
    }

    #[track_caller]
    fn assert_clean(&self, scene: &str) {
        let (code, text) = self.run("check", scene);
        assert_eq!(
            (code, text.lines().last().unwrap()),
            (Some(0), "ocl-loader check: 0 errors, 0 leaked objects"),
            "{scene}"
        );
    }

    #[track_caller]
    fn assert_traced(&self, scene: &str, parts: &[&str]) {
        let text = self.run("trace", scene).1;
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in {text}"));
    }
}

/// These members of each object in a list.
fn columns(list: &Value, names: [&str; 2]) -> Value {
    list.as_array().unwrap().iter().map(|row| json!(names.map(|name| &row[name]))).collect()
}

fn errors(report: &Value) -> Value {
    columns(&report["errors"], ["rule", "function"])
}

#[test]
fn unified_memory_is_checked_traced_and_timed() {
    let machine = Machine::new(&[KNOWN]);
    machine.assert_clean("unified_memory");
    let report = machine.json("check", "unified_memory misuse");
    assert_eq!(
        errors(&report),
        json!([
            ["use-after-release", "clEnqueueNDRangeKernel"],
            ["double-release", "clMemBlockingFreeINTEL"]
        ])
    );
    assert_eq!(columns(&report["leaks"], ["count", "bytes"]), json!([[1, 777]]));
    machine.assert_traced(
        "unified_memory",
        &["clEnqueueMemcpyINTEL(queue=queue1, blocking=CL_TRUE", "size=4096"],
    );
    let report = machine.json("profile", "unified_memory");
    assert_eq!(columns(&report["transfers"], ["name", "bytes"]), json!([["MemcpyINTEL", 8192]]));
}

#[test]
fn a_command_buffer_in_the_wrong_state_is_named() {
    let machine = Machine::new(&[&format!("{KNOWN};never_final")]);
    let mut tool = machine.bed.command(&machine.tool);
    tool.args(["check", "--json", "-o", "out", "--", &spelled("app/extensions"), "command_buffer"]);
    machine.bed.execute(&mut tool);
    let report = std::fs::read_to_string(machine.bed.path("out")).unwrap();
    assert_eq!(
        errors(&serde_json::from_str(&report).unwrap()),
        json!([["command-buffer-state", "clEnqueueCommandBufferKHR"]])
    );
}

#[test]
fn a_command_buffer_is_checked_and_keeps_the_device_busy() {
    let machine = Machine::new(&[KNOWN]);
    machine.assert_clean("command_buffer");
    assert_eq!(
        errors(&machine.json("check", "command_buffer misuse")),
        json!([["use-after-release", "clEnqueueCommandBufferKHR"]])
    );
    machine.assert_traced("command_buffer", &["clCommandNDRangeKernelKHR(", "<square>"]);
    let report = machine.json("profile", "command_buffer");
    let (kernel, device) = (&report["kernels"][0], &report["devices"][0]);
    assert!(kernel["name"].as_str().unwrap().contains("square"), "{report}");
    // From the end of the fake's marker. The command buffer's own event covers only 1000.
    assert_eq!([&kernel["count"], &device["busy"]], [&json!(3), &json!(7000)]);
    assert_eq!(report["memory"]["peak"], 4104);
}

#[test]
fn semaphores_and_external_memory_are_checked_and_traced() {
    let machine = Machine::new(&[KNOWN]);
    machine.assert_clean("sharing");
    assert_eq!(
        errors(&machine.json("check", "sharing misuse")),
        json!([
            ["use-after-release", "clEnqueueWaitSemaphoresKHR"],
            ["use-after-release", "clEnqueueAcquireExternalMemObjectsKHR"]
        ])
    );
    machine.assert_traced("sharing", &["CL_SEMAPHORE_TYPE_KHR", "[semaphore1]", "[mem1]"]);
    assert_eq!(machine.json("profile", "sharing")["complete"], true);
}

#[test]
fn the_khr_form_of_a_core_function_is_like_that_function() {
    let machine = Machine::new(&[KNOWN]);
    machine.assert_clean("khr_forms");
    let report = machine.json("check", "khr_forms misuse");
    assert_eq!(errors(&report), json!([["use-after-release", "clFlush"]]));
    assert_eq!(columns(&report["leaks"], ["kind", "count"]), json!([["program", 1]]));
    machine.assert_traced("khr_forms", &["clFinish(queue=queue2)"]);
    let report = machine.json("profile", "khr_forms");
    assert_eq!(columns(&report["kernels"], ["name", "count"]), json!([["square", 1]]));
}

#[test]
fn each_platform_keeps_its_own_functions() {
    let machine = Machine::new(&[KNOWN, KNOWN]);
    for scene in ["unified_memory", "command_buffer", "sharing", "khr_forms"] {
        machine.assert_clean(scene);
    }
    assert_eq!(machine.json("profile", "unified_memory")["transfers"][0]["count"], 4);
}

#[test]
fn each_platform_has_its_own_version() {
    let report = Machine::new(&[KNOWN, TOO_NEW]).json("profile", "command_buffer");
    assert_eq!([&report["kernels"][0]["count"], &report["complete"]], [&json!(3), &json!(false)]);
}

#[test]
fn what_we_do_not_know_works_and_is_named() {
    for (settings, scene, function) in [
        (KNOWN, "unknown_function", "clCreateQueueFAKE"),
        (TOO_OLD, "old_command_buffer", "clCommandBarrierWithWaitListKHR"),
        (TOO_NEW, "command_buffer", "clEnqueueCommandBufferKHR"),
    ] {
        let machine = Machine::new(&[settings]);
        for command in ["check", "profile"] {
            let report = machine.json(command, scene);
            assert_eq!([&report["status"], &report["complete"]], [&json!(0), &json!(false)]);
            assert!(report["unseen"].as_array().unwrap().contains(&json!(function)), "{report}");
        }
        let (code, text) = machine.run("check", scene);
        assert_eq!(code, Some(0), "{text}");
        assert!(text.contains("0 errors, 0 leaked objects in what was seen"), "{text}");
    }
}
