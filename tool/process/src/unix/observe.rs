//! Runs a program with the audit library, and collects what that sends from each of its processes.

use super::linker::reconstruction::{LA_SER_ORIG, Reconstructor};
pub use super::linker::recording::Environment;
use super::linker::recording::{Recorder, Recording};
use super::linker::trace::Trace;
use super::linker::wire::{LIBRARY, PIPE_VARIABLE, kind};
use super::redirection::for_each_architecture;
use super::signals::Forwarding;
use crate::environment::{ensure_listable, list, value};
use crate::installation;
use crate::paths::os_str;
use crate::scratch::Scratch;
use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::stat::Mode;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

const AUDIT_VARIABLE: &str = "LD_AUDIT";

pub struct Process {
    pub trace: Trace,
    /// As it started, but for what the doctor has added.
    pub environment: Environment,
}

pub struct Observed {
    pub status: ExitStatus,
    /// Those that searched for a library of interest.
    pub processes: Vec<Process>,
    /// Whether any process at all has sent a message.
    pub has_heard_any: bool,
    pub has_lost_messages: bool,
    /// Programs that were run and sent nothing, as they were named to `exec`.
    pub silent: BTreeSet<PathBuf>,
    /// The executables of the processes that were not seen to start another program.
    pub leaves: BTreeSet<PathBuf>,
    /// The files of those that still ran when the program ended.
    pub still_running: BTreeSet<PathBuf>,
}

/// The inner error is that of a program which cannot be started.
pub fn run(
    command: &mut Command,
    is_of_interest: fn(&Path) -> bool,
) -> Result<io::Result<Observed>> {
    let library = installation::library(LIBRARY)?;
    ensure_listable(&library)?;
    let scratch = Scratch::new()?;
    // The name is random, since a child may outlive the folder, and another user could then make a
    // folder of that name with a pipe in it.
    let path = scratch.0.join(format!("{:016x}", RandomState::new().hash_one(0)));
    let pipe = Pipe::create(&path).context("cannot make a named pipe")?;
    let others = without_ours(&value(command, AUDIT_VARIABLE).unwrap_or_default());
    command.env(AUDIT_VARIABLE, list([others, for_each_architecture(&library).into()]));
    command.env(PIPE_VARIABLE, path);

    let (stop, keep_going) = nix::unistd::pipe2(nix::fcntl::OFlag::O_CLOEXEC)?;
    let listener = std::thread::spawn(move || pipe.record_until(stop));
    let (mut child, forwarding) = match Forwarding::spawn(command) {
        Ok(started) => started,
        Err(error) => return Ok(Err(error)),
    };
    let status = child.wait()?;
    drop((forwarding, keep_going));
    let (recorder, has_overflowed) = listener.join().expect("the listener does not panic")?;
    drop(scratch);

    let recordings = &recorder.recordings;
    let asks = |recording: &&Recording| {
        recording.events.iter().any(|event| {
            (event.header.kind, event.header.detail) == (kind::SEARCH, LA_SER_ORIG)
                && is_of_interest(os_str(&event.text).as_ref())
        })
    };
    let mut reconstructor = Reconstructor::default();
    let processes =
        recordings.iter().filter(|one| asks(one) && !one.was_restarted()).map(|recording| {
            Process {
                trace: reconstructor.trace(recording),
                environment: as_without_doctor(recording.environment()),
            }
        });
    let file =
        |recording: &Recording| Some(os_str(recording.texts(kind::EXECUTABLE).next()?).into());
    let running = |recording: &Recording| {
        let now = std::fs::read_link(format!("/proc/{}/exe", recording.process)).ok();
        file(recording).filter(|file| Some(file) == now.as_ref())
    };
    Ok(Ok(Observed {
        status,
        still_running: recordings.iter().filter_map(running).collect(),
        processes: processes.collect(),
        has_heard_any: !recordings.is_empty(),
        has_lost_messages: has_overflowed
            || recorder.is_garbled
            || recordings.iter().any(|recording| recording.has_gap),
        silent: recorder.silent_programs().map(Into::into).collect(),
        leaves: recordings.iter().filter(|one| !one.has_run_another).filter_map(file).collect(),
    }))
}

/// The user's own audit libraries in a value of `LD_AUDIT`.
fn without_ours(libraries: &OsStr) -> OsString {
    list(std::env::split_paths(libraries).filter(|library| !library.ends_with(LIBRARY)))
}

fn as_without_doctor(mut environment: Environment) -> Environment {
    environment.remove(OsStr::new(PIPE_VARIABLE));
    let others = environment.remove(OsStr::new(AUDIT_VARIABLE)).map(|all| without_ours(&all));
    environment
        .extend(others.filter(|list| !list.is_empty()).map(|list| (AUDIT_VARIABLE.into(), list)));
    environment
}

struct Pipe {
    file: File,
    capacity: usize,
}

impl Pipe {
    fn create(path: &Path) -> io::Result<Self> {
        nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        // Open for writing too, or a read would report end-of-file whenever no process has it open.
        let file = File::options()
            .read(true)
            .write(true)
            .custom_flags(nix::libc::O_NONBLOCK)
            .open(path)?;
        // A large pipe loses no message while the doctor waits for a processor. Any user may have 1 MiB.
        #[cfg(target_os = "linux")]
        if let Ok(size) = nix::fcntl::fcntl(&file, nix::fcntl::FcntlArg::F_SETPIPE_SZ(1 << 20)) {
            return Ok(Self { file, capacity: size as usize });
        }
        Ok(Self { file, capacity: 1 << 16 })
    }

    /// Reads until the other end of `stop` is closed. Also says whether the pipe may have been full,
    /// in which case a process has dropped a message rather than wait.
    fn record_until(mut self, stop: OwnedFd) -> io::Result<(Recorder, bool)> {
        let (mut recorder, mut has_overflowed) = (Recorder::default(), false);
        let mut buffer = vec![0; self.capacity];
        loop {
            let mut both =
                [stop.as_fd(), self.file.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            let is_last = poll(&mut both, PollTimeout::NONE).is_ok() && both[0].any() == Some(true);
            match self.file.read(&mut buffer) {
                Ok(size) => {
                    // No message is split between two pages, so a full pipe may be half empty.
                    has_overflowed |= size >= self.capacity / 2;
                    recorder.take(&buffer[..size]);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
            if is_last {
                return Ok((recorder, has_overflowed));
            }
        }
    }
}
