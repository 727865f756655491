//! GPUs, and access to them.

use super::find;
use crate::known::Needs;
use nix::unistd::{AccessFlags, access};
use std::path::{Path, PathBuf};

/// What stands between a driver and its hardware.
pub enum Obstacle {
    Absent,
    NoDeviceFile(&'static str),
    NoAccess(PathBuf),
}

/// The PCI vendors of the display controllers and accelerators.
pub fn gpu_vendors() -> Vec<u16> {
    let number = |path: &Path| {
        u32::from_str_radix(std::fs::read_to_string(path).ok()?.trim().strip_prefix("0x")?, 16).ok()
    };
    let is_gpu = |device: &PathBuf| {
        matches!(number(&device.join("class")).map(|class| class >> 16), Some(0x03 | 0x12))
    };
    find("/sys/bus/pci/devices/*")
        .filter(is_gpu)
        .filter_map(|device| number(&device.join("vendor"))?.try_into().ok())
        .collect()
}

pub fn obstacle(needs: &Needs) -> Option<Obstacle> {
    let missing = needs.files.iter().find(|pattern| find(pattern).next().is_none());
    let vendors = gpu_vendors();
    // A sandbox, or a GPU that is not on the PCI bus, leaves only the device files to go by.
    let has_hardware = match vendors[..] {
        [] => missing != needs.files.first(),
        _ => needs.vendor.is_none_or(|vendor| vendors.contains(&vendor)),
    };
    let mut files = needs.files.iter().flat_map(|pattern| find(pattern));
    match missing {
        _ if !has_hardware => Some(Obstacle::Absent),
        Some(pattern) => Some(Obstacle::NoDeviceFile(pattern)),
        None => files
            .find(|file| access(file, AccessFlags::R_OK | AccessFlags::W_OK).is_err())
            .map(Obstacle::NoAccess),
    }
}
