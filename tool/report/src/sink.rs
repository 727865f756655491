//! Where a report goes. If that fails, the user is told once, and the program runs on.

use anyhow::{Context, Result};
use ocl_loader_terminal::output::{self, Page};
use std::fs::File;
use std::io::Write;
use std::path::Path;

const FLUSH_AT: usize = 1 << 16;

pub struct Sink {
    pub buffer: Vec<u8>,
    /// `None` after a failure.
    out: Option<Box<dyn Write>>,
    name: String,
    has_colour: bool,
}

impl Sink {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let (out, name): (Box<dyn Write>, _) = match path {
            Some(path) => {
                let file = File::create(path)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                (Box::new(file), path.display().to_string())
            }
            None => (Box::new(std::io::stderr()), "standard error".into()),
        };
        let has_colour = path.is_none()
            && anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
        Ok(Self { buffer: Vec::new(), out: Some(out), name, has_colour })
    }

    /// For after each whole line, so that the program's own output never lands inside one.
    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.buffer.len() >= FLUSH_AT {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if let Some(Err(error)) = self.out.as_mut().map(|out| out.write_all(&self.buffer)) {
            self.out = None;
            output::error(format_args!(
                "cannot write {}: {error}; the program runs on, and the rest is lost",
                self.name
            ));
        }
        self.buffer.clear();
    }

    pub fn page(&mut self, page: &Page) {
        self.buffer.extend(page.text(self.has_colour).bytes());
        self.flush();
    }

    pub fn json(&mut self, value: &impl serde::Serialize) {
        self.buffer.extend(output::json_text(value).bytes().chain([b'\n']));
        self.flush();
    }
}

/// Appends to bytes without the cost of `format!`, for what is written once a call.
pub trait Append {
    fn text(&mut self, text: &str) -> &mut Self;
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self;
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

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    #[inline]
    fn fixed<const DECIMALS: usize>(&mut self, number: u64) -> &mut Self {
        let scale = 10_u64.pow(DECIMALS as u32);
        let point = self.number(number / scale).len();
        // The leading 1 keeps the zeros, and makes way for the point.
        self.number(scale + number % scale)[point] = b'.';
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
