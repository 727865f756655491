//! Commands for a POSIX shell.

use ocl_loader_discovery::Printable;
use ocl_loader_process::installation;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// The crate `shell-words` would not do here. It leaves `!` and `{a,b}` bare, which bash expands, and
/// passes control characters through, for the terminal to act on.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+./:,@".contains(byte);
    let word = word.as_ref();
    match word.to_str().filter(|text| !text.chars().any(Printable::must_escape)) {
        Some(text) if !text.is_empty() && text.as_bytes().iter().all(is_plain) => text.into(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        // Quotes are escaped by number, so that a shell without $'...' still reads one word.
        None => {
            let escape = |byte: &u8| {
                if is_plain(byte) { char::from(*byte).into() } else { format!("\\{byte:03o}") }
            };
            format!("$'{}'", String::from_iter(word.as_bytes().iter().map::<String, _>(escape)))
        }
    }
}

/// Quotes the first word of a command.
pub use quote as program;

pub fn export(variable: &str, value: impl AsRef<OsStr>) -> String {
    format!("export {variable}={}", quote(value))
}

/// Puts an item at the front of a colon list.
pub fn prepend(variable: &str, item: impl AsRef<OsStr>) -> String {
    format!("{}\"${{{variable}:+:${variable}}}\"", export(variable, item))
}

pub fn unset(variable: &str) -> String {
    format!("unset {variable}")
}

pub fn as_root(command: &str) -> String {
    format!("{}{command}", if nix::unistd::geteuid().is_root() { "" } else { "sudo " })
}

/// Gives our loader to the programs of this shell, and then runs the command.
pub fn with_our_loader(command: Option<&str>) -> Option<String> {
    let loader = installation::loader().ok()?;
    let switch = if loader.ends_with(ocl_loader_process::LOADER) {
        prepend("LD_LIBRARY_PATH", loader.parent()?)
    } else {
        prepend("LD_PRELOAD", loader)
    };
    Some(command.map_or(switch.clone(), |command| format!("{switch} && {command}")))
}
