//! An opened driver or layer, and which functions are really its own.

#![forbid(unsafe_code)]

use crate::os::{self, Image, Library};
use crate::prelude::*;
use crate::{Entry, Event, Settings, Stage, Verdict, library_file};
use core::ffi::CStr;
use ocl_loader_api::Function;

pub(crate) const GET_PLATFORM_IDS: &CStr = c"clIcdGetPlatformIDsKHR";

pub(crate) struct Module {
    pub library: Library,
    /// Whether somebody else in the process had it open first.
    pub was_loaded: bool,
}

impl Module {
    /// A function that the module exports. `dlsym` also searches the libraries that the module
    /// links against, and one of those may be a loader.
    pub fn export(&self, name: &CStr) -> Option<Function> {
        let function = self.library.symbol(name)?;
        (self.contains(function) || !self.is_in_loader(function)).then_some(function)
    }

    /// The module's own function where the dynamic linker bound `function`, by name, to a
    /// loader or to something in front of one. Calling that would lead straight back here.
    pub fn own(
        &self,
        function: Function,
        name: impl FnOnce() -> &'static CStr,
    ) -> Option<Function> {
        if self.contains(function) {
            return Some(function);
        }
        let in_loader = self.is_in_loader(function);
        let bound = in_loader || os::global_symbol(name()) == Some(function);
        match bound.then(|| os::symbol_name(function)).flatten() {
            Some(name) => self.export(&name).or((!in_loader).then_some(function)),
            None => Some(function),
        }
    }

    fn contains(&self, function: Function) -> bool {
        self.library.image().contains(function.address())
    }

    fn is_in_loader(&self, function: Function) -> bool {
        Image::containing(function.address()).is_some_and(|image| self.is_loader(&image))
    }

    /// Judged without a call, because some loaders deadlock when they are re-entered.
    fn is_loader(&self, image: &Image) -> bool {
        let is_driver = || {
            self.library.symbol(GET_PLATFORM_IDS).is_some_and(|ids| image.contains(ids.address()))
        };
        image.soname().is_some_and(|soname| soname.to_bytes().starts_with(b"libOpenCL"))
            && !is_driver()
    }
}

/// Takes the entry's index, its module, and an observer of that entry.
type Start<'a> = &'a mut dyn FnMut(usize, &Module, &mut dyn FnMut(Event)) -> Verdict;

/// Opens each entry's library at most once and has `start` put it to work. Tells `observe` of
/// every step, and of one verdict per entry.
pub(crate) fn start_each(
    entries: &[Entry],
    settings: &Settings,
    observe: &mut dyn FnMut(usize, Event),
    start: Start,
) {
    let mut opened: Vec<(Library, &Path)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let observe = &mut |event: Event| observe(index, event);
        let path = match entry.to_open() {
            Ok(path) => path,
            Err(verdict) => {
                observe(Event::Concluded(verdict));
                continue;
            }
        };
        observe(Event::Begins(Stage::Loading));
        let verdict = open(path).map_or_else(core::convert::identity, |module| {
            let verdict = if let Some((_, first)) =
                opened.iter().find(|(library, _)| *library == module.library)
            {
                module.library.close();
                return Verdict::Duplicate { of: first.to_path_buf() };
            } else if module.is_loader(module.library.image()) {
                Verdict::IsLoader
            } else {
                observe(Event::Begins(Stage::Starting));
                start(index, &module, observe)
            };
            // Any other library has been started, and may have threads running.
            let unused =
                matches!(verdict, Verdict::IsLoader | Verdict::NotADriver | Verdict::NotALayer);
            if !unused {
                opened.push((module.library, &entry.path));
            } else if settings.may_close_libraries() {
                module.library.close();
            }
            verdict
        });
        observe(Event::Concluded(&verdict));
    }
}

fn open(path: &Path) -> Result<Module, Verdict> {
    library_file::check(path)?;
    let loads_before = Image::loads_so_far();
    let library = Library::open(path).map_err(Verdict::LoadFailed)?;
    Ok(Module { library, was_loaded: Image::loads_so_far() == loads_before })
}
