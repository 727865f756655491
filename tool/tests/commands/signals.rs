//! Signals reach the program as if the tool were not there, and its status comes back.

use crate::prelude::*;

const WATCHERS: [&str; 4] = ["check", "trace", "profile", "doctor"];

fn watch(bed: &Bed, options: &str, command: &str, script: &str) -> Outcome {
    let mut env = bed.command("env");
    env.arg(options).arg(relocated_tool()).args([command, "--", "sh", "-c", script]);
    bed.execute(env.env("TMPDIR", &bed.root))
}

#[test]
fn an_ignored_sigchld_hides_no_failure() {
    let bed = Bed::default();
    for command in ["run", "check", "trace", "profile"] {
        assert_eq!(watch(&bed, "--ignore-signal=CHLD", command, "exit 7").code, Some(7));
    }
    assert_eq!(watch(&bed, "--ignore-signal=CHLD", "check", "kill -SEGV $$").code, Some(139));
    let report = watch(&bed, "--ignore-signal=CHLD", "doctor", "exit 7").stdout;
    assert!(report.contains("status 7"), "{report}");
}

#[test]
fn the_program_starts_with_the_dispositions_that_the_tool_was_given() {
    let bed = Bed::default();
    let show = ["grep", "^Sig[IB]", "/proc/self/status"];
    for options in ["--default-signal", "--ignore-signal=CHLD,INT,HUP,PIPE,XFSZ,USR1"] {
        let wanted = bed.execute(bed.command("env").arg(options).args(show)).ok().stdout;
        for command in WATCHERS.into_iter().chain(["run"]) {
            let mut env = bed.command("env");
            let got = bed
                .execute(env.arg(options).arg(relocated_tool()).args([command, "--"]).args(show));
            assert!(got.stdout.starts_with(&wanted), "{command} {options}: {}", got.stdout);
        }
    }
}

#[test]
fn a_signal_to_the_tool_reaches_the_program_and_leaves_no_folder() {
    let bed = Bed::default();
    for command in WATCHERS {
        for signal in ["INT", "QUIT", "TERM", "HUP", "USR1", "USR2", "ALRM"] {
            let script = format!(
                "trap 'echo got; exit' {signal}; kill -{signal} $PPID; while :; do sleep 0.01; done"
            );
            let printed = watch(&bed, "--default-signal", command, &script).stdout;
            assert!(printed.starts_with("got\n"), "{command} {signal}: {printed}");
        }
    }
    let names = bed.root.read_dir().unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with("ocl-loader-")).count(), 0);
}
