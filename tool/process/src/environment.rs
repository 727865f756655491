//! Lists of paths in the variables of a command that is yet to be started.

use crate::native::LIST_SEPARATOR;
use anyhow::{Result, ensure};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// What the command's variable is so far.
pub fn value(command: &Command, name: &str) -> Option<OsString> {
    let set = command.get_envs().find(|(key, _)| *key == name);
    set.map_or_else(|| std::env::var_os(name), |(_, value)| value.map(Into::into))
}

/// Leaves out empty items, which in a search path would stand for the working folder.
pub fn list(items: impl IntoIterator<Item = impl Into<OsString>>) -> OsString {
    let items = items.into_iter().map(Into::into).filter(|item| !item.is_empty());
    Vec::from_iter(items).join(OsStr::new(LIST_SEPARATOR))
}

/// Adds an item unless the list has it, as it does when one `run` is nested in another.
pub fn append(command: &mut Command, name: &str, item: impl Into<OsString>) {
    let (items, item) = (value(command, name).unwrap_or_default(), item.into());
    if !std::env::split_paths(&items).any(|known| known == item) {
        command.env(name, list([items, item]));
    }
}

/// Puts an item first, unless it is first already.
pub fn prepend(command: &mut Command, name: &str, item: impl Into<OsString>) {
    let (items, item) = (value(command, name).unwrap_or_default(), item.into());
    if std::env::split_paths(&items).next().is_none_or(|first| first != item) {
        command.env(name, list([item, items]));
    }
}

/// Fails for a path that would be read as two. glibc splits its lists at `;` too.
pub fn ensure_listable(path: &Path) -> Result<()> {
    for separator in [LIST_SEPARATOR, ";"] {
        ensure!(
            !path.to_string_lossy().contains(separator),
            "{} cannot be put in a list of paths, which is split at {separator}",
            path.display()
        );
    }
    Ok(())
}
