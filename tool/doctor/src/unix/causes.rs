//! Checks the table of causes against what this machine shows.

use super::hardware::{self, CARDS, Card};
use super::machine::{find, has, read, texts};
use super::rights::fix_on_host;
use crate::findings::{Finding, Status};
use crate::knowledge::{CAUSES, Cause, Driver, Needs, Sign};
use ocl_loader_probe::verdict::Verdict;

/// A driver that lacks a GPU.
#[derive(Clone, Copy)]
pub struct MissingGpu<'a> {
    pub driver: &'a Driver,
    /// `None` if the PCI bus shows none.
    pub card: Option<&'a Card>,
    /// Whether a driver shows another card of the same model.
    pub like_card_works: bool,
    /// What the driver printed.
    pub printed: &'a [String],
}

impl MissingGpu<'_> {
    pub fn cause(&self) -> Option<&'static Cause> {
        let is_about_absence =
            |cause: &Cause| cause.signs.iter().any(|sign| matches!(sign, Sign::NoGpu));
        CAUSES.iter().find(|cause| {
            cause.drivers.contains(&self.driver.name)
                && is_about_absence(cause) == self.shows(&Sign::NoGpu)
                && cause.signs.iter().all(|sign| self.shows(sign))
        })
    }

    fn shows(&self, sign: &Sign) -> bool {
        let card = |test: &dyn Fn(&Card) -> bool| self.card.is_some_and(test);
        match sign {
            Sign::Model(ranges) => card(&|card| {
                card.model.is_some_and(|model| ranges.iter().any(|range| range.contains(&model)))
            }),
            Sign::Module(names) => {
                card(&|card| card.module.as_deref().is_some_and(|module| names.contains(&module)))
            }
            // A sandbox may show only part of a card's folder, so the link's absence is not enough.
            Sign::NoModule => card(&|card| {
                card.module.is_none()
                    && (card.folder.join("uevent").exists()
                        || self.driver.device_files.first().is_some_and(|file| !has(file.pattern)))
            }),
            Sign::Unresponsive => card(&Card::is_unresponsive),
            Sign::UnassignedMemory => card(&Card::has_unassigned_memory),
            Sign::SmallMemoryWindow => card(&Card::has_small_memory_window),
            Sign::NotInKfd => card(&Card::is_left_out_by_kfd),
            Sign::LikeCardWorks => self.like_card_works,
            Sign::NoGpu => hardware::presence(self.driver) == hardware::Presence::Absent,
            Sign::PassedThrough => hardware::passed_through()
                .any(|card| self.driver.needs == Needs::Pci(card.vendor.id)),
            Sign::File(pattern) => has(pattern),
            Sign::Word(pattern, word) => {
                texts(pattern).any(|text| text.split_whitespace().any(|found| found == *word))
            }
            Sign::Blacklisted(module) => is_blacklisted(module),
            // The value follows four bytes of attributes.
            Sign::SecureBoot => find("/sys/firmware/efi/efivars/SecureBoot-*")
                .any(|file| std::fs::read(file).is_ok_and(|bytes| bytes.get(4) == Some(&1))),
            Sign::Printed(text) => self.printed.iter().any(|line| line.contains(text)),
            Sign::Not(sign) => !self.shows(sign),
        }
    }
}

/// The cause for a driver that has no device at all.
pub fn of_driver(driver: &Driver, printed: &[String]) -> Option<&'static Cause> {
    let cause_for = |card| MissingGpu { driver, card, like_card_works: false, printed }.cause();
    let cards = CARDS.iter().filter(|card| driver.needs == Needs::Pci(card.vendor.id));
    // An old GPU does not explain why a supported one beside it is missing.
    let causes = cards.map(Some).map(cause_for);
    causes
        .min_by_key(|cause| (cause.is_some_and(is_unsupported), cause.is_none()))
        .unwrap_or_else(|| cause_for(None))
}

fn is_unsupported(cause: &Cause) -> bool {
    cause.verdict == Some(Verdict::Unsupported)
}

/// Adds a cause to the finding.
pub fn explain(cause: &Cause, mut finding: Finding) -> Finding {
    finding.verdict = cause.verdict.unwrap_or(finding.verdict);
    if is_unsupported(cause) {
        finding.status = Status::Note;
    }
    fix_on_host(finding.detail(cause.explanation).detail(cause.advice), cause.fix)
}

fn is_blacklisted(module: &str) -> bool {
    let names_it = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        ["blacklist", name] | ["alias", name, "off"] => name == module,
        ["install", name, command] => {
            name == module && (command.ends_with("/false") || command.ends_with("/true"))
        }
        _ => false,
    };
    let lists_it = |argument: &str| {
        argument
            .split_once("blacklist=")
            .is_some_and(|(_, list)| list.split(',').any(|name| name == module))
    };
    let mut files = texts("/etc/modprobe.d/*.conf").chain(texts("/usr/lib/modprobe.d/*.conf"));
    files.any(|text| text.lines().any(names_it))
        || read("/proc/cmdline").is_some_and(|line| line.split_whitespace().any(lists_it))
}
