//! All that the tool knows of vendors and sandboxes, as data.
//!
//! To add a fact, add a row, and name where it is stated. Paths are patterns, with `*` and `[0-9]`.

use std::path::Path;

pub const NVIDIA: u16 = 0x10DE;
pub const AMD: u16 = 0x1002;
pub const INTEL: u16 = 0x8086;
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

/// A PCI device with one of these is set aside for a virtual machine.
pub const PASS_THROUGH_MODULES: &[&str] = &["vfio-pci", "pci-stub"];

pub struct Driver {
    /// Of its usual `.icd` file.
    pub name: &'static str,
    /// The first is the usual one.
    pub libraries: &'static [&'static str],
    /// Where it and its helpers are installed, off the dynamic linker's search path.
    pub folders: &'static [&'static str],
    pub needs: Needs,
    /// The files that it opens, the one that proves the hardware first.
    pub device_files: &'static [DeviceFile],
    /// Its own variables that can hide devices.
    pub filters: &'static [&'static str],
    /// The variable for a folder that it cannot do without.
    pub cache_variable: Option<&'static str>,
    /// Keeps it from taking an earlier build of our kernel for a new one.
    pub fresh_build: Option<(&'static str, &'static str)>,
    /// Holds the version of the kernel module, with which the library's real name must end.
    pub module_version: Option<&'static str>,
    /// The libraries that it opens to build a kernel, by the start of their names.
    pub compilers: &'static [&'static str],
    /// The high bytes of the PCI device ids that it is the driver for, where others are not.
    pub models: &'static [u8],
    /// Offered where its hardware is there and nothing else explains the lack of a device.
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    Pci(u16),
    /// Hardware inside a chip, which only its device file shows.
    Embedded(&'static str),
    /// Whatever `RUSTICL_ENABLE` names.
    Gallium,
}

pub struct DeviceFile {
    pub pattern: &'static str,
    /// The command, for root, that makes it.
    pub made_by: Option<&'static str>,
}

const fn file(pattern: &'static str, made_by: &'static str) -> DeviceFile {
    DeviceFile { pattern, made_by: Some(made_by) }
}

pub const RENDER: DeviceFile = DeviceFile { pattern: "/dev/dri/renderD*", made_by: None };

const PLAIN: Driver = Driver {
    name: "",
    libraries: &[],
    folders: &[],
    needs: Needs::Nothing,
    device_files: &[],
    filters: &[],
    cache_variable: None,
    fresh_build: None,
    module_version: None,
    compilers: &[],
    models: &[],
    advice: None,
};

const INTEL_GPU: Driver = Driver {
    folders: &[
        "/usr/lib*/intel-opencl",
        "/usr/lib/*-linux-*/intel-opencl",
        "/usr/local/lib*/intel-opencl",
    ],
    needs: Needs::Pci(INTEL),
    device_files: &[RENDER],
    filters: &["ZE_AFFINITY_MASK"],
    ..PLAIN
};

