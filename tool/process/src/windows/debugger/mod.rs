//! Runs a command as its debugger. That is the one way in which Windows tells of each process that
//! a program starts, each DLL that it loads and each crash, before any of their code has run.
//!
//! If the tool is killed, Windows ends the processes that it is debugging.

mod debuggee;
mod patches;
mod process;

pub use process::{Exception, Process};

use super::redirection::Redirection;
use debuggee::Debuggee;
use std::io;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use windows_sys::Win32::Foundation::DBG_CONTINUE;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Threading::DEBUG_PROCESS;

const POLL_MILLISECONDS: u32 = 10;
/// How long a child that outlives the program has to load a loader. It may be a daemon.
const GRACE: Duration = Duration::from_secs(2);
/// How long to wait for a child's first event, since a launcher can end before that has come.
const ANNOUNCEMENT: Duration = Duration::from_millis(200);

pub struct Debugger(JoinHandle<Vec<Debuggee>>);

impl Debugger {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let redirection = Redirection::of(command).map_err(io::Error::other)?;
        // Only the thread that starts a process gets its events, so that thread borrows the command.
        let mut lent = std::mem::replace(command, Command::new(""));
        let (sender, started) = std::sync::mpsc::channel();
        let thread = thread::spawn(move || {
            let child = lent.creation_flags(DEBUG_PROCESS).spawn();
            let has_started = child.is_ok();
            let _ = sender.send((lent, child));
            if has_started { follow(redirection.as_ref()) } else { Vec::new() }
        });
        let (returned, child) = started.recv().map_err(io::Error::other)?;
        *command = returned;
        Ok((child?, Self(thread)))
    }

    /// To be called once the program has ended. Children that outlive it go on without us.
    pub fn finish(self) -> Vec<Process> {
        let debuggees = self.0.join().expect("a panic ends the tool");
        let own = debuggees.into_iter().filter(|debuggee| !debuggee.is_system_helper());
        own.map(Debuggee::into_process).collect()
    }
}

/// The first debuggee is the program.
fn follow(redirection: Option<&Redirection>) -> Vec<Debuggee> {
    let (mut debuggees, mut program_end) = (Vec::<Debuggee>::new(), None);
    loop {
        let mut event = DEBUG_EVENT::default();
        // SAFETY: a place for the event, which is then handled once.
        unsafe {
            if WaitForDebugEvent(&mut event, POLL_MILLISECONDS) != 0 {
                dispatch(&event, &mut debuggees, redirection);
            }
        }
        if debuggees.first().is_some_and(Debuggee::has_ended)
            && program_end.get_or_insert_with(Instant::now).elapsed() >= patience(&debuggees)
        {
            break;
        }
    }
    debuggees.iter_mut().for_each(|debuggee| debuggee.leave(redirection));
    // SAFETY: takes a flag. It spares a child that was started at the last moment.
    unsafe { DebugSetProcessKillOnExit(0) };
    debuggees
}

/// How long to keep debugging after the program's end, so that a child still gets our loader.
fn patience(debuggees: &[Debuggee]) -> Duration {
    if debuggees.iter().any(|debuggee| debuggee.is_attached() && !debuggee.has_loader()) {
        GRACE
    } else if debuggees.iter().any(Debuggee::has_loader) {
        Duration::ZERO
    } else {
        ANNOUNCEMENT
    }
}

/// # Safety
/// The event is fresh from `WaitForDebugEvent`.
unsafe fn dispatch(
    event: &DEBUG_EVENT,
    debuggees: &mut Vec<Debuggee>,
    redirection: Option<&Redirection>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        if event.dwDebugEventCode == CREATE_PROCESS_DEBUG_EVENT {
            debuggees.push(Debuggee::new(event));
        }
        // Windows uses an id again, so the last process that had it is meant.
        match debuggees.iter_mut().rfind(|debuggee| debuggee.id == event.dwProcessId) {
            Some(debuggee) => debuggee.handle(event, redirection),
            None => _ = ContinueDebugEvent(event.dwProcessId, event.dwThreadId, DBG_CONTINUE),
        }
    }
}
