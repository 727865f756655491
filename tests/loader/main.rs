//! The built library, loaded as programs load it, with fake drivers and layers.
//! Needs no OpenCL on the machine. On Windows, `tests/windows` stands in for what is only for Unix.

#![allow(clippy::undocumented_unsafe_blocks)]

#[cfg(unix)]
mod bad_entries;
mod device_filter;
mod drivers;
#[cfg(unix)]
mod entry_files;
#[cfg(unix)]
mod exports;
mod extensions;
mod first_call;
#[cfg(unix)]
mod folders;
mod forwarding;
#[cfg(target_arch = "x86_64")]
mod instructions;
mod layers;
mod lifetime;
mod log;
#[cfg(unix)]
mod order;
mod routing;
mod scale;
mod selection;
mod selectors;
mod stored_choices;
mod tables;
#[cfg(unix)]
mod variables;

mod prelude {
    pub use harness::*;
    pub use ocl_loader_api::*;
    pub use std::ptr::{null, null_mut};
}
