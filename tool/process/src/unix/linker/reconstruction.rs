//! Builds a [`Trace`] from the calls that the dynamic linker made to the audit library.
//!
//! One load, of the program or by `dlopen`, is a run of searches. Each search is a name, the paths
//! that were tried, and an open if one fitted. The load ends with "consistent". If a `dlopen` fails
//! after it has mapped something, the very next calls close those files again.

use super::diagnosis::{self, Mapped};
use super::elf::ElfFiles;
use super::recording::{Event, Recording};
use super::trace::{CACHE, Search, Trace};
use super::wire::kind;
use crate::launch::comparable_path;
use crate::paths::{expand_origin, is_same_file, loader_path, os_str, std_path};
use ocl_loader_os::unix::choices::{is_interpreter, script_among};
use std::path::{Path, PathBuf};

// The flags of `la_objsearch`, from <link.h>.
pub const LA_SER_ORIG: u32 = 0x01;
const LA_SER_LIBPATH: u32 = 0x02;
const LA_SER_RUNPATH: u32 = 0x04;
const LA_SER_CONFIG: u32 = 0x08;

/// The kernel maps this library, and it has no file.
const VDSO_PREFIX: &[u8] = b"linux-";

struct Object {
    id: u32,
    file: Mapped,
    /// The search that gave it. `None` for the program and the dynamic linker.
    search: Option<usize>,
    /// The object that links it, if one does.
    linked_by: Option<u32>,
}

/// The search that is under way, which is the last of the trace.
struct Pending {
    asker: u32,
    tried: Vec<PathBuf>,
    /// Of the last path that was tried.
    flag: Option<u32>,
}

/// Keeps what it has read of the libraries from one process to the next.
#[derive(Default)]
pub struct Reconstructor(ElfFiles);

impl Reconstructor {
    pub fn trace(&mut self, recording: &Recording) -> Trace {
        let first = |kind| recording.texts(kind).next().filter(|text| !text.is_empty());
        let program = first(kind::START).map(|name| String::from_utf8_lossy(name).into_owned());
        let executable = first(kind::EXECUTABLE).or(first(kind::START)).unwrap_or_default();
        let mut state = State {
            files: &mut self.0,
            trace: Trace { program, script: script_of(recording), ..Trace::default() },
            executable: os_str(executable).into(),
            folder: PathBuf::new(),
            objects: Vec::new(),
            pending: None,
            root: None,
            is_mapping: true,
            can_be_undone: false,
        };
        for event in &recording.events {
            state.take(event);
        }
        state.end_search();
        // A program without the C library never sends `RUNNING`, so its absence alone proves no
        // failure.
        if recording.texts(kind::RUNNING).next().is_some() {
            state.trace.start_error = None;
        } else if state.trace.start_error.is_none() {
            state.trace.start_error = state.why_not_linked(None);
        }
        state.trace
    }
}

/// The script of an interpreter, in the form in which the loader looks it up among stored choices.
fn script_of(recording: &Recording) -> Option<PathBuf> {
    if !is_interpreter(&loader_path(os_str(recording.texts(kind::EXECUTABLE).next()?))) {
        return None;
    }
    let script = std_path(script_among(recording.texts(kind::ARGUMENT))?);
    let path = Path::new(os_str(recording.texts(kind::FOLDER).next()?)).join(script);
    Some(comparable_path(&path).map_or(path.clone(), |path| std_path(&path).into()))
}

struct State<'a> {
    files: &'a mut ElfFiles,
    trace: Trace,
    executable: PathBuf,
    /// The process's working folder.
    folder: PathBuf,
    /// Those that are mapped now, the program first.
    objects: Vec<Object>,
    pending: Option<Pending>,
    /// The latest `dlopen`. `None` while the program starts.
    root: Option<usize>,
    /// Whether the next search is for a dependency.
    is_mapping: bool,
    /// Whether nothing has been closed since the latest `dlopen` began. A close may then be the
    /// dynamic linker's clean-up after that call has failed.
    can_be_undone: bool,
}

