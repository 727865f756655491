//! Runs a program as its debugger, to see which DLLs each of its processes loads.

use super::check;
use super::launch::spawn_in_front;
use super::remote::Remote;
use ocl_loader_os::windows::wide;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::GetFinalPathNameByHandleW;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::{DEBUG_PROCESS, INFINITE, PEB};

pub struct Process {
    id: u32,
    memory: Remote,
    pub program: PathBuf,
    /// In the order of their loading.
    pub libraries: Vec<PathBuf>,
    /// The kinds of breakpoint with which Windows has greeted its debugger.
    greetings: Vec<NTSTATUS>,
}

/// # Safety
/// The handle is NULL, or ours to close.
unsafe fn take_path(file: HANDLE) -> Option<PathBuf> {
    // SAFETY: the caller's promise.
    let file = OwnedHandle::try_from(unsafe { HandleOrNull::from_raw_handle(file) }).ok()?;
    // SAFETY: an open file, and a buffer of the size given.
    let path = wide::fetch(|buffer, room| unsafe {
        GetFinalPathNameByHandleW(file.as_raw_handle(), buffer, room, 0)
    })?;
    Some(path.replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").into())
}

/// Whether the program's own handlers must not see this exception.
fn take_greeting(process: &mut Process, code: NTSTATUS) -> bool {
    let is_first = matches!(code, STATUS_BREAKPOINT | STATUS_WX86_BREAKPOINT)
        && !process.greetings.contains(&code);
    if is_first {
        process.greetings.push(code);
        // Programs and runtimes that see a debugger behave otherwise.
        let flag = std::mem::offset_of!(PEB, BeingDebugged);
        let _ = process
            .memory
            .block()
            .and_then(|(block, _)| process.memory.write(block.wrapping_byte_add(flag), &[0_u8]));
    }
    is_first
}

pub fn run(command: &mut Command) -> io::Result<(ExitStatus, Vec<Process>)> {
    // SAFETY: takes flags. The program inherits them, so that a missing DLL raises no dialog box.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS) };
    let root = spawn_in_front(command.env("_NO_DEBUG_HEAP", "1"), DEBUG_PROCESS)?.id();
    let (mut processes, mut event) = (Vec::<Process>::new(), DEBUG_EVENT::default());
    loop {
        // SAFETY: the event's code says which field of its union holds, and its files are ours.
        unsafe {
            check(WaitForDebugEvent(&mut event, INFINITE))?;
            let (id, mut answer) = (event.dwProcessId, DBG_CONTINUE);
            match (event.dwDebugEventCode, processes.iter_mut().rfind(|process| process.id == id)) {
                (CREATE_PROCESS_DEBUG_EVENT, _) => {
                    DebugSetProcessKillOnExit(0);
                    let program = take_path(event.u.CreateProcessInfo.hFile).unwrap_or_default();
                    processes.push(Process {
                        id,
                        memory: Remote(event.u.CreateProcessInfo.hProcess),
                        program,
                        libraries: Vec::new(),
                        greetings: Vec::new(),
                    });
                }
                (LOAD_DLL_DEBUG_EVENT, Some(process)) => {
                    process.libraries.extend(take_path(event.u.LoadDll.hFile))
                }
                (EXCEPTION_DEBUG_EVENT, Some(process)) => {
                    let code = event.u.Exception.ExceptionRecord.ExceptionCode;
                    answer = if take_greeting(process, code) {
                        DBG_CONTINUE
                    } else {
                        DBG_EXCEPTION_NOT_HANDLED
                    };
                }
                _ => {}
            }
            ContinueDebugEvent(id, event.dwThreadId, answer);
            if event.dwDebugEventCode == EXIT_PROCESS_DEBUG_EVENT && id == root {
                // Children that outlive it go on without us.
                processes.iter().for_each(|process| _ = DebugActiveProcessStop(process.id));
                return Ok((ExitStatus::from_raw(event.u.ExitProcess.dwExitCode), processes));
            }
        }
    }
}
