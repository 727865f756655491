//! Programs: finding them, starting them, and how they end.

use super::libraries::dll_directory;
use super::wine;
use crate::libraries::is_native;
use crate::paths::{is_bare, loader_path, with_ending};
use std::ffi::{OsStr, OsString, c_char, c_int};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::Threading::CREATE_SUSPENDED;

pub(super) static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The tool's command line. `main` has that in a narrow code page.
///
/// # Safety
/// It asks nothing.
pub unsafe fn arguments(_: c_int, _: *const *const c_char) -> Vec<OsString> {
    std::env::args_os().collect()
}

/// Windows has no signals to take over.
pub fn take_over_signals() {}

/// `words` has the program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command =
        Command::new(find_program(words[0].as_ref()).unwrap_or(words[0].clone().into()));
    command.args(&words[1..]);
    command
}

/// From now on, the keys that end a program end only the child, which is then reported on.
pub(super) fn spawn_in_front(command: &mut Command, flags: u32) -> io::Result<Child> {
    extern "system" fn remember(event: u32) -> i32 {
        INTERRUPTED.store(true, Relaxed);
        (event <= CTRL_BREAK_EVENT).into()
    }
    // SAFETY: the handler only stores a flag. Unlike ignoring the keys, it is not inherited.
    unsafe { SetConsoleCtrlHandler(Some(remember), 1) };
    let Some(folder) =
        dll_directory().filter(|_| wine::is_wine() && is_native(command.get_program().as_ref()))
    else {
        return command.creation_flags(flags).spawn();
    };
    let mut child = command.creation_flags(flags | CREATE_SUSPENDED).spawn()?;
    wine::resume_with(&child, command.get_program().as_ref(), &folder)
        .inspect_err(|_| _ = child.kill())?;
    Ok(child)
}

/// Runs the program in the tool's place, and gives its status.
pub fn hand_over(command: &mut Command) -> io::Result<i32> {
    spawn_in_front(command, 0)?.wait().map(exit_code)
}

/// The file that the command prompt would run for this word.
pub fn find_program(word: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").filter(|_| is_bare(word)).unwrap_or_default();
    let folders = [PathBuf::new()].into_iter().chain(std::env::split_paths(&path));
    let endings = ["", ".com", ".exe", ".bat", ".cmd"];
    let mut files =
        folders.flat_map(|folder| endings.map(|ending| with_ending(&folder.join(word), ending)));
    std::path::absolute(files.find(|file| file.extension().is_some() && file.is_file())?).ok()
}

/// A path in the form that the library compares.
pub fn comparable_path(program: &Path) -> Option<ocl_loader_os::PathBuf> {
    std::path::absolute(program).ok().map(loader_path)
}

/// What the library would know this program by.
pub fn program_paths(word: &OsStr) -> Vec<ocl_loader_os::PathBuf> {
    find_program(word.as_ref()).into_iter().map(loader_path).chain([loader_path(word)]).collect()
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// What cut the process short, if something did.
pub fn crash(status: ExitStatus) -> Option<String> {
    const CPP_EXCEPTION: i32 = 0xE06D_7363_u32 as i32;
    const ERROR_SEVERITY: u32 = 0xC;
    let code = exit_code(status);
    let cause = match code {
        STATUS_DLL_NOT_FOUND => return Some("does not start, since a DLL is missing".into()),
        STATUS_ENTRYPOINT_NOT_FOUND => {
            return Some("does not start, since a DLL lacks a function".into());
        }
        STATUS_CONTROL_C_EXIT => return Some("is interrupted".into()),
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
