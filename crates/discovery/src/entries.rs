//! Turns folders and variables into the list of libraries to open. Loads nothing.

#![forbid(unsafe_code)]

use crate::folders::{self, Folder, Role};
use crate::prelude::*;
use crate::sort::sort_by_key;
use crate::{Settings, Variable, Verdict, entry_file, os, selection};

use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An `.icd` or `.lay` file.
    File,
    /// A library that this variable names.
    Variable(Variable),
}

pub struct Entry {
    /// The file, or the library where a variable names one.
    pub path: PathBuf,
    pub origin: Origin,
    pub library: Option<PathBuf>,
    /// Set when the entry is not to be opened.
    pub skipped: Option<Verdict>,
    /// Position in `OCL_ICD_DRIVERS_SELECT`.
    pub rank: usize,
}

impl Entry {
    pub fn of_library(library: PathBuf, variable: Variable) -> Self {
        let origin = Origin::Variable(variable);
        Self { path: library.clone(), origin, library: Some(library), skipped: None, rank: 0 }
    }

    /// `open` is the file, where the caller has it open already.
    fn of_file(path: PathBuf, open: Option<os::File>) -> Self {
        let read = open
            .map_or_else(|| entry_file::read(&path), |file| entry_file::read_open(&file, &path));
        let (library, skipped) =
            read.map_or_else(|verdict| (None, Some(verdict)), |library| (Some(library), None));
        Self { path, origin: Origin::File, library, skipped, rank: 0 }
    }

    fn file_name(&self) -> &[u8] {
        os::file_name(&self.path)
    }

    /// What the selection variables and the tool call this entry.
    pub fn name(&self) -> &[u8] {
        let name = self.file_name();
        let stem = name.strip_suffix(b".icd").or(name.strip_suffix(b".lay"));
        stem.filter(|stem| self.origin == Origin::File && !stem.is_empty()).unwrap_or(name)
    }

    /// Whether the entry's platforms keep their place, whatever devices they have.
    pub fn is_pinned(&self) -> bool {
        self.origin == Origin::Variable(Variable::Filenames)
    }

    /// The library to open, or why there is none.
    pub fn to_open(&self) -> Result<&Path, &Verdict> {
        match (&self.skipped, &self.library) {
            (None, Some(library)) => Ok(library),
            (skipped, _) => Err(skipped.as_ref().unwrap_or(&Verdict::Empty)),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.origin {
            Origin::File => self.path.display().fmt(out)?,
            Origin::Variable(variable) => out.write_str(variable.name())?,
        }
        self.library.iter().try_for_each(|library| write!(out, " -> {}", library.display()))
    }
}

/// The entries in loading order, and the folders that were searched for them.
#[derive(Default)]
pub struct Plan {
    pub folders: Vec<Folder>,
    pub entries: Vec<Entry>,
}

impl Plan {
    pub fn for_drivers(settings: &Settings) -> Self {
        let mut plan = Self::default();
        let sources = settings.paths(Variable::Vendors);
        if sources.is_empty() {
            folders::vendor_folders(settings)
                .into_iter()
                .for_each(|folder| plan.scan(folder, ".icd"));
        }
        sources.into_iter().for_each(|source| plan.add_vendors_item(source, settings));
        plan.merge();

        let mut entries: Vec<_> = listed(settings, Variable::Filenames).collect();
        entries.append(&mut plan.entries);
        selection::apply(&mut entries, settings);
        Self { entries, ..plan }
    }

    pub fn for_layers(settings: &Settings) -> Self {
        let mut plan = Self::default();
        folders::layer_folders(settings).into_iter().for_each(|folder| plan.scan(folder, ".lay"));
        plan.merge();
        plan.entries.extend(listed(settings, Variable::Layers));
        plan
    }

    fn add_vendors_item(&mut self, item: PathBuf, settings: &Settings) {
        if item.as_bytes().ends_with(b"/")
            || os::Status::of(&item).is_ok_and(|item| item.is_folder())
        {
            self.scan(Folder::new(item, Role::Named(Variable::Vendors)), ".icd");
        } else if !item.as_bytes().ends_with(b".icd") {
            self.entries.push(Entry::of_library(item, Variable::Vendors));
        } else if os::is_bare_name(&item) {
            let found = folders::vendor_folders(settings)
                .into_iter()
                .filter(|folder| folder.problem.is_none())
                .map(|folder| os::child(&folder.path, item.as_bytes()))
                .find(|path| os::Status::of(path).is_ok());
            self.entries.push(Entry::of_file(found.unwrap_or(item), None));
        } else {
            self.entries.push(Entry::of_file(item, None));
        }
    }

    fn scan(&mut self, mut folder: Folder, ending: &str) {
        let add = &mut |listed: os::Listed| {
            if listed.name().ends_with(ending.as_bytes()) {
                self.entries
                    .push(Entry::of_file(os::child(&folder.path, listed.name()), listed.open()));
            }
        };
        if folder.problem.is_none() {
            folder.problem = os::list_folder(&folder.path, add).err().map(Into::into);
        }
        self.folders.push(folder);
    }

    /// Sorts by file name. The first file of each name hides the others.
    fn merge(&mut self) {
        sort_by_key(&mut self.entries, |entry| entry.file_name().to_vec());
        let same_file_name =
            |a: &Entry, b: &Entry| b.origin == Origin::File && a.file_name() == b.file_name();
        for namesakes in self.entries.chunk_by_mut(same_file_name) {
            let [first @ Entry { origin: Origin::File, .. }, hidden @ ..] = namesakes else {
                continue;
            };
            for entry in hidden {
                let by = first.path.clone();
                entry.skipped = Some(match first.skipped {
                    Some(Verdict::Empty) => Verdict::Masked { by },
                    _ => Verdict::Overridden { by },
                });
            }
        }
    }
}

fn listed(settings: &Settings, variable: Variable) -> impl Iterator<Item = Entry> {
    settings.paths(variable).into_iter().map(move |library| Entry::of_library(library, variable))
}
