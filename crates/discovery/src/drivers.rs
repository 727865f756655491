//! Starts every planned driver, one after another, and orders their platforms.

use crate::devices;
use crate::driver::Driver;
use crate::entry::Entry;
use crate::keep::keep;
use crate::opening::{self, Event, KeptLibraries};
use crate::platform::{CheckedPlatform, Platform};
use crate::status::{LoadStatus, Stage};
use core::mem::take;
use ocl_loader_api::*;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{KeptLibrary, Plugin, Settings, Variable, sorted_by};

pub struct Drivers<'a> {
    pub entries: &'a [Entry],
    /// In the order that programs see without a choice of devices.
    pub platforms: Vec<&'static Platform>,
    settings: &'a Settings,
    kept: KeptLibraries,
    /// The indices of the entries whose drivers allow unloading.
    unloadable: Vec<usize>,
}

impl<'a> Drivers<'a> {
    pub fn new(entries: &'a [Entry], settings: &'a Settings) -> Self {
        Self { entries, settings, platforms: Vec::new(), kept: Vec::new(), unloadable: Vec::new() }
    }

    /// Starts the `wanted` entries, beside any that were started before.
    pub fn start(
        &mut self,
        wanted: &dyn Fn(&Entry) -> bool,
        observe: &mut dyn FnMut(usize, Event),
    ) {
        let (entries, settings, mut kept) = (self.entries, self.settings, take(&mut self.kept));
        opening::start_each(
            entries,
            wanted,
            &mut kept,
            settings,
            observe,
            &mut |index, library, observe| {
                self.add(index, library, observe).unwrap_or_else(|status| status)
            },
        );
        self.kept = kept;
        self.platforms =
            sorted_by(take(&mut self.platforms), &|all, a, b| all[a].entry.cmp(&all[b].entry));
        if settings.word(Variable::PlatformSort) != Some("none") {
            sort(&mut self.platforms, entries, observe);
        }
    }

    /// The libraries that said they can be closed.
    pub fn into_unloadable(self) -> Vec<KeptLibrary> {
        let unloadable = self.kept.into_iter().filter(|(index, _)| self.unloadable.contains(index));
        unloadable.map(|(_, library)| library).collect()
    }

    /// Starts one driver, and adds its platforms. The error is a status with which it gave none.
    fn add(
        &mut self,
        index: usize,
        library: &Plugin,
        observe: &mut dyn FnMut(Event),
    ) -> Result<LoadStatus, LoadStatus> {
        let driver = Driver::new(library);
        let assume_icd = self.settings.is_set(Variable::AssumeIcdExtension);
        let ids = self.new_among(driver.platform_ids()?)?;
        // SAFETY: the driver just returned these, and its library stays open.
        let check = |id| unsafe { CheckedPlatform::check(&driver, cl_platform_id(id), assume_icd) };
        let candidates = Vec::from_iter(ids.into_iter().map(check));
        let is_unloadable = self.settings.may_close_libraries()
            && candidates
                .iter()
                .all(|candidate| candidate.as_ref().is_ok_and(|it| it.is_unloadable));

        let (mut platforms, mut skipped) = (0, Vec::new());
        for candidate in candidates {
            let unloads_with_us = is_unloadable && !library.was_loaded;
            match candidate.and_then(|candidate| candidate.finish(&driver, index, unloads_with_us))
            {
                Ok(platform) => {
                    let platform = keep(platform);
                    self.platforms.push(platform);
                    observe(Event::Found(platform));
                    platforms += 1;
                }
                Err(fault) => skipped.push(fault),
            }
        }
        if let (0, [fault, ..]) = (platforms, &skipped[..]) {
            return Err(LoadStatus::Unusable(*fault));
        }
        if is_unloadable {
            self.unloadable.push(index);
        }
        Ok(LoadStatus::Loaded { platforms, skipped })
    }

    /// The platforms that have not been met before, of which there is at least one.
    fn new_among(&self, listed: Vec<Object>) -> Result<Vec<Object>, LoadStatus> {
        let (mut ids, mut first_seen) = (Vec::new(), None);
        for id in listed {
            match self.platforms.iter().find(|known| known.id().0 == id) {
                Some(known) => first_seen = self.entries.get(known.entry),
                None if !ids.contains(&id) => ids.push(id),
                None => {}
            }
        }
        match first_seen {
            Some(first) if ids.is_empty() => {
                Err(LoadStatus::Duplicate { of: first.registration.place.clone() })
            }
            _ => Ok(ids),
        }
    }
}

/// Puts the platforms with the most GPUs first, then by CPUs and by all devices, wherever the user
/// has given no order. Counting devices wakes a driver's hardware, so a platform is only asked if
/// it is tied with another.
fn sort(platforms: &mut [&Platform], entries: &[Entry], observe: &mut dyn FnMut(usize, Event)) {
    let rank_unless_pinned = |platform: &Platform| {
        entries
            .get(platform.entry)
            .filter(|entry| !entry.registration.is_pinned)
            .map(|entry| entry.rank)
    };
    let are_tied = |a: &&Platform, b: &&Platform| {
        rank_unless_pinned(a).is_some() && rank_unless_pinned(a) == rank_unless_pinned(b)
    };
    for tied in platforms.chunk_by_mut(are_tied).filter(|tied| tied.len() > 1) {
        let mut count_devices = |platform: &Platform| {
            observe(platform.entry, Event::Begins(Stage::ListingDevices));
            [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL]
                .map(|kind| devices::count(platform, kind))
        };
        let counts = Vec::from_iter(tied.iter().map(|platform| count_devices(platform)));
        let sorted = sorted_by(tied.to_vec(), &|_, a, b| counts[b].cmp(&counts[a]));
        tied.copy_from_slice(&sorted);
    }
}
