//! Where a report goes. If that fails, the user is told once, and the program runs on.

use crate::output_file::OutputFile;
use anyhow::Result;
use ocl_loader_process::streams::write_all;
use ocl_loader_terminal::output::{self, Page};
use std::io;
use std::path::Path;
use std::process::Command;

const FLUSH_AT: usize = 1 << 16;

pub struct Sink {
    pub buffer: Vec<u8>,
    /// Each report in JSON then takes one line, so that a reader can tell where it ends.
    pub has_several_reports: bool,
    /// `None` is standard error.
    file: Option<OutputFile>,
    /// Why writing has stopped.
    failure: Option<io::ErrorKind>,
}

impl Sink {
    /// `command` is the program, whose own files are refused.
    pub fn open(path: Option<&Path>, command: &Command) -> Result<Self> {
        let file = path.map(|path| OutputFile::open(path, command)).transpose()?;
        Ok(Self { buffer: Vec::new(), has_several_reports: false, file, failure: None })
    }

    pub fn collides_with(&self, other: &Self) -> bool {
        self.file.as_ref().zip(other.file.as_ref()).is_some_and(|(a, b)| a.collides_with(b))
    }

    /// Replaces what the file held. To be called once the program has started.
    pub fn begin(&mut self) {
        let emptied = self.file.as_mut().map_or(Ok(()), OutputFile::begin);
        self.note_failure(emptied);
    }

    /// Whether a part of the report is missing that a reader wanted. One that closes a pipe has
    /// seen enough.
    pub fn has_lost_output(&self) -> bool {
        self.failure.is_some_and(|failure| failure != io::ErrorKind::BrokenPipe)
    }

    /// To be called only after a whole line, so that the program's own output never lands inside one.
    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.buffer.len() >= FLUSH_AT {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let written = match &mut self.file {
            _ if self.failure.is_some() => Ok(()),
            Some(output) => write_all(&mut output.file, &self.buffer),
            None => write_all(&mut io::stderr(), &self.buffer),
        };
        self.note_failure(written);
        self.buffer.clear();
    }

    fn note_failure(&mut self, result: io::Result<()>) {
        let Err(error) = result else { return };
        self.failure = Some(error.kind());
        let name = self.file.as_ref().map_or("standard error".as_ref(), |output| &*output.path);
        output::error(format_args!(
            "cannot write {}: {error}; the program runs on, and the rest is lost",
            name.display()
        ));
    }

    pub fn page(&mut self, page: &Page) {
        let has_colour = self.file.is_none() && output::has_colour(io::stderr());
        self.buffer.extend(page.text(has_colour).bytes());
        self.flush();
    }

    pub fn json(&mut self, value: &impl serde::Serialize) {
        let text = if self.has_several_reports {
            output::tame(&serde_json::to_string(value).unwrap_or_default())
        } else {
            output::json_text(value)
        };
        self.buffer.extend(text.bytes().chain([b'\n']));
        self.flush();
    }
}

/// Appends to bytes without the cost of `format!`, for text that is written for each OpenCL call.
pub trait Append {
    fn text(&mut self, text: &str) -> &mut Self;
    fn number(&mut self, number: impl itoa::Integer + TryInto<u8>) -> &mut Self;
    /// Writes `number / 10^DECIMALS`.
    fn fixed<const DECIMALS: usize>(&mut self, number: u64) -> &mut Self;
    fn hex(&mut self, number: u64) -> &mut Self;
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Self {
        self.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn number(&mut self, number: impl itoa::Integer + TryInto<u8>) -> &mut Self {
        // Most numbers have one digit, for which a call to copy it costs more than all the rest.
        match number.try_into() {
            Ok(digit @ 0..10_u8) => self.push(b'0' + digit),
            _ => _ = self.text(itoa::Buffer::new().format(number)),
        }
        self
    }

    #[inline]
    fn fixed<const DECIMALS: usize>(&mut self, number: u64) -> &mut Self {
        let scale = 10_u64.pow(DECIMALS as u32);
        let (mut decimals, mut rest) = ([0; DECIMALS], number % scale);
        for digit in decimals.iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        self.number(number / scale).text(".").extend_from_slice(&decimals);
        self
    }

    #[inline]
    fn hex(&mut self, number: u64) -> &mut Self {
        let digits = (number | 1).ilog2() / 4 + 1;
        let digit = |place: u32| b"0123456789abcdef"[(number >> (4 * place)) as usize % 16];
        self.text("0x").extend((0..digits).rev().map(digit));
        self
    }
}

/// As a JSON string, which is safe on a terminal too.
pub fn quoted(text: &str) -> String {
    output::tame(&serde_json::to_string(text).unwrap_or_default())
}
