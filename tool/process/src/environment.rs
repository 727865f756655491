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

pub fn list(items: impl IntoIterator<Item = impl Into<OsString>>) -> OsString {
    let items = items.into_iter().map(Into::into).filter(|item| !item.is_empty());
    Vec::from_iter(items).join(OsStr::new(LIST_SEPARATOR))
}

pub fn append(command: &mut Command, name: &str, item: impl Into<OsString>) {
    command.env(name, list(value(command, name).into_iter().chain([item.into()])));
}

pub fn prepend(command: &mut Command, name: &str, item: impl Into<OsString>) {
    command.env(name, list([item.into()].into_iter().chain(value(command, name))));
}

/// glibc splits its lists at `;` too.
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
