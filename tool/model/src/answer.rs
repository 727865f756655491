//! The answer to a question about the program.

/// The model's memory is bounded, and some of a program's calls are not seen. So it may not know.
/// A finding must rest on a `Yes` or a `No`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Unknown,
}
