//! The files that a source includes. They are saved side by side in one folder, so an `#include`
//! that names a path is rewritten to name the copy.

use crate::encode::{Code, plain_name};
use crate::format::Language;
use crate::source::{without_byte_order_mark, without_comments};
use std::path::{Path, PathBuf};

pub const MOST_INCLUDES: usize = 1024;

/// Files by their names.
pub type Files = Vec<(String, Vec<u8>)>;

/// Gives each `#include` the name that `rename` has for it. Conditions are not evaluated.
pub fn rewrite(source: &[u8], mut rename: impl FnMut(&str) -> Option<String>) -> Vec<u8> {
    let mut rewritten = Vec::with_capacity(source.len());
    for line in source.split_inclusive(|byte| *byte == b'\n') {
        match split_directive(line).and_then(|(head, name, tail)| Some((head, rename(name)?, tail)))
        {
            Some((head, name, tail)) => {
                rewritten.extend([head, b"\"", name.as_bytes(), b"\"", tail].concat())
            }
            None => rewritten.extend(line),
        }
    }
    rewritten
}

/// The name in each `#include`.
pub fn names(source: &[u8]) -> impl Iterator<Item = &str> {
    source.split(|byte| *byte == b'\n').filter_map(split_directive).map(|(_, name, _)| name)
}

/// What follows the word in an `#include` line.
fn after_include(line: &[u8]) -> Option<&[u8]> {
    let line = without_byte_order_mark(line).trim_ascii_start();
    let after_hash = line.strip_prefix(b"#")?.trim_ascii_start();
    Some(after_hash.strip_prefix(b"include")?.trim_ascii_start())
}

/// What comes before the name's quotes, the name, and what comes after them.
fn split_directive(line: &[u8]) -> Option<(&[u8], &str, &[u8])> {
    let quoted = after_include(line)?;
    let (closing, rest) = match quoted.split_first()? {
        (b'"', rest) => (b'"', rest),
        (b'<', rest) => (b'>', rest),
        _ => return None,
    };
    let end = rest.iter().position(|byte| *byte == closing)?;
    let name = std::str::from_utf8(&rest[..end]).ok()?;
    Some((&line[..line.len() - quoted.len()], name, &rest[end + 1..]))
}

/// A build's options, split at the spaces that are not within double quotes.
pub fn option_words(options: &str) -> impl Iterator<Item = String> {
    let mut is_quoted = false;
    let words = options.split(move |letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    words.filter(|word| !word.is_empty()).map(|word| word.replace('"', ""))
}

/// The value of each option with this name, whether that is joined to it or is the next word.
fn option_values(options: &str, name: &str) -> Vec<String> {
    let mut words = option_words(options);
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix(name) {
            Some("") => values.extend(words.next()),
            value => values.extend(value.map(String::from)),
        }
    }
    values
}

/// The lines and options of a saved unit that include a file which may not be among its copies, as
/// `#include MACRO` does. A file that was not found is not listed: since the build succeeded, its
/// `#include` stands under an `#if` that is false.
pub fn unfollowed(code: &Code) -> Vec<String> {
    if code.language != Language::Source {
        return Vec::new();
    }
    let is_full = code.includes.len() >= MOST_INCLUDES;
    let is_unfollowed = |line: &&str| match split_directive(line.as_bytes()) {
        Some((_, name, _)) => is_full && code.includes.iter().all(|(copy, _)| copy != name),
        None => true,
    };
    let forced = option_values(&code.options, "-include");
    let mut found = Vec::from_iter(forced.iter().map(|name| format!("-include {name}")));
    for text in code.texts() {
        let (text, bare) = (String::from_utf8_lossy(text), without_comments(text));
        let lines = text.lines().zip(bare.lines());
        let directives = lines.filter(|(_, bare)| after_include(bare.as_bytes()).is_some());
        let lines = directives.map(|(line, _)| line).filter(is_unfollowed);
        found.extend(lines.map(|line| line.trim().into()));
    }
    found
}

#[derive(PartialEq)]
enum Origin {
    /// One of the headers given to `clCompileProgram`, by its index.
    Header(usize),
    File(PathBuf),
}

/// `origins` has the origin of each of the `files`.
struct Collector<'a> {
    headers: &'a Files,
    search_path: Vec<PathBuf>,
    origins: Vec<Origin>,
    files: Files,
}

impl Collector<'_> {
    /// `beside` is the folder of the file that has this text.
    fn follow(&mut self, text: &[u8], beside: &Path) -> Vec<u8> {
        rewrite(text, |name| self.add(name, beside))
    }

    fn find(&self, name: &str, beside: &Path) -> Option<Origin> {
        let is_it =
            |(header, _): &(String, _)| header == name || beside.join(name) == Path::new(header);
        self.headers.iter().position(is_it).map(Origin::Header).or_else(|| {
            let folders = [beside].into_iter().chain(self.search_path.iter().map(PathBuf::as_path));
            let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
            path.canonicalize().ok().map(Origin::File)
        })
    }

    /// Gives the name of the copy.
    fn add(&mut self, name: &str, beside: &Path) -> Option<String> {
        let origin = self.find(name, beside)?;
        if let Some(known) = self.origins.iter().position(|known| *known == origin) {
            return Some(self.files[known].0.clone());
        }
        let index = self.files.len();
        if index >= MOST_INCLUDES {
            return None;
        }
        let (path, text): (PathBuf, _) = match &origin {
            Origin::Header(header) => {
                (self.headers[*header].0.clone().into(), self.headers[*header].1.clone())
            }
            Origin::File(path) => (path.clone(), std::fs::read(path).ok()?),
        };
        let mut copy = plain_name(name.rsplit(['/', '\\']).next()?);
        // Windows takes names that differ only in case for one.
        while self.files.iter().any(|(taken, _)| taken.eq_ignore_ascii_case(&copy)) {
            copy = plain_name(&format!("{index}-{copy}"));
        }
        self.origins.push(origin);
        self.files.push((copy.clone(), Vec::new()));
        self.files[index].1 = self.follow(&text, path.parent().unwrap_or(beside));
        Some(copy)
    }
}

/// The rewritten source, and all that it includes, as a compiler in this process would find it now.
pub fn collect(source: &[u8], options: &str, headers: &Files) -> (Vec<u8>, Files) {
    let mut search_path = Vec::from_iter(option_values(options, "-I").iter().map(PathBuf::from));
    search_path.push(".".into());
    let mut collector = Collector { headers, search_path, origins: Vec::new(), files: Vec::new() };
    (collector.follow(source, "".as_ref()), collector.files)
}
