//! The sources in a capture that the user has edited, for `--replace`.
//!
//! A program may build one source several times, each with other headers. An edit brings its own
//! copies of those, so it is only for the builds that would include the same as the captured one.
//!
//! A source is replaced when the program creates it, but its headers are known only when it is
//! built. So the replacement has each edit under an `#if`, with the program's own text under the
//! `#else`, and a build gets the option that defines the macro of its edit.

use crate::decode::Folder;
use crate::encode::Code;
use crate::format::{DESCRIPTION_FILE, Language, digest};
use crate::includes::Files;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Edit {
    pub file: PathBuf,
    /// Ready for a driver.
    pub source: Vec<u8>,
    /// Of the source as the program gave it.
    pub original_digest: String,
    /// Of the source with its includes: as they were saved, and as they are now.
    saved_digest: String,
    edited_digest: String,
}

impl Edit {
    /// Stands for what is replaced: one source with one set of includes. It is also the macro.
    pub fn id(&self) -> String {
        let digests = [&self.original_digest, &self.saved_digest].map(String::as_bytes);
        format!("OCL_LOADER_EDIT_{}", digest(digests))
    }

    /// Whether it brings headers, so that it fits only some builds of its source.
    pub fn has_includes(&self) -> bool {
        self.saved_digest != self.original_digest
    }
}

#[derive(Default)]
pub struct Edits(pub Vec<Edit>);

/// What the driver gets in place of a source.
pub enum Replacement<'a> {
    Whole(&'a Edit),
    /// Each build selects its part, with the macro of [`Edits::for_build`].
    Conditional(Vec<u8>),
}

impl Edits {
    /// `path` is one launch, or a folder of launches. Several of those may have a copy of one source,
    /// and it is enough to edit one of the copies.
    pub fn read(path: &Path) -> Result<Self> {
        let is_launch = path.join(DESCRIPTION_FILE).exists();
        let launches = if is_launch { vec![path.into()] } else { Folder::launches_in(path)? };
        ensure!(!launches.is_empty(), "{} holds no captured launch", path.display());
        let mut edits = Self::default();
        for launch in launches {
            let folder = Folder::describe(&launch)?;
            for (unit, code) in folder.launch.program.units.iter().zip(folder.code()?) {
                let edited_digest = code.digest();
                if unit.language == Language::Source && edited_digest != unit.saved_digest {
                    edits.add(Edit {
                        file: launch.join(&unit.file),
                        source: folder.for_driver(unit, &code),
                        original_digest: unit.original_digest.clone(),
                        saved_digest: unit.saved_digest.clone(),
                        edited_digest,
                    })?;
                }
            }
        }
        Ok(edits)
    }

    fn add(&mut self, edit: Edit) -> Result<()> {
        match self.0.iter().find(|known| known.id() == edit.id()) {
            Some(known) => ensure!(
                known.edited_digest == edit.edited_digest,
                "{} and {} are different edits of one source; name the folder of one launch",
                known.file.display(),
                edit.file.display()
            ),
            None => self.0.push(edit),
        }
        Ok(())
    }

    fn of_source(&self, source: &[u8]) -> impl Iterator<Item = &Edit> + use<'_> {
        let original = digest([source]);
        self.0.iter().filter(move |edit| edit.original_digest == original)
    }

    /// `None` if this source has not been edited.
    pub fn replacement(&self, source: &[u8]) -> Option<Replacement<'_>> {
        let edits = Vec::from_iter(self.of_source(source));
        match edits[..] {
            [] => return None,
            [only] if !only.has_includes() => return Some(Replacement::Whole(only)),
            _ => {}
        }
        // The compiler counts each text's lines from 1. The empty line ends one with a backslash.
        let branch = |condition: &str, text: &[u8]| {
            let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
            [condition.as_bytes(), b"\n#line 1\n", text, b"\n\n"].concat()
        };
        let mut whole = b"#if 0\n".to_vec();
        for edit in edits {
            whole.extend(branch(&format!("#elif defined {}", edit.id()), &edit.source));
        }
        whole.extend(branch("#else", source));
        whole.extend(b"#endif\n");
        Some(Replacement::Conditional(whole))
    }

    /// The edit of this source that was captured with the same includes as this build would have.
    pub fn for_build(&self, source: &[u8], options: &str, headers: &Files) -> Option<&Edit> {
        let mut code = Code::new(Language::Source, source.into());
        code.prepare_build(options, headers);
        let digest = code.digest();
        self.of_source(source).find(|edit| edit.saved_digest == digest)
    }
}
