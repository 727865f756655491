//! How long the tool waits for the program and its descendants.

use ocl_loader_process::descendants::{Descendants, was_asked_to_stop};
use ocl_loader_terminal::output;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long a child that outlives the program has for its first call. It may be a daemon.
const GRACE: Duration = Duration::from_secs(2);

pub struct Family {
    _descendants: Descendants,
    /// Gets the program's status, and disconnects when its last descendant has ended.
    statuses: Receiver<ExitStatus>,
    end: Option<(ExitStatus, Instant)>,
    all_exited: bool,
    has_warned: bool,
}

impl Family {
    pub fn start(command: &mut Command) -> std::io::Result<Self> {
        let (sender, statuses) = mpsc::channel();
        Ok(Self {
            _descendants: Descendants::start(command, sender)?,
            statuses,
            end: None,
            all_exited: false,
            has_warned: false,
        })
    }

    /// Returns early if the program or its last descendant ends.
    pub fn pause(&mut self, pause: Duration) {
        match self.statuses.recv_timeout(pause) {
            Ok(status) => self.end = Some((status, Instant::now())),
            Err(RecvTimeoutError::Disconnected) if self.all_exited => std::thread::sleep(pause),
            Err(RecvTimeoutError::Disconnected) => {
                self.all_exited = true;
                self.end.get_or_insert((ExitStatus::default(), Instant::now()));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// The program's status, once there is nothing more to wait for. `is_recording` says that some
    /// process still sends records.
    pub fn last_status(&mut self, is_recording: bool) -> Option<ExitStatus> {
        let (status, time) = self.end?;
        let is_late = time.elapsed() > GRACE && !self.all_exited;
        if is_late && !std::mem::replace(&mut self.has_warned, true) {
            output::warning(if is_recording {
                "the program has ended, but a child of it still uses OpenCL; Ctrl-C stops waiting"
            } else {
                "the program has left a child running, whose calls from now on are not seen"
            });
        }
        let is_over = !is_recording && (self.all_exited || is_late);
        if is_over || was_asked_to_stop() { Some(status) } else { None }
    }
}