pub const DRIVERS: &[Driver] = &[
    // nvidia-modprobe's options, and the lists of libraries in libnvidia-container's nvc_info.c.
    Driver {
        name: "nvidia",
        libraries: &["libnvidia-opencl.so.1"],
        folders: &[
            "/usr/local/nvidia/lib*",
            "/usr/lib/*-linux-*/nvidia/current",
            "/usr/local/cuda*/lib64",
        ],
        needs: Needs::Pci(NVIDIA),
        device_files: &[
            file("/dev/nvidiactl", "nvidia-modprobe -c 255"),
            file("/dev/nvidia[0-9]*", "nvidia-modprobe -c 0"),
            file("/dev/nvidia-uvm", "nvidia-modprobe -u -c 0"),
        ],
        filters: &["CUDA_VISIBLE_DEVICES"],
        fresh_build: Some(("CUDA_CACHE_DISABLE", "1")),
        module_version: Some("/sys/module/nvidia/version"),
        compilers: &[
            "libnvidia-nvvm.so",
            "libnvidia-compiler.so",
            "libnvidia-ptxjitcompiler.so",
            "libnvidia-gpucomp.so",
        ],
        ..PLAIN
    },
    // ROCm's clr: rocclr/utils/flags.hpp and rocclr/device/comgrctx.cpp.
    Driver {
        name: "amdocl64",
        libraries: &["libamdocl64.so", "libamdocl32.so"],
        folders: &[
            "/opt/rocm*/lib",
            "/opt/rocm*/opencl/lib",
            "/opt/rocm*/opencl/lib/x86_64",
            "/opt/amdgpu*/lib*",
            "/opt/amdgpu*/lib/*-linux-*",
        ],
        needs: Needs::Pci(AMD),
        device_files: &[file("/dev/kfd", "modprobe amdgpu"), RENDER],
        filters: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"],
        compilers: &["libamd_comgr"],
        advice: Some(
            "ROCm supports only some of AMD's GPUs; Mesa's rusticl is a driver for others",
        ),
        ..PLAIN
    },
    // compute-runtime: LEGACY_PLATFORMS.md, and devices_base.inl before and after release 24.35.
    Driver { name: "intel", libraries: &["libigdrcl.so"], ..INTEL_GPU },
    Driver {
        name: "intel-legacy1",
        libraries: &["libigdrcl_legacy1.so"],
        models: &[0x0A, 0x16, 0x19, 0x1A, 0x31, 0x3E, 0x45, 0x4E, 0x59, 0x5A, 0x8A, 0x9B],
        advice: Some(
            "since release 24.35, Gen8 to Gen11 GPUs need the package intel-opencl-icd-legacy1",
        ),
        ..INTEL_GPU
    },
    // Mesa's docs/envvars.rst.
    Driver {
        name: "mesa",
        libraries: &["libMesaOpenCL.so.1"],
        needs: Needs::Pci(AMD),
        device_files: &[RENDER],
        ..PLAIN
    },
    Driver {
        name: "rusticl",
        libraries: &["libRusticlOpenCL.so.1"],
        needs: Needs::Gallium,
        device_files: &[RENDER],
        ..PLAIN
    },
    // Rockchip's libmali packages.
    Driver {
        name: "mali",
        libraries: &["libMaliOpenCL.so.1", "libmali.so.1"],
        folders: &["/usr/lib/*-linux-*/mali"],
        needs: Needs::Embedded("Arm Mali GPU"),
        device_files: &[DeviceFile { pattern: "/dev/mali*", made_by: None }],
        ..PLAIN
    },
    // Qualcomm's qcom-adreno packages.
    Driver {
        name: "adreno",
        libraries: &["libOpenCL_adreno.so.1"],
        needs: Needs::Embedded("Qualcomm Adreno GPU"),
        device_files: &[DeviceFile { pattern: "/dev/kgsl-3d*", made_by: None }],
        ..PLAIN
    },
    // clvk's README. Its library has a loader's name, so only its platform's name tells.
    Driver {
        name: "clvk",
        advice: Some("clvk shows Vulkan's devices; `vulkaninfo --summary` lists those"),
        ..PLAIN
    },
    // XRT's src/CMake.
    Driver {
        name: "xilinx",
        libraries: &["libxilinxopencl.so"],
        folders: &["/opt/xilinx/xrt/lib"],
        needs: Needs::Pci(XILINX),
        advice: Some("XRT needs XILINX_XRT, which /opt/xilinx/xrt/setup.sh sets"),
        ..PLAIN
    },
    // The layout of oneAPI's installer, and of conda-forge's intel-opencl-rt.
    Driver {
        name: "intel-cpu",
        libraries: &["libintelocl.so"],
        folders: &[
            "/opt/intel/oneapi/compiler/*/lib",
            "/opt/intel/oneapi/compiler/*/linux/lib/x64",
            "/opt/intel/oneapi/compiler/*/linux/compiler/lib/intel64_lin",
            "/opt/intel/oneapi/tbb/*/lib",
            "/opt/intel/oneapi/tbb/*/lib/intel64/gcc4.8",
            "/opt/intel/oneapi/redist/lib",
        ],
        ..PLAIN
    },
    // PoCL's doc/sphinx/source/using.rst and lib/CL/pocl_cache.c.
    Driver {
        name: "pocl",
        libraries: &["libpocl.so.2"],
        filters: &["POCL_DEVICES"],
        cache_variable: Some("POCL_CACHE_DIR"),
        fresh_build: Some(("POCL_KERNEL_CACHE", "0")),
        ..PLAIN
    },
    Driver {
        name: "oclgrind",
        libraries: &["liboclgrind-rt-icd.so"],
        folders: &["/usr/lib*/oclgrind"],
        ..PLAIN
    },
];

pub const RUSTICL_VARIABLE: &str = "RUSTICL_ENABLE";
/// The value that gives rusticl the CPU, and no GPU.
pub const RUSTICL_CPU: &str = "llvmpipe";

/// The value of `RUSTICL_ENABLE` for a GPU with this kernel module, or else of this PCI vendor.
pub const RUSTICL_DRIVERS: &[(&str, &[&str], Option<u16>)] = &[
    ("radeonsi", &["amdgpu", "radeon"], Some(AMD)),
    ("iris", &["i915", "xe"], Some(INTEL)),
    ("nouveau", &["nouveau"], None),
    ("panfrost", &["panfrost", "panthor"], None),
    ("freedreno", &["msm", "msm_dpu"], None),
    ("asahi", &["asahi"], None),
];

