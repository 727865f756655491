//! What glibc writes under `LD_DEBUG=files,libs`: each library that a process sought, and its fate.

use std::path::{Path, PathBuf};

pub const VARIABLE: (&str, &str) = ("LD_DEBUG", "files,libs");
pub const OUTPUT_VARIABLE: &str = "LD_DEBUG_OUTPUT";

/// One search for a library that was not loaded yet.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub name: String,
    /// The file that asked.
    pub by: String,
    /// For a `dlopen`, this is the search's own index. For a dependency, it is that of the `dlopen`.
    pub root: Option<usize>,
    /// The file that was mapped.
    pub found: Option<PathBuf>,
    /// Where the dynamic linker had the folder from, in its own words.
    pub route: Option<String>,
    /// In the words of `dlerror`.
    pub error: Option<String>,
    /// Whether it got as far as running the library's code.
    pub has_started: bool,
    /// Whether the library was closed again before the process ended.
    pub was_closed: bool,
    candidate: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The last one that the process ran.
    pub program: Option<String>,
    pub searches: Vec<Search>,
    /// What kept the program from starting.
    pub start_error: Option<String>,
    root: Option<usize>,
    is_running: bool,
}

/// The text of one of the dynamic linker's lines, which start with the process's number.
fn body(line: &str) -> Option<&str> {
    let (number, text) = line.trim_start_matches(' ').split_once(":\t")?;
    number.parse::<u32>().is_ok().then_some(text)
}

/// `libx.so [0]` is `libx.so` in namespace 0.
fn without_namespace(text: &str) -> &str {
    text.rsplit_once(" [").map_or(text, |(name, _)| name)
}

impl Trace {
    /// False for a line that is not the dynamic linker's.
    pub fn take_line(&mut self, line: &str) -> bool {
        body(line).map(|text| self.read(text.trim_start())).is_some()
    }

    fn read(&mut self, text: &str) {
        let route = match text.split_once("\t\t(") {
            Some((_, route)) => route.strip_suffix(')'),
            None => text.starts_with("search cache=").then_some("ldconfig's cache"),
        };
        if let (Some(route), Some(search)) = (route, self.searches.last_mut()) {
            search.route = Some(route.into());
        } else if let (Some(file), Some(search)) =
            (text.strip_prefix("trying file="), self.searches.last_mut())
        {
            search.candidate = Some(file.into());
        } else if let Some((name, event)) =
            text.strip_prefix("file=").and_then(|rest| rest.split_once(";  "))
        {
            self.read_event(without_namespace(name), event);
        } else if let Some(file) = text.strip_prefix("calling init: ") {
            self.update(file, |search| search.has_started = true);
        } else if let Some(opened) = text.strip_prefix("opening file=") {
            self.update(without_namespace(opened), |search| search.has_started = true);
        } else if let Some(program) = text.strip_prefix("transferring control: ") {
            (self.program, self.start_error, self.is_running) = (Some(program.into()), None, true);
        } else if let Some((file, error)) = text.split_once(": error: ") {
            self.read_error(file, error);
        }
    }

    fn read_event(&mut self, name: &str, event: &str) {
        let opener = event.strip_prefix("dynamically loaded by ");
        if let Some(by) = opener.or(event.strip_prefix("needed by ")) {
            if event.ends_with("(relocation dependency)") {
                return;
            }
            // A dependency with no `dlopen` under way belongs to a program that is starting.
            let is_under_way = |search: &Search| {
                search.found.is_some() && !search.has_started && !search.was_closed
            };
            let under_way = self.root.filter(|root| is_under_way(&self.searches[*root]));
            self.root = opener.map(|_| self.searches.len()).or(under_way);
            self.is_running &= self.root.is_some();
            let (name, by) = (name.into(), without_namespace(by).into());
            self.searches.push(Search { name, by, root: self.root, ..Search::default() });
        } else if event == "generating link map" {
            if let Some(search) = self.searches.last_mut().filter(|search| search.name == name) {
                search.found = Some(search.candidate.take().unwrap_or(name.into()));
            }
        } else if event == "destroying link map" {
            self.update(name, |search| search.was_closed = true);
        }
    }

    /// A failed `dlsym` is reported in the same way, but only once the library has started.
    fn read_error(&mut self, file: &str, error: &str) {
        let message = error.split_once(": ").map_or(error, |(_, message)| message);
        let message = format!(
            "{file}: {}",
            message.trim_end_matches(" (fatal)").trim_end_matches(" (continued)")
        );
        match self.root.map(|root| &mut self.searches[root]) {
            Some(search) if !search.has_started => _ = search.error.get_or_insert(message),
            None if !self.is_running => _ = self.start_error.get_or_insert(message),
            _ => {}
        }
    }

    fn update(&mut self, file: &str, change: fn(&mut Search)) {
        let is_it = |search: &&mut Search| search.found.as_deref() == Some(Path::new(file));
        self.searches.iter_mut().rfind(is_it).map(change);
    }

    /// Why the `dlopen` at this index failed, in the words of `dlerror`.
    pub fn failure(&self, index: usize) -> Option<String> {
        let search = &self.searches[index];
        let mut group =
            self.searches[index..].iter().take_while(|search| search.root == Some(index));
        // A search that ends at a file which is loaded under another name maps nothing either.
        let is_missing =
            |search: &&Search| search.found.is_none() && !self.is_loaded_already(search);
        let missing = group.find(is_missing).filter(|_| !search.has_started);
        let missing = missing.map(|search| {
            format!("{}: cannot open shared object file: No such file or directory", search.name)
        });
        search.error.clone().filter(|_| !search.has_started).or(missing)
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
