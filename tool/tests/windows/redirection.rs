//! `run` gives a program our loader however it asks for one, and changes nothing else.

use crate::prelude::*;
use crate::tool::{new_bed, tool};

/// System32 has a loader that finds no driver, so a platform's name proves that ours has served.
fn bed_with_old_loader() -> Bed {
    let bed = new_bed();
    old_loader(&bed, "system32/OpenCL.dll");
    bed
}

#[track_caller]
fn assert_reached(bed: &Bed, line: &str) {
    let outcome = tool(bed, &format!("run -- {line}")).ok();
    assert_eq!((&*outcome.lines(), &*outcome.stderr), ("good", ""), "{line}");
}

#[test]
fn every_way_to_a_loader_leads_to_ours() {
    let bed = bed_with_old_loader();
    for copy in ["own/OpenCL.dll", "libs/OpenCL.dll", "libs/OpenCL-0123abcd.dll"] {
        old_loader(&bed, copy);
    }
    bed.copy("own/platforms.exe", "app/platforms.exe");
    for line in [
        r"app\platforms.exe",
        r"own\platforms.exe",
        r"app\steps.exe list OpenCL.dll",
        r"app\steps.exe list-system32",
        r"app\steps.exe list C:\windows\system32\OpenCL.dll",
        r"app\steps.exe dll-folder libs list OpenCL.dll",
        r"app\steps.exe list libs\OpenCL-0123abcd.dll",
        r"app\steps.exe run app\steps.exe run app\platforms.exe",
    ] {
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        let alone = bed.execute(bed.command(bed.path(program)).args(arguments.split_whitespace()));
        assert_eq!(alone.ok().stdout, "", "{line}");
        assert_reached(&bed, line);
    }
}

#[test]
fn a_function_that_the_old_loader_lacks_is_added() {
    let bed = bed_with_old_loader();
    bed.hide_export(&bed.path("system32/OpenCL.dll"), "clGetPlatformInfo");
    assert_reached(&bed, r"app\steps list-system32");
}

#[test]
fn a_system_without_a_sound_loader_is_no_obstacle() {
    let bed = new_bed();
    bed.write("system32/OpenCL.dll", "broken");
    assert_reached(&bed, r"app\platforms");
    std::fs::remove_file(bed.path("system32/OpenCL.dll")).unwrap();
    assert_reached(&bed, r"app\steps run app\steps.exe list-system32");
    assert!(tool(&bed, r"run -- tool\ocl-loader doctor").ok().stdout.contains("1 device"));
}

#[test]
fn the_tool_may_lie_in_any_folder() {
    let (bed, folder) = (bed_with_old_loader(), "инструменты 0.3");
    for name in ["ocl-loader.exe", "OpenCL.dll"] {
        bed.copy(format!("{folder}/{name}"), bed.path("tool").join(name));
    }
    let mut command = bed.command(bed.path(folder).join("ocl-loader.exe"));
    assert_eq!(bed.execute(command.args(["run", r"app\platforms"])).ok().lines(), "good");
}

#[test]
fn the_current_folder_stays_in_the_search() {
    let bed = bed_with_old_loader();
    bed.copy("helper.dll", built::release("helper.dll"));
    // The tool's own folder must not get into it.
    bed.copy("tool/helper.dll", built::release("stale-helper.dll"));
    bed.copy("app/imports-helper.exe", built::release("imports-helper.exe"));
    assert_reached(&bed, r"app\steps helper list OpenCL.dll");
    assert_reached(&bed, r"app\imports-helper helper list OpenCL.dll");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_32_bit_launcher_is_passed_through() {
    let bed = bed_with_old_loader();
    bed.copy("app/launcher.exe", built::release("steps-i686.exe"));
    assert_reached(&bed, r"app\launcher close-twice run app\platforms.exe");
    assert_eq!(
        tool(&bed, r"run app\launcher debugger recover").ok().lines(),
        "debugger 0; debugger 0"
    );
    let report = tool(&bed, r"check app\launcher run app\squares.exe").ok().stderr;
    assert!(report.contains("leak: 1 kernel"), "{report}");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_32_bit_program_is_said_to_keep_its_loader() {
    let bed = new_bed();
    bed.copy("small/steps.exe", built::release("steps-i686.exe"));
    bed.copy("small/OpenCL.dll", built::release("empty-loader-i686.dll"));
    let warning = tool(&bed, r"check app\steps run small\steps.exe list OpenCL.dll").ok().stderr;
    assert!(warning.contains(r"small\steps.exe keeps its own loader: it is a 32-bit"), "{warning}");
    assert!(warning.contains("nothing was checked") && !warning.contains("0 errors"), "{warning}");
}

/// Wine starts `explorer.exe` for the first program that needs a desktop.
#[test]
fn a_process_that_the_system_starts_is_left_alone() {
    assert_reached(&bed_with_old_loader(), r"app\steps desktop list OpenCL.dll");
}

#[test]
fn a_child_that_outlives_its_launcher_is_reached_or_named() {
    let bed = bed_with_old_loader();
    assert_reached(&bed, r"app\steps launch app\steps.exe list OpenCL.dll ready sleep 100");
    let warning = tool(&bed, r"run app\steps launch app\steps.exe ready sleep 8000").ok().stderr;
    assert!(warning.contains("may not get our loader: it outlives the program"), "{warning}");
}

#[test]
fn a_program_meets_what_it_would_without_the_tool() {
    let bed = new_bed();
    let steps = "inheritance debugger close-twice debug-text list OpenCL.dll recover debugger";
    let alone = bed.execute(bed.command(bed.path(r"app\steps.exe")).args(steps.split(' '))).ok();
    assert!(
        alone.lines().ends_with("debugger 0; good; debugger 0; debugger 0"),
        "{}",
        alone.stdout
    );
    for command in ["run", "doctor"] {
        let outcome = tool(&bed, &format!(r"{command} -- app\steps {steps}")).ok();
        let output = outcome.stdout.replace("OCL_LOADER_REDIRECT=1\r\n", "");
        assert!(output.starts_with(&alone.stdout), "{output}\n{}", alone.stdout);
    }
}

#[test]
fn a_process_that_the_debugger_must_leave_is_named() {
    for (step, reason) in
        [("be-debugger", "is a debugger"), ("recover", "has an unhandled exception")]
    {
        let warning = tool(&new_bed(), &format!(r"run app\steps {step}")).ok().stderr;
        assert!(warning.contains(&format!("may not get our loader: it {reason}")), "{warning}");
    }
}

#[test]
fn the_tool_inside_run_sees_our_loader() {
    let outcome = tool(&bed_with_old_loader(), r"run -- tool\ocl-loader doctor").ok();
    assert!(outcome.stdout.contains("programs get ocl-loader"), "{}", outcome.stdout);
    assert_eq!(outcome.stderr, "");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_loader_that_programs_cannot_load_is_refused() {
    let bed = new_bed();
    bed.copy("tool/OpenCL.dll", built::release("empty-loader-i686.dll"));
    let outcome = tool(&bed, r"run app\platforms");
    assert_eq!(outcome.code, Some(1));
    assert!(outcome.stderr.contains("programs cannot load"), "{}", outcome.stderr);
}
