//! The text of `dlerror`.

/// What a dynamic linker's message says is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    /// The library `NAME` is not there.
    Missing,
    /// The library `NAME` may not be read.
    Denied,
    /// The library `FILE` lacks the symbol version `NAME`.
    Version,
    /// No library has the symbol `NAME`.
    Symbol,
}

/// In a message, `<FILE>` and `<NAME>` stand for those parts, and `<>` for any other text.
const LINKER_MESSAGES: &[(Complaint, &str)] = &[
    // glibc.
    (Complaint::Missing, "<NAME>: cannot open shared object file: No such<>"),
    (Complaint::Denied, "<NAME>: cannot open shared object file: Permission denied"),
    (Complaint::Version, "<FILE>: version `<NAME>' not found<>"),
    (Complaint::Symbol, "<>undefined symbol: <NAME>"),
    // musl.
    (Complaint::Missing, "Error loading shared library <NAME>: No such<>"),
    (Complaint::Denied, "Error loading shared library <NAME>: Permission denied<>"),
    (Complaint::Symbol, "Error relocating <>: <NAME>: symbol not found"),
    // FreeBSD.
    (Complaint::Missing, "Shared object \"<NAME>\" not found<>"),
    (Complaint::Missing, "Cannot open \"<NAME>\""),
    (Complaint::Version, "<FILE>: version <NAME> required by <>"),
    (Complaint::Symbol, "<>: Undefined symbol \"<NAME>\""),
];

#[derive(Debug, PartialEq, Eq)]
pub struct Message<'a> {
    pub complaint: Complaint,
    pub name: &'a str,
    pub file: &'a str,
}

pub fn parse(text: &str) -> Option<Message<'_>> {
    LINKER_MESSAGES.iter().find_map(|(complaint, form)| fit(*complaint, form, text))
}

fn fit<'a>(complaint: Complaint, form: &str, text: &'a str) -> Option<Message<'a>> {
    let mut message = Message { complaint, name: "", file: "" };
    let mut pieces = form.split('<');
    let mut rest = text.strip_prefix(pieces.next()?)?;
    for (hole, literal) in pieces.filter_map(|piece| piece.split_once('>')) {
        let filling;
        (filling, rest) = if literal.is_empty() { (rest, "") } else { rest.split_once(literal)? };
        match hole {
            "NAME" => message.name = filling,
            // The library that asked may come first.
            "FILE" => message.file = filling.rsplit(": ").next()?,
            _ => {}
        }
    }
    Some(message)
}
