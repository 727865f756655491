//! What can be told of a kernel's source without compiling it.

/// The text without its comments. Each line stays a line.
pub fn without_comments(source: &[u8]) -> String {
    let text = String::from_utf8_lossy(source);
    let (mut rest, mut code) = (&*text, String::new());
    while let Some(start) = rest.find(['/', '"']) {
        code += &rest[..start];
        rest = &rest[start..];
        let (length, is_comment) = match rest.as_bytes() {
            [b'/', b'*', ..] => (rest[2..].find("*/").map(|end| end + 4), true),
            [b'/', b'/', ..] => (rest.find('\n'), true),
            // Nothing in a string starts a comment.
            [b'"', ..] => (rest[1..].find(['"', '\n']).map(|end| end + 2), false),
            _ => (Some(1), false),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        code.extend(token.chars().filter(|letter| !is_comment || *letter == '\n'));
        rest = after;
    }
    code + rest
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// Whether it names an atomic function whose result depends on the order of the work-items.
pub fn calls_atomic(source: &[u8]) -> bool {
    const OPERATIONS: [&str; 9] =
        ["add", "sub", "inc", "dec", "xchg", "cmpxchg", "fetch", "exchange", "compare"];
    let code = without_comments(source);
    words(&code).any(|word| {
        let mut parts = word.split('_');
        matches!(parts.next(), Some("atomic" | "atom"))
            && parts.next().is_some_and(|part| OPERATIONS.contains(&part))
    })
}

/// Whether it may declare a sampler that blends pixels.
pub fn names_linear_filter(source: &[u8]) -> bool {
    without_comments(source).contains("CLK_FILTER_LINEAR")
}

/// The `native_` and `half_` functions that it names. OpenCL promises little or nothing about their
/// precision.
pub fn imprecise_functions(source: &[u8]) -> Vec<String> {
    const FUNCTIONS: [&str; 14] = [
        "cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip", "rsqrt",
        "sin", "sqrt", "tan",
    ];
    // `native_` alone is the start of a name that a macro pastes together.
    let is_imprecise = |word: &&str| match word.split_once('_') {
        Some(("native" | "half", function)) => FUNCTIONS.contains(&function) || *word == "native_",
        _ => false,
    };
    words(&without_comments(source)).filter(is_imprecise).map(String::from).collect()
}

/// A byte order mark, which some editors put at the start of a file, is no part of its text.
pub fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}
