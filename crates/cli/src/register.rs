//! `ocl-loader add`, `remove`, `disable` and `enable`.

use crate::doctor;
use crate::machine::libraries;
use crate::output::{self, say};
use crate::probe::Prober;
use crate::setup::{Id, Setup, loader_path, std_path};
use crate::survey::Survey;
use crate::vendor_folder::{self as folder, DISABLED, exists, with_ending};
use crate::{known, shell};
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_discovery::folders::{self, Problem, Role};
use ocl_loader_discovery::{Verdict, entry_file, os};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MASK: &[u8] = b"# Turned off by `ocl-loader disable`. `ocl-loader enable` undoes that.\n";

/// The folder that a command changes, and the drivers that are registered by default.
struct Registry {
    setup: Setup,
    folder: PathBuf,
}

impl Registry {
    fn open(system: bool) -> Result<Self> {
        let setup = Setup::of_default_folders();
        let folder = if system {
            folders::system_folders()
                .into_iter()
                .next()
                .context("this build has no system folder")?
        } else {
            let user = setup.vendor_folders.iter().find(|folder| folder.role == Role::User);
            let user = user.context("neither HOME nor XDG_CONFIG_HOME is an absolute path")?;
            if let Some(problem) =
                user.problem.as_ref().filter(|problem| !matches!(problem, Problem::Missing))
            {
                bail!("{}: {problem}", user.path.display());
            }
            user.path.clone()
        };
        Ok(Self { folder: std_path(&folder).into(), setup })
    }

    fn file(&self, name: &OsStr) -> PathBuf {
        with_ending(&self.folder.join(name), ".icd")
    }

    fn path(&self, id: Id) -> &Path {
        std_path(&self.setup.entries[id].path)
    }

    /// The entry that is in force under this name, in any letter case and with or without `.icd`.
    fn find(&self, name: &OsStr) -> Option<Id> {
        let stem = name.as_bytes().strip_suffix(b".icd").map_or(name, OsStr::from_bytes);
        let ids = self.setup.drivers.clone();
        let exact = [name, stem]
            .into_iter()
            .find_map(|name| ids.clone().find(|id| self.setup.name(*id) == name));
        let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
        exact.or_else(|| ids.clone().find(|id| lower(self.setup.name(*id)) == lower(stem)))
    }

    fn require(&self, name: &OsStr) -> Result<(Id, &OsStr)> {
        let mut names =
            Vec::from_iter(self.setup.drivers.clone().map(|id| shell::quote(self.setup.name(id))));
        names.dedup();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        let id = self.find(name).with_context(|| {
            format!("no driver is called {}; the default folders have: {known}", shell::quote(name))
        })?;
        Ok((id, self.setup.name(id)))
    }

    fn is_off(&self, id: Id) -> bool {
        matches!(self.setup.entries[id].skipped, Some(Verdict::Empty))
    }

    /// The entry that already names this library, and is in force or merely disabled.
    fn holder_of(&self, library: &Path, system: bool) -> Option<Id> {
        let wanted = libraries::resolve(library)?;
        let names_it = |file: &Path| {
            let named = entry_file::read(&loader_path(file))
                .ok()
                .and_then(|named| libraries::resolve(std_path(&named)));
            named.is_some_and(|named| libraries::is_same_file(&named, &wanted))
        };
        self.setup.drivers.clone().find(|id| match self.setup.entries[*id].skipped {
            _ if system => self.path(*id).starts_with(&self.folder) && names_it(self.path(*id)),
            Some(Verdict::Overridden { .. }) => false,
            Some(Verdict::Empty) => names_it(&with_ending(self.path(*id), DISABLED)),
            _ => names_it(self.path(*id)),
        })
    }

    /// A name that hides no other driver.
    fn free_name(&self, library: &Path) -> OsString {
        let base = known::by_library(library)
            .map_or_else(|| known::stem(library), |known| known.name.into());
        let base = if base.is_empty() { "driver".into() } else { base };
        let (mut name, mut serial) = (base.clone(), 1);
        while self.find(name.as_ref()).is_some() {
            serial += 1;
            name = format!("{base}-{serial}");
        }
        name.into()
    }

