//! The tool on Windows. `make windows-test` runs this under Wine.

#![cfg(windows)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod doctor;
mod endings;
#[path = "../system/extensions.rs"]
mod extensions;
#[allow(dead_code, unused_imports)]
#[path = "../../../tests/windows/prelude.rs"]
mod loader_prelude;
mod quoting;
mod redirection;
mod replay;
mod tool;

mod prelude {
    pub use crate::loader_prelude::*;
    pub use serde_json::Value;

    /// A loader that is not ours, and finds no driver: it reads a key that does not exist.
    pub fn old_loader(bed: &Bed, name: &str) {
        let loader = bed.copy(name, built::our_loader());
        bed.patch(&loader, r"SOFTWARE\Khronos\OpenCL\Vendors", r"SOFTWARE\Chronos");
        bed.patch(&loader, "ocl-loader\0", "old");
    }
}
