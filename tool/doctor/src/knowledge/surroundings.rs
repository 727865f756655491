//! Sandboxes, containers and distributions, which decide what a process sees and may change.

use super::MICROSOFT;

/// Something around the process that changes what it can see.
pub struct Surroundings {
    pub name: &'static str,
    /// Any one of these variables or files shows it.
    pub variables: &'static [&'static str],
    pub files: &'static [&'static str],
    /// So does a PCI device of this vendor, with this class and subclass.
    pub pci_device: Option<(u16, u16)>,
    /// The one device file for all GPUs. Where there is one, the PCI bus does not show them.
    pub gpu_file: Option<&'static str>,
    /// Whether the kernel and the device files are managed from outside.
    pub is_guest: bool,
    /// Whether a process in it cannot become root, or cannot change the system's files as root.
    pub is_sealed: bool,
    /// Whether the distribution's usual command installs packages.
    pub installs_packages: bool,
    /// Whether the PCI bus shows GPUs that were not meant for this process.
    pub shares_bus: bool,
    /// Where it keeps libraries.
    pub folders: &'static [&'static str],
    pub advice: &'static str,
}

const DEFAULTS: Surroundings = Surroundings {
    name: "",
    variables: &[],
    files: &[],
    pci_device: None,
    gpu_file: None,
    is_guest: false,
    is_sealed: false,
    installs_packages: true,
    shares_bus: false,
    folders: &[],
    advice: "",
};

const SANDBOX: Surroundings =
    Surroundings { is_guest: true, is_sealed: true, installs_packages: false, ..DEFAULTS };

pub const SURROUNDINGS: &[Surroundings] = &[
    // NVIDIA's "CUDA on WSL User Guide", and compute-runtime's WSL.md.
    Surroundings {
        name: "WSL",
        variables: &["WSL_DISTRO_NAME"],
        files: &["/dev/dxg"],
        // A container that was given nothing still sees this 3D controller.
        pci_device: Some((MICROSOFT, 0x0302)),
        gpu_file: Some("/dev/dxg"),
        folders: &["/usr/lib/wsl/lib"],
        advice: "GPUs are behind /dev/dxg and the libraries in /usr/lib/wsl, and a container needs both passed in. \
                 Intel's OpenCL driver can use them; NVIDIA's driver for Linux cannot",
        ..DEFAULTS
    },
    // flatpak-run(1).
    Surroundings {
        name: "a Flatpak sandbox",
        variables: &["FLATPAK_ID"],
        files: &["/.flatpak-info"],
        folders: &["/usr/lib/*-linux-*/GL/*/lib"],
        advice: "the host's drivers and folders are not here, only those of the runtime's GL extensions. \
                 GPUs need --device=dri, and ROCm's /dev/kfd may need --device=all",
        ..SANDBOX
    },
    // snapd's opengl interface.
    Surroundings {
        name: "a Snap",
        variables: &["SNAP_INSTANCE_NAME", "SNAP_NAME"],
        folders: &["/var/lib/snapd/lib/gl"],
        advice: "a confined snap has its own libraries, and reaches GPUs only through the opengl interface: \
                 `snap connections NAME` shows whether that is connected",
        ..SANDBOX
    },
    // The variables that AppImage's runtime sets.
    Surroundings {
        name: "an AppImage",
        variables: &["APPIMAGE"],
        advice: "libraries that it bundles come before the system's, and a driver may need newer ones: \
                 `ocl-loader doctor -- PROGRAM` names such a library",
        ..DEFAULTS
    },
    // Nixpkgs' ocl-icd package.
    Surroundings {
        name: "NixOS",
        files: &["/etc/NIXOS"],
        installs_packages: false,
        folders: &["/run/opengl-driver/lib"],
        advice: "drivers are registered in /run/opengl-driver/etc/OpenCL/vendors, by the option \
                 hardware.graphics.extraPackages; OCL_ICD_VENDORS can name that folder",
        ..DEFAULTS
    },
    // conda-forge's ocl-icd and ocl-icd-system packages.
    Surroundings {
        name: "a conda environment",
        variables: &["CONDA_PREFIX"],
        advice: "its programs have their own loader, which reads only $CONDA_PREFIX/etc/OpenCL/vendors; \
                 the package ocl-icd-system adds the system's drivers",
        ..DEFAULTS
    },
    Surroundings {
        name: "a container",
        variables: &["KUBERNETES_SERVICE_HOST"],
        files: &["/.dockerenv", "/run/.containerenv"],
        is_guest: true,
        shares_bus: true,
        advice: "it has only the device files and libraries that were passed in. \
                 NVIDIA's runtime passes OpenCL's with the capability \"compute\", but no .icd file",
        ..DEFAULTS
    },
    // Apptainer's user guide, "GPU Support".
    Surroundings {
        name: "an Apptainer container",
        variables: &["APPTAINER_CONTAINER", "SINGULARITY_CONTAINER"],
        shares_bus: true,
        advice: "its image is read-only. --nv or --rocm passes the host's driver in, \
                 and --bind /etc/OpenCL the .icd files",
        ..SANDBOX
    },
    Surroundings {
        name: "an OSTree system",
        files: &["/run/ostree-booted"],
        installs_packages: false,
        advice: "/usr is read-only; `rpm-ostree install` adds a driver's package for the next boot",
        ..DEFAULTS
    },
    Surroundings {
        name: "a batch job",
        variables: &["SLURM_JOB_ID", "PBS_JOBID"],
        shares_bus: true,
        advice: "it may use only the GPUs that it asked the scheduler for",
        ..SANDBOX
    },
];

/// A sanitizer's library, the variable for its options, and the option that lets GPU drivers map
/// memory where it keeps a gap. From the AddressSanitizer wiki's list of flags.
pub const SANITIZER: (&str, &str, &str) = ("libasan.so", "ASAN_OPTIONS", "protect_shadow_gap=0");

/// A file that marks a distribution, and the command for root that installs PoCL there.
pub const POCL_PACKAGES: &[(&str, &str)] = &[
    ("/etc/debian_version", "sh -c 'apt update && apt install pocl-opencl-icd'"),
    ("/etc/fedora-release", "dnf install pocl"),
    ("/etc/arch-release", "pacman -S pocl"),
];
