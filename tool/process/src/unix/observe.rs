//! Runs a program as it is, and collects what the dynamic linker says of each of its processes.

use super::linker::trace::{self, OUTPUT_VARIABLE, Trace};
use super::signals::Forwarding;
use crate::scratch::Scratch;
use anyhow::Result;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

pub type Environment = BTreeMap<OsString, OsString>;

pub struct Process {
    pub trace: Trace,
    /// As it started. A process that is gone within a moment may leave this unknown.
    pub environment: Option<Environment>,
}

/// The inner error is that of a program which cannot be started.
pub fn run(command: &mut Command) -> Result<std::io::Result<(ExitStatus, Vec<Process>)>> {
    let scratch = Scratch::new()?;
    command.env(trace::VARIABLE.0, trace::VARIABLE.1).env(OUTPUT_VARIABLE, scratch.0.join("trace"));
    let watcher = Watcher::new(&scratch.0);
    let (mut child, forwarding) = match Forwarding::spawn(command) {
        Ok(started) => started,
        Err(error) => return Ok(Err(error)),
    };
    let mut environments = watcher.map(|watcher| watcher.collect(&mut child)).unwrap_or_default();
    let status = child.wait()?;
    drop(forwarding);

    let mut files = Vec::from_iter(
        scratch
            .0
            .read_dir()?
            .flatten()
            .filter_map(|file| Some((process_of(&file.file_name())?, file.path()))),
    );
    files.sort();
    let mut processes = Vec::new();
    for (id, file) in files {
        let mut trace = Trace::default();
        for line in BufReader::new(std::fs::File::open(file)?).split(b'\n') {
            trace.take_line(&String::from_utf8_lossy(&line?));
        }
        processes.push(Process { trace, environment: environments.remove(&id) });
    }
    Ok(Ok((status, processes)))
}

/// The dynamic linker ends each file's name with the number of its process.
fn process_of(file: &OsStr) -> Option<u32> {
    Path::new(file).extension()?.to_str()?.parse().ok()
}

#[cfg(target_os = "linux")]
fn environment_of(process: u32) -> Option<Environment> {
    use std::os::unix::ffi::OsStrExt;
    let bytes =
        std::fs::read(format!("/proc/{process}/environ")).ok().filter(|bytes| !bytes.is_empty())?;
    let pairs = bytes
        .split(|byte| *byte == 0)
        .filter_map(|pair| Some(pair.split_at(pair.iter().position(|byte| *byte == b'=')?)));
    let pairs = pairs.map(|(name, value)| {
        (OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned())
    });
    Some(pairs.filter(|(name, _)| name != trace::VARIABLE.0 && name != OUTPUT_VARIABLE).collect())
}

/// Hears of each program that starts, as its dynamic linker opens a file in the folder.
#[cfg(target_os = "linux")]
struct Watcher(nix::sys::inotify::Inotify);

#[cfg(target_os = "linux")]
impl Watcher {
    fn new(folder: &Path) -> Option<Self> {
        use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
        let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok()?;
        inotify.add_watch(folder, AddWatchFlags::IN_OPEN).ok().map(|_| Self(inotify))
    }

    fn collect(self, child: &mut Child) -> BTreeMap<u32, Environment> {
        use nix::poll::{PollFd, PollFlags, poll};
        use std::os::fd::AsFd;
        let mut environments = BTreeMap::new();
        loop {
            let is_running = matches!(child.try_wait(), Ok(None));
            let _ = poll(
                &mut [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)],
                u8::from(is_running) * 10,
            );
            for process in self
                .0
                .read_events()
                .into_iter()
                .flatten()
                .filter_map(|event| process_of(&event.name?))
            {
                // What is known of an earlier program in the same process no longer holds.
                environments.remove(&process);
                environments
                    .extend(environment_of(process).map(|environment| (process, environment)));
            }
            if !is_running {
                return environments;
            }
        }
    }
}

/// Only glibc leaves a trace.
#[cfg(not(target_os = "linux"))]
enum Watcher {}

#[cfg(not(target_os = "linux"))]
impl Watcher {
    fn new(_: &Path) -> Option<Self> {
        None
    }

    fn collect(self, _: &mut Child) -> BTreeMap<u32, Environment> {
        match self {}
    }
}
