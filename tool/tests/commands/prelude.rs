//! Runs the built tool on a bed, and reads the doctor's reports.

pub use harness::*;
pub use serde_json::{Value, json};
pub use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub const USER: &str = "home/.config/OpenCL/vendors";

/// A build of the tool that reads the bed's folders in place of the system's.
pub fn relocated_tool() -> std::path::PathBuf {
    static FOLDER: std::sync::LazyLock<std::path::PathBuf> = std::sync::LazyLock::new(|| {
        // The tool looks for the loader beside itself.
        built::relocated_loader();
        let manifest = "--manifest-path=tool/Cargo.toml";
        // With unwinding, the audit library would bring `std` and its libraries into programs.
        built::relocated_build(&[
            manifest,
            "-pocl-loader-audit",
            "--config=profile.dev.panic='abort'",
        ]);
        built::relocated_build(&[manifest, "--workspace", "--exclude=ocl-loader-audit"])
    });
    FOLDER.join("ocl-loader")
}

/// Has the tool on its `PATH`, and a healthy driver called `good`.
pub fn new_bed() -> Bed {
    let mut bed = Bed::with_default_folders();
    bed.timeout_seconds = 60;
    bed.link("bin/ocl-loader", relocated_tool());
    bed.set("PATH", "@/bin:/usr/bin:/bin").driver("good", "");
    bed
}

pub fn set_mode(path: std::path::PathBuf, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// The system's `libgcc_s.so.1`, which the fakes link.
pub fn libgcc() -> String {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.split_whitespace().find(|word| word.contains("/libgcc_s")).unwrap().into()
}

pub trait Tool {
    fn tool_command(&self, arguments: &[&str]) -> Command;
    fn tool(&self, arguments: &[&str]) -> Outcome;
    fn doctor(&self) -> Report;
    /// As a user who is subject to file modes.
    fn doctor_without_root(&self) -> Report;
    /// Runs a finding's fix in a shell, and then the doctor.
    fn after_fix(&self, finding: &Value) -> Report;
}

/// With a time-out so long that a busy machine is not taken for a driver that hangs.
const DOCTOR: [&str; 3] = ["doctor", "--json", "--timeout=50"];
/// For the tests of a hang, which have to wait that long.
pub const SHORT_TIMEOUT: &str = "--timeout=5";

impl Tool for Bed {
    fn tool_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command("ocl-loader");
        command.args(arguments);
        command
    }

    fn tool(&self, arguments: &[&str]) -> Outcome {
        self.execute(&mut self.tool_command(arguments))
    }

    fn doctor(&self) -> Report {
        Report::new(self.tool(&DOCTOR))
    }

    fn doctor_without_root(&self) -> Report {
        // That user may not be able to reach the build folder.
        self.copy("bin/ocl-loader", relocated_tool());
        self.copy("lib/libOpenCL.so.1", built::relocated_loader());
        let mut command = self.tool_command(&DOCTOR);
        if unsafe { libc::geteuid() } == 0 {
            command.uid(65534).gid(65534);
        }
        Report::new(self.execute(&mut command))
    }

    fn after_fix(&self, finding: &Value) -> Report {
        let script = format!(
            "sudo() {{ \"$@\"; }}; {{ {}\n}} >&2 && ocl-loader \"$@\"",
            finding["fix"].as_str().unwrap()
        );
        Report::new(self.execute(self.command("bash").args(["-c", &script, "bash"]).args(DOCTOR)))
    }
}

fn collect_findings<'a>(value: &'a Value, findings: &mut Vec<&'a Value>) {
    match value {
        Value::Object(members) if members.contains_key("verdict") => findings.push(value),
        Value::Object(members) => {
            members.values().for_each(|member| collect_findings(member, findings))
        }
        Value::Array(items) => items.iter().for_each(|item| collect_findings(item, findings)),
        _ => {}
    }
}

pub struct Report(pub Value);

impl Report {
    pub fn new(outcome: Outcome) -> Self {
        let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
        assert_eq!(outcome.code, Some(if report["summary"]["healthy"] == true { 0 } else { 1 }));
        Self(report)
    }

    pub fn is_healthy(&self) -> bool {
        self.0["summary"]["healthy"] == true
    }

    /// The one finding with this verdict, which must mention each of `words`.
    #[track_caller]
    pub fn finding(&self, verdict: &str, words: &[&str]) -> Value {
        let mut findings = Vec::new();
        collect_findings(&self.0, &mut findings);
        let findings = findings.into_iter();
        let [finding] =
            Vec::from_iter(findings.filter(|finding| finding["verdict"] == verdict))[..]
        else {
            panic!("not exactly one {verdict} in {:#}", self.0)
        };
        words.iter().for_each(|word| {
            assert!(finding.to_string().contains(word), "no {word} in {finding:#}")
        });
        finding.clone()
    }
}

/// The command exits with 1, and its error mentions `cause`.
#[track_caller]
pub fn assert_refused(bed: &Bed, arguments: &[&str], cause: &str) {
    let outcome = bed.tool(arguments);
    assert!(outcome.code == Some(1) && outcome.stderr.contains(cause), "{}", outcome.stderr);
}

/// The doctor reports this problem, and its fix cures it.
#[track_caller]
pub fn assert_cured(bed: &Bed, verdict: &str, words: &[&str]) -> Report {
    let after = bed.after_fix(&assert_problem(bed, verdict, words));
    assert!(after.is_healthy(), "{:#}", after.0);
    after
}

/// The doctor reports this problem.
#[track_caller]
pub fn assert_problem(bed: &Bed, verdict: &str, words: &[&str]) -> Value {
    let report = bed.doctor();
    let finding = report.finding(verdict, words);
    assert!(finding["status"] == "problem" && !report.is_healthy(), "{finding:#}");
    finding
}

/// The doctor mentions this, and stays content.
#[track_caller]
pub fn assert_noted(bed: &Bed, verdict: &str, words: &[&str]) -> Value {
    let report = bed.doctor();
    let finding = report.finding(verdict, words);
    assert!(finding["status"] == "note" && report.is_healthy(), "{:#}", report.0);
    finding
}
