//! Changes to a text, which may be given in any order and still nest properly.

use crate::ast::Span;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The order of the changes at one offset. Each has its number among all changes last, so that of
/// two wrappers around one span the earlier is the outer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Close { start: Reverse<usize>, number: Reverse<usize> },
    Insert { number: usize },
    Open { end: Reverse<usize>, number: usize },
    Replace { end: usize },
}

#[derive(Clone, Default)]
pub struct Edits(BTreeMap<(usize, Change), String>);

impl Edits {
    pub fn wrap(&mut self, span: Span, before: impl Into<String>, after: impl Into<String>) {
        let (number, start, end) = (self.0.len(), Reverse(span.start), Reverse(span.end));
        self.0.insert((span.start, Change::Open { end, number }), before.into());
        self.0.insert((span.end, Change::Close { start, number: Reverse(number) }), after.into());
    }

    /// The text goes outside whatever is wrapped around a span that starts or ends here.
    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.0.insert((offset, Change::Insert { number: self.0.len() }), text.into());
    }

    /// No other change may lie within the span.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.0.insert((span.start, Change::Replace { end: span.end }), text.into());
    }

    /// This part of the text, with the changes from its start until just before its end.
    pub fn apply(&self, text: &str, part: Span) -> String {
        let first = Change::Close { start: Reverse(usize::MAX), number: Reverse(usize::MAX) };
        let (mut changed, mut copied) = (String::new(), part.start);
        for (&(offset, change), new) in self.0.range((part.start, first)..(part.end, first)) {
            changed += text.get(copied..offset).unwrap_or_default();
            changed += new;
            copied = copied.max(if let Change::Replace { end } = change { end } else { offset });
        }
        changed + text.get(copied..part.end).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrappers_nest_by_their_spans_and_then_by_their_order() {
        let (text, mut edits) = ("f(a[i]);", Edits::default());
        edits.wrap(2..3, "<", ">");
        edits.insert(6, ", state");
        edits.wrap(2..6, "outer{", "}");
        edits.wrap(2..6, "inner(", ")");
        edits.replace(0..1, "g");
        edits.wrap(0..7, "[", "]");
        assert_eq!(edits.apply(text, 0..text.len()), "[g(outer{inner(<a>[i])}, state)];");
    }
}
