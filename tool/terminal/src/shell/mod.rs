//! Commands for the user to paste. Whatever a name holds, it stays one word.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::OnceLock;

/// The first word of the command line.
pub static OWN_NAME: OnceLock<OsString> = OnceLock::new();

/// This tool, as the user reached it, with a subcommand.
pub fn tool(subcommand: &str) -> String {
    let is_ours = |name: &&OsString| Path::new(name).file_stem() == Some("ocl-loader".as_ref());
    let name = OWN_NAME.get().filter(is_ours);
    format!("{} {subcommand}", name.map_or("ocl-loader".into(), program))
}

/// The same with an operand, which may look like an option.
pub fn tool_on(subcommand: &str, operand: impl AsRef<OsStr>) -> String {
    let separator = if operand.as_ref().as_encoded_bytes().starts_with(b"-") { "-- " } else { "" };
    format!("{} {separator}{}", tool(subcommand), quote(operand))
}

/// Gives our loader to the programs of this shell.
pub fn use_our_loader() -> Option<String> {
    with_our_loader(None)
}
