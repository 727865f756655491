//! Programs: finding them, starting them, and how they end.

pub use super::console::take_over_signals;

use super::console::HAS_PROGRAM;
use super::debugger::{Debugger, Process};
use super::redirection;
use crate::paths::{is_bare, loader_path, with_ending};
use std::ffi::{OsStr, OsString, c_char, c_int};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use windows_sys::Win32::Foundation::*;

/// The exception with which Microsoft's C++ runtime throws.
pub(super) const CPP_EXCEPTION: i32 = 0xE06D_7363_u32 as i32;

/// The tool's command line. The one that `main` gets has lost all text outside the code page.
///
/// # Safety
/// Always safe. It is `unsafe` to match the function for Unix.
pub unsafe fn arguments(_: c_int, _: *const *const c_char) -> Vec<OsString> {
    std::env::args_os().collect()
}

/// `words` has the program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command =
        Command::new(find_program(words[0].as_ref()).unwrap_or(words[0].clone().into()));
    command.args(&words[1..]);
    command
}

/// The user's program. It is under the debugger only if it is to get our loader.
pub(super) struct Running {
    child: Child,
    debugger: Option<Debugger>,
}

impl Running {
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait();
        self.debugger.take().map(Debugger::finish);
        status
    }
}

/// From now on, Ctrl-C and Ctrl-Break end only the child, which is then reported on.
pub(super) fn spawn_in_front(command: &mut Command) -> io::Result<Running> {
    HAS_PROGRAM.store(true, Relaxed);
    if !redirection::is_requested(command) {
        return Ok(Running { child: command.spawn()?, debugger: None });
    }
    let (child, debugger) = Debugger::spawn(command)?;
    Ok(Running { child, debugger: Some(debugger) })
}

/// Runs the program in the tool's place, and gives its status.
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    spawn_in_front(command)?.wait().map(exit_code)
}

/// Runs the program, and gives its status and what each of its processes did.
pub fn observe(command: &mut Command) -> io::Result<(ExitStatus, Vec<Process>)> {
    HAS_PROGRAM.store(true, Relaxed);
    let (mut child, debugger) = Debugger::spawn(command)?;
    let observed = (child.wait()?, debugger.finish());
    HAS_PROGRAM.store(false, Relaxed);
    Ok(observed)
}

/// The file that the command prompt would run for this word.
pub fn find_program(word: &Path) -> Option<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    if is_bare(word) {
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    }
    let endings = ["", ".com", ".exe", ".bat", ".cmd"];
    let mut files = folders
        .iter()
        .flat_map(|folder| endings.map(|ending| with_ending(&folder.join(word), ending)));
    std::path::absolute(files.find(|file| file.extension().is_some() && file.is_file())?).ok()
}

/// A path in the form in which the loader compares it with a stored choice.
pub fn comparable_path(program: &Path) -> Option<ocl_loader_os::PathBuf> {
    std::path::absolute(program).ok().map(loader_path)
}

/// The paths by which the loader would look this program up among the stored choices.
pub fn program_paths(word: &OsStr) -> Vec<ocl_loader_os::PathBuf> {
    find_program(word.as_ref()).into_iter().map(loader_path).chain([loader_path(word)]).collect()
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Whether Windows ended the process because it could not give it what it imports.
pub fn lacks_import(status: ExitStatus) -> bool {
    matches!(
        exit_code(status),
        STATUS_DLL_NOT_FOUND | STATUS_ENTRYPOINT_NOT_FOUND | STATUS_INVALID_IMAGE_FORMAT
    )
}

/// Whether a user has ended the process, and not a fault of its own.
pub fn is_interruption(status: ExitStatus) -> bool {
    exit_code(status) == STATUS_CONTROL_C_EXIT
}

/// Whether an instruction of the process has gone wrong, as a kernel's may.
pub fn is_fault(status: ExitStatus) -> bool {
    matches!(exit_code(status), STATUS_ACCESS_VIOLATION | STATUS_ILLEGAL_INSTRUCTION)
}

/// What cut the process short, if something did.
pub fn crash(status: ExitStatus) -> Option<String> {
    const ERROR_SEVERITY: u32 = 0xC;
    let code = exit_code(status);
    let cause = match code {
        STATUS_DLL_NOT_FOUND => return Some("does not start, since a DLL is missing".into()),
        STATUS_ENTRYPOINT_NOT_FOUND => {
            return Some("does not start, since a DLL lacks a function".into());
        }
        STATUS_INVALID_IMAGE_FORMAT => {
            return Some(
                "does not start, since a DLL is damaged or for another architecture".into(),
            );
        }
        STATUS_CONTROL_C_EXIT => return Some("was interrupted".into()),
        STATUS_ACCESS_VIOLATION => "an access violation",
        STATUS_ILLEGAL_INSTRUCTION => "an illegal instruction",
        STATUS_STACK_OVERFLOW => "a stack overflow",
        STATUS_STACK_BUFFER_OVERRUN => "an abort",
        STATUS_HEAP_CORRUPTION => "a corrupt heap",
        CPP_EXCEPTION => "a C++ exception",
        STATUS_BREAKPOINT => "a breakpoint",
        _ if code as u32 >> 28 == ERROR_SEVERITY => "an exception",
        _ => return None,
    };
    Some(format!("crashes with {cause} ({code:#010X})"))
}
