//! What became of an entry, and the steps on the way there.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::{Platform, Variable, entry_file, os};
use core::fmt;
use ocl_loader_api::{ErrorCode, cl_uint};

/// The one outcome of an entry.
#[derive(Debug)]
pub enum Verdict {
    Loaded { platforms: usize, skipped: Vec<PlatformFault> },
    LayerLoaded { name: Option<String> },

    // Left out on purpose.
    Empty,
    Masked { by: PathBuf },
    Overridden { by: PathBuf },
    Deselected(Variable),
    Duplicate { of: PathBuf },

    // The file.
    Unreadable(os::Error),
    NotAFile,
    TooLarge,
    Utf16,

    // The library.
    LibraryNotAFile,
    Truncated,
    LoadFailed(String),
    IsLoader,
    NotADriver,
    NotALayer,

    // What the library answered.
    NoPlatform,
    DriverFailed(ErrorCode),
    Unusable(PlatformFault),
    LayerVersion(cl_uint),
    LayerFailed(ErrorCode),
}

/// Why one of a driver's platforms is skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlatformFault {
    Null,
    NoTable,
    HalfTagged,
    Icd2FunctionsMissing,
    Icd2Refused(ErrorCode),
    QueryFailed(ErrorCode),
    NoIcdExtension,
}

impl Verdict {
    /// Whether something is broken, as against working, turned off or without hardware.
    pub fn is_fault(&self) -> bool {
        use Verdict::*;
        !matches!(
            self,
            Loaded { .. }
                | LayerLoaded { .. }
                | Empty
                | Masked { .. }
                | Overridden { .. }
                | Deselected(_)
                | Duplicate { .. }
                | NoPlatform
        )
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Loaded { platforms, skipped } => {
                write!(
                    out,
                    "loaded, {platforms} platform{}",
                    if *platforms == 1 { "" } else { "s" }
                )?;
                skipped.iter().try_for_each(|fault| write!(out, "; skipped one that {fault}"))
            }
            Self::LayerLoaded { name } => {
                write!(out, "loaded, layer {}", name.as_deref().unwrap_or("without a name"))
            }
            Self::Empty => out.write_str("turned off: the file is empty or names no library"),
            Self::Masked { by } => write!(out, "masked by {}", by.display()),
            Self::Overridden { by } => write!(out, "overridden by {}", by.display()),
            Self::Deselected(variable) => write!(out, "deselected by {}", variable.name()),
            Self::Duplicate { of } => write!(out, "a duplicate of {}", of.display()),
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::NotAFile => out.write_str("not a regular file"),
            Self::TooLarge => {
                write!(out, "the file is larger than {} KiB", entry_file::SIZE_LIMIT / 1024)
            }
            Self::Utf16 => out.write_str("the file is saved as UTF-16; it must be UTF-8"),
            Self::LibraryNotAFile => out.write_str("the library is not a regular file"),
            Self::Truncated => out.write_str("the library is truncated"),
            Self::LoadFailed(error) => write!(out, "failed to load: {error}"),
            Self::IsLoader => out.write_str("the library is itself an OpenCL loader"),
            Self::NotADriver => {
                out.write_str("not an OpenCL driver: it has no clIcdGetPlatformIDsKHR")
            }
            Self::NotALayer => {
                out.write_str("not an OpenCL layer: it lacks clGetLayerInfo or clInitLayer")
            }
            Self::NoPlatform => out.write_str("the driver found no platform"),
            Self::DriverFailed(error) => write!(out, "the driver failed with {error}"),
            Self::Unusable(fault) => write!(out, "the driver's platform {fault}"),
            Self::LayerVersion(version) => {
                write!(out, "the layer has API version {version}, not 100")
            }
            Self::LayerFailed(error) => write!(out, "the layer failed with {error}"),
        }
    }
}

impl fmt::Display for PlatformFault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => out.write_str("is NULL"),
            Self::NoTable => out.write_str("has no dispatch table"),
            Self::HalfTagged => out.write_str("has only one of the two cl_khr_icd 2.0 tags"),
            Self::Icd2FunctionsMissing => {
                out.write_str("is tagged cl_khr_icd 2.0 but lacks its functions")
            }
            Self::Icd2Refused(error) => write!(out, "refused its dispatch table with {error}"),
            Self::QueryFailed(error) => write!(out, "answered clGetPlatformInfo with {error}"),
            Self::NoIcdExtension => out.write_str("does not list cl_khr_icd"),
        }
    }
}

/// A step that runs someone else's code, and so may crash or hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Loading,
    Starting,
    ListingDevices,
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Loading => "loading the library",
            Self::Starting => "starting",
            Self::ListingDevices => "listing devices",
        })
    }
}

/// Progress of start-up. Each event comes with the index of the entry that it is about.
pub enum Event<'a> {
    Begins(Stage),
    Found(&'static Platform),
    Concluded(&'a Verdict),
}