/// Something around the process that changes what it can see.
pub struct Surroundings {
    pub name: &'static str,
    /// Any one of these variables or files shows it.
    pub variables: &'static [&'static str],
    pub files: &'static [&'static str],
    /// Whether the PCI bus says nothing of the real GPUs.
    pub hides_bus: bool,
    /// Whether the PCI bus shows GPUs that were not meant for this process.
    pub shares_bus: bool,
    /// Where it keeps libraries.
    pub folders: &'static [&'static str],
    pub advice: &'static str,
}

const AROUND: Surroundings = Surroundings {
    name: "",
    variables: &[],
    files: &[],
    hides_bus: false,
    shares_bus: false,
    folders: &[],
    advice: "",
};

pub const SURROUNDINGS: &[Surroundings] = &[
    // NVIDIA's "CUDA on WSL User Guide", and compute-runtime's WSL.md.
    Surroundings {
        name: "WSL",
        variables: &["WSL_DISTRO_NAME"],
        files: &["/dev/dxg"],
        hides_bus: true,
        folders: &["/usr/lib/wsl/lib"],
        advice: "GPUs are behind /dev/dxg and the libraries in /usr/lib/wsl, and a container needs both passed in. \
                 Intel's OpenCL driver can use them; NVIDIA's driver for Linux cannot",
        ..AROUND
    },
    // flatpak-run(1).
    Surroundings {
        name: "a Flatpak sandbox",
        variables: &["FLATPAK_ID"],
        files: &["/.flatpak-info"],
        folders: &["/usr/lib/*-linux-*/GL/*/lib"],
        advice: "the host's drivers and folders are not here, only those of the runtime's GL extensions. \
                 GPUs need --device=dri, and ROCm's /dev/kfd may need --device=all",
        ..AROUND
    },
    // snapd's opengl interface.
    Surroundings {
        name: "a Snap",
        variables: &["SNAP_INSTANCE_NAME"],
        folders: &["/var/lib/snapd/lib/gl"],
        advice: "a confined snap has its own libraries, and reaches GPUs only through the opengl interface: \
                 `snap connections NAME` shows whether that is connected",
        ..AROUND
    },
    // The variables that AppImage's runtime sets.
    Surroundings {
        name: "an AppImage",
        variables: &["APPIMAGE"],
        advice: "libraries that it bundles come before the system's, and a driver may need newer ones: \
                 `ocl-loader doctor -- PROGRAM` names such a library",
        ..AROUND
    },
    // Nixpkgs' ocl-icd package.
    Surroundings {
        name: "NixOS",
        files: &["/etc/NIXOS"],
        folders: &["/run/opengl-driver/lib"],
        advice: "drivers are registered in /run/opengl-driver/etc/OpenCL/vendors, by the option \
                 hardware.graphics.extraPackages; OCL_ICD_VENDORS can name that folder",
        ..AROUND
    },
    // conda-forge's ocl-icd and ocl-icd-system packages.
    Surroundings {
        name: "a conda environment",
        variables: &["CONDA_PREFIX"],
        advice: "its programs have their own loader, which reads only $CONDA_PREFIX/etc/OpenCL/vendors; \
                 the package ocl-icd-system adds the system's drivers",
        ..AROUND
    },
    Surroundings {
        name: "a container",
        variables: &["KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER"],
        files: &["/.dockerenv", "/run/.containerenv"],
        shares_bus: true,
        advice: "it has only the device files and libraries that were passed in. \
                 NVIDIA's runtime passes OpenCL's with the capability \"compute\", but no .icd file",
        ..AROUND
    },
    Surroundings {
        name: "a batch job",
        variables: &["SLURM_JOB_ID", "PBS_JOBID"],
        shares_bus: true,
        advice: "it may use only the GPUs that it asked the scheduler for",
        ..AROUND
    },
];

/// A sanitizer's library, the variable for its options, and the option that lets GPU drivers map
/// memory where it keeps a gap. From the AddressSanitizer wiki's list of flags.
pub const SANITIZER: (&str, &str, &str) = ("libasan.so", "ASAN_OPTIONS", "protect_shadow_gap=0");

/// The file's name without `lib` and without `.so` or `.dll` and what follows.
pub fn stem(library: &Path) -> String {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split_once(".so").or(name.split_once(".dll")).map_or(&*name, |(stem, _)| stem);
    name.strip_prefix("lib").unwrap_or(name).into()
}

/// Python's wheels add a hash to the name of the one that they bundle.
pub fn is_named_like_loader(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_ascii_lowercase();
    stem(name.as_ref()).split('-').next() == Some("opencl")
}

/// What the builds of one library for several architectures have in common.
pub fn family(library: &Path) -> String {
    stem(library).replace(|letter: char| letter.is_ascii_digit(), "")
}

pub fn driver_by_library(library: &Path) -> Option<&'static Driver> {
    DRIVERS
        .iter()
        .find(|driver| driver.libraries.iter().any(|known| stem(known.as_ref()) == stem(library)))
}

pub fn vendor(id: u16) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| vendor.id == id)
}
