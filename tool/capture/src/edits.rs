//! The sources in a capture that the user has edited, for `--replace`.
//!
//! A source is recognised by its text, when the program creates it. Its edit includes the headers in
//! the capture, whatever folders the program's builds would search.

use crate::decode::Folder;
use crate::format::{DESCRIPTION_FILE, Language, digest};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

pub struct Edit {
    pub file: PathBuf,
    /// Ready for a driver.
    pub source: Vec<u8>,
    /// The digest of the source as the program gave it.
    pub original_digest: String,
    /// Whether it includes headers from the capture.
    pub has_includes: bool,
    /// The digests of the source with its includes: as they were saved, and as they are now.
    saved_digest: String,
    edited_digest: String,
}

#[derive(Default)]
pub struct Edits(pub Vec<Edit>);

/// `path` is one launch, or a folder of launches.
pub fn launch_folders(path: &Path) -> Result<Vec<PathBuf>> {
    let is_launch = path.join(DESCRIPTION_FILE).exists();
    let launches = if is_launch { vec![path.into()] } else { Folder::launches_in(path)? };
    ensure!(!launches.is_empty(), "{} holds no captured launch", path.display());
    Ok(launches)
}

impl Edits {
    /// `path` is one launch, or a folder of launches. Several of those may have a copy of one source,
    /// and it is enough to edit one of the copies.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut edited, mut unedited) = (Vec::new(), Vec::new());
        for launch in launch_folders(path)? {
            let folder = Folder::describe(&launch)?;
            for (unit, code) in folder.launch.program.units.iter().zip(folder.code()?) {
                let copy = Edit {
                    file: launch.join(&unit.file),
                    source: folder.for_driver(unit, &code),
                    original_digest: unit.original_digest.clone(),
                    has_includes: !unit.includes.is_empty(),
                    saved_digest: unit.saved_digest.clone(),
                    edited_digest: code.digest(),
                };
                if unit.language == Language::Source && copy.edited_digest != copy.saved_digest {
                    edited.push(copy);
                } else {
                    unedited.push(copy);
                }
            }
        }
        let mut edits = Self::default();
        for edit in edited {
            edits.ensure_fits(&edit)?;
            match edits.with_digest(&edit.original_digest) {
                Some(known) => ensure!(
                    known.edited_digest == edit.edited_digest,
                    "{} and {} are different edits of one source; name the folder of one launch",
                    known.file.display(),
                    edit.file.display()
                ),
                None => edits.0.push(edit),
            }
        }
        unedited.iter().try_for_each(|copy| edits.ensure_fits(copy))?;
        Ok(edits)
    }

    /// Fails if an edit would give its own headers to a build that was captured with others.
    fn ensure_fits(&self, copy: &Edit) -> Result<()> {
        let Some(edit) = self.with_digest(&copy.original_digest) else { return Ok(()) };
        ensure!(
            edit.saved_digest == copy.saved_digest,
            "{} and {} are one source with different headers, and an edit would reach both builds; \
             name the folder of one launch to give its headers to both",
            edit.file.display(),
            copy.file.display()
        );
        Ok(())
    }

    fn with_digest(&self, original: &str) -> Option<&Edit> {
        self.0.iter().find(|edit| edit.original_digest == original)
    }

    /// The edit of a source, as the program gives it.
    pub fn of_source(&self, source: &[u8]) -> Option<&Edit> {
        self.with_digest(&digest([source]))
    }
}
