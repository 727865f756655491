//! Which of the registered drivers a program lacks. The layer asks this inside the program, because a
//! driver that loads in another process may still fail here, as beside an older `libstdc++`.

use crate::paths::{expand_origin, std_path};
use crate::{LOADER, inside};
use ocl_loader_discovery::stored::choice_in_effect;
use ocl_loader_discovery::{Entry, Plan};
use ocl_loader_os::Settings;

/// The drivers that the loader of this process was to load, and that are not in the process. Each
/// is given as its entry and its library. To be called once the loader has started its drivers.
pub fn drivers_not_loaded() -> Vec<String> {
    let mut settings = Settings::from_environment();
    settings.loader = inside::loaded_library(LOADER.as_ref()).and_then(|loader| loader.path());
    let entries = Plan::for_drivers(&settings).entries;
    let choice = choice_in_effect(&settings, &entries);
    let is_chosen = |entry: &&Entry| choice.as_ref().is_none_or(|choice| choice.needs(entry));
    let has_failed = |entry: &&Entry| match entry.to_open() {
        Ok(library) => {
            let (library, loader) = (std_path(library), settings.loader.as_deref().map(std_path));
            let expanded = loader.and_then(|loader| expand_origin(library, loader));
            inside::loaded_library(expanded.as_deref().unwrap_or(library)).is_none()
        }
        Err(status) => status.is_fault(),
    };
    let failed = entries.iter().filter(is_chosen).filter(has_failed);
    failed.map(|entry| entry.registration.to_string()).collect()
}
