//! GPUs and accelerators, and access to them.

use super::access::{may_read, may_write};
use super::machine::{PCI_DEVICES, find, has, hexadecimal, pci_number, read, texts};
use super::surroundings::surroundings;
use crate::knowledge::{
    self, DeviceFile, Driver, Needs, PASS_THROUGH_MODULES, RENDER, RUSTICL_DRIVERS, Vendor,
};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The processors that amdgpu's part for computing, KFD, offers to ROCm.
const KFD_NODES: &str = "/sys/class/kfd/kfd/topology/nodes/*/properties";

/// A device on the PCI bus that some OpenCL driver is for.
pub struct Card {
    /// Its folder in sysfs.
    pub folder: PathBuf,
    pub address: String,
    pub vendor: &'static Vendor,
    /// Its PCI device id.
    pub model: Option<u16>,
    /// The kernel module that drives it.
    pub module: Option<String>,
}

fn module_of(device: &Path) -> Option<String> {
    Some(device.join("driver").read_link().ok()?.file_name()?.to_string_lossy().into())
}

fn card_at(folder: PathBuf) -> Option<Card> {
    let vendor = knowledge::vendor(pci_number(&folder, "vendor")? as u16)?;
    let class = (pci_number(&folder, "class")? >> 16) as u8;
    let address = folder.file_name()?.to_string_lossy().into();
    let model = pci_number(&folder, "device").map(|model| model as u16);
    let module = module_of(&folder);
    vendor.classes.contains(&class).then_some(Card { folder, address, vendor, model, module })
}

/// The cards that this system may use.
pub static CARDS: LazyLock<Vec<Card>> = LazyLock::new(|| {
    find(PCI_DEVICES).filter_map(card_at).filter(|card| !card.is_passed_through()).collect()
});

/// The cards that are set aside for virtual machines.
pub fn passed_through() -> impl Iterator<Item = Card> {
    find(PCI_DEVICES).filter_map(card_at).filter(Card::is_passed_through)
}

/// A range of addresses through which the CPU reaches a card: a BAR, in PCI's words.
struct MemoryWindow {
    start: u64,
    end: u64,
    flags: u64,
}

/// A number among the properties of a KFD node.
fn kfd_property(node: &str, name: &str) -> Option<u32> {
    node.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

/// Whether the kernel offers an AMD GPU of this family, such as 1003 for gfx1030 to gfx1036.
pub fn has_gfx_family(family: u32) -> bool {
    let mut versions =
        texts(KFD_NODES).filter_map(|node| kfd_property(&node, "gfx_target_version"));
    versions.any(|version| version / 100 == family)
}

impl Card {
    fn is_passed_through(&self) -> bool {
        self.module.as_deref().is_some_and(|module| PASS_THROUGH_MODULES.contains(&module))
    }

    /// Whether one finding can speak for both cards.
    pub fn is_like(&self, other: &Card) -> bool {
        let traits = |card: &Card| {
            let faults =
                [Card::is_unresponsive, Card::has_unassigned_memory, Card::is_left_out_by_kfd];
            (card.vendor.id, card.model, card.module.clone(), faults.map(|fault| fault(card)))
        };
        traits(self) == traits(other)
    }

    pub fn is_unresponsive(&self) -> bool {
        // The revision and class. The ids before them are all ones for a healthy virtual function.
        let config = std::fs::read(self.folder.join("config")).unwrap_or_default();
        config.get(8..12) == Some(&[0xFF; 4])
    }

    /// Empty if sysfs does not tell.
    fn memory_windows(&self) -> Vec<MemoryWindow> {
        const BARS: usize = 6;
        let text = std::fs::read_to_string(self.folder.join("resource")).unwrap_or_default();
        let parse = |line: &str| {
            let mut numbers = line.split_whitespace().map(hexadecimal);
            Some(MemoryWindow {
                start: numbers.next()??,
                end: numbers.next()??,
                flags: numbers.next()??,
            })
        };
        text.lines().take(BARS).filter_map(parse).collect()
    }

    pub fn has_unassigned_memory(&self) -> bool {
        const MEMORY: u64 = 0x200;
        const PREFETCHABLE: u64 = 0x2000;
        let windows = self.memory_windows();
        // The kernel either leaves such a window at 0 or blanks its line. A blank is a fault for
        // the two that every GPU has: the first, and a prefetchable one for its own memory.
        let Some(first) = windows.first() else { return false };
        first.start == 0
            || windows.iter().any(|window| window.flags & MEMORY != 0 && window.start == 0)
            || windows.iter().all(|window| window.flags & PREFETCHABLE == 0)
    }

    pub fn has_small_memory_window(&self) -> bool {
        // Integrated GPUs, which are on bus 0, use the machine's own memory.
        let is_integrated = self.address.split(':').nth(1) == Some("00");
        let sizes =
            self.memory_windows().into_iter().map(|window| window.end.saturating_sub(window.start));
        !is_integrated && sizes.max().is_some_and(|size| size < 256 << 20)
    }

    pub fn is_left_out_by_kfd(&self) -> bool {
        let nodes = Vec::from_iter(texts(KFD_NODES));
        // `location_id` is the bus, slot and function. The parts of a divided GPU differ in the last.
        let is_it = |node: &String| {
            kfd_property(node, "location_id").is_some_and(|id| {
                self.address.contains(&format!(":{:02x}:{:02x}.", id >> 8, id >> 3 & 0x1F))
            })
        };
        // In a container, the nodes of the GPUs that were not passed in cannot be read.
        !nodes.is_empty() && nodes.len() == find(KFD_NODES).count() && !nodes.iter().any(is_it)
    }

    /// Whether this model needs that driver in place of the vendor's usual one.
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
        _ if surroundings().any(|around| around.gpu_file.is_some()) => Presence::Unknown,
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
    let module = read(driver.module_version?)?;
    let real = library.canonicalize().ok()?;
    let (_, version) = real.file_name()?.to_str()?.split_once(".so.")?;
    (version.contains('.') && version != module.trim())
        .then(|| [version.into(), module.trim().into()])
}
