//! `ocl-loader add`.

use super::warn_if_unread;
use crate::entries::folder::{EntryFolder, Kind};
use anyhow::{Result, bail, ensure};
use ocl_loader_doctor as doctor;
use ocl_loader_doctor::copies;
use ocl_loader_os::Variable;
use ocl_loader_os::unix::entry_file;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Prober};
use ocl_loader_process::libraries;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_process::paths::{exists, is_bare};
use ocl_loader_terminal::output::{self, say};
use ocl_loader_terminal::shell;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn add(library: &Path, name: Option<OsString>, system: bool, prober: &Prober) -> Result<()> {
    let library = as_written(library)?;
    let line = [library.as_os_str().as_bytes(), b"\n"].concat();
    ensure!(
        entry_file::parse(&line) == line.strip_suffix(b"\n"),
        "an .icd file cannot hold the path {}",
        shell::quote(&library)
    );

    let finding = doctor::examine_library(&library, prober)?;
    let kind = if finding.verdict == Verdict::NotADriver && is_layer(&library, prober)? {
        Kind::Layer
    } else {
        Kind::Driver
    };
    ensure!(
        kind == Kind::Layer || !finding.is_problem() || finding.only_lacks_device(),
        "not adding {}: {}",
        library.display(),
        finding.message
    );

    let (entries, editor) = EntryFolder::read(kind, system)?.edit()?;
    if let (Some(id), None) = (entries.holder_of(&library), &name) {
        let (name, file) = (entries.setup.name(id), entries.setup.place(id).display());
        ensure!(
            entries.mask(name).is_none(),
            "it is registered but disabled; run `{}`",
            entries.command("enable", name)
        );
        return Ok(say(format_args!("Already registered as {} in {file}.", shell::quote(name)))?);
    }
    let name = name.unwrap_or_else(|| entries.free_name(&library));
    let name = kind.without_ending(&name);
    ensure!(
        !name.is_empty() && !name.as_bytes().contains(&b'/'),
        "a name cannot be empty or hold a /"
    );
    let file = entries.file(name);
    ensure!(
        !exists(&file),
        "{} exists; choose another --name, or remove that entry first",
        file.display()
    );
    editor.create(&file, &line)?;
    drop(editor);

    say(format_args!("Added {}: {} -> {}", shell::quote(name), file.display(), library.display()))?;
    if kind == Kind::Driver {
        finding
            .devices
            .iter()
            .try_for_each(|device| say(format_args!("  {}  {}", device.kind, device.name)))?;
        if finding.devices.is_empty() {
            output::warning(&finding.message);
        }
        warn_of_clash(&file, finding.verdict, prober)?;
    }
    warn_if_unread(system, prober)
}

/// A layer that is there but does not start is an error.
fn is_layer(library: &Path, prober: &Prober) -> Result<bool> {
    let without_drivers = prober.setting(Variable::Disable.name(), Some("*".as_ref()));
    let trial = without_drivers.layers(&[], &[Candidate::of_library(0, library)])?;
    match (&trial.death, trial.outcomes.get(&0)) {
        (Some(death), _) => bail!("not adding {}: it {}", library.display(), death.text),
        (_, Some(outcome)) if outcome.verdict == Verdict::LayerError => {
            bail!("not adding {}: {}", library.display(), outcome.text)
        }
        (_, outcome) => Ok(outcome.is_some_and(|outcome| !outcome.is_fault)),
    }
}

/// What to write for a library: a bare name only if it will be found in any environment.
fn as_written(library: &Path) -> Result<PathBuf> {
    if library.exists() || !is_bare(library) {
        return Ok(std::path::absolute(library)?);
    }
    let found = copies(library.as_os_str()).into_iter().next();
    let is_cached = |path: &PathBuf| {
        libraries::cached(library.as_os_str()).any(|cached| is_same_file(&cached, path))
    };
    Ok(found.filter(|path| !is_cached(path)).map_or(Ok(library.into()), std::path::absolute)?)
}

/// Says so if the new entry's driver does worse among the others than it did `alone`.
fn warn_of_clash(file: &Path, alone: Verdict, prober: &Prober) -> Result<()> {
    let setup = Setup::of_default_folders();
    let survey = Survey::of_drivers(&setup.driver_candidates(), prober)?;
    survey.warn_of_deaths(&setup);
    let together = setup
        .drivers
        .clone()
        .find(|id| setup.place(*id) == file)
        .and_then(|id| survey.trial.outcomes.get(&id));
    if alone == Verdict::Loaded && together.is_some_and(|outcome| outcome.is_fault) {
        output::warning(format_args!(
            "it fails next to the other drivers; run `{}`",
            shell::tool("doctor")
        ));
    }
    Ok(())
}
