//! Why a GPU is missing, where the cause lies below its OpenCL driver: in the firmware, the slot or
//! the kernel. The doctor cannot try a cure for these, so each row lists the signs that must fit.

use ocl_loader_probe::verdict::Verdict;
use std::ops::RangeInclusive;

pub struct Cause {
    /// The names of the drivers that it affects.
    pub drivers: &'static [&'static str],
    /// All of these must hold.
    pub signs: &'static [Sign],
    /// Replaces the finding's verdict. `None` if the signs make the cause likely but not certain.
    pub verdict: Option<Verdict>,
    pub explanation: &'static str,
    pub advice: &'static str,
    /// A command for root on the host.
    pub fix: Option<&'static str>,
}

/// Something that can be seen without root. The first group is about the missing GPU.
pub enum Sign {
    /// Its PCI device id is in one of these ranges.
    Model(&'static [RangeInclusive<u16>]),
    /// One of these kernel modules drives it.
    Module(&'static [&'static str]),
    NoModule,
    /// Its PCI configuration reads as all ones.
    Unresponsive,
    /// One of its memory windows (BARs) has no address.
    UnassignedMemory,
    /// It is a card whose largest memory window is at most 256 MiB.
    SmallMemoryWindow,
    /// amdgpu's part for computing (KFD) does not list it.
    NotInKfd,
    /// A driver shows another card of the same model.
    LikeCardWorks,

