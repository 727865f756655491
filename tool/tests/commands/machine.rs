//! Vendors' drivers and their hardware. The tool under test takes the bed's folder `machine` for `/`.

use crate::prelude::*;

/// A fake under a well-known library's name.
pub fn with_library(library: &str, settings: &str) -> Bed {
    let bed = new_bed();
    bed.register("idle", bed.link(library, bed.fake("idle", settings)));
    bed
}

/// The same with a fake that has no device.
pub fn with_idle(library: &str) -> Bed {
    with_library(library, "cpus=0")
}

/// Puts a card on the PCI bus, and gives its folder.
pub fn plug_in_at(bed: &Bed, bus: u8, vendor: &str, class: &str) -> String {
    let folder = format!("machine/sys/bus/pci/devices/0000:{bus:02x}:00.0");
    bed.write(format!("{folder}/class"), format!("{class}\n"));
    bed.write(format!("{folder}/vendor"), format!("{vendor}\n"));
    folder
}

/// Makes these files in `/dev`.
pub fn make_nodes(bed: &Bed, names: &[&str]) {
    names.iter().for_each(|name| _ = bed.write(format!("machine/dev/{name}"), ""));
}
