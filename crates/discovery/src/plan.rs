//! Turns the system's records and the variables into the list of libraries to open. Loads nothing.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::selection;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Record, Searched, Settings, Variable, registered_drivers, registered_layers};

/// The entries in loading order, and the places that were searched for them.
pub struct Plan {
    pub searched: Vec<Searched>,
    pub entries: Vec<Entry>,
}

impl Plan {
    pub fn for_drivers(settings: &Settings) -> Self {
        let register = registered_drivers(settings);
        let entries = join(listed(settings, Variable::Filenames), register.records);
        Self { searched: register.searched, entries: selection::apply(entries, settings) }
    }

    pub fn for_layers(settings: &Settings) -> Self {
        let register = registered_layers(settings);
        Self {
            searched: register.searched,
            entries: join(register.records, listed(settings, Variable::Layers)),
        }
    }
}

fn listed(settings: &Settings, variable: Variable) -> Vec<Record> {
    settings
        .paths(variable)
        .into_iter()
        .map(|library| Record::of_library(library, variable))
        .collect()
}

fn join(first: Vec<Record>, second: Vec<Record>) -> Vec<Entry> {
    first.into_iter().chain(second).map(Entry::from).collect()
}
