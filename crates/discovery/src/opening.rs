//! Opens the libraries of a plan, each at most once.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::platform::Platform;
use crate::status::{LoadStatus, Stage};
use ocl_loader_os::prelude::*;
use ocl_loader_os::{KeptLibrary, Plugin, Settings};

/// Progress of start-up. Each event comes with the index of the entry that it is about.
pub enum Event<'a> {
    Begins(Stage),
    Found(&'static Platform),
    Concluded(&'a LoadStatus),
}

/// Takes the entry's index, its library, and an observer of that entry.
type Start<'a> = &'a mut dyn FnMut(usize, &Plugin, &mut dyn FnMut(Event)) -> LoadStatus;

/// The libraries that stay loaded, with the indices of their entries.
pub(crate) type KeptLibraries = Vec<(usize, KeptLibrary)>;

/// Opens the library of each `wanted` entry and passes it to `start`. `observe` is told of every
/// step, and of each entry's final status.
pub(crate) fn start_each(
    entries: &[Entry],
    wanted: &dyn Fn(&Entry) -> bool,
    kept: &mut KeptLibraries,
    settings: &Settings,
    observe: &mut dyn FnMut(usize, Event),
    start: Start,
) {
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| wanted(entry)) {
        let observe = &mut |event: Event| observe(index, event);
        let opened = entry.to_open().and_then(|path| {
            observe(Event::Begins(Stage::Loading));
            Plugin::open(path).map_err(LoadStatus::LoadFailed)
        });
        let status = opened.map_or_else(core::convert::identity, |library| {
            if let Some((first, _)) = kept.iter().find(|(_, known)| library.is(known)) {
                return LoadStatus::Duplicate { of: entries[*first].registration.place.clone() };
            }
            let status = if library.is_loader() {
                LoadStatus::IsLoader
            } else {
                observe(Event::Begins(Stage::Starting));
                start(index, &library, observe)
            };
            // A library whose OpenCL code has run may have started threads, so it is never closed.
            if !matches!(
                status,
                LoadStatus::IsLoader | LoadStatus::NotADriver | LoadStatus::NotALayer
            ) {
                kept.push((index, library.keep_loaded()));
            } else if !settings.may_close_libraries() {
                library.keep_loaded();
            }
            status
        });
        observe(Event::Concluded(&status));
    }
}
