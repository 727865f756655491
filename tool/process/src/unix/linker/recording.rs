//! Splits the bytes from the audit library's pipe into messages, and sorts those by process.

use super::wire::{Header, TEXT_LIMIT, kind};
use crate::paths::os_str;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::sync::Arc;

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone, Debug)]
pub struct Event {
    pub header: Header,
    pub text: Vec<u8>,
}

/// One program in one process. An `exec` begins a new one, and a `fork` copies it.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub process: u32,
    pub events: Vec<Arc<Event>>,
    /// Whether a message is known to be missing.
    pub has_gap: bool,
    /// Whether this process, or a fork of it, said that it runs another program.
    pub has_run_another: bool,
    next_sequence: u32,
}

impl Recording {
    pub fn texts(&self, kind: u32) -> impl Iterator<Item = &[u8]> {
        self.events.iter().filter(move |event| event.header.kind == kind).map(|event| &*event.text)
    }

    /// Whether the audit library started the process again before its libraries were all mapped.
    pub fn was_restarted(&self) -> bool {
        self.has_run_another && self.texts(kind::CONSISTENT).next().is_none()
    }

    /// As the program started.
    pub fn environment(&self) -> Environment {
        let mut environment = Environment::new();
        for variable in self.texts(kind::VARIABLE) {
            if let Some(equals) = variable.iter().position(|byte| *byte == b'=') {
                // Of two with one name, `getenv` gives the first.
                let name = environment.entry(os_str(&variable[..equals]).into());
                name.or_insert(os_str(&variable[equals + 1..]).into());
            }
        }
        environment
    }

    fn push(&mut self, header: Header, text: &[u8]) {
        self.has_gap |= header.sequence != self.next_sequence;
        self.next_sequence = header.sequence.wrapping_add(1);
        match self.events.last_mut() {
            Some(last) if header.kind == kind::MORE => Arc::make_mut(last).text.extend(text),
            _ => self.events.push(Arc::new(Event { header, text: text.into() })),
        }
    }

    /// The part of this recording that a forked child inherited, given the child's first message.
    fn forked(&self, first: Header) -> Self {
        let inherited = self.events.iter().filter(|event| event.header.sequence < first.sequence);
        Self {
            process: first.process,
            events: inherited.cloned().collect(),
            next_sequence: first.sequence.min(self.next_sequence),
            ..*self
        }
    }
}

#[derive(Default)]
pub struct Recorder {
    /// In the order of their first messages.
    pub recordings: Vec<Recording>,
    /// Whether some bytes were no message.
    pub is_garbled: bool,
    /// The index of the latest recording for each image and process.
    latest: HashMap<(u32, u32), usize>,
    /// By process, the program that it is about to run, until that is heard from.
    expected: BTreeMap<u32, OsString>,
    /// Such programs whose process number has since been used again.
    never_heard: Vec<OsString>,
    unread: Vec<u8>,
}

impl Recorder {
    /// The bytes may end in the middle of a message.
    pub fn take(&mut self, bytes: &[u8]) {
        let mut unread = std::mem::take(&mut self.unread);
        unread.extend(bytes);
        let mut rest = &*unread;
        while let Some((header, after)) = rest.split_first_chunk::<{ size_of::<Header>() }>() {
            // SAFETY: a structure of integers with no padding, from as many bytes.
            let header = unsafe { header.as_ptr().cast::<Header>().read_unaligned() };
            if header.length as usize > TEXT_LIMIT {
                self.is_garbled = true;
                return;
            }
            let Some((text, after)) = after.split_at_checked(header.length as usize) else { break };
            self.record(header, text);
            rest = after;
        }
        self.unread = rest.into();
    }

    /// The programs that were run and sent nothing, as they were named to `exec`.
    pub fn silent_programs(&self) -> impl Iterator<Item = &OsString> {
        self.never_heard.iter().chain(self.expected.values())
    }

    fn record(&mut self, header: Header, text: &[u8]) {
        let index_of = |process| self.latest.get(&(header.image, process)).copied();
        let (own, parent) = (index_of(header.process), index_of(header.previous_process));
        let new = match (header.kind, own) {
            (kind::EXEC, _) => {
                if let Some(index) = own.or(parent) {
                    self.recordings[index].has_run_another = true;
                }
                self.never_heard.extend(self.expected.insert(header.process, os_str(text).into()));
                return;
            }
            (kind::EXEC_FAILED, _) => return drop(self.expected.remove(&header.process)),
            (kind::START, _) => {
                self.expected.remove(&header.process);
                Recording { process: header.process, ..Recording::default() }
            }
            (_, Some(index)) if header.previous_process == header.process => {
                return self.recordings[index].push(header, text);
            }
            _ => {
                parent.map_or(&Recording::default(), |index| &self.recordings[index]).forked(header)
            }
        };
        let index = self.recordings.len();
        self.latest.insert((header.image, header.process), index);
        self.recordings.push(new);
        self.recordings[index].push(header, text);
    }
}
