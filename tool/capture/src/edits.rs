//! The sources in a capture that the user has edited, for `--replace`.

use crate::decode::Folder;
use crate::format::{DESCRIPTION_FILE, Language};
use anyhow::{Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub struct Edit {
    pub file: PathBuf,
    /// Ready for a driver.
    pub source: Vec<u8>,
    digest: String,
}

/// By the digest of the source that each replaces.
pub type Edits = BTreeMap<String, Edit>;

/// `path` is one launch, or a folder of launches. Several of those may have a copy of one source,
/// and it is enough to edit one of the copies.
pub fn read(path: &Path) -> Result<Edits> {
    let is_launch = path.join(DESCRIPTION_FILE).exists();
    let launches = if is_launch { vec![path.into()] } else { Folder::launches_in(path)? };
    ensure!(!launches.is_empty(), "{} holds no captured launch", path.display());
    let mut edits = Edits::new();
    // By the digest of a source: those that it had together with its includes.
    let mut variants = BTreeMap::<String, BTreeSet<String>>::new();
    for launch in launches {
        let folder = Folder::describe(&launch)?;
        for (unit, code) in folder.launch.program.units.iter().zip(folder.code()?) {
            let digest = code.digest();
            variants
                .entry(unit.original_digest.clone())
                .or_default()
                .insert(unit.saved_digest.clone());
            if unit.language != Language::Source || digest == unit.saved_digest {
                continue;
            }
            let (file, source) = (launch.join(&unit.file), folder.for_driver(unit, &code));
            let edit = Edit { file: file.clone(), source, digest: digest.clone() };
            let first = edits.entry(unit.original_digest.clone()).or_insert(edit);
            ensure!(
                first.digest == digest,
                "{} and {} are different edits of one source; name the folder of one launch",
                first.file.display(),
                file.display()
            );
        }
    }
    for (original, edit) in &edits {
        ensure!(
            variants[original].len() == 1,
            "the program builds {} with several sets of included files, and all would get this one; edit the program's own copy",
            edit.file.display()
        );
    }
    Ok(edits)
}
