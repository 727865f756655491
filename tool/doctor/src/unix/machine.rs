//! What the machine has, as far as files tell.

pub use ocl_loader_process::unix::system_files::find;
use std::path::Path;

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