    /// Takes away a file that names no library. One with the user's comments in it is kept.
    fn unmask(&self, mask: &Path) -> Result<()> {
        let content = std::fs::read(mask)?;
        if content.is_empty() || content == MASK {
            return std::fs::remove_file(mask)
                .with_context(|| format!("cannot remove {}", mask.display()));
        }
        Ok(say(format_args!("Kept your file as {}.", folder::retire(mask)?.display()))?)
    }
}

/// What to write for a library: a bare name only if it will be found in any environment.
fn as_written(library: &Path) -> Result<PathBuf> {
    if library.exists() || !os::is_bare_name(&loader_path(library)) {
        return Ok(std::path::absolute(library)?);
    }
    let found = libraries::copies(library.as_os_str()).into_iter().next();
    let is_cached = |path: &PathBuf| {
        libraries::cached(library.as_os_str()).any(|cached| libraries::is_same_file(&cached, path))
    };
    Ok(found.filter(|path| !is_cached(path)).map_or(Ok(library.into()), std::path::absolute)?)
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

/// Says so if the new entry's driver does worse among the others than it did `alone`.
fn warn_of_clash(file: &Path, alone: &str, prober: Prober) -> Result<()> {
    let setup = Setup::of_default_folders();
    let survey = Survey::of_drivers(&setup.items(&setup.drivers), prober)?;
    survey.warn_of_deaths(&setup);
    let id = setup.entries.iter().position(|entry| std_path(&entry.path) == file);
    if id
        .and_then(|id| survey.trial.outcomes.get(&id))
        .is_some_and(|outcome| outcome.is_fault && alone == "loaded")
    {
        output::warning(format_args!(
            "it fails next to the other drivers; run `{}`",
            shell::tool("doctor")
        ));
    }
    Ok(())
}

pub fn add(library: &Path, name: Option<OsString>, system: bool, prober: Prober) -> Result<()> {
    let (registry, library) = (Registry::open(system)?, as_written(library)?);
    let line = [library.as_os_str().as_bytes(), b"\n"].concat();
    let fits = entry_file::parse(&line).is_ok_and(|read| read == library.as_os_str().as_bytes());
    ensure!(fits, "an .icd file cannot hold the path {}", shell::quote(&library));

    if let Some(id) = registry.holder_of(&library, system).filter(|_| name.is_none()) {
        let (name, file) = (registry.setup.name(id), registry.path(id).display());
        let is_off = !system && registry.find(name).is_some_and(|id| registry.is_off(id));
        ensure!(!is_off, "it is registered but disabled; run `{}`", shell::tool_on("enable", name));
        return Ok(say(format_args!("Already registered as {} in {file}.", shell::quote(name)))?);
    }
    let name = name.unwrap_or_else(|| registry.free_name(&library));
    let name = name.as_bytes().strip_suffix(b".icd").map_or(&*name, OsStr::from_bytes);
    ensure!(
        !name.is_empty() && !name.as_bytes().contains(&b'/'),
        "a name cannot be empty or hold a /"
    );
    let file = registry.file(name);
    ensure!(
        !exists(&file),
        "{} exists; choose another --name, or remove that driver first",
        file.display()
    );

    let finding = doctor::examine_library(&library, prober)?;
    ensure!(finding.can_be_registered(), "not adding {}: {}", library.display(), finding.message);
    folder::create(&file, &line)?;
    say(format_args!("Added {}: {} -> {}", shell::quote(name), file.display(), library.display()))?;
    finding
        .devices
        .iter()
        .try_for_each(|device| say(format_args!("  {}  {}", device.kind, device.name)))?;
    if finding.devices.is_empty() {
        output::warning(&finding.message);
    }
    warn_of_clash(&file, &finding.verdict, prober)?;
    if system { Ok(()) } else { warn_if_unread(prober) }
}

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
    let kept = folder::retire(own)?;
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
            say(format_args!("Kept an older file as {}.", folder::retire(&stash)?.display()))?;
        }
        folder::rename(&file, &stash)?;
    }
    folder::create(&file, MASK)?;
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
        folder::rename(&stash, &file)?;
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
