//! Answers the events of one process, so that it runs as it would without a debugger.

use super::patches::{self, Patch};
use super::process::{Exception, Process};
use crate::paths::is_same_file;
use crate::windows::launch;
use crate::windows::libraries::is_loader;
use crate::windows::redirection::Redirection;
use crate::windows::remote::Remote;
use ocl_loader_os::windows::wide;
use std::collections::BTreeMap;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::GetFinalPathNameByHandleW;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::*;

/// The system starts these on a program's behalf. They use no OpenCL, and may outlive it.
const SYSTEM_HELPERS: [&str; 3] = ["conhost.exe", "explorer.exe", "WerFault.exe"];

pub struct Debuggee {
    pub id: u32,
    /// `None` once it has ended.
    remote: Option<Remote>,
    seen: Process,
    /// By the addresses at which they are mapped.
    modules: BTreeMap<usize, PathBuf>,
    patches: Vec<Patch>,
    /// The kinds of breakpoint at which Windows has stopped it on starting. WOW64 has a second.
    initial_breakpoints: Vec<NTSTATUS>,
}

enum Answer {
    Continue,
    /// Leaves an exception to the process's own handlers.
    PassOn,
    /// Stops debugging the process. The text says why.
    Detach(&'static str),
}

/// The path of the file that comes with an event.
///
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

fn is_named(file: &Path, name: &str) -> bool {
    file.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

impl Debuggee {
    /// # Safety
    /// The event is a `CREATE_PROCESS_DEBUG_EVENT` that has not been continued.
    pub unsafe fn new(event: &DEBUG_EVENT) -> Self {
        // SAFETY: the caller's promise. Windows closes this handle itself, so we keep a copy.
        let handle = unsafe { BorrowedHandle::borrow_raw(event.u.CreateProcessInfo.hProcess) };
        Self {
            id: event.dwProcessId,
            remote: handle.try_clone_to_owned().ok().map(Remote),
            seen: Process::default(),
            modules: BTreeMap::new(),
            patches: Vec::new(),
            initial_breakpoints: Vec::new(),
        }
    }

    pub fn is_attached(&self) -> bool {
        self.remote.is_some() && self.seen.unwatched.is_none()
    }

    pub fn has_loader(&self) -> bool {
        self.seen.loader.is_some()
    }

    pub fn is_system_helper(&self) -> bool {
        SYSTEM_HELPERS.iter().any(|name| is_named(&self.seen.program, name))
    }

    /// A process that is being debugged has ended only with its last event. Its exit status can be
    /// read before that.
    pub fn has_ended(&self) -> bool {
        !self.is_attached() && self.remote.as_ref().is_none_or(|remote| remote.status().is_some())
    }

    pub fn into_process(self) -> Process {
        let status = self.seen.status.or_else(|| self.remote?.status());
        Process { status, ..self.seen }
    }

    /// Notes the event, and lets the process go on.
    ///
    /// # Safety
    /// The event is fresh from `WaitForDebugEvent`.
    pub unsafe fn handle(&mut self, event: &DEBUG_EVENT, redirection: Option<&Redirection>) {
        let mut answer = Answer::Continue;
        // SAFETY: the event's code says which field of its union holds, and its files are ours.
        unsafe {
            match event.dwDebugEventCode {
                CREATE_PROCESS_DEBUG_EVENT => {
                    let start = event.u.CreateProcessInfo;
                    self.seen.program = take_path(start.hFile).unwrap_or_default();
                    answer = self.on_start(start.lpBaseOfImage as usize, redirection);
                }
                LOAD_DLL_DEBUG_EVENT => {
                    if let Some(file) = take_path(event.u.LoadDll.hFile) {
                        self.on_library(file, event.u.LoadDll.lpBaseOfDll as usize, redirection);
                    }
                }
                UNLOAD_DLL_DEBUG_EVENT => {
                    self.modules.remove(&(event.u.UnloadDll.lpBaseOfDll as usize));
                }
                EXCEPTION_DEBUG_EVENT => {
                    answer = self.on_exception(&event.u.Exception.ExceptionRecord)
                }
                // The text then goes on to the system's viewers, such as DebugView.
                OUTPUT_DEBUG_STRING_EVENT => answer = Answer::PassOn,
                EXIT_PROCESS_DEBUG_EVENT => {
                    self.seen.status = Some(ExitStatus::from_raw(event.u.ExitProcess.dwExitCode));
                    self.remote = None;
                    self.modules.clear();
                }
                _ => {}
            }
        }
        self.reply(event.dwThreadId, answer, redirection);
    }

    fn reply(&mut self, thread_id: u32, answer: Answer, redirection: Option<&Redirection>) {
        // SAFETY: these take ids, and a handle that is closed once.
        unsafe {
            match answer {
                Answer::Continue => ContinueDebugEvent(self.id, thread_id, DBG_CONTINUE),
                Answer::PassOn => ContinueDebugEvent(self.id, thread_id, DBG_EXCEPTION_NOT_HANDLED),
                Answer::Detach(reason) => {
                    // The thread must not go on before the debugger has gone.
                    let thread = OpenThread(THREAD_SUSPEND_RESUME, 0, thread_id);
                    SuspendThread(thread);
                    ContinueDebugEvent(self.id, thread_id, DBG_CONTINUE);
                    self.detach(reason, redirection);
                    ResumeThread(thread);
                    CloseHandle(thread)
                }
            };
        }
    }

    fn detach(&mut self, reason: &'static str, redirection: Option<&Redirection>) {
        let Some(remote) = &self.remote else { return };
        self.patches.drain(..).for_each(|patch| patch.undo(remote));
        // SAFETY: takes an id.
        unsafe { DebugActiveProcessStop(self.id) };
        self.seen.unwatched = Some(reason);
        if reason != patches::CRASHES {
            self.warn_if_missed(redirection);
        }
    }

    /// Stops watching. Only now is it known whether the process has survived an unhandled exception.
    pub fn leave(&mut self, redirection: Option<&Redirection>) {
        let status = self.remote.as_ref().and_then(Remote::status);
        if self.is_attached() {
            self.detach("it outlives the program", redirection);
        } else if self.seen.unwatched == Some(patches::CRASHES)
            && status.and_then(launch::crash).is_none()
        {
            self.warn_if_missed(redirection);
        }
    }

    fn warn_if_missed(&self, redirection: Option<&Redirection>) {
        // This tool passes our loader on to its children by itself.
        let is_tool = std::env::current_exe().is_ok_and(|it| is_same_file(&it, &self.seen.program));
        if let Some((redirection, reason)) = redirection.zip(self.seen.unwatched) {
            if !self.has_loader() && !is_tool && !self.is_system_helper() {
                redirection.warn_of_miss(&self.seen.program, reason);
            }
        }
    }

    fn on_start(&mut self, base: usize, redirection: Option<&Redirection>) -> Answer {
        if self.is_system_helper() {
            return Answer::Detach("it is a part of the system");
        }
        let Some(remote) = self.remote.as_ref().filter(|remote| !remote.is_out_of_range()) else {
            return Answer::Detach("it is a 64-bit process, which takes the 64-bit tool");
        };
        // Windows would give it the slow debug heap, which also fills memory differently.
        remote.set_debugger_flag(false);
        if let Some(redirection) = redirection {
            redirection.on_program(remote, &self.seen.program, base);
        }
        self.modules.insert(base, self.seen.program.clone());
        Answer::Continue
    }

    fn on_library(&mut self, file: PathBuf, base: usize, redirection: Option<&Redirection>) {
        let Some(remote) = &self.remote else { return };
        if is_named(&file, patches::LIBRARY) {
            // The heap exists by now, so the flag is set again. Without it we would miss exceptions.
            remote.set_debugger_flag(true);
            self.patches.extend(Patch::apply_all(remote, &file, base));
        } else if is_loader(&file) {
            if let Some(redirection) = redirection {
                redirection.on_loader(remote, &self.seen.program, &file, base);
            }
            self.seen.loader.get_or_insert_with(|| file.clone());
        }
        if !self.seen.libraries.contains(&file) {
            self.seen.libraries.push(file.clone());
        }
        self.modules.insert(base, file);
    }

    fn module_below(&self, address: usize) -> Option<(PathBuf, usize)> {
        let (base, file) = self.modules.range(..=address).next_back()?;
        Some((file.clone(), address - base))
    }

    fn on_exception(&mut self, record: &EXCEPTION_RECORD) -> Answer {
        const CPP_THROW_INFO: usize = 2;
        let (code, address) = (record.ExceptionCode, record.ExceptionAddress as usize);
        let patch = self.patches.iter().find(|patch| patch.address == address);
        if let Some(reason) = patch.and_then(|patch| patch.reason) {
            return Answer::Detach(reason);
        }
        let nearest = self.module_below(address);
        let is_in = |name| nearest.as_ref().is_some_and(|(file, _)| is_named(file, name));
        let nearest = match code {
            // Windows raises these only under a debugger. Without one, the call just fails.
            STATUS_INVALID_HANDLE | STATUS_HANDLE_NOT_CLOSABLE
                if is_in("ntdll.dll") || is_in("wow64.dll") =>
            {
                return Answer::Continue;
            }
            STATUS_BREAKPOINT | STATUS_WX86_BREAKPOINT
                if is_in("ntdll.dll") && !self.initial_breakpoints.contains(&code) =>
            {
                self.initial_breakpoints.push(code);
                return Answer::Continue;
            }
            // Each `throw` is raised inside the C++ runtime. The module that threw is the one that holds
            // the description of the thrown type.
            launch::CPP_EXCEPTION => self.module_below(record.ExceptionInformation[CPP_THROW_INFO]),
            _ => nearest,
        };
        let code = if code == STATUS_WX86_BREAKPOINT { STATUS_BREAKPOINT } else { code };
        self.seen.last_exception = Some(Exception { code, nearest });
        Answer::PassOn
    }
}
