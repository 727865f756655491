//! Starts every planned driver, one after another, and orders their platforms.

#![forbid(unsafe_code)]

use crate::driver::Driver;
use crate::module::{self, Module};
use crate::os::{self, Library};
use crate::prelude::*;
use crate::sort::sort_by_key;
use crate::{Entry, Event, Platform, Settings, Stage, Variable, Verdict, devices};
use core::cmp::Reverse;
use ocl_loader_api::*;

#[derive(Default)]
pub struct Drivers {
    /// In the order that programs see.
    pub platforms: Vec<&'static Platform>,
    /// The libraries that said they can be closed.
    pub unloadable: Vec<Library>,
}

pub fn start_drivers(
    entries: &[Entry],
    settings: &Settings,
    observe: &mut dyn FnMut(usize, Event),
) -> Drivers {
    let mut drivers = Drivers::default();
    module::start_each(entries, settings, observe, &mut |index, module, observe| {
        drivers.add(index, module, entries, settings, observe).unwrap_or_else(|verdict| verdict)
    });
    if settings.word(Variable::PlatformSort) != Some("none") {
        drivers.sort(entries, observe);
    }
    drivers
}

impl Drivers {
    fn add(
        &mut self,
        index: usize,
        module: &Module,
        entries: &[Entry],
        settings: &Settings,
        observe: &mut dyn FnMut(Event),
    ) -> Result<Verdict, Verdict> {
        let mut driver = Driver::new(module);
        let (mut ids, mut first_seen) = (Vec::new(), None);
        for id in driver.platform_ids()? {
            match self.platforms.iter().find(|known| known.id.0 == id) {
                Some(known) => first_seen = entries.get(known.entry),
                None if !ids.contains(&id) => ids.push(id),
                None => {}
            }
        }
        if let Some(first) = first_seen.filter(|_| ids.is_empty()) {
            return Err(Verdict::Duplicate { of: first.path.clone() });
        }

        let started = driver.start(&ids, index, settings);
        if let ([], [fault, ..]) = (&started.platforms[..], &started.skipped[..]) {
            return Err(Verdict::Unusable(*fault));
        }
        for platform in os::keep_all(&started.platforms) {
            self.platforms.push(platform);
            observe(Event::Found(platform));
        }
        self.unloadable.extend(started.is_unloadable.then_some(module.library));
        Ok(Verdict::Loaded { platforms: started.platforms.len(), skipped: started.skipped })
    }

    /// Puts the best equipped first, among neighbours whose order the user did not give.
    /// Counting devices wakes a driver's hardware, so a platform without rivals is not asked.
    fn sort(&mut self, entries: &[Entry], observe: &mut dyn FnMut(usize, Event)) {
        let free_rank = |platform: &Platform| {
            entries.get(platform.entry).filter(|entry| !entry.is_pinned()).map(|entry| entry.rank)
        };
        let are_rivals =
            |a: &&Platform, b: &&Platform| free_rank(a).is_some() && free_rank(a) == free_rank(b);
        for rivals in self.platforms.chunk_by_mut(are_rivals) {
            sort_by_key(rivals, |platform| {
                observe(platform.entry, Event::Begins(Stage::ListingDevices));
                Reverse(
                    [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL]
                        .map(|kind| devices::count(platform, kind)),
                )
            });
        }
    }
}
