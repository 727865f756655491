//! The makers of the hardware, as the PCI bus names them.

pub const NVIDIA: u16 = 0x10DE;
pub const AMD: u16 = 0x1002;
pub const INTEL: u16 = 0x8086;
pub const MICROSOFT: u16 = 0x1414;
pub const XILINX: u16 = 0x10EE;

pub struct Vendor {
    pub id: u16,
    /// What one of its devices is called.
    pub hardware: &'static str,
    /// The PCI classes of those devices: 0x03 is a display controller, 0x12 an accelerator.
    pub classes: &'static [u8],
    pub is_gpu: bool,
}

pub const VENDORS: &[Vendor] = &[
    Vendor { id: NVIDIA, hardware: "NVIDIA GPU", classes: &[0x03], is_gpu: true },
    // The Instinct cards have no display.
    Vendor { id: AMD, hardware: "AMD GPU", classes: &[0x03, 0x12], is_gpu: true },
    // Intel's accelerators are neural processors, which have no OpenCL.
    Vendor { id: INTEL, hardware: "Intel GPU", classes: &[0x03], is_gpu: true },
    Vendor { id: XILINX, hardware: "Xilinx FPGA", classes: &[0x12], is_gpu: false },
];

/// A PCI device with one of these kernel modules is set aside for a virtual machine.
pub const PASS_THROUGH_MODULES: &[&str] = &["vfio-pci", "pci-stub"];

pub fn vendor(id: u16) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| vendor.id == id)
}
