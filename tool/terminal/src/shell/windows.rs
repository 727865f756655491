//! Commands for PowerShell.

use ocl_loader_discovery::Printable;
use ocl_loader_os::windows::is_elevated;
use std::ffi::OsStr;

/// PowerShell takes each of these for a single quote.
const QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201A}', '\u{201B}'];

/// A string literal. In an expression PowerShell would run even a plain word as a command.
fn string(word: &OsStr) -> String {
    let mut text = String::from("'");
    for character in word.to_string_lossy().chars() {
        match character {
            _ if QUOTES.contains(&character) => text.extend([character; 2]),
            _ if Printable::must_escape(character) => {
                text += &format!("'+[char]{}+'", u32::from(character))
            }
            _ => text.push(character),
        }
    }
    if word.to_string_lossy().contains(Printable::must_escape) {
        format!("({text}')")
    } else {
        text + "'"
    }
}

pub fn quote(word: impl AsRef<OsStr>) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || r"_-./:\".contains(character);
    // PowerShell reads some words that start otherwise as numbers or parameters.
    let starts_plainly =
        |character: char| character.is_ascii_alphabetic() || r"\/".contains(character);
    match word.as_ref().to_str() {
        Some(text)
            if text.chars().all(is_plain)
                && (text.starts_with(starts_plainly) || text.starts_with(r".\")) =>
        {
            text.into()
        }
        _ => string(word.as_ref()),
    }
}

/// Quotes the first word of a command.
pub fn program(name: impl AsRef<OsStr>) -> String {
    let word = quote(name);
    if word.starts_with(['\'', '(']) { format!("& {word}") } else { word }
}

pub fn export(variable: &str, value: impl AsRef<OsStr>) -> String {
    format!("$env:{variable} = {}", string(value.as_ref()))
}

pub fn unset(variable: &str) -> String {
    format!("Remove-Item Env:{variable}")
}

/// `entry` is spelled as in the variable.
pub fn remove_from_path(entry: &str) -> String {
    format!("$env:PATH = (($env:PATH -split ';') -ne {}) -join ';'", string(entry.as_ref()))
}

pub fn as_root(command: &str) -> String {
    format!("{command}{}", if is_elevated() { "" } else { "  # in an elevated prompt" })
}

/// No variable comes before System32, so this starts a shell whose programs get our loader.
pub fn with_our_loader(command: Option<&str>) -> Option<String> {
    let shell = crate::shell::tool("run -- powershell");
    Some(command.map_or(shell.clone(), |command| format!("{command}; {shell}")))
}
