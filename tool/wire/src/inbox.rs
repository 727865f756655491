//! The tool's side: it reads a stream of records from each process of the program.

#![forbid(unsafe_code)]

use crate::record::decode_all;
use crate::ring::{self, Ring};
use crate::test_runner::Question;
use crate::{Control, Gap, Record};
use anyhow::Result;
use ocl_loader_model::api::Function;
use ocl_loader_process::channel::{Listener, Peer};
use std::sync::Arc;
use std::time::Duration;

pub struct Inbox {
    /// Dropped first: on Windows, the listener cannot remove its folder while this is mapped.
    pub control: Arc<Control>,
    listener: Listener,
}

/// The records of one process.
pub struct Stream {
    pub peer: Peer,
    ring: Ring,
    /// The start of a record whose end has not come yet.
    words: Vec<u64>,
    is_corrupt: bool,
    control: Arc<Control>,
}

impl Inbox {
    pub fn open() -> Result<Self> {
        let (listener, control) = Listener::open(ring::WORDS, Control::WORDS)?;
        let control = Arc::new(Control(control));
        // On a thread of its own, since the tool may be held up by the reader of its output.
        let beating = Arc::downgrade(&control);
        std::thread::Builder::new().spawn(move || {
            while let Some(control) = beating.upgrade() {
                control.beat();
                // Holding it during the sleep would keep its file mapped after the inbox has gone.
                drop(control);
                std::thread::sleep(Duration::from_millis(100));
            }
        })?;
        Ok(Self { listener, control })
    }

    pub fn address(&self) -> &str {
        &self.listener.address
    }

    pub fn next_question(&self, patience: Duration) -> Option<Question> {
        Question::new(self.listener.next_message(patience)?)
    }

    /// The processes that have connected since the last call, the oldest first.
    pub fn new_streams(&self) -> Vec<Stream> {
        let mut streams = Vec::new();
        for accepted in self.listener.accepted() {
            match accepted.ok().and_then(|(peer, shared)| Some((peer, Ring::new(shared)?))) {
                Some((peer, ring)) => {
                    let control = self.control.clone();
                    streams.push(Stream {
                        peer,
                        ring,
                        words: Vec::new(),
                        is_corrupt: false,
                        control,
                    });
                }
                None => self.control.note_gap(Gap::NotConnected),
            }
        }
        streams
    }
}

impl Stream {
    /// Under `check --break`, a process waits for this after each finding. It stops in a debugger if
    /// `stops` has grown since the last reply.
    pub fn reply(&self, stops: u64) {
        self.ring.reply(stops);
    }

    /// Tells the process that its [test runner](crate::test_runner) has begun a phase.
    pub fn begin_phase(&self) {
        self.ring.begin_phase();
    }

    /// Hands on the records that have come since the last call, and gives how many words came.
    #[inline]
    pub fn read(&mut self, take: impl FnMut(Function, Record)) -> usize {
        let before = self.words.len();
        self.ring.read(&mut self.words);
        let count = self.words.len() - before;
        // A corrupt stream is still emptied, or its process would wait for room.
        let taken = if self.is_corrupt { None } else { decode_all(&self.words, take).ok() };
        if taken.is_none() && !self.is_corrupt {
            self.is_corrupt = true;
            self.control.note_gap(Gap::CorruptRecords);
        }
        self.words.drain(..taken.unwrap_or(self.words.len()));
        count
    }
}
