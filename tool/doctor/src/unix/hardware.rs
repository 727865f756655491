//! GPUs and accelerators, and access to them.

use super::access::{may_read, may_write};
use super::machine::{find, has, surroundings};
use crate::knowledge::{
    self, DeviceFile, Driver, Needs, PASS_THROUGH_MODULES, RENDER, RUSTICL_DRIVERS, Vendor,
};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const PCI_DEVICES: &str = "/sys/bus/pci/devices/*";

/// A device on the PCI bus that some OpenCL driver is for.
pub struct Card {
    pub address: String,
    pub vendor: &'static Vendor,
    pub model: Option<u16>,
    /// Of the kernel.
    pub module: Option<String>,
}

fn module_of(device: &Path) -> Option<String> {
    Some(device.join("driver").read_link().ok()?.file_name()?.to_string_lossy().into())
}

fn card_at(device: PathBuf) -> Option<Card> {
    let number = |name| {
        let text = std::fs::read_to_string(device.join(name)).ok()?;
        u32::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
    };
    let (vendor, module) = (knowledge::vendor(number("vendor")? as u16)?, module_of(&device));
    let is_ours = vendor.classes.contains(&((number("class")? >> 16) as u8))
        && !module.as_deref().is_some_and(|module| PASS_THROUGH_MODULES.contains(&module));
    let address = device.file_name()?.to_string_lossy().into();
    is_ours.then(|| Card {
        address,
        vendor,
        model: number("device").map(|model| model as u16),
        module,
    })
}

pub static CARDS: LazyLock<Vec<Card>> =
    LazyLock::new(|| find(PCI_DEVICES).filter_map(card_at).collect());

impl Card {
    /// Whether this is one of the models that only that driver has.
    pub fn is_only_for(&self, driver: &Driver) -> bool {
        driver.needs == Needs::Pci(self.vendor.id)
            && self.model.is_some_and(|model| driver.models.contains(&model.to_be_bytes()[0]))
    }

    pub fn rusticl_driver(&self) -> Option<&'static str> {
        rusticl_driver(self.module.as_deref(), Some(self.vendor.id))
    }
}

fn rusticl_driver(module: Option<&str>, vendor: Option<u16>) -> Option<&'static str> {
    let fits = |(_, modules, of): &&(_, &[&str], _)| {
        module.map_or(vendor.is_some() && *of == vendor, |module| modules.contains(&module))
    };
    RUSTICL_DRIVERS.iter().find(fits).map(|(name, ..)| *name)
}

/// The values of `RUSTICL_ENABLE` for this machine's GPUs, also for those that are on no bus.
pub fn rusticl_drivers() -> Vec<&'static str> {
    let embedded = find("/sys/class/drm/renderD*/device")
        .filter_map(|device| rusticl_driver(module_of(&device).as_deref(), None));
    let names = CARDS.iter().filter_map(Card::rusticl_driver).chain(embedded);
    Vec::from_iter(std::collections::BTreeSet::from_iter(names))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    /// The driver needs no hardware, or nothing here can show it.
    Unknown,
}

pub fn presence(driver: &Driver) -> Presence {
    // Every vendor's GPU has a render node, so that proves nothing.
    let own_file = driver.device_files.first().filter(|file| file.pattern != RENDER.pattern);
    let is_there = own_file.is_some_and(|file| has(file.pattern))
        || CARDS.iter().any(|card| driver.needs == Needs::Pci(card.vendor.id));
    let could_be_hidden = !has(PCI_DEVICES) && own_file.is_none() && has(RENDER.pattern);
    match driver.needs {
        Needs::Nothing => Presence::Unknown,
        _ if surroundings().any(|around| around.hides_bus) => Presence::Unknown,
        Needs::Gallium if !rusticl_drivers().is_empty() => Presence::Present,
        _ if is_there => Presence::Present,
        _ if could_be_hidden => Presence::Unknown,
        _ => Presence::Absent,
    }
}

pub fn missing_file(driver: &Driver) -> Option<&'static DeviceFile> {
    driver.device_files.iter().find(|file| !has(file.pattern))
}

pub fn forbidden_file(driver: &Driver) -> Option<PathBuf> {
    let mut files = driver.device_files.iter().flat_map(|file| find(file.pattern));
    files.find(|file| !may_read(file) || !may_write(file))
}

/// The versions of the library and of the kernel's module, where they must agree and do not.
pub fn version_mismatch(driver: &Driver, library: &Path) -> Option<[String; 2]> {
    let module = std::fs::read_to_string(find(driver.module_version?).next()?).ok()?;
    let real = library.canonicalize().ok()?;
    let (_, version) = real.file_name()?.to_str()?.split_once(".so.")?;
    (version.contains('.') && version != module.trim())
        .then(|| [version.into(), module.trim().into()])
}
