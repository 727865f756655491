//! `run`.

use crate::prelude::*;

#[track_caller]
fn platforms_under(bed: &Bed, options: &[&str]) -> String {
    bed.list_under(bed.tool_command(&["run"]).args(options).arg("--")).ok().lines()
}

#[test]
fn chooses_drivers_and_devices() {
    let bed = new_bed();
    bed.driver("big", "gpus=1").driver("other", "");
    assert_eq!(platforms_under(&bed, &["--drivers", "other,good"]), "other good");
    assert_eq!(platforms_under(&bed, &["--devices", "gpu"]), "big");
}

#[test]
fn skips_drivers_that_crash_hang_or_clash() {
    let mut bed = new_bed();
    bed.driver("a", "on_start=crash").driver("b", "on_devices=hang").driver("off", "");
    bed.driver("one", "on_load=be-rival").driver("two", "on_load=abort-after-rival");
    bed.set("OCL_ICD_DRIVERS_DISABLE", "off");
    assert_eq!(platforms_under(&bed, &["--skip-broken", SHORT_TIMEOUT]), "good one");
}

#[test]
fn preloads_the_library_also_from_a_folder_with_a_blank() {
    let mut bed = new_bed();
    bed.unset("LD_LIBRARY_PATH");
    let tool = bed.copy("my prefix/bin/ocl-loader", relocated_tool());
    bed.copy("my prefix/lib/libOpenCL.so.1", built::our_loader());
    bed.copy(
        "my prefix/lib/libocl_redirect.so",
        built::relocated_loader().with_file_name("libocl_redirect.so"),
    );

    for (tool, library) in [
        (tool, bed.path("my prefix/lib/libOpenCL.so.1")),
        (relocated_tool(), built::relocated_loader()),
    ] {
        let outcome = bed.execute(bed.command(tool).args(["run", "cat", "/proc/self/maps"])).ok();
        assert!(
            outcome.stdout.contains(library.canonicalize().unwrap().to_str().unwrap())
                && outcome.stderr.is_empty()
        );
    }
}

#[test]
fn passes_on_arguments_exit_status_and_signals() {
    let bed = new_bed();
    let outcome =
        bed.tool(&["run", "sh", "-c", "echo \"$@\"; exit 7", "sh", "--timeout", "--help"]);
    assert_eq!((outcome.code, outcome.lines().as_str()), (Some(7), "--timeout --help"));
    for (name, signal) in [("TERM", libc::SIGTERM), ("PIPE", libc::SIGPIPE)] {
        assert_eq!(
            bed.tool(&["run", "--", "sh", "-c", &format!("kill -{name} $$")]).signal,
            Some(signal)
        );
    }
    assert_eq!(bed.tool(&["run", "--", "no-such-program"]).code, Some(127));
    assert_eq!(bed.tool(&["run", "--", "./good.so.conf"]).code, Some(126));
}

#[test]
fn an_ignored_sigpipe_stays_ignored() {
    let bed = new_bed();
    let script = "trap '' PIPE; ocl-loader run sh -c 'kill -PIPE $$; echo alive'";
    assert_eq!(bed.execute(bed.command("sh").args(["-c", script])).ok().lines(), "alive");
}

#[test]
fn adds_layers_on_top() {
    let mut bed = new_bed();
    bed.layer("inner", "renames").fake("outer", "renames");
    assert_eq!(platforms_under(&bed, &["--layer", "outer.so"]), "outer");
    assert!(bed.tool(&["run", "--layer", "gone.so", "true"]).stderr.contains("no layer gone.so"));
}
