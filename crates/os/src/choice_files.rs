//! The files of stored choices.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::{Searched, read_text, sorted_by};

pub const CHOICE_ENDING: &str = ".conf";

/// The files that were read, the user's before the system's.
#[derive(Default)]
pub struct ChoiceFiles {
    pub files: Vec<ChoiceFile>,
    /// Each place that could not be read, with the cause.
    pub faults: Vec<String>,
}

pub struct ChoiceFile {
    pub place: PathBuf,
    pub text: Vec<u8>,
    pub is_users: bool,
}

impl ChoiceFiles {
    /// Reads the files that were found in a folder, in the order of their names.
    pub(crate) fn add(&mut self, folder: &Searched, places: Vec<PathBuf>, is_users: bool) {
        for place in sorted_by(places, &|all, a, b| all[a].as_bytes().cmp(all[b].as_bytes())) {
            match read_text(&place) {
                Ok(text) => self.files.push(ChoiceFile { place, text, is_users }),
                Err(defect) => self.faults.push(format!("{}: {defect}", place.display())),
            }
        }
        if folder.is_at_fault() {
            self.faults.push(folder.to_string());
        }
    }
}
