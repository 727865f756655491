//! Which devices a program sees, and in what order: by `OCL_ICD_VISIBLE_DEVICES`, or as stored.

#![forbid(unsafe_code)]

use crate::entry::Entry;
use crate::selection::names_driver;
use crate::selector::{self, DeviceIndex, ListedPlatform, Selector, Target};
use core::fmt;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Settings, Variable, fold_case};

pub struct Choice {
    pub selectors: Vec<Selector>,
    /// The list as it was written.
    pub list: String,
    /// The file and line, for one that is stored.
    pub place: Option<String>,
}

/// The result of applying a choice to the machine's devices.
pub struct Picked {
    /// The visible devices, in the order of the list. `None` means that nothing is hidden: the
    /// choice fell back, and has no exclusions.
    pub devices: Option<Vec<DeviceIndex>>,
    /// The selectors that match nothing, other than exclusions, with commas between them.
    pub unmatched: String,
    /// A stored choice selected no device, so only its exclusions were applied.
    pub fell_back: bool,
}

impl Choice {
    pub fn new(list: &[u8], place: Option<String>, drivers: &[Entry]) -> Option<Self> {
        let drivers =
            Vec::from_iter(drivers.iter().map(|entry| fold_case(&entry.registration.name)));
        let selectors = selector::parse_list(list, &drivers);
        let list = String::from_utf8_lossy(list).into_owned();
        (!selectors.is_empty()).then_some(Self { selectors, list, place })
    }

    pub fn of_variable(settings: &Settings, drivers: &[Entry]) -> Option<Self> {
        Self::new(settings.get(Variable::VisibleDevices)?, None, drivers)
    }

    pub fn malformed(&self) -> Option<&str> {
        let found = self.selectors.iter().find(|selector| selector.target == Target::Malformed);
        found.map(|selector| &*selector.text)
    }

    /// Whether a selector can match a device's UUID, PCI address or board name.
    pub fn needs_hardware_details(&self) -> bool {
        self.selectors.iter().any(|selector| {
            matches!(selector.target, Target::Uuid(_) | Target::Pci(_) | Target::Name)
        })
    }

    /// Whether this driver must be loaded: the choice may pick one of its devices, or counts them.
    pub fn needs(&self, driver: &Entry) -> bool {
        let name = fold_case(&driver.registration.name);
        self.selectors.iter().all(|selector| selector.excludes)
            || self.selectors.iter().any(|selector| {
                if selector.excludes {
                    selector.depends_on_other_drivers()
                } else {
                    selector.driver().is_none_or(|pattern| names_driver(pattern, &name))
                }
            })
    }

    pub fn pick(&self, platforms: &[ListedPlatform]) -> Picked {
        let (mut wanted, mut unwanted, mut unmatched) = (Vec::new(), Vec::new(), String::new());
        let (mut has_picks, mut has_exclusions) = (false, false);
        for selector in &self.selectors {
            let mut found = selector.matches(platforms);
            has_picks |= !selector.excludes;
            has_exclusions |= selector.excludes;
            if found.is_empty() && !selector.excludes {
                unmatched += if unmatched.is_empty() { "" } else { ", " };
                unmatched += &selector.text;
            }
            if selector.excludes { &mut unwanted } else { &mut wanted }.append(&mut found);
        }
        let mut devices = Vec::new();
        let mut take = |position| {
            if !unwanted.contains(&position) && !devices.contains(&position) {
                devices.push(position);
            }
        };
        let fell_back = has_picks
            && self.place.is_some()
            && wanted.iter().all(|position| unwanted.contains(position));
        if has_picks && !fell_back {
            wanted.into_iter().for_each(take);
        } else {
            for (platform, listed) in platforms.iter().enumerate() {
                (0..listed.devices.len()).for_each(|device| take((platform, device)));
            }
        }
        Picked { devices: (has_exclusions || !fell_back).then_some(devices), unmatched, fell_back }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(out, "the choice {} in {place}", self.list),
            None => write!(out, "{}={}", Variable::VisibleDevices.name(), self.list),
        }
    }
}
