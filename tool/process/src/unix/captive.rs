//! The child process in which a probe runs drivers: how the tool holds it, and how it sets itself up.

use super::linker::debug_output::{OUTPUT_VARIABLE, VARIABLE};
pub use super::linker::trace::Trace;
use super::signals::handler_of;
use crate::environment::list;
use nix::fcntl::OFlag;
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, SysconfVar, pipe2, sysconf};
use ocl_loader_os::Variable;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

/// The changes to a child's variables that have it print a [`Trace`].
pub const TRACING: &[(&str, Option<&str>)] =
    &[(VARIABLE.0, Some(VARIABLE.1)), (OUTPUT_VARIABLE, None)];

/// The final slash makes every loader take it for a folder, and it can never be one.
const NO_FOLDER: &str = "/dev/null/";

pub struct Captive {
    pub child: Child,
    output: File,
}

impl Captive {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (output, writer) = pipe2(OFlag::O_CLOEXEC)?;
        // Its own group, so that what a driver starts can be ended with it.
        command.stdout(writer.try_clone()?).stderr(writer).process_group(0);
        Ok(Self { child: command.spawn()?, output: output.into() })
    }

    /// Reads from its stdout and stderr, if they have something within this time.
    pub fn read(&mut self, buffer: &mut [u8], patience: Duration) -> io::Result<usize> {
        let patience = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
        match poll(&mut [PollFd::new(self.output.as_fd(), PollFlags::POLLIN)], patience) {
            Ok(1..) => self.output.read(buffer),
            _ => Ok(0),
        }
    }

    /// The library that the child crashed in. A signal's number is all that a parent learns here.
    pub fn finish(&mut self, _: &mut Trace) -> Option<std::path::PathBuf> {
        None
    }

    pub fn kill_all(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
    }
}

/// Makes this process die with the tool and leave no core dump. Returns its stdin, which the tool
/// shares with it, and gives the drivers `/dev/null` in its place.
///
/// # Safety
/// No other thread runs.
pub unsafe fn enter() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    // SAFETY: the caller's promise. The programs that a driver starts are not to be traced.
    unsafe { std::env::remove_var(VARIABLE.0) };
    Ok(input.into())
}

/// The variables with which a loader in this process finds these drivers, and no other.
pub fn showing_only(drivers: &[&OsStr]) -> Vec<(&'static str, OsString)> {
    let (folder, select) = (Variable::Vendors.name(), Variable::Select.name());
    vec![
        (folder, NO_FOLDER.into()),
        (select, "".into()),
        (Variable::Filenames.name(), list(drivers)),
    ]
}

/// The variable with which a loader finds no registered layer.
pub fn hiding_layers() -> (&'static str, &'static str) {
    (Variable::LayerPath.name(), NO_FOLDER)
}

pub fn resident_bytes() -> Option<f64> {
    let pages: f64 =
        std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * sysconf(SysconfVar::PAGE_SIZE).ok()?? as f64)
}

pub fn handled_signals() -> Vec<String> {
    let has_handler =
        |signal: &Signal| ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler_of(*signal));
    Signal::iterator().filter(has_handler).map(|signal| signal.to_string()).collect()
}