    /// The machine shows no GPU for the driver. Rows without this sign need one to be there.
    NoGpu,
    /// A GPU of the driver's vendor is set aside for a virtual machine.
    PassedThrough,
    File(&'static str),
    /// The file holds this word, between blanks.
    Word(&'static str, &'static str),
    /// The kernel's command line or a file in modprobe.d keeps this module from loading.
    Blacklisted(&'static str),
    SecureBoot,
    /// The driver printed this text.
    Printed(&'static str),
    Not(&'static Sign),
}

use Sign::*;

impl Sign {
    /// Whether it can tell one of a driver's GPUs from another.
    pub fn is_about_card(&self) -> bool {
        matches!(
            self,
            Model(_)
                | Module(_)
                | NoModule
                | Unresponsive
                | UnassignedMemory
                | SmallMemoryWindow
                | NotInKfd
                | LikeCardWorks
        )
    }
}

const NVIDIA: &[&str] = &["nvidia"];
const ROCM: &[&str] = &["amdocl64"];
const INTEL: &[&str] = &["intel", "intel-legacy1"];
const ALL: &[&str] = &["nvidia", "amdocl64", "intel", "intel-legacy1", "mesa"];

const DEFAULTS: Cause =
    Cause { drivers: ALL, signs: &[], verdict: None, explanation: "", advice: "", fix: None };
const KERNEL: Cause = Cause { verdict: Some(Verdict::KernelModule), ..DEFAULTS };
const FIRMWARE: Cause = Cause { verdict: Some(Verdict::DeviceProblem), ..DEFAULTS };

const BLACKLISTED: Cause = Cause {
    explanation: "its kernel module is on a blacklist",
    advice: "look in /etc/modprobe.d, /usr/lib/modprobe.d and /proc/cmdline; \
             tools that switch a laptop's GPU off write such lines",
    ..KERNEL
};
const UNBOUND: Cause = Cause {
    explanation: "no kernel module drives it",
    advice: "the module may be missing for this kernel, be older than the GPU, or lack its firmware; `dmesg` says which",
    ..KERNEL
};
const SMALL_BAR: Cause = Cause {
    drivers: INTEL,
    explanation: "Intel's driver refuses a card whose memory the CPU cannot address whole",
    advice: "in the firmware's settings, turn on Resizable BAR and Above 4G Decoding",
    ..FIRMWARE
};

const ONE_OF_TWO: Cause = Cause {
    explanation: "a card of the same model works, so the cause is likely this card or its slot",
    advice: "check its power cables and riser, and that Above 4G Decoding and Resizable BAR are on. \
             `dmesg` may name the cause, and swapping the cards shows whether it is the slot",
    ..DEFAULTS
};

/// The first row that fits a GPU is reported, so the deeper causes come first.
pub const CAUSES: &[Cause] = &[
    // The kernel's Documentation/driver-api/vfio.rst.
    Cause {
        signs: &[NoGpu, PassedThrough],
        explanation: "one is set aside for a virtual machine",
        advice: "`lspci -k` shows vfio-pci or pci-stub as its driver",
        ..DEFAULTS
    },
    // A GPU that the firmware has turned off is not on the bus at all.
    Cause {
        drivers: INTEL,
        signs: &[
            NoGpu,
            Word("/proc/cpuinfo", "GenuineIntel"),
            Not(&Word("/proc/cpuinfo", "hypervisor")),
        ],
        explanation: "if this processor has a GPU, the firmware has turned it off",
        advice: "many boards do that when a card is plugged in; the setting is often called iGPU Multi-Monitor",
        ..DEFAULTS
    },
    Cause {
        drivers: NVIDIA,
        signs: &[NoGpu, File("/sys/class/power_supply/BAT*")],
        explanation: "if this laptop has one, it is switched off",
        advice: "choose the hybrid mode in the firmware's settings, or in the tool that switches graphics",
        ..DEFAULTS
    },
    // What NVIDIA's module logs as "fallen off the bus", and lspci shows as "rev ff".
    Cause {
        signs: &[Unresponsive],
        explanation: "it does not answer on the PCI bus",
        advice: "it is switched off, or has lost its link; turn the machine off, and check its power cables, slot and riser",
        ..FIRMWARE
    },
    // What NVIDIA's module logs as "This PCI I/O region assigned to your NVIDIA device is invalid".
    Cause {
        signs: &[UnassignedMemory],
        explanation: "the firmware gave its memory no address",
        advice: "in the firmware's settings, turn on Above 4G Decoding and turn off CSM, or boot with pci=realloc. \
                 A virtual machine needs UEFI and room for 64-bit MMIO",
        ..FIRMWARE
    },
    // compute-runtime's FAQ.md, and the kernel's include/drm/intel/pciids.h.
    Cause {
        drivers: INTEL,
        signs: &[Model(&[0x0042..=0x016A, 0x0402..=0x0A2E, 0x0C02..=0x0F33, 0x2562..=0x2E92])],
        verdict: Some(Verdict::Unsupported),
        explanation: "Intel's driver supports no GPU older than Broadwell",
        advice: "only Beignet, which is no longer maintained, runs on Ivy Bridge and Haswell",
        ..DEFAULTS
    },
    // NVIDIA's README, "Common Problems". The kernel's nova_core.rs has had both spellings.
    Cause {
        drivers: NVIDIA,
        signs: &[Module(&["nouveau", "nova-core", "NovaCore"])],
        explanation: "the kernel's own module (nouveau or nova) drives it, and NVIDIA's OpenCL needs the module nvidia",
        advice: "install NVIDIA's kernel module, blacklist the other, rebuild the initramfs and restart",
        ..KERNEL
    },
    // The kernel's Documentation/gpu/amdgpu/module-parameters.rst.
    Cause {
        drivers: ROCM,
        signs: &[Module(&["radeon"])],
        explanation: "the module radeon drives it, and AMD's OpenCL needs amdgpu",
        advice: "Mesa's rusticl works with radeon on GCN cards",
        ..KERNEL
    },
    // The kernel's Documentation/admin-guide/kernel-parameters.txt.
    Cause {
        drivers: &["amdocl64", "intel", "intel-legacy1", "mesa"],
        signs: &[NoModule, Word("/proc/cmdline", "nomodeset")],
        explanation: "the kernel was started with nomodeset, which keeps its module from driving it",
        advice: "take that word out of the boot loader's settings, and restart",
        ..KERNEL
    },
    Cause { drivers: NVIDIA, signs: &[NoModule, Blacklisted("nvidia")], ..BLACKLISTED },
    Cause { drivers: ROCM, signs: &[NoModule, Blacklisted("amdgpu")], ..BLACKLISTED },
    Cause { drivers: INTEL, signs: &[NoModule, Blacklisted("i915")], ..BLACKLISTED },
    // NVIDIA's README, "Signing the NVIDIA Kernel Module".
    Cause {
        drivers: NVIDIA,
        signs: &[NoModule, SecureBoot, Not(&File("/sys/module/nvidia"))],
        explanation: "its kernel module is not loaded, and Secure Boot is on",
        advice: "if modprobe says that a key was rejected, enrol the module's key with `mokutil --import`",
        fix: Some("modprobe nvidia"),
        ..KERNEL
    },
    Cause { drivers: NVIDIA, signs: &[NoModule], fix: Some("modprobe nvidia"), ..UNBOUND },
    Cause { drivers: ROCM, signs: &[NoModule], fix: Some("modprobe amdgpu"), ..UNBOUND },
    Cause { signs: &[NoModule], ..UNBOUND },
    // What NVIDIA's module logs as "requires use of the NVIDIA open kernel modules". The ids of
    // Ada, the generation before, end at 0x28F8 in the README of open-gpu-kernel-modules.
    Cause {
        drivers: NVIDIA,
        signs: &[
            Model(&[0x2900..=0xFFFF]),
            File("/proc/driver/nvidia/version"),
            Not(&Word("/proc/driver/nvidia/version", "Open")),
        ],
        explanation: "Blackwell and later GPUs work only with NVIDIA's open kernel module, and the proprietary one is loaded",
        advice: "install the driver's package with \"open\" in its name, and restart",
        ..KERNEL
    },
    // compute-runtime's issues 872 and 933. The wording of its warning has changed.
    Cause { signs: &[Module(&["xe"]), SmallMemoryWindow], ..SMALL_BAR },
    Cause { signs: &[Printed("Small BAR detected")], ..SMALL_BAR },
    Cause { signs: &[Printed("Resizable BAR not detected")], ..SMALL_BAR },
    // The kernel's amdkfd/kfd_device.c, and ROCm's README of release 2.9.
    Cause {
        drivers: ROCM,
        signs: &[Module(&["amdgpu"]), NotInKfd],
        explanation: "the kernel drives it, but does not offer it for computing",
        advice: "if `dmesg` says \"PCI rejects atomics\", move the card to a PCIe 3 slot that is wired to the CPU, \
                 with no riser; otherwise the chip is not supported. Mesa's rusticl needs no atomics",
        ..FIRMWARE
    },
    // The causes of the rows above, for when sysfs shows no sign of any.
    Cause {
        drivers: ROCM,
        signs: &[LikeCardWorks],
        advice: "the likeliest cause is a slot or riser without PCIe atomics, for which `dmesg` says \"PCI rejects atomics\". \
                 Others are power cables, and Above 4G Decoding being off. Swapping the cards shows whether it is the slot",
        ..ONE_OF_TWO
    },
    Cause { signs: &[LikeCardWorks], ..ONE_OF_TWO },
    // ROCm's issue 1864. The ids are those from Tonga to Polaris in the kernel's amdgpu_drv.c.
    Cause {
        drivers: ROCM,
        signs: &[Model(&[0x67C0..=0x67FF, 0x6920..=0x699F, 0x6FDF..=0x6FDF, 0x7300..=0x730F])],
        explanation: "it is older than Vega",
        advice: "some releases of ROCm show it with ROC_ENABLE_PRE_VEGA=1, and others not at all; Mesa's rusticl supports it",
        ..DEFAULTS
    },
    // NVIDIA's "Fabric Manager User Guide". The kernel cuts a process's name to 15 bytes.
    Cause {
        drivers: NVIDIA,
        signs: &[
            File("/proc/driver/nvidia-nvswitch/devices/*"),
            Not(&Word("/proc/[0-9]*/comm", "nv-fabricmanage")),
        ],
        explanation: "GPUs behind an NVSwitch need Fabric Manager, and none can be seen running",
        advice: "its version must be the same as the driver's",
        fix: Some("systemctl start nvidia-fabricmanager"),
        ..DEFAULTS
    },
    // darktable's issue 5834, and nvidia-container-toolkit's issue 1155.
    Cause {
        drivers: NVIDIA,
        signs: &[File("/dev/nvidia-uvm"), Not(&Word("/sys/power/suspend_stats/success", "0"))],
        explanation: "after a suspend, the module nvidia_uvm often stays unusable until it is reloaded",
        advice: "first end the programs that use CUDA or OpenCL",
        fix: Some("sh -c 'modprobe -r nvidia_uvm && modprobe nvidia_uvm'"),
        ..DEFAULTS
    },
    Cause {
        drivers: NVIDIA,
        signs: &[File("/dev/nvidia-uvm")],
        explanation: "its device files are in order, and the machine has not been suspended",
        advice: "`nvidia-smi` and the NVRM lines of `dmesg` may name the cause. \
                 After a hibernation, reloading the module nvidia_uvm often helps",
        ..DEFAULTS
    },
];
