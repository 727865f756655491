//! A program with all that it starts. A signal ends them but not the tool.

use super::launch;
use nix::libc;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, kill, sigaction};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;

static CAUGHT: AtomicI32 = AtomicI32::new(0);

fn catch_signals() {
    extern "C" fn remember(signal: c_int) {
        CAUGHT.store(signal, Relaxed);
    }
    let action =
        SigAction::new(SigHandler::Handler(remember), SaFlags::SA_RESTART, SigSet::empty());
    for signal in [Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM, Signal::SIGHUP] {
        // SAFETY: the handler only stores a number.
        let _ = unsafe { sigaction(signal, &action) };
    }
    launch::ignore(Signal::SIGXFSZ);
}

/// Whether the program has had this signal too, since a key sends it to the whole foreground.
fn is_from_keyboard(signal: Signal) -> bool {
    let is_in_front = |terminal| tcgetpgrp(terminal) == Ok(getpgrp());
    matches!(signal, Signal::SIGINT | Signal::SIGQUIT)
        && std::fs::File::open("/dev/tty").is_ok_and(is_in_front)
}

/// `None` when no child is left.
fn reap() -> Option<(Pid, ExitStatus)> {
    let mut status = 0;
    // SAFETY: a place for the status.
    let child = unsafe { libc::wait(&mut status) };
    (child > 0).then(|| (Pid::from_raw(child), ExitStatus::from_raw(status)))
}

pub struct Descendants {
    program: Pid,
}

impl Descendants {
    /// `news` gets the program's status, and is closed when the last descendant has ended.
    pub fn start(command: &mut Command, news: Sender<ExitStatus>) -> std::io::Result<Self> {
        // Orphans become our children.
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let program = Pid::from_raw(command.spawn()?.id() as i32);
        catch_signals();
        std::thread::spawn(move || {
            let own = std::iter::from_fn(reap).filter(|(child, _)| *child == program);
            own.for_each(|(_, status)| _ = news.send(status));
        });
        Ok(Self { program })
    }

    /// Whether the user has asked to stop. A program that `is_running` is told too.
    pub fn take_interruption(&self, is_running: bool) -> bool {
        let Ok(signal) = Signal::try_from(CAUGHT.swap(0, Relaxed)) else { return false };
        if is_running && !is_from_keyboard(signal) {
            let _ = kill(self.program, signal);
        }
        true
    }
}
