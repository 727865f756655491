//! Opens the libraries of a plan, each at most once.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::platform::Platform;
use crate::status::{LoadStatus, Stage};
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Library, Resident, Settings};

/// Progress of start-up. Each event comes with the index of the entry that it is about.
pub enum Event<'a> {
    Begins(Stage),
    Found(&'static Platform),
    Concluded(&'a LoadStatus),
}

/// Takes the entry's index, its library, and an observer of that entry.
type Start<'a> = &'a mut dyn FnMut(usize, &Library, &mut dyn FnMut(Event)) -> LoadStatus;

/// The libraries that stay, with the indices of their entries.
pub(crate) type Residents = Vec<(usize, Resident)>;

/// Has `start` put each `wanted` library to work. Tells `observe` of every step, and of one
/// status for each.
pub(crate) fn start_each(
    entries: &[Entry],
    wanted: &dyn Fn(&Entry) -> bool,
    residents: &mut Residents,
    settings: &Settings,
    observe: &mut dyn FnMut(usize, Event),
    start: Start,
) {
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| wanted(entry)) {
        let observe = &mut |event: Event| observe(index, event);
        let opened = entry.to_open().and_then(|path| {
            observe(Event::Begins(Stage::Loading));
            Library::open(path).map_err(LoadStatus::LoadFailed)
        });
        let status = opened.map_or_else(core::convert::identity, |library| {
            if let Some((first, _)) = residents.iter().find(|(_, known)| library.is(known)) {
                return LoadStatus::Duplicate { of: entries[*first].registration.place.clone() };
            }
            let status = if library.is_loader() {
                LoadStatus::IsLoader
            } else {
                observe(Event::Begins(Stage::Starting));
                start(index, &library, observe)
            };
            // Any other library has been started, and may have threads running.
            if !matches!(
                status,
                LoadStatus::IsLoader | LoadStatus::NotADriver | LoadStatus::NotALayer
            ) {
                residents.push((index, library.stay()));
            } else if !settings.may_close_libraries() {
                library.stay();
            }
            status
        });
        observe(Event::Concluded(&status));
    }
}
