//! All that the tool prints. Text from files and drivers stays text.

use anstream::{AutoStream, ColorChoice, stream::RawStream};
use anstyle::{AnsiColor, Style};
use ocl_loader_discovery::Printable;
use ocl_loader_process::streams::write_all;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::Command;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.bold();
pub const DIM: Style = PLAIN.dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Lines of styled text.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn put(&mut self, style: Style, text: impl Display) -> &mut Self {
        let _ = write!(self.0, "{style}{}{style:#}", Printable(&text.to_string()));
        self
    }

    pub fn line(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.put(style, text).0.push('\n');
        self
    }

    pub fn text(&self, has_colour: bool) -> String {
        styled(&self.0, has_colour)
    }

    pub fn print(&self) -> io::Result<()> {
        print(&self.0)
    }
}

/// Whether styles are wanted on this stream. On Windows, this turns them on in the console.
pub fn has_colour(stream: impl RawStream) -> bool {
    AutoStream::auto(stream).current_choice() == ColorChoice::AlwaysAnsi
}

fn styled(text: &str, has_colour: bool) -> String {
    if has_colour { text.into() } else { anstream::adapter::strip_str(text).to_string() }
}

/// Drops the colours where they are not wanted. A reader that has gone is no error.
pub fn print(text: &str) -> io::Result<()> {
    match write_all(&mut io::stdout(), styled(text, has_colour(io::stdout())).as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn say(text: impl Display) -> io::Result<()> {
    Page::default().line(PLAIN, text).print()
}

/// Escapes the characters that JSON allows as they are, but that a terminal would act on.
pub fn tame(json: &str) -> String {
    let mut text = String::new();
    for character in json.chars() {
        if character != '\n' && Printable::must_escape(character) {
            let _ = write!(text, "\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

pub fn json_text(value: &impl serde::Serialize) -> String {
    tame(&serde_json::to_string_pretty(value).unwrap_or_default())
}

pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    print(&(json_text(value) + "\n"))
}

fn tell(style: Style, label: &str, text: impl Display) {
    let mut page = Page::default();
    page.put(PLAIN, "ocl-loader: ").put(style, label).line(PLAIN, text);
    let _ = write_all(&mut io::stderr(), page.text(has_colour(io::stderr())).as_bytes());
}

pub fn note(text: impl Display) {
    tell(PLAIN, "", text);
}

pub fn warning(text: impl Display) {
    tell(NOTABLE, "warning: ", text);
}

pub fn error(text: impl Display) {
    tell(BAD, "error: ", text);
}

/// Says why the program did not start, and gives a shell's status for that.
pub fn failure_to_start(command: &Command, cause: &io::Error) -> i32 {
    let program = Path::new(command.get_program()).display();
    error(format_args!("cannot run {program}: {cause}"));
    if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
}

/// One line on a terminal that rewrites itself, and is gone when this is dropped.
#[derive(Default)]
pub struct Progress {
    width: usize,
}

impl Progress {
    /// Short enough for the line not to wrap.
    const MAX_WIDTH: usize = 79;

    pub fn show(&mut self, text: &str) {
        if io::stderr().is_terminal() {
            let text = Printable(text).to_string();
            let (width, limit) = (self.width, Self::MAX_WIDTH);
            let _ = write!(io::stderr(), "\r{text:width$.limit$}\r");
            self.width = text.chars().count().min(limit);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.width > 0 {
            self.show("");
        }
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
