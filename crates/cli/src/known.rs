//! The well-known drivers.

use std::path::Path;

pub const NVIDIA: u16 = 0x10DE;
pub const AMD: u16 = 0x1002;
pub const INTEL: u16 = 0x8086;

pub struct Known {
    /// Of its usual `.icd` file.
    pub name: &'static str,
    pub library: &'static str,
    pub needs: Option<Needs>,
}

pub struct Needs {
    pub hardware: &'static str,
    /// The PCI vendor, where only one will do.
    pub vendor: Option<u16>,
    /// Patterns of the device files that it opens.
    pub files: &'static [&'static str],
    /// The driver's own variable for hiding devices.
    pub filter: Option<&'static str>,
}

const RENDER: &str = "/dev/dri/renderD*";

const fn gpu(vendor: u16, hardware: &'static str, files: &'static [&'static str]) -> Needs {
    Needs { hardware, vendor: Some(vendor), files, filter: None }
}

const CUDA: Needs = Needs {
    filter: Some("CUDA_VISIBLE_DEVICES"),
    ..gpu(NVIDIA, "NVIDIA GPU", &["/dev/nvidiactl", "/dev/nvidia-uvm"])
};
const ROCM: Needs =
    Needs { filter: Some("ROCR_VISIBLE_DEVICES"), ..gpu(AMD, "AMD GPU", &["/dev/kfd", RENDER]) };
const ANY_GPU: Needs = Needs { hardware: "GPU", vendor: None, files: &[RENDER], filter: None };

#[rustfmt::skip]
pub const DRIVERS: [Known; 8] = [
    Known { name: "nvidia",    library: "libnvidia-opencl.so.1", needs: Some(CUDA) },
    Known { name: "amdocl64",  library: "libamdocl64.so",        needs: Some(ROCM) },
    Known { name: "intel",     library: "libigdrcl.so",          needs: Some(gpu(INTEL, "Intel GPU", &[RENDER])) },
    Known { name: "mesa",      library: "libMesaOpenCL.so.1",    needs: Some(gpu(AMD, "AMD GPU", &[RENDER])) },
    Known { name: "rusticl",   library: "libRusticlOpenCL.so.1", needs: Some(ANY_GPU) },
    Known { name: "intel-cpu", library: "libintelocl.so",        needs: None },
    Known { name: "pocl",      library: "libpocl.so.2",          needs: None },
    Known { name: "oclgrind",  library: "liboclgrind-rt-icd.so", needs: None },
];

/// The file's name without `lib` and without `.so` and what follows.
pub fn stem(library: &Path) -> String {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split_once(".so").map_or(&*name, |(stem, _)| stem);
    name.strip_prefix("lib").unwrap_or(name).into()
}

pub fn by_library(library: &Path) -> Option<&'static Known> {
    DRIVERS.iter().find(|known| stem(known.library.as_ref()) == stem(library))
}
