//! A running child, heard without ever blocking on it.

use super::{Message, Request};
use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);
/// Between the end of the child's output and its exit.
const MOMENT: Duration = Duration::from_micros(100);
const PRINTED_LINE_LIMIT: u64 = 500;

pub enum Heard {
    Message(Message),
    /// A line that a driver wrote to stdout or stderr.
    Printed(String),
    Exit(ExitStatus),
    Nothing,
}

pub struct Watch {
    child: Child,
    lines: Receiver<Heard>,
}

fn relay(
    pipe: impl Read + Send + 'static,
    limit: u64,
    to: SyncSender<Heard>,
    hear: fn(&[u8]) -> Option<Heard>,
) {
    thread::spawn(move || {
        let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
        while pipe.by_ref().take(limit).read_until(b'\n', &mut line).is_ok_and(|size| size > 0) {
            if hear(line.trim_ascii()).is_some_and(|heard| to.send(heard).is_err()) {
                return;
            }
            line.clear();
        }
    });
}

impl Watch {
    pub fn spawn(mut command: Command, request: &Request) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Its own group, so that what a driver starts can be ended with it.
        let mut child = command.process_group(0).spawn().context("cannot start a probe")?;
        let pipes = child.stdin.take().zip(child.stdout.take().zip(child.stderr.take()));
        let (mut stdin, (stdout, stderr)) = pipes.context("the probe has no pipes")?;
        let (sender, lines) = sync_channel(64);

        relay(stdout, u64::MAX, sender.clone(), |line| {
            serde_json::from_slice(line).ok().map(Heard::Message)
        });
        relay(stderr, PRINTED_LINE_LIMIT, sender, |line| {
            (!line.is_empty()).then(|| Heard::Printed(String::from_utf8_lossy(line).into()))
        });
        stdin.write_all(&serde_json::to_vec(request)?).context("the probe did not start")?;
        Ok(Self { child, lines })
    }

    /// Returns within a tick or two.
    pub fn next(&mut self) -> Result<Heard> {
        // Asked first, so that all it said has had a tick to arrive. Its children may hold the pipes.
        let status = self.child.try_wait()?;
        match self.lines.recv_timeout(TICK) {
            Ok(heard) => return Ok(heard),
            Err(RecvTimeoutError::Disconnected) if status.is_none() => thread::sleep(MOMENT),
            Err(_) => {}
        }
        Ok(status.map_or(Heard::Nothing, Heard::Exit))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        // Not `wait`: a process that is stuck in a kernel driver outlives SIGKILL.
        let killed = Instant::now();
        while killed.elapsed() < TICK && matches!(self.child.try_wait(), Ok(None)) {
            thread::sleep(MOMENT);
        }
    }
}
