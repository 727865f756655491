//! The tool's side.

#![forbid(unsafe_code)]

use crate::record::decode_all;
use crate::ring::{self, Ring};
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
            while beating.upgrade().map(|control| control.beat()).is_some() {
                std::thread::sleep(Duration::from_millis(100));
            }
        })?;
        Ok(Self { listener, control })
    }

    pub fn address(&self) -> &str {
        &self.listener.address
    }

    /// The processes that have come since the last call, the first one first.
    pub fn new_streams(&self) -> Vec<Stream> {
        let stream = |(peer, shared)| {
            let (ring, control) = (Ring::new(shared)?, self.control.clone());
            Some(Stream { peer, ring, words: Vec::new(), is_corrupt: false, control })
        };
        let streams =
            self.listener.accepted().into_iter().map(|accepted| accepted.ok().and_then(stream));
        let note_failure = |stream: &Option<_>| {
            _ = stream.is_none().then(|| self.control.note_gap(Gap::NotConnected))
        };
        streams.inspect(note_failure).flatten().collect()
    }
}

impl Stream {
    /// Lets a process go on that waits after a finding. It stops in a debugger if `stops` has grown.
    pub fn reply(&self, stops: u64) {
        self.ring.reply(stops);
    }

    /// Hands on the records that have come since the last call, and gives how many words came.
    #[inline]
    pub fn read(&mut self, take: impl FnMut(Function, Record)) -> usize {
        let before = self.words.len();
        self.ring.read(&mut self.words);
        let count = self.words.len() - before;
        // A corrupt stream is still emptied, or its process would wait for room.
        let taken = if self.is_corrupt { None } else { decode_all(&self.words, take).ok() };
        if taken.is_none() && !std::mem::replace(&mut self.is_corrupt, true) {
            self.control.note_gap(Gap::CorruptRecords);
        }
        self.words.drain(..taken.unwrap_or(self.words.len()));
        count
    }
}
