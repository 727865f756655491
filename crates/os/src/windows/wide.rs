//! Converts between Windows' UTF-16 and the UTF-8 that the rest of the loader uses.

#![forbid(unsafe_code)]

use crate::prelude::*;

/// With a NUL at its end.
pub fn encode(text: impl AsRef<[u8]>) -> Vec<u16> {
    String::from_utf8_lossy(text.as_ref()).encode_utf16().chain([0]).collect()
}

/// As far as the first NUL.
pub fn decode(units: &[u16]) -> String {
    String::from_utf16_lossy(units.split(|unit| *unit == 0).next().unwrap_or_default())
}

/// The answer of a function that takes a buffer and its room, and returns a length: 0 for a
/// failure, and at least the room if that was too small.
pub fn fetch(fill: impl Fn(*mut u16, u32) -> u32) -> Option<String> {
    let mut buffer = vec![0; 256];
    loop {
        match fill(buffer.as_mut_ptr(), buffer.len() as u32) as usize {
            0 => return None,
            length if length < buffer.len() => return Some(decode(&buffer[..length])),
            length => buffer.resize(2 * length, 0),
        }
    }
}
