//! Compares the machine's GPUs with the devices that its drivers show.

use super::causes::{self, MissingGpu};
use super::hardware::{self, CARDS, Card, Presence};
use super::surroundings::surroundings;
use crate::findings::{Finding, Status};
use crate::knowledge::{self, DRIVERS, Driver, Needs, Sign, Vendor};
use ocl_loader_probe::Device;
use ocl_loader_probe::verdict::Verdict;
use std::path::Path;

#[derive(Default)]
pub struct Coverage {
    /// The cards that no driver shows.
    unused: Vec<&'static Card>,
    /// The PCI vendors of which some device is shown.
    served: Vec<u16>,
    has_gpu: bool,
}

/// The card at a device's PCI address. AMD's addresses lack the domain, so one may fit several.
fn card_of(device: &Device) -> Option<&'static Card> {
    let address = device.pci_address()?;
    match Vec::from_iter(CARDS.iter().filter(|card| card.address.ends_with(&address)))[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The well-known drivers for this vendor's cards, the usual one first.
fn drivers_for(vendor: &Vendor) -> impl Iterator<Item = &'static Driver> {
    DRIVERS.iter().filter(|driver| driver.needs == Needs::Pci(vendor.id))
}

/// The vendor's cards that are not among the devices. `shown` has each driver's devices of that vendor.
fn unused_cards(vendor: &Vendor, shown: &[Vec<&Device>]) -> Vec<&'static Card> {
    let identified = Vec::from_iter(shown.iter().flatten().filter_map(|device| card_of(device)));
    let is_identified = |card: &Card| identified.iter().any(|known| known.address == card.address);
    let mut left = Vec::from_iter(
        CARDS.iter().filter(|card| card.vendor.id == vendor.id && !is_identified(card)),
    );
    // Each device without a usable address is one of the cards that are left. Two drivers may show
    // the same card, so only the driver with the most such devices counts.
    let count_unidentified =
        |devices: &Vec<&Device>| devices.iter().filter(|device| card_of(device).is_none()).count();
    let unidentified = shown.iter().map(count_unidentified).max().unwrap_or(0);
    // The cards that need a driver of their own are the likeliest to be the missing ones.
    left.sort_by_key(|card| DRIVERS.iter().any(|driver| card.is_only_for(driver)));
    left.into_iter().skip(unidentified).collect()
}

/// Whether this finding is on a driver that could show the card.
fn concerns(finding: &Finding, card: &Card) -> bool {
    let by_library =
        finding.library.as_ref().and_then(|library| knowledge::driver_by_library(library.as_ref()));
    let by_name = DRIVERS.iter().find(|driver| finding.name.as_deref() == Some(driver.name));
    by_library.or(by_name).is_some_and(|driver| {
        driver.needs == Needs::Pci(card.vendor.id)
            || (driver.needs == Needs::Gallium && card.rusticl_driver().is_some())
    })
}

impl Coverage {
    /// Takes each driver's library with its devices.
    pub fn of(drivers: &[(&Path, Vec<&Device>)]) -> Self {
        let has_gpu = drivers.iter().flat_map(|(_, devices)| devices).any(|device| device.is_gpu());
        let mut coverage = Self { has_gpu, ..Self::default() };
        for vendor in knowledge::VENDORS {
            let shown = Vec::from_iter(drivers.iter().map(|(library, devices)| {
                let is_vendors_driver = knowledge::driver_by_library(library)
                    .is_some_and(|driver| driver.needs == Needs::Pci(vendor.id));
                Vec::from_iter(devices.iter().copied().filter(|device| {
                    device.is_gpu() == vendor.is_gpu
                        && (is_vendors_driver || device.vendor_id == Some(vendor.id.into()))
                }))
            }));
            if shown.iter().any(|devices| !devices.is_empty()) {
                coverage.served.push(vendor.id);
            }
            coverage.unused.extend(unused_cards(vendor, &shown));
        }
        coverage
    }

    /// Whether the hardware of this driver is there, and no other driver shows it.
    pub fn has_unused_hardware_for(&self, driver: &Driver) -> bool {
        hardware::presence(driver) == Presence::Present
            && match driver.needs {
                Needs::Pci(vendor) => !self.served.contains(&vendor),
                Needs::Gallium => {
                    !self.has_gpu || self.unused.iter().any(|card| card.rusticl_driver().is_some())
                }
                Needs::Embedded(_) | Needs::Nothing => !self.has_gpu,
            }
    }

    /// Findings on the unused cards that none of the drivers' findings accounts for.
    pub fn findings(&self, drivers: &[Finding]) -> Vec<Finding> {
        let groups = self.unused.chunk_by(|a, b| a.is_like(b));
        groups.filter_map(|cards| self.explain(cards, drivers)).collect()
    }

    /// The finding on some unused cards that are all alike.
    fn explain(&self, cards: &[&Card], drivers: &[Finding]) -> Option<Finding> {
        let (card, vendor) = (cards[0], cards[0].vendor);
        let related = Vec::from_iter(drivers.iter().filter(|finding| concerns(finding, card)));
        let shows_other_cards = self.served.contains(&vendor.id);
        if !shows_other_cards && related.iter().any(|finding| finding.is_problem()) {
            return None;
        }

        let is_turned_off = related.iter().any(|finding| {
            matches!(finding.verdict, Verdict::TurnedOff | Verdict::Masked | Verdict::Deselected)
        });
        let mut filters = drivers_for(vendor).flat_map(|driver| driver.filters);
        let may_be_withheld = filters.any(|name| std::env::var_os(name).is_some())
            || surroundings().any(|around| around.shares_bus);
        let is_intended = is_turned_off || (shows_other_cards && may_be_withheld);
        let status = Status::problem_if(vendor.is_gpu && !is_intended);

        let special = drivers_for(vendor).find(|driver| card.is_only_for(driver));
        let driver = special.or(drivers_for(vendor).next())?;
        let addresses = Vec::from_iter(cards.iter().map(|card| &*card.address)).join(", ");
        let subject = format!("the {} at {addresses}", vendor.hardware);
        let mut finding = match driver.libraries.first() {
            Some(library) if related.is_empty() => {
                let message = format!("{subject} has no OpenCL driver; {library} is not installed");
                Finding::new(status, Verdict::NoDriver, message)
            }
            _ => Finding::new(status, Verdict::UnusedGpu, format!("no driver shows {subject}")),
        };
        finding.details.extend(special.and_then(|driver| driver.advice).map(String::from));
        if is_intended {
            return Some(finding);
        }

        let like_card_works = CARDS.iter().any(|other| {
            (other.vendor.id, other.model) == (vendor.id, card.model)
                && self.unused.iter().all(|unused| unused.address != other.address)
        });
        // Causes that concern the whole driver cannot be why it shows only some of its cards.
        let cause = MissingGpu { driver, card: Some(card), like_card_works, printed: &[] }.cause();
        Some(match cause.filter(|cause| cause.signs.iter().any(Sign::is_about_card)) {
            Some(cause) if finding.verdict == Verdict::NoDriver => {
                Finding { verdict: Verdict::NoDriver, fix: None, ..causes::explain(cause, finding) }
            }
            Some(cause) => causes::explain(cause, finding),
            None => finding,
        })
    }
}
