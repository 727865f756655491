//! The process in which a probe runs drivers: how the tool starts it, and how it sets itself up.

use super::check;
use super::debugger::{Debugger, Process};
use super::job::Job;
use crate::environment::list;
use ocl_loader_os::Variable;
use ocl_loader_os::windows::sources::PROBE_VARIABLE;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, IntoRawHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::time::Duration;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::JobObjects::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, WaitForSingleObject};

/// What the debugger has seen of the child. Windows itself prints no trace.
#[derive(Default)]
pub struct Trace(pub Process);

pub const TRACING: &[(&str, Option<&str>)] = &[];

impl Trace {
    pub fn take_line(&mut self, _: &str) -> bool {
        false
    }
}

pub struct Captive {
    pub child: Child,
    output: File,
    debugger: Option<Debugger>,
    /// Closing it ends the child, and whatever a driver has started.
    job: Option<Job>,
}

impl Captive {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut ends = [null_mut(); 2];
        // SAFETY: places for two handles, which are then ours.
        let [output, writer] = unsafe {
            check(CreatePipe(&mut ends[0], &mut ends[1], null(), 1 << 16))?;
            ends.map(|end| File::from_raw_handle(end))
        };
        let (child, debugger) =
            Debugger::spawn(command.stdout(writer.try_clone()?).stderr(writer))?;
        let job = Job::around(child.as_raw_handle(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE).ok();
        Ok(Self { child, output, debugger: Some(debugger), job })
    }

    /// Reads from its stdout and stderr, or else waits at most this long.
    pub fn read(&mut self, buffer: &mut [u8], patience: Duration) -> io::Result<usize> {
        let (pipe, mut waiting) = (self.output.as_raw_handle(), 0);
        // SAFETY: open handles, and a place for the count. That stays 0 once the pipe is closed.
        unsafe {
            PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut waiting, null_mut());
            if waiting == 0 {
                WaitForSingleObject(self.child.as_raw_handle(), patience.as_millis() as u32);
                return Ok(0);
            }
        }
        self.output.read(buffer)
    }

    /// Once the child has ended: completes its trace, and gives the library that it crashed in.
    pub fn finish(&mut self, trace: &mut Trace) -> Option<PathBuf> {
        self.kill_all();
        trace.0 = self.debugger.take()?.finish().into_iter().next()?;
        trace.0.crash_site().map(Into::into)
    }

    pub fn kill_all(&mut self) {
        let _ = self.child.kill();
        self.job = None;
    }
}

/// Readies this process to be such a child, and takes its stdin away for its own use.
///
/// # Safety
/// No other thread runs.
pub unsafe fn enter() -> io::Result<File> {
    extern "system" fn end_process(_: *const EXCEPTION_POINTERS) -> i32 {
        EXCEPTION_EXECUTE_HANDLER
    }
    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let nothing = File::open("NUL")?.into_raw_handle();
    // SAFETY: flags, a filter that only answers, and a handle that stays open.
    unsafe {
        // Without these, a crash would wait in a dialog box, or for a debugger.
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
        SetUnhandledExceptionFilter(Some(end_process));
        SetStdHandle(STD_INPUT_HANDLE, nothing);
    }
    Ok(input.into())
}

/// The variables with which our loader in this process finds these drivers, and no other.
pub fn showing_only(drivers: &[&OsStr]) -> Vec<(&'static str, OsString)> {
    let names = drivers.iter().filter_map(|library| Path::new(library).file_name());
    // An empty list would select every driver, so it always has a name that no file can have.
    let names = Vec::from_iter(names.chain(["?".as_ref()])).join(OsStr::new(","));
    vec![(Variable::Select.name(), names), (Variable::Filenames.name(), list(drivers))]
}

/// The variable with which our loader finds no registered layer.
pub fn hiding_layers() -> (&'static str, &'static str) {
    (PROBE_VARIABLE.to_str().unwrap_or_default(), "1")
}

pub fn resident_bytes() -> Option<f64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: a structure of the size given.
    check(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) }).ok()?;
    Some(counters.WorkingSetSize as f64)
}

pub fn handled_signals() -> Vec<String> {
    Vec::new()
}
