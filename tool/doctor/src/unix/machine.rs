//! What the machine has, as far as files tell.

use crate::knowledge::{SURROUNDINGS, Surroundings};
pub use ocl_loader_process::unix::system_files::find;
use std::path::Path;
use std::sync::LazyLock;

pub const PCI_DEVICES: &str = "/sys/bus/pci/devices/*";

pub fn has(pattern: &str) -> bool {
    find(pattern).next().is_some()
}

/// The text of each readable file that matches.
pub fn texts(pattern: &str) -> impl Iterator<Item = String> + use<> {
    let contents = find(pattern).filter_map(|file| std::fs::read(file).ok());
    contents.map(|bytes| String::from_utf8_lossy(&bytes).into())
}

pub fn read(file: &str) -> Option<String> {
    texts(file).next()
}

/// A number as sysfs writes it, such as `0x10de`.
pub fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()
}

/// The number in one of the files of a PCI device's folder.
pub fn pci_number(device: &Path, name: &str) -> Option<u64> {
    hexadecimal(&std::fs::read_to_string(device.join(name)).ok()?)
}

fn has_pci_device((vendor, class): (u16, u16)) -> bool {
    find(PCI_DEVICES).any(|device| {
        pci_number(&device, "vendor") == Some(vendor.into())
            && pci_number(&device, "class").is_some_and(|found| found >> 8 == u64::from(class))
    })
}

/// The sandboxes and environments that this process is in.
pub fn surroundings() -> impl Iterator<Item = &'static Surroundings> {
    static FOUND: LazyLock<Vec<&Surroundings>> = LazyLock::new(|| {
        Vec::from_iter(SURROUNDINGS.iter().filter(|around| {
            around.variables.iter().any(|name| std::env::var_os(name).is_some())
                || around.files.iter().any(|file| has(file))
                || around.pci_device.is_some_and(has_pci_device)
        }))
    });
    FOUND.iter().copied()
}
