//! Lists the libraries to open, from the system's registrations and the variables. Loads nothing.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::selection;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{
    Registration, Searched, Settings, Variable, registered_drivers, registered_layers,
};

/// The entries in loading order, and the places that were searched for them.
pub struct Plan {
    pub searched: Vec<Searched>,
    pub entries: Vec<Entry>,
}

impl Plan {
    pub fn for_drivers(settings: &Settings) -> Self {
        let scan = registered_drivers(settings);
        let entries = join(listed(settings, Variable::Filenames), scan.registrations);
        Self { searched: scan.searched, entries: selection::apply(entries, settings) }
    }

    pub fn for_layers(settings: &Settings) -> Self {
        let scan = registered_layers(settings);
        Self {
            searched: scan.searched,
            entries: join(scan.registrations, listed(settings, Variable::Layers)),
        }
    }
}

fn listed(settings: &Settings, variable: Variable) -> Vec<Registration> {
    settings
        .paths(variable)
        .into_iter()
        .map(|library| Registration::of_library(library, variable))
        .collect()
}

fn join(first: Vec<Registration>, second: Vec<Registration>) -> Vec<Entry> {
    first.into_iter().chain(second).map(Entry::from).collect()
}
