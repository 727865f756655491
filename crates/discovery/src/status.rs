//! What became of an entry, and the steps on the way there.

#![forbid(unsafe_code)]

use core::fmt;
use ocl_loader_api::{ErrorCode, cl_uint};
use ocl_loader_os::prelude::*;
use ocl_loader_os::{LoadError, Omission, Variable};

/// The one outcome of an entry.
#[derive(Debug)]
pub enum LoadStatus {
    Loaded { platforms: usize, skipped: Vec<PlatformFault> },
    LayerLoaded { name: Option<String> },

    // Never opened.
    Omitted(Omission),
    Deselected(Variable),
    NotChosen,

    // The library.
    LoadFailed(LoadError),
    Duplicate { of: PathBuf },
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

impl LoadStatus {
    /// Whether something is broken, as against working, turned off or without hardware.
    pub fn is_fault(&self) -> bool {
        match self {
            Self::Omitted(omission) => matches!(omission, Omission::Broken(_)),
            Self::Loaded { .. } | Self::LayerLoaded { .. } | Self::NoPlatform => false,
            Self::Deselected(_) | Self::NotChosen | Self::Duplicate { .. } => false,
            _ => true,
        }
    }
}

impl fmt::Display for LoadStatus {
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
            Self::Omitted(omission) => omission.fmt(out),
            Self::Deselected(variable) => write!(out, "deselected by {}", variable.name()),
            Self::NotChosen => {
                out.write_str("not loaded: the choice of devices names other drivers")
            }
            Self::Duplicate { of } => write!(out, "a duplicate of {}", of.display()),
            Self::LoadFailed(error) => error.fmt(out),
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
