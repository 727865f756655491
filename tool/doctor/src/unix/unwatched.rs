//! The parts of a program's run that the doctor could not watch.

use crate::findings::{Finding, Status};
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::unix::observe::Observed;
use ocl_loader_process::{launch, libraries};
use std::path::{Path, PathBuf};

/// These run a command as another user or in another root, from where the doctor is out of reach.
const LAUNCHERS: &[&str] =
    &["bwrap", "chroot", "doas", "nsenter", "runuser", "setpriv", "su", "sudo", "unshare"];

pub fn findings(observed: &Observed) -> Vec<Finding> {
    let note = |message: String| Finding::note(Verdict::NotWatched, message);
    let mut findings =
        Vec::from_iter(observed.silent.iter().filter_map(|name| silent_program(name)));
    let is_launcher = |file: &&PathBuf| LAUNCHERS.iter().any(|name| file.ends_with(name));
    for launcher in observed.leaves.iter().filter(is_launcher) {
        let finding = note(format!("what {} runs is not seen", launcher.display()));
        findings.push(finding.detail("to see it, run the doctor as that user or in that root"));
    }
    for program in &observed.still_running {
        findings.push(note(format!("{} still runs, and is no longer watched", program.display())));
    }
    if observed.has_lost_messages {
        let finding = note("some of what the dynamic linker did was not recorded".into());
        findings.push(finding.with_status(Status::Problem).detail(
            "the doctor fell behind, or a process had no descriptor to spare; this report may be wrong",
        ));
    }
    if !observed.has_heard_any {
        let message = "the dynamic linker said nothing, so nothing is known of this program";
        let cause = "that is so for one that is static, set-id, for another architecture or not built on glibc";
        findings.push(Finding::problem(Verdict::NoLoader, message).detail(cause));
    }
    findings
}

/// A finding on a program that sent no audit message. That is a problem only if its file shows that
/// it uses OpenCL.
fn silent_program(name: &Path) -> Option<Finding> {
    const LOADER: &[u8] = b"libOpenCL";
    // valgrind's tools, such as memcheck-amd64-linux, lie in a folder of that name.
    if name.parent().is_some_and(|folder| folder.ends_with("valgrind")) {
        let finding = Finding::note(Verdict::NotWatched, "what valgrind runs is not seen");
        return Some(finding.detail("watching it would add errors to valgrind's; run it without"));
    }
    let file = launch::find_program(name).filter(|file| file.is_file());
    let bytes = file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
    let names_loader = bytes.windows(LOADER.len()).any(|text| text == LOADER);
    // A static program, such as ldconfig, cannot link a loader, and its children are still seen.
    if !names_loader && file.is_some_and(|file| libraries::is_static(&file)) {
        return None;
    }
    let message = format!("{} was run, but is not seen", name.display());
    Some(Finding::new(Status::problem_if(names_loader), Verdict::NotWatched, message).detail(
        "that is so with a clean environment, as another user, for another architecture, \
         and without glibc's dynamic linker",
    ))
}
