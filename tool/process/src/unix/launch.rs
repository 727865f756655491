//! Programs: finding them, starting them, and how they end.

use crate::paths::{is_bare, loader_path, os_str};
use nix::sys::signal::Signal;
use ocl_loader_os::unix::choices::with_real_folder;
use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

pub use super::signals::take_over_signals;

/// The tool's command line.
///
/// # Safety
/// The arguments are those of `main`.
pub unsafe fn arguments(count: c_int, words: *const *const c_char) -> Vec<OsString> {
    // SAFETY: the caller's promise.
    let word = |index| os_str(unsafe { CStr::from_ptr(*words.add(index)) }.to_bytes()).into();
    (0..count as usize).map(word).collect()
}

/// `words` has the program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    super::signals::restore_in(command.args(&words[1..]));
    command
}

/// Runs the program in the tool's place, so that its status and signals are its own.
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    Err(command.exec())
}

/// The file that a shell would run for this word.
pub fn find_program(word: &Path) -> Option<PathBuf> {
    if is_bare(word) { which::which(word).ok() } else { Some(word.into()) }
}

/// A path in the form in which the loader compares it with a stored choice.
pub fn comparable_path(program: &Path) -> Option<ocl_loader_os::PathBuf> {
    with_real_folder(&loader_path(std::path::absolute(program).ok()?))
}

/// The paths by which the loader would look this program up among the stored choices.
pub fn program_paths(word: &OsStr) -> Vec<ocl_loader_os::PathBuf> {
    let file = find_program(word.as_ref());
    let as_run = file.iter().filter_map(|file| comparable_path(file));
    let real = file.iter().filter_map(|file| file.canonicalize().ok()).map(loader_path);
    as_run.chain(real).chain([loader_path(word)]).collect()
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// Whether a user or a supervisor has ended the process, and not a fault of its own.
pub fn is_interruption(status: ExitStatus) -> bool {
    use Signal::*;
    const SENT_ON_PURPOSE: [Signal; 9] =
        [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL, SIGALRM, SIGPIPE, SIGUSR1, SIGUSR2];
    // A shell ends so when its command has been stopped, as do many programs that catch the signal.
    let is_reported = [SIGINT, SIGTERM].iter().any(|one| status.code() == Some(128 + *one as i32));
    is_reported || SENT_ON_PURPOSE.iter().any(|one| status.signal() == Some(*one as i32))
}

/// Whether an instruction of the process has gone wrong, as a kernel's may. A shell reports that too.
pub fn is_fault(status: ExitStatus) -> bool {
    use Signal::*;
    [SIGSEGV, SIGBUS, SIGFPE, SIGILL].iter().any(|one| exit_code(status) == 128 + *one as i32)
}

/// What cut the process short, if something did.
pub fn crash(status: ExitStatus) -> Option<String> {
    let number = status.signal()?;
    let name = Signal::try_from(number).map_or(format!("signal {number}"), |name| name.to_string());
    Some(format!(
        "{} {name}",
        if is_interruption(status) { "was interrupted by" } else { "crashes with" }
    ))
}
