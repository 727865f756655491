//! The contents of the notices that only `profile` gets.

use ocl_loader_model::Site;
use serde::{Deserialize, Serialize};

/// A call that builds, compiles or links.
#[derive(Serialize, Deserialize)]
pub struct Build {
    /// A hash of the content and the options.
    pub program: u64,
    /// A hash of the source, the IL or the binary.
    pub content: u64,
    pub options: String,
    /// Also depends on the devices. 0 if the build has failed, or may not have ended.
    pub digest: u64,
    pub kernels: String,
    pub site: Site,
    pub nanoseconds: u64,
}

/// What many launches have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Launch {
    /// The kernel's `NameId`.
    pub name: u32,
    /// Its [`Build::program`], or 0.
    pub program: u64,
    pub sizes: Option<WorkSizes>,
}

/// Each size is 0 in the dimensions that the launch does not have.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorkSizes {
    pub global: [u64; 3],
    /// All 0 if the driver chooses.
    pub local: [u64; 3],
}
