//! Text files as editors save them.

#![forbid(unsafe_code)]

/// In bytes.
pub const SIZE_LIMIT: usize = 64 * 1024;

/// The lines that are neither blank nor comments, trimmed, each with its number.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    let mut number = 1;
    // NUL ends a line too, as it does for the loaders written in C.
    text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r' | 0)).filter_map(move |line| {
        let numbered = (number, line.strip_suffix(b"\0").unwrap_or(line).trim_ascii());
        number += usize::from(line.ends_with(b"\n"));
        (!matches!(numbered.1, [] | [b'#', ..])).then_some(numbered)
    })
}
