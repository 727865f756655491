//! A queue of words in shared memory, with one writer and one reader.

#![forbid(unsafe_code)]

use ocl_loader_process::channel::SharedWords;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

// The counts of the words written and read come first, each in cache lines of its own.
const WRITTEN: usize = 0;
// The reader counts this up seldom, and the writer looks at it in each call.
const PHASE: usize = WRITTEN + 1;
const READ: usize = 16;
// The reader's reply: how many words it has dealt with, and how often it has asked for a stop.
const HANDLED: usize = READ + 1;
const STOPS: usize = READ + 2;
const HEADER: usize = 32;

/// With 2 MiB of room. The system may give less.
pub const WORDS: usize = HEADER + (1 << 18);

pub struct Ring {
    shared: SharedWords,
    /// A power of two.
    capacity: u64,
    /// How far this side has come.
    position: u64,
    /// The writer has room up to here.
    limit: u64,
}

impl Ring {
    pub fn new(shared: SharedWords) -> Option<Self> {
        let capacity = 1 << shared.len().checked_sub(HEADER)?.checked_ilog2()?;
        Some(Self { shared, capacity, position: 0, limit: 0 })
    }

    /// The places of `count` words from a position on, in two parts if they wrap around.
    #[inline]
    fn places(&self, position: u64, count: usize) -> [&[AtomicU64]; 2] {
        let all = &self.shared[HEADER..][..self.capacity as usize];
        let (front, back) = all.split_at((position & (self.capacity - 1)) as usize);
        let in_back = count.min(back.len());
        [&back[..in_back], &front[..count - in_back]]
    }

    /// Writes as many of the words as there is room for, and gives the others.
    #[inline]
    pub fn write<'a>(&mut self, words: &'a [u64]) -> &'a [u64] {
        if self.position + words.len() as u64 > self.limit {
            self.claim(words.len() as u64);
        }
        let (fitting, rest) =
            words.split_at(words.len().min((self.limit - self.position) as usize));
        let all = &self.shared[HEADER..];
        for (word, position) in fitting.iter().zip(self.position..) {
            all[(position & (self.capacity - 1)) as usize].store(*word, Relaxed);
        }
        self.position += fitting.len() as u64;
        self.shared[WRITTEN].store(self.position, Release);
        rest
    }

    /// Finds out how much room there is, and writes to each of its next cache lines. Those were
    /// last in the reader's cache, and fetching them one by one would stall a call each.
    #[cold]
    fn claim(&mut self, wanted: u64) {
        const AHEAD: u64 = 1 << 10;
        let read = self.shared[READ].load(Acquire).min(self.position);
        let limit = (self.position + wanted + AHEAD).min(read + self.capacity).max(self.limit);
        for part in self.places(self.limit, (limit - self.limit) as usize) {
            part.iter().step_by(8).for_each(|place| place.store(0, Relaxed));
        }
        self.limit = limit;
    }

    /// Tells the writer that all that was read has been dealt with, and how many stops were asked
    /// for.
    pub fn reply(&self, stops: u64) {
        self.shared[STOPS].store(stops, Relaxed);
        self.shared[HANDLED].store(self.position, Release);
    }

    /// The reader's count of stops, once it has dealt with all that was written.
    pub fn replied_stops(&self) -> Option<u64> {
        if self.shared[HANDLED].load(Acquire) != self.position {
            return None;
        }
        Some(self.shared[STOPS].load(Relaxed))
    }

    pub fn begin_phase(&self) {
        self.shared[PHASE].fetch_add(1, Relaxed);
    }

    #[inline]
    pub fn phase(&self) -> u64 {
        self.shared[PHASE].load(Relaxed)
    }

    /// Appends all that has been written since the last call.
    pub fn read(&mut self, into: &mut Vec<u64>) {
        let count =
            self.shared[WRITTEN].load(Acquire).saturating_sub(self.position).min(self.capacity);
        for part in self.places(self.position, count as usize) {
            into.extend(part.iter().map(|place| place.load(Relaxed)));
        }
        self.position += count;
        self.shared[READ].store(self.position, Release);
    }
}
