//! Polls a running child for its messages, its output and its exit, without ever blocking on it.

use super::journal::Journal;
use super::messages::{Message, Request};
use anyhow::{Context, Result};
use ocl_loader_process::captive::Captive;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(20);
/// How long to sleep when the child has closed its output but not yet exited.
const MOMENT: Duration = Duration::from_micros(200);
/// A pipe's capacity, so that one read after the child's exit gets the rest of its output.
const PIPE_SIZE: usize = 1 << 16;

#[derive(Default)]
pub struct Update {
    pub messages: Vec<Message>,
    /// Lines from stdout and stderr.
    pub printed: Vec<String>,
    pub exit: Option<ExitStatus>,
}

pub struct Watch {
    pub captive: Captive,
    journal: Journal,
    unfinished_line: Vec<u8>,
}

impl Watch {
    pub fn spawn(mut command: Command, request: &Request) -> Result<Self> {
        let (journal, shared) = Journal::create()?;
        journal.write(request);
        command.stdin(shared);
        let captive = Captive::spawn(command).context("cannot start a probe")?;
        Ok(Self { captive, journal, unfinished_line: Vec::new() })
    }

    /// What has happened since the last call. Waits only briefly if nothing has.
    pub fn next(&mut self) -> Result<Update> {
        // The exit is checked before reading, so that all the child's output has arrived. The end
        // of the pipe is no sign, since the child's own children may keep it open.
        let exit = self.captive.child.try_wait()?;
        let mut piece = vec![0; PIPE_SIZE];
        match self.captive.read(&mut piece, if exit.is_some() { Duration::ZERO } else { TICK })? {
            0 if exit.is_none() => thread::sleep(MOMENT),
            size => self.unfinished_line.extend(&piece[..size]),
        }
        let text = &mut self.unfinished_line;
        let lines_end = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let end = if exit.is_some() || text.len() - lines_end > PIPE_SIZE {
            text.len()
        } else {
            lines_end
        };
        let printed =
            String::from_utf8_lossy(text.drain(..end).as_slice()).lines().map(Into::into).collect();
        Ok(Update { messages: self.journal.take(), printed, exit })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.captive.end();
    }
}
