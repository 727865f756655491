//! The preprocessed source, and where each of its lines came from.

use crate::ast::Span;
use serde::{Deserialize, Serialize};

/// What clang calls a source that it reads from its input.
const INPUT: &str = "<stdin>";
const LONGEST_EXPRESSION: usize = 160;

/// A piece of the user's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// `None` for the source itself, as against a file that it includes.
    pub file: Option<String>,
    pub line: usize,
    /// With its macros expanded.
    pub expression: String,
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "line {} of {}",
            self.line,
            self.file.as_deref().unwrap_or("the kernel's source")
        )
    }
}

struct Line {
    offset: usize,
    /// An index into `files`.
    file: usize,
    number: usize,
}

pub struct Source {
    pub text: String,
    lines: Vec<Line>,
    files: Vec<String>,
}

/// The number and the file in a line such as `# 12 "common.h" 2`.
fn line_marker(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

/// Its count may be a macro, which `clang -E` does not expand and which is gone afterwards. Besides,
/// unrolled checks make a build slow.
fn is_unroll_pragma(line: &str) -> bool {
    line.trim_start().starts_with("#pragma unroll")
}

impl Source {
    /// From what `clang -E` has printed.
    pub fn new(printed: &str) -> Self {
        let mut source = Self { text: String::new(), lines: Vec::new(), files: vec![INPUT.into()] };
        let mut number = 1;
        for line in printed.lines() {
            if let Some((next, file)) = line_marker(line) {
                number = next;
                source.files.push(file.into());
                continue;
            }
            if !line.trim().is_empty() && !is_unroll_pragma(line) {
                let (offset, file) = (source.text.len(), source.files.len() - 1);
                source.lines.push(Line { offset, file, number });
                source.text.extend([line, "\n"]);
            }
            number += 1;
        }
        source
    }

    pub fn at(&self, span: Span) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    pub fn place(&self, span: Span) -> Place {
        let next = self.lines.partition_point(|line| line.offset <= span.start);
        let Some(line) = self.lines[..next].last() else { return Place::default() };
        let path = &self.files[line.file];
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        let mut expression = String::new();
        for word in self.at(span).split_whitespace() {
            if expression.len() + word.len() > LONGEST_EXPRESSION {
                let room = LONGEST_EXPRESSION.saturating_sub(expression.len());
                expression.extend(word.chars().take(room).chain("...".chars()));
                break;
            }
            expression.extend([word, " "]);
        }
        Place {
            file: if path == INPUT { None } else { Some(name.into()) },
            line: line.number,
            expression: expression.trim_end().into(),
        }
    }

    /// The offset of the first of these letters from `start` on that is not within parentheses. It is
    /// for the punctuation of declarations and statements, which clang gives no offset for.
    pub fn find_outside_parentheses(&self, start: usize, letters: &[u8]) -> Option<usize> {
        let mut depth = 0;
        for (offset, letter) in self.text.bytes().enumerate().skip(start) {
            match letter {
                _ if depth == 0 && letters.contains(&letter) => return Some(offset),
                b'(' => depth += 1,
                b')' => depth -= 1,
                _ => {}
            }
        }
        None
    }
}
