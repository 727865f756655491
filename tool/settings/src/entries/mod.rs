//! `ocl-loader add`, `remove`, `disable` and `enable`.
//!
//! A command that is killed between two of its steps leaves a state that it can start from again.

mod add;
mod folder;

pub use add::add;

use crate::entries::folder::{EntryFolder, MASK, unmask};
use anyhow::{Result, bail};
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::vendor_folders::stash_of;
use ocl_loader_process::paths::exists;
use ocl_loader_terminal::output::{self, say};
use ocl_loader_terminal::shell;
use std::ffi::OsStr;

pub fn remove(name: &OsStr, is_system: bool) -> Result<()> {
    let (entries, editor, name) = EntryFolder::edit_named(name, is_system)?;
    let file = entries.file(&name);
    let (stash, is_mask) = (stash_of(&file), entries.mask(&name) == Some(&file));
    let own = if (is_mask || !exists(&file)) && exists(&stash) { &stash } else { &file };
    if !exists(own) || (is_mask && own == &file && std::fs::read(&file)? == MASK) {
        let advice = if is_mask {
            "it is disabled already".into()
        } else {
            format!("to turn it off, run `{}`", entries.command("disable", &name))
        };
        bail!("{} was not added to {}; {advice}", shell::quote(&name), entries.folder.display());
    }
    if is_mask && own == &stash {
        unmask(&editor, &file)?;
    }
    let kept = editor.retire(own, &file)?;
    Ok(say(format_args!(
        "Removed {}. Its file is kept as {}.",
        shell::quote(name),
        kept.display()
    ))?)
}

pub fn disable(name: &OsStr, is_system: bool, prober: &Prober) -> Result<()> {
    let (entries, editor, name) = EntryFolder::edit_named(name, is_system)?;
    if entries.mask(&name).is_some() {
        return Ok(say(format_args!("{} is disabled already.", shell::quote(name)))?);
    }
    let file = entries.file(&name);
    let stash = stash_of(&file);
    if exists(&file) {
        if exists(&stash) {
            say(format_args!(
                "Kept an older file as {}.",
                editor.retire(&stash, &file)?.display()
            ))?;
        }
        editor.rename(&file, &stash)?;
    }
    editor.create(&file, MASK)?;
    drop(editor);
    say(format_args!(
        "Disabled {}. To undo: {}",
        shell::quote(&name),
        entries.command("enable", &name)
    ))?;
    warn_if_unread(is_system, prober)
}

pub fn enable(name: &OsStr, is_system: bool) -> Result<()> {
    let (entries, editor, name) = EntryFolder::edit_named(name, is_system)?;
    let file = entries.file(&name);
    let is_masked = entries.mask(&name) == Some(&file);
    if is_masked {
        unmask(&editor, &file)?;
    }
    let restores = exists(&stash_of(&file)) && !exists(&file);
    if restores {
        editor.rename(&stash_of(&file), &file)?;
    }

    if let Some(mask) = entries.reread()?.mask(&name) {
        bail!(
            "{} is turned off by {}, which is not in {}",
            shell::quote(&name),
            mask.display(),
            entries.folder.display()
        );
    }
    let state = if is_masked || restores {
        format!("Enabled {}.", shell::quote(name))
    } else {
        format!("{} is enabled already.", shell::quote(name))
    };
    Ok(say(state)?)
}

/// Says so if programs will not notice a change.
fn warn_if_unread(is_system: bool, prober: &Prober) -> Result<()> {
    let setup = Setup::for_programs(prober)?;
    if let Some(variable) = setup.replaces_folders() {
        output::warning(format_args!(
            "this has no effect on drivers while {} is set",
            variable.name()
        ));
    }
    if !is_system {
        setup.warn_unless_ours("reads your folder");
    }
    Ok(())
}
