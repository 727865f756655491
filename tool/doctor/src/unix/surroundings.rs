//! The sandboxes, containers and environments that the doctor runs in.

use super::machine::{PCI_DEVICES, find, has, pci_number};
use crate::findings::Finding;
use crate::knowledge::{SURROUNDINGS, Surroundings};
use ocl_loader_probe::verdict::Verdict;
use std::sync::LazyLock;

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

pub fn notes(is_relevant: impl Fn(&Surroundings) -> bool) -> Vec<Finding> {
    let describe = |around: &Surroundings| {
        Finding::note(Verdict::Surroundings, format_args!("this runs in {}", around.name))
            .detail(around.advice)
    };
    surroundings().filter(|around| is_relevant(around)).map(describe).collect()
}
