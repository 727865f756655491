//! How long the tool waits for the program and its descendants.

use ocl_loader_process::descendants::Descendants;
use ocl_loader_terminal::output;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long a child that outlives the program has for its first call. It may be a daemon.
const GRACE: Duration = Duration::from_secs(2);

pub struct Family {
    descendants: Descendants,
    news: Receiver<ExitStatus>,
    end: Option<(ExitStatus, Instant)>,
    all_exited: bool,
    was_asked_to_stop: bool,
    has_warned: bool,
}

impl Family {
    pub fn start(command: &mut Command) -> std::io::Result<Self> {
        let (sender, news) = mpsc::channel();
        Ok(Self {
            descendants: Descendants::start(command, sender)?,
            news,
            end: None,
            all_exited: false,
            was_asked_to_stop: false,
            has_warned: false,
        })
    }

    /// Returns early if the program or its last descendant ends.
    pub fn pause(&mut self, pause: Duration) {
        match self.news.recv_timeout(pause) {
            Ok(status) => self.end = Some((status, Instant::now())),
            Err(RecvTimeoutError::Disconnected) if self.all_exited => std::thread::sleep(pause),
            Err(RecvTimeoutError::Disconnected) => {
                self.all_exited = true;
                self.end.get_or_insert((ExitStatus::default(), Instant::now()));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        self.was_asked_to_stop |= self.descendants.was_asked_to_stop();
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The program's status, if there is no more to wait for. `is_recording` says that some process is.
    pub fn last_status(&mut self, is_recording: bool) -> Option<ExitStatus> {
        let (status, time) = self.end?;
        let is_late = time.elapsed() > GRACE && !self.all_exited;
        if is_late && !std::mem::replace(&mut self.has_warned, true) {
            output::warning(match is_recording {
                true => {
                    "the program has ended, but a child of it still uses OpenCL; Ctrl-C stops waiting"
                }
                false => {
                    "the program has left a child running, whose calls from now on are not seen"
                }
            });
        }
        (self.was_asked_to_stop || (!is_recording && (self.all_exited || is_late)))
            .then_some(status)
    }
}
