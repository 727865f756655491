//! Splits text files into lines, whichever editor or system saved them.

#![forbid(unsafe_code)]

/// The largest text file that is read, in bytes.
pub const SIZE_LIMIT: usize = 64 * 1024;

/// The lines that are neither blank nor comments, trimmed, each with its number.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let numbered = (1..).zip(raw_lines(without_byte_order_mark(text)));
    numbered.filter_map(|(number, line)| Some((number, line_content(line)?)))
}

pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text)
}

/// Every line with its ending: LF, CRLF, CR, or NUL as for the loaders written in C.
pub fn raw_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    core::iter::from_fn(move || {
        let mut line = text.split_inclusive(|byte| matches!(byte, b'\n' | b'\r' | 0)).next()?;
        if line.ends_with(b"\r") && text.get(line.len()) == Some(&b'\n') {
            line = text.get(..line.len() + 1)?;
        }
        text = text.get(line.len()..)?;
        Some(line)
    })
}

/// One of [`raw_lines`], trimmed. `None` if it is blank or a comment.
pub fn line_content(line: &[u8]) -> Option<&[u8]> {
    let content = line.strip_suffix(b"\0").unwrap_or(line).trim_ascii();
    (!matches!(content, [] | [b'#', ..])).then_some(content)
}
