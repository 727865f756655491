//! `ocl-loader add`, `remove`, `disable` and `enable`.

mod add;
pub mod files;
mod registry;

pub use add::add;

use crate::output::{self, say};
use crate::probe::Prober;
use crate::setup::Setup;
use crate::shell;
use anyhow::{Result, bail, ensure};
use files::{DISABLED, exists, with_ending};
use registry::{MASK, Registry};
use std::ffi::OsStr;

pub fn remove(name: &OsStr, system: bool) -> Result<()> {
    let registry = Registry::open(system)?;
    let (id, name) = registry.require(name)?;
    let (file, stash) = (registry.file(name), with_ending(&registry.file(name), DISABLED));
    let is_mask = registry.path(id) == file && registry.is_off(id);
    let own = if is_mask && exists(&stash) { &stash } else { &file };
    if !exists(own) || (is_mask && own == &file && std::fs::read(&file)? == MASK) {
        let advice = if is_mask {
            "it is disabled already".into()
        } else {
            format!("to turn it off, run `{}`", shell::tool_on("disable", name))
        };
        bail!("{} was not added to {}; {advice}", shell::quote(name), registry.folder.display());
    }
    let kept = files::retire(own)?;
    if own == &stash {
        registry.unmask(&file)?;
    }
    Ok(say(format_args!(
        "Removed {}. Its file is kept as {}.",
        shell::quote(name),
        kept.display()
    ))?)
}

pub fn disable(name: &OsStr, prober: Prober) -> Result<()> {
    let registry = Registry::open(false)?;
    let (id, name) = registry.require(name)?;
    if registry.is_off(id) {
        return Ok(say(format_args!("{} is disabled already.", shell::quote(name)))?);
    }
    let (file, stash) = (registry.file(name), with_ending(&registry.file(name), DISABLED));
    if exists(&file) {
        if exists(&stash) {
            say(format_args!("Kept an older file as {}.", files::retire(&stash)?.display()))?;
        }
        files::rename(&file, &stash)?;
    }
    files::create(&file, MASK)?;
    say(format_args!(
        "Disabled {}. To undo: {}",
        shell::quote(name),
        shell::tool_on("enable", name)
    ))?;
    warn_if_unread(prober)
}

pub fn enable(name: &OsStr) -> Result<()> {
    let registry = Registry::open(false)?;
    // A `disable` that was cut off leaves the stash alone, with no mask.
    let name = if exists(&with_ending(&registry.file(name), DISABLED)) {
        name
    } else {
        registry.require(name)?.1
    };
    let (file, stash) = (registry.file(name), with_ending(&registry.file(name), DISABLED));
    let is_masked =
        registry.find(name).is_some_and(|id| registry.path(id) == file && registry.is_off(id));
    if is_masked {
        registry.unmask(&file)?;
    }
    let restores = exists(&stash) && !exists(&file);
    if restores {
        files::rename(&stash, &file)?;
    }

    let registry = Registry::open(false)?;
    let (id, name) = registry.require(name)?;
    ensure!(
        !registry.is_off(id),
        "{} is turned off by {}, which is not in your folder",
        shell::quote(name),
        registry.path(id).display()
    );
    let name = shell::quote(name);
    Ok(say(if is_masked || restores {
        format!("Enabled {name}.")
    } else {
        format!("{name} is enabled already.")
    })?)
}

/// Says so if programs will not notice a change in the user's folder.
fn warn_if_unread(prober: Prober) -> Result<()> {
    if let Some(variable) = Setup::read().replaces_folders() {
        output::warning(format_args!("this has no effect while {} is set", variable.name()));
    }
    if prober.loader_in_effect()?.is_none_or(|loader| !loader.is_ours()) {
        let run = shell::tool("run -- PROGRAM");
        output::warning(format_args!(
            "only ocl-loader reads your folder, and programs do not get it by default; start them with `{run}`"
        ));
    }
    Ok(())
}
