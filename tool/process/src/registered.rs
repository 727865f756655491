//! Which drivers a program has, and which it lacks. The layer asks this inside the program, which may
//! have drivers of its own, and where one may fail that loads elsewhere, as beside an older `libstdc++`.

use crate::paths::{expand_origin, std_path};
use crate::{LOADER, inside};
use ocl_loader_discovery::stored::choice_in_effect;
use ocl_loader_discovery::{Entry, Plan};
use ocl_loader_os::Settings;
use std::path::PathBuf;

#[derive(Default)]
pub struct Drivers {
    pub loaded: Vec<PathBuf>,
    /// Each is given as its entry and its library.
    pub not_loaded: Vec<String>,
}

/// Those that the loader of this process was to load. To be called once it has started them.
pub fn drivers() -> Drivers {
    let mut settings = Settings::from_environment();
    settings.loader = inside::loaded_library(LOADER.as_ref()).and_then(|loader| loader.path());
    let entries = Plan::for_drivers(&settings).entries;
    let choice = choice_in_effect(&settings, &entries);
    let is_chosen = |entry: &&Entry| choice.as_ref().is_none_or(|choice| choice.needs(entry));
    let mut drivers = Drivers::default();
    for entry in entries.iter().filter(is_chosen) {
        let loaded = entry.to_open().map(|library| {
            let (library, loader) = (std_path(library), settings.loader.as_deref().map(std_path));
            let expanded = loader.and_then(|loader| expand_origin(library, loader));
            inside::loaded_library(expanded.as_deref().unwrap_or(library))
        });
        match loaded {
            Ok(Some(library)) => {
                drivers.loaded.extend(library.path().map(|it| std_path(&it).into()))
            }
            Err(status) if !status.is_fault() => {}
            _ => drivers.not_loaded.push(entry.registration.to_string()),
        }
    }
    drivers
}
