//! Each library that a process searched for, and what became of it.

use std::path::{Path, PathBuf};

/// The route of a library that `ldconfig` has listed.
pub(super) const CACHE: &str = "ldconfig's cache";

/// One search for a library that was not loaded yet.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub name: String,
    /// The file that asked.
    pub by: String,
    /// The index of the `dlopen` that led to this search, which for a `dlopen` is its own.
    /// `None` for a library that the program links.
    pub root: Option<usize>,
    /// The file that was mapped.
    pub found: Option<PathBuf>,
    /// Where the dynamic linker had the folder from, such as "LD_LIBRARY_PATH".
    pub route: Option<String>,
    /// In the words of `dlerror`.
    pub error: Option<String>,
    /// Whether it got as far as running the library's code.
    pub has_started: bool,
    /// Set for a `dlopen` whose library was unmapped before anything else was loaded, for no cause
    /// that is certain. Either the call failed, or the caller had no use for the library. This is
    /// the likeliest error, in case it failed.
    pub possible_error: Option<String>,
    pub(super) was_closed: bool,
    /// The last path that was tried.
    pub(super) candidate: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Its `argv[0]`. Not known of a probe.
    pub program: Option<String>,
    /// The script that it runs, if it is an interpreter.
    pub script: Option<PathBuf>,
    pub searches: Vec<Search>,
    /// What kept the program from starting.
    pub start_error: Option<String>,
    /// While `LD_DEBUG` is read: the `dlopen` that the next lines belong to.
    pub(super) last_open: Option<usize>,
}

impl Trace {
    /// Why the `dlopen` at this index failed, in the words of `dlerror`.
    pub fn failure(&self, index: usize) -> Option<String> {
        let search = &self.searches[index];
        if search.has_started {
            return None;
        }
        if search.error.is_some() {
            return search.error.clone();
        }
        let mut with_dependencies =
            self.searches[index..].iter().take_while(|search| search.root == Some(index));
        // A search that ends at a file which is loaded under another name maps nothing either.
        let missing = with_dependencies
            .find(|search| search.found.is_none() && !self.is_loaded_already(search))?;
        Some(format!("{}: cannot open shared object file: No such file or directory", missing.name))
    }

    fn is_loaded_already(&self, search: &Search) -> bool {
        let file = search.candidate.as_deref().unwrap_or(search.name.as_ref()).canonicalize();
        let is_it = |other: &Search| {
            other.found.as_ref().and_then(|found| found.canonicalize().ok()).as_ref()
                == file.as_ref().ok()
        };
        file.is_ok() && self.searches.iter().any(|other| other.has_started && is_it(other))
    }

    /// The indices of the `dlopen` calls.
    pub fn opens(&self) -> impl Iterator<Item = usize> {
        (0..self.searches.len()).filter(|index| self.searches[*index].root == Some(*index))
    }

    /// The search that gave this file.
    pub fn source_of(&self, file: &Path) -> Option<&Search> {
        self.searches.iter().find(|search| search.found.as_deref() == Some(file))
    }
}

impl Search {
    /// Why it was this file and no other.
    pub fn reason(&self) -> String {
        match &self.route {
            Some(route) => {
                format!("{} asked for {}, and found it through {route}", self.by, self.name)
            }
            None => format!("{} asked for it by its path, or LD_PRELOAD did", self.by),
        }
    }
}
