//! The well-known OpenCL drivers: where they are, and what they need.

use super::{AMD, INTEL, NVIDIA, XILINX, stem};
use std::path::Path;

pub struct Driver {
    /// The name of its usual `.icd` file, without the ending.
    pub name: &'static str,
    /// The file names of its library, the usual one first.
    pub libraries: &'static [&'static str],
    /// Where it and its helpers are installed, off the dynamic linker's search path.
    pub folders: &'static [&'static str],
    pub needs: Needs,
    /// The files that it opens, the one that proves the hardware first.
    pub device_files: &'static [DeviceFile],
    /// Its own variables that can hide devices.
    pub filters: &'static [&'static str],
    /// Settings that make it show a device that it otherwise leaves out. The doctor tries them.
    pub workarounds: &'static [Workaround],
    /// Whether it can reach a GPU through WSL's device file.
    pub works_on_wsl: bool,
    /// The variable for a folder that it cannot do without.
    pub cache_variable: Option<&'static str>,
    /// The variable and value that turn its cache of compiled kernels off.
    pub fresh_build: Option<(&'static str, &'static str)>,
    /// The file with the kernel module's version. The library's real name must end with that.
    pub module_version: Option<&'static str>,
    /// The libraries that it opens to build a kernel, by the start of their names.
    pub compilers: &'static [&'static str],
    /// The GPUs that need this driver in place of the vendor's usual one, by the high byte of
    /// their PCI device ids.
    pub models: &'static [u8],
    /// Whether its device calls itself a GPU, though it is software.
    pub is_simulator: bool,
    /// Offered where its hardware is there and nothing else explains the lack of a device.
    pub advice: Option<&'static str>,
}

pub struct Workaround {
    pub variables: &'static [(&'static str, &'static str)],
    /// It is tried only if the kernel lists an AMD GPU of this family, given as its
    /// `gfx_target_version` without the last two digits.
    pub gfx_family: Option<u32>,
    pub reason: &'static str,
}

const OTHER_CHIP: &str =
    "ROCm does not support this chip, but can treat it as another of its family";

/// The hardware without which a driver has no device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// A PCI device of this vendor.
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

