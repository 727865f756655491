//! The library with real drivers, programs and tools. `make test` installs them and runs this.

#![allow(clippy::undocumented_unsafe_blocks)]

mod clients;
mod headers;
mod privileges;
mod real_drivers;
mod valgrind;

mod prelude {
    pub use harness::*;
    pub use ocl_loader_api::*;
    pub use std::path::{Path, PathBuf};

    pub const POCL: &str = "libpocl.so.2";
    pub const DEBIAN_DRIVERS: [&str; 4] = [
        POCL,
        "libRusticlOpenCL.so.1",
        "libMesaOpenCL.so.1",
        "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    ];

    /// Debian's build, as `scripts/fetch-peers` unpacks it.
    pub fn ocl_icd() -> PathBuf {
        let path = built::source_root().join("build/peers/debian/libOpenCL.so.1");
        assert!(path.exists(), "run `make test`, which fetches {}", path.display());
        path
    }

    /// A bed in which Mesa's drivers have a software device.
    pub fn real_bed(loader: &Path, drivers: &[&str]) -> Bed {
        let mut bed = Bed::with_loader(loader);
        bed.timeout_seconds = 300;
        bed.set("RUSTICL_ENABLE", "llvmpipe").set("LP_CL", "1");
        for (index, driver) in drivers.iter().enumerate() {
            bed.register(&index.to_string(), driver);
        }
        bed
    }
}
