//! How the names of a platform's extension functions end.

#![forbid(unsafe_code)]

use crate::os;

/// Keeps its last eight bytes as a number, so that most names are judged by one comparison.
#[derive(Clone, Copy)]
pub struct Suffix {
    text: &'static [u8],
    tail: u64,
    mask: u64,
}

impl Suffix {
    pub fn new(text: &[u8]) -> Self {
        let tail = text.iter().fold(0, |tail, byte| tail << 8 | u64::from(*byte));
        let mask = text.iter().fold(0, |mask, _| mask << 8 | 0xFF);
        // An empty suffix ends no name.
        Self { text: os::keep_all(text), tail: if text.is_empty() { 1 } else { tail }, mask }
    }

    #[inline(always)]
    pub fn ends(&self, name: &[u8]) -> bool {
        match name.last_chunk() {
            Some(tail) if u64::from_be_bytes(*tail) & self.mask != self.tail => false,
            Some(_) if self.text.len() <= size_of::<u64>() => true,
            _ => !self.text.is_empty() && name.ends_with(self.text),
        }
    }
}