const DEFAULTS: Driver = Driver {
    name: "",
    libraries: &[],
    folders: &[],
    needs: Needs::Nothing,
    device_files: &[],
    filters: &[],
    workarounds: &[],
    works_on_wsl: false,
    cache_variable: None,
    fresh_build: None,
    module_version: None,
    compilers: &[],
    models: &[],
    is_simulator: false,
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
    // github.com/intel/compute-runtime/issues/710 and 716.
    workarounds: &[Workaround {
        variables: &[("NEOReadDebugKeys", "1"), ("OverrideGpuAddressSpace", "48")],
        gfx_family: None,
        reason: "releases from before spring 2024 fail on Linux 6.8 and later; a newer one needs no variable",
    }],
    works_on_wsl: true,
    ..DEFAULTS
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
            // The GPU Operator's driver container, as its validator's find.go searches it.
            "/run/nvidia/driver/usr/lib64",
            "/run/nvidia/driver/usr/lib/*-linux-*",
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
        ..DEFAULTS
    },
    // ROCm's clr: rocclr/utils/flags.hpp and rocclr/device/comgrctx.cpp. The layout from release
    // 7.13 on is in TheRock's core/artifact-core-ocl.toml.
    Driver {
        name: "amdocl64",
        libraries: &["libamdocl64.so", "libamdocl64.so.2", "libamdocl32.so"],
        folders: &[
            "/opt/rocm*/lib",
            "/opt/rocm*/lib/opencl",
            "/opt/rocm*/core*/lib",
            "/opt/rocm*/core*/lib/opencl",
            "/opt/rocm*/opencl/lib",
            "/opt/rocm*/opencl/lib/x86_64",
            "/opt/amdgpu*/lib*",
            "/opt/amdgpu*/lib/*-linux-*",
        ],
        needs: Needs::Pci(AMD),
        device_files: &[file("/dev/kfd", "modprobe amdgpu"), RENDER],
        filters: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HSA_OVERRIDE_GFX_VERSION"],
        // ROCm's issues 1864 and 3065. An override from another family would list the GPU too,
        // and then give it code that it cannot run.
        workarounds: &[
            Workaround {
                variables: &[("ROC_ENABLE_PRE_VEGA", "1")],
                gfx_family: None,
                reason: "ROCm leaves out GPUs older than Vega unless it is asked",
            },
            Workaround {
                variables: &[("HSA_OVERRIDE_GFX_VERSION", "10.3.0")],
                gfx_family: Some(1003),
                reason: OTHER_CHIP,
            },
            Workaround {
                variables: &[("HSA_OVERRIDE_GFX_VERSION", "11.0.0")],
                gfx_family: Some(1100),
                reason: OTHER_CHIP,
            },
        ],
        works_on_wsl: true,
        compilers: &["libamd_comgr"],
        advice: Some(
            "ROCm supports only some of AMD's GPUs; Mesa's rusticl is a driver for others",
        ),
        ..DEFAULTS
    },
    // compute-runtime: LEGACY_PLATFORMS.md, and devices_base.inl before and after release 24.35.
    Driver { name: "intel", libraries: &["libigdrcl.so"], ..INTEL_GPU },
    Driver {
        name: "intel-legacy1",
        libraries: &["libigdrcl_legacy1.so"],
        models: &[0x16, 0x19, 0x1A, 0x31, 0x3E, 0x45, 0x4E, 0x59, 0x5A, 0x87, 0x8A, 0x9B],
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
        ..DEFAULTS
    },
    Driver {
        name: "rusticl",
        libraries: &["libRusticlOpenCL.so.1"],
        needs: Needs::Gallium,
        device_files: &[RENDER],
        ..DEFAULTS
    },
    // Rockchip's libmali packages.
    Driver {
        name: "mali",
        libraries: &["libMaliOpenCL.so.1", "libmali.so.1"],
        folders: &["/usr/lib/*-linux-*/mali"],
        needs: Needs::Embedded("Arm Mali GPU"),
        device_files: &[DeviceFile { pattern: "/dev/mali*", made_by: None }],
        ..DEFAULTS
    },
    // Qualcomm's qcom-adreno packages.
    Driver {
        name: "adreno",
        libraries: &["libOpenCL_adreno.so.1"],
        needs: Needs::Embedded("Qualcomm Adreno GPU"),
        device_files: &[DeviceFile { pattern: "/dev/kgsl-3d*", made_by: None }],
        ..DEFAULTS
    },
    // clvk's README. Its library has a loader's name, so only its platform's name tells.
    Driver {
        name: "clvk",
        advice: Some("clvk shows Vulkan's devices; `vulkaninfo --summary` lists those"),
        ..DEFAULTS
    },
    // XRT's src/CMake/icd.cmake and src/runtime_src/core/common/module_loader.cpp.
    Driver {
        name: "xilinx",
        libraries: &["libxilinxopencl.so", "libxilinxopencl.so.2"],
        folders: &["/opt/xilinx/xrt/lib*"],
        needs: Needs::Pci(XILINX),
        advice: Some("older releases of XRT need XILINX_XRT, which /opt/xilinx/xrt/setup.sh sets"),
        ..DEFAULTS
    },
    // The Dockerfiles of intel/oneapi-containers, and intel/llvm's GetStartedGuide.md.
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
            "/opt/intel/oneapi/20*/lib",
            "/opt/intel/oneapi/lib",
            "/opt/intel/oneapi/lib/intel64",
            "/opt/intel/oclcpuexp*/x64",
        ],
        ..DEFAULTS
    },
    // PoCL's doc/sphinx/source/using.rst and lib/CL/pocl_cache.c.
    Driver {
        name: "pocl",
        libraries: &["libpocl.so.2"],
        filters: &["POCL_DEVICES"],
        cache_variable: Some("POCL_CACHE_DIR"),
        fresh_build: Some(("POCL_KERNEL_CACHE", "0")),
        ..DEFAULTS
    },
    Driver {
        name: "oclgrind",
        libraries: &["liboclgrind-rt-icd.so"],
        folders: &["/usr/lib*/oclgrind"],
        is_simulator: true,
        ..DEFAULTS
    },
];

/// Variables that name a prefix with drivers in it, which may be anywhere. Intel's wheel
/// intel-opencl-rt puts its driver into a Python environment, where no loader looks.
pub const PREFIX_VARIABLES: [&str; 4] = ["CONDA_PREFIX", "ROCM_PATH", "VIRTUAL_ENV", "XILINX_XRT"];
/// Where such a prefix keeps them.
pub const PREFIX_FOLDERS: [&str; 4] = ["lib", "lib64", "lib/opencl", "lib/intel-ocl-cpu"];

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

pub fn driver_by_library(library: &Path) -> Option<&'static Driver> {
    DRIVERS
        .iter()
        .find(|driver| driver.libraries.iter().any(|known| stem(known.as_ref()) == stem(library)))
}

pub fn is_simulator(library: &Path) -> bool {
    driver_by_library(library).is_some_and(|driver| driver.is_simulator)
}
