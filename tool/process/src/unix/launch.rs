//! Programs: finding them, starting them, and how they end.

use crate::paths::{loader_path, os_str};
use nix::sys::signal::{SigHandler, Signal, signal};
use ocl_loader_os::unix::choices::with_real_folder;
use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::OnceLock;

static INHERITED_SIGPIPE: OnceLock<SigHandler> = OnceLock::new();

pub(super) fn ignore(which: Signal) -> SigHandler {
    // SAFETY: no handler is installed, and the tool has none for this to return.
    unsafe { signal(which, SigHandler::SigIgn) }.unwrap_or(SigHandler::SigDfl)
}

/// The tool's command line.
///
/// # Safety
/// The arguments are those of `main`.
pub unsafe fn arguments(count: c_int, words: *const *const c_char) -> Vec<OsString> {
    // SAFETY: the caller's promise.
    let word = |index| os_str(unsafe { CStr::from_ptr(*words.add(index)) }.to_bytes()).into();
    (0..count as usize).map(word).collect()
}

/// So that a reader that has gone is an error that we can pass over.
pub fn survive_closed_pipes() {
    INHERITED_SIGPIPE.get_or_init(|| ignore(Signal::SIGPIPE));
}

/// `words` has the program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    let sigpipe = INHERITED_SIGPIPE.get().copied().unwrap_or(SigHandler::SigDfl);
    // SAFETY: `signal` may be called after `fork`, and installs no handler here.
    unsafe {
        command.args(&words[1..]).pre_exec(move || Ok(signal(Signal::SIGPIPE, sigpipe).map(drop)?))
    };
    command
}

/// From now on, the keys that end a program end only the child, which is then reported on.
pub(super) fn spawn_in_front(command: &mut Command) -> io::Result<Child> {
    let child = command.spawn()?;
    ignore(Signal::SIGINT);
    ignore(Signal::SIGQUIT);
    Ok(child)
}

/// Runs the program in the tool's place, so that its status and signals are its own.
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    Err(command.exec())
}

/// The file that a shell would run for this word.
pub fn find_program(word: &Path) -> Option<PathBuf> {
    if word.components().count() > 1 {
        return Some(word.into());
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(word))
        .find(|path| path.is_file())
}

/// A path in the form that the library compares.
pub fn comparable_path(program: &Path) -> Option<ocl_loader_os::PathBuf> {
    with_real_folder(&loader_path(std::path::absolute(program).ok()?))
}

/// What the library would know this program by.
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

/// What cut the process short, if something did.
pub fn crash(status: ExitStatus) -> Option<String> {
    let number = status.signal()?;
    let name = Signal::try_from(number).map_or(format!("signal {number}"), |name| name.to_string());
    Some(format!("crashes with {name}"))
}
