//! Compares the machine's GPUs with the devices that its drivers show.

use super::causes::{self, MissingGpu};
use super::hardware::{self, CARDS, Card, Presence};
use super::surroundings::surroundings;
use crate::findings::{Finding, Status};
use crate::knowledge::{self, DRIVERS, Driver, Needs, Sign};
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

impl Coverage {
    /// Takes each driver's library with its devices.
    pub fn of(drivers: &[(&Path, Vec<&Device>)]) -> Self {
        let has_gpu = drivers.iter().flat_map(|(_, devices)| devices).any(|device| device.is_gpu());
        let mut coverage = Self { has_gpu, ..Self::default() };
        for vendor in knowledge::VENDORS {
            let shown = Vec::from_iter(drivers.iter().map(|(library, devices)| {
                let is_vendors_driver = knowledge::driver_by_library(library)
                    .is_some_and(|driver| driver.needs == Needs::Pci(vendor.id));
                let is_vendors_device = |device: &&&Device| {
                    device.is_gpu() == vendor.is_gpu
                        && (is_vendors_driver || device.vendor_id == Some(vendor.id.into()))
                };
                Vec::from_iter(
                    devices.iter().filter(is_vendors_device).map(|device| device.pci_address()),
                )
            }));
            coverage
                .served
                .extend(shown.iter().any(|addresses| !addresses.is_empty()).then_some(vendor.id));

            // AMD's addresses lack the domain. One that does not fit exactly one card, like a
            // device with no address, may be any of the cards.
            let card_at = |address: &Option<String>| {
                let address = address.as_deref()?;
                let mut cards = CARDS.iter().filter(|card| card.address.ends_with(address));
                cards.next().filter(|_| cards.next().is_none())
            };
            // The most such devices that one driver shows. So many cards are taken for shown too.
            let unplaced = shown
                .iter()
                .map(|addresses| {
                    addresses.iter().filter(|address| card_at(address).is_none()).count()
                })
                .max();
            let is_shown = |card: &&Card| {
                shown
                    .iter()
                    .flatten()
                    .filter_map(card_at)
                    .any(|shown| shown.address == card.address)
            };
            let mut left = Vec::from_iter(
                CARDS
                    .iter()
                    .filter(|card| card.vendor.id == vendor.id)
                    .filter(|card| !is_shown(card)),
            );
            // Those that need a driver of their own are the likeliest to be the missing ones.
            left.sort_by_key(|card| DRIVERS.iter().any(|driver| card.is_only_for(driver)));
            coverage.unused.extend(left.into_iter().skip(unplaced.unwrap_or(0)));
        }
        coverage
    }

    /// Whether the hardware of this driver is there, and no other driver shows it.
    pub fn waits_for(&self, driver: &Driver) -> bool {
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
        let mut findings = Vec::new();
        for cards in self.unused.chunk_by(|a, b| a.is_like(b)) {
            let (card, vendor) = (cards[0], cards[0].vendor);
            let is_for_card = |driver: &Driver| {
                driver.needs == Needs::Pci(vendor.id)
                    || (driver.needs == Needs::Gallium && card.rusticl_driver().is_some())
            };
            let is_about_it = |finding: &&Finding| {
                let by_library = finding
                    .library
                    .as_ref()
                    .and_then(|library| knowledge::driver_by_library(library.as_ref()));
                by_library
                    .or(DRIVERS.iter().find(|driver| finding.name.as_deref() == Some(driver.name)))
                    .is_some_and(is_for_card)
            };
            let about_it = Vec::from_iter(drivers.iter().filter(is_about_it));
            let shows_other_cards = self.served.contains(&vendor.id);
            if !shows_other_cards && about_it.iter().any(|finding| finding.is_problem()) {
                continue;
            }

            let candidates =
                || DRIVERS.iter().filter(|driver| driver.needs == Needs::Pci(vendor.id));
            let best = candidates().find(|driver| card.is_only_for(driver)).or(candidates().next());
            let is_turned_off = about_it.iter().any(|finding| {
                matches!(
                    finding.verdict,
                    Verdict::TurnedOff | Verdict::Masked | Verdict::Deselected
                )
            });
            let is_filtered = candidates()
                .flat_map(|driver| driver.filters)
                .any(|name| std::env::var_os(name).is_some());
            let is_intended = is_turned_off
                || (shows_other_cards
                    && (is_filtered || surroundings().any(|around| around.shares_bus)));
            let addresses = Vec::from_iter(cards.iter().map(|card| &*card.address)).join(", ");
            let (verdict, message) = match best
                .and_then(|driver| driver.libraries.first())
                .filter(|_| about_it.is_empty())
            {
                Some(library) => (
                    Verdict::NoDriver,
                    format!(
                        "the {} at {addresses} has no OpenCL driver; {library} is not installed",
                        vendor.hardware
                    ),
                ),
                None => (
                    Verdict::UnusedGpu,
                    format!("no driver shows the {} at {addresses}", vendor.hardware),
                ),
            };
            let mut finding =
                Finding::new(Status::problem_if(vendor.is_gpu && !is_intended), verdict, message);
            finding.details.extend(
                best.filter(|driver| card.is_only_for(driver))
                    .and_then(|driver| driver.advice)
                    .map(String::from),
            );
            // Causes that concern the whole driver cannot be why it shows only some of its cards.
            let cause = best
                .and_then(|driver| MissingGpu { driver, card: Some(card), printed: &[] }.cause())
                .filter(|cause| !is_intended && cause.signs.iter().any(Sign::is_about_card));
            findings.push(match cause {
                Some(cause) if verdict == Verdict::NoDriver => {
                    Finding { verdict, fix: None, ..causes::explain(cause, finding) }
                }
                Some(cause) => causes::explain(cause, finding),
                None => finding,
            });
        }
        findings
    }
}
