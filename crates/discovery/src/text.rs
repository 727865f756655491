//! Searches text from files and drivers, and escapes it for the log.

#![forbid(unsafe_code)]

use core::fmt::{self, Write};

/// Where `part` first starts. `str::find` would add 3 KiB of code that only long texts gain from.
pub(crate) fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    (0..=text.len()).find(|start| text[*start..].starts_with(part))
}

pub(crate) fn contains(text: &str, part: &str) -> bool {
    find(text.as_bytes(), part.as_bytes()).is_some()
}

/// Displays one line of text with its control characters escaped.
pub struct Printable<'a>(pub &'a str);

impl Printable<'_> {
    /// Whether a terminal would act on this character, or reorder text because of it.
    pub fn must_escape(character: char) -> bool {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            if Self::must_escape(character) {
                character.escape_default().try_for_each(|escaped| out.write_char(escaped))
            } else {
                out.write_char(character)
            }
        })
    }
}
