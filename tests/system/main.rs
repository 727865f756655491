//! The library with real drivers, programs and tools. `make test` installs them and runs this.

#![cfg(unix)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod clients;
mod headers;
mod install;
mod linking;
mod privileges;
mod real_drivers;
mod valgrind;

mod prelude {
    pub use harness::built::{DEBIAN_DRIVERS, POCL, ocl_icd};
    pub use harness::*;
    pub use ocl_loader_api::*;
    pub use std::path::Path;
}