impl State<'_> {
    fn take(&mut self, Event { header, text }: &Event) {
        match header.kind {
            kind::FOLDER => {
                self.end_search();
                self.folder = os_str(text).into();
            }
            kind::SEARCH if header.detail == LA_SER_ORIG => self.begin_search(header.object, text),
            kind::SEARCH => {
                if let Some(pending) = &mut self.pending {
                    pending.tried.push(self.folder.join(os_str(text)));
                    pending.flag = Some(header.detail);
                }
            }
            kind::OPEN => self.open(header.object, text),
            kind::CLOSE | kind::CONSISTENT => {
                self.end_search();
                self.is_mapping = false;
                if header.kind == kind::CLOSE {
                    self.close(header.object);
                }
            }
            _ => {}
        }
    }

    fn object(&self, id: u32) -> Option<&Object> {
        self.objects.iter().rfind(|object| object.id == id)
    }

    /// The program goes by the name that it was run with.
    fn name_of(&self, object: &Object) -> String {
        match &self.trace.program {
            Some(program) if object.id == self.objects[0].id => program.clone(),
            _ => object.file.path.to_string_lossy().into(),
        }
    }

    fn begin_search(&mut self, asker: u32, name: &[u8]) {
        self.end_search();
        if !self.is_mapping {
            (self.root, self.can_be_undone) = (Some(self.trace.searches.len()), true);
        }
        // A path is opened with no further call.
        let mut tried = Vec::new();
        if name.contains(&b'/') {
            tried.push(self.expand(os_str(name).as_ref(), asker));
        }
        self.pending = Some(Pending { asker, tried, flag: None });
        self.trace.searches.push(Search {
            name: String::from_utf8_lossy(name).into(),
            by: self.object(asker).map(|asker| self.name_of(asker)).unwrap_or_default(),
            root: self.root,
            has_started: true,
            ..Search::default()
        });
    }

    /// Makes absolute a path that this object has given.
    fn expand(&self, path: &Path, object: u32) -> PathBuf {
        let near = self.object(object).and_then(|object| expand_origin(path, &object.file.path));
        near.unwrap_or_else(|| self.folder.join(path))
    }

    fn open(&mut self, id: u32, name: &[u8]) {
        if name.starts_with(VDSO_PREFIX) && !name.contains(&b'/') {
            return;
        }
        let path = match name {
            [] => self.executable.clone(),
            _ => self.folder.join(os_str(name)).components().collect(),
        };
        let file = Mapped { path: path.clone(), names: Vec::new() };
        let mut object = Object { id, file, search: None, linked_by: None };
        if let Some(pending) = self.pending.take() {
            let route = pending.flag.map(|flag| self.route(flag, pending.asker, &path));
            let index = self.trace.searches.len() - 1;
            let search = &mut self.trace.searches[index];
            (search.found, search.route) = (Some(path), route);
            object.file.names.push(search.name.clone());
            object.search = Some(index);
            object.linked_by = self.is_mapping.then_some(pending.asker);
            self.is_mapping = true;
        }
        self.objects.push(object);
    }

    fn route(&mut self, flag: u32, asker: u32, found: &Path) -> String {
        match flag {
            LA_SER_LIBPATH => "LD_LIBRARY_PATH".into(),
            LA_SER_CONFIG => CACHE.into(),
            LA_SER_RUNPATH => self.run_path(asker, found).unwrap_or("a run path".into()),
            _ => "system search path".into(),
        }
    }

    /// The flag is the same for the asker's RUNPATH and for the RPATH of whatever links the asker.
    fn run_path(&mut self, asker: u32, found: &Path) -> Option<String> {
        let chain = std::iter::successors(self.object(asker), |one| self.object(one.linked_by?));
        let chain = chain.take(self.objects.len()).chain(self.objects.first());
        let chain =
            Vec::from_iter(chain.map(|one| (one.id, one.file.path.clone(), self.name_of(one))));
        let mut first_rpath = None;
        for (id, path, name) in chain {
            let elf = self.files.get(&path)?;
            if elf.runpath.is_some() && id == asker {
                return Some(format!("RUNPATH from file {name}"));
            }
            // A RUNPATH turns the same file's RPATH off.
            let (Some(rpath), None) = (&elf.rpath, &elf.runpath) else {
                continue;
            };
            let route = format!("RPATH from file {name}");
            if rpath.split(':').any(|folder| found.starts_with(self.expand(folder.as_ref(), id))) {
                return Some(route);
            }
            first_rpath.get_or_insert(route);
        }
        first_rpath
    }

    /// Concludes a search that has opened nothing.
    fn end_search(&mut self) {
        let Some(Pending { asker, tried, .. }) = self.pending.take() else { return };
        let index = self.trace.searches.len() - 1;
        let name = self.trace.searches[index].name.clone();
        let is_last_tried = |path: &Path| {
            tried.last().is_some_and(|last| last.exists() && is_same_file(last, path))
        };
        if let Some(same) = self.objects.iter_mut().find(|object| is_last_tried(&object.file.path))
        {
            return same.file.names.push(name);
        }
        self.trace.searches[index].has_started = false;
        let error = diagnosis::why_not_mapped(&name, &tried, &self.executable);
        match self.root {
            Some(root) => self.fail(root, error),
            None => {
                // The dynamic linker goes on without an item of `LD_PRELOAD`.
                let asker = self.object(asker).map(|asker| asker.file.path.clone());
                let asker = asker.and_then(|asker| self.files.get(&asker));
                if asker.is_none_or(|asker| asker.needed.contains(&name)) {
                    self.trace.start_error.get_or_insert(error);
                }
            }
        }
    }

    fn fail(&mut self, root: usize, error: String) {
        self.trace.searches[root].error.get_or_insert(error);
        self.trace.searches[root..].iter_mut().for_each(|search| search.has_started = false);
    }

    fn close(&mut self, id: u32) {
        let opened_by = self.object(id).and_then(|object| self.trace.searches[object.search?].root);
        let can_be_undone = std::mem::take(&mut self.can_be_undone);
        let undone = opened_by.filter(|root| can_be_undone && self.root == Some(*root));
        if let Some(root) = undone.filter(|root| self.trace.searches[*root].error.is_none()) {
            match self.why_not_linked(undone) {
                Some(error) => self.fail(root, error),
                None => {
                    let (new, all) = self.mapped_by(undone);
                    let symbol = diagnosis::missing_symbol(&new, &all, self.files, |_| true);
                    let unknown =
                        "it was unloaded at once, for a reason that its files do not show";
                    self.trace.searches[root].possible_error = symbol.or(Some(unknown.into()));
                }
            }
        }
        self.objects.retain(|object| object.id != id);
    }

    /// The files that this `dlopen` has added, or those of the start; and all that are mapped.
    fn mapped_by(&self, root: Option<usize>) -> (Vec<Mapped>, Vec<Mapped>) {
        let root_of = |object: &Object| self.trace.searches[object.search?].root;
        let new = self.objects.iter().filter(|object| root_of(object) == root);
        let file = |object: &Object| object.file.clone();
        (new.map(file).collect(), self.objects.iter().map(file).collect())
    }

    /// A fault in those files that fails the load whatever the flags of `dlopen`.
    fn why_not_linked(&mut self, root: Option<usize>) -> Option<String> {
        let (new, all) = self.mapped_by(root);
        diagnosis::missing_version(&new, &all, self.files).or_else(|| {
            diagnosis::missing_symbol(&new, &all, self.files, |import| import.is_bound_at_once)
        })
    }
}
