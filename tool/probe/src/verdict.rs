//! The verdicts: the fixed words that classify each finding. docs/doctor.md lists them.

use ocl_loader_discovery::LoadStatus;
use ocl_loader_os::{Defect, LoadError, Omission};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Loaded,
    PartlyLoaded,

    // Folders, files, keys and variables.
    NoFolder,
    NoEntries,
    UnreadableFolder,
    UntrustedFolder,
    Unreadable,
    BadFile,
    BadValue,
    IgnoredVariable,
    Mistyped,
    Misnamed,

    // Left out on purpose.
    TurnedOff,
    Masked,
    Overridden,
    Deselected,
    Duplicate,

    // The library.
    DeadPath,
    NotOnSearchPath,
    UnreadableLibrary,
    MissingDependency,
    MissingVersion,
    MissingSymbol,
    OtherArchitecture,
    BadLibrary,
    LoadFailed,
    NotADriver,
    NotALayer,
    IsLoader,

    // What it does.
    DriverError,
    LayerError,
    BadPlatform,
    NoPlatform,
    NoDevice,
    Crash,
    Hang,
    Clash,
    KernelFailed,
    SamePlatform,

    // Why it has no device.
    NoHardware,
    NoDeviceFile,
    NoAccess,
    NotEnabled,
    VersionMismatch,
    NoCacheFolder,
    KernelModule,
    Unsupported,

    // The machine.
    Unregistered,
    NoDriver,
    UnusedGpu,
    DeviceProblem,
    Surroundings,
    NothingUsable,

    // Choices.
    DevicesHidden,
    NoDefaultPlatform,
    Choice,
    BadChoice,
    RequiredMissing,

    // The loader that programs get.
    Ours,
    OtherLoader,
    ShadowingLoader,
    NoLoader,
    LoaderFails,
    NotSeen,
    StillLoaded,

    // One program.
    NotTried,
    NotWatched,
    NoGpu,
    ProgramEnded,
    ProgramFailed,
}

impl Verdict {
    /// Whether the driver started, and gave no device.
    pub fn means_no_device(self) -> bool {
        matches!(self, Self::NoPlatform | Self::NoDevice | Self::DriverError)
    }
}

impl From<&LoadStatus> for Verdict {
    fn from(status: &LoadStatus) -> Self {
        match status {
            LoadStatus::Loaded { skipped, .. } if !skipped.is_empty() => Self::PartlyLoaded,
            LoadStatus::Loaded { .. } | LoadStatus::LayerLoaded { .. } => Self::Loaded,
            LoadStatus::Omitted(Omission::TurnedOff) => Self::TurnedOff,
            LoadStatus::Omitted(Omission::Masked { .. }) => Self::Masked,
            LoadStatus::Omitted(Omission::Overridden { .. }) => Self::Overridden,
            LoadStatus::Omitted(Omission::Broken(Defect::Unreadable(_))) => Self::Unreadable,
            LoadStatus::Omitted(Omission::Broken(_)) => Self::BadFile,
            LoadStatus::Deselected(_) | LoadStatus::NotChosen => Self::Deselected,
            LoadStatus::Duplicate { .. } => Self::Duplicate,
            LoadStatus::LoadFailed(LoadError::Refused(_)) => Self::LoadFailed,
            LoadStatus::LoadFailed(_) => Self::BadLibrary,
            LoadStatus::IsLoader => Self::IsLoader,
            LoadStatus::NotADriver => Self::NotADriver,
            LoadStatus::NotALayer => Self::NotALayer,
            LoadStatus::NoPlatform => Self::NoPlatform,
            LoadStatus::DriverFailed(_) => Self::DriverError,
            LoadStatus::Unusable(_) => Self::BadPlatform,
            LoadStatus::LayerVersion(_) | LoadStatus::LayerFailed(_) => Self::LayerError,
        }
    }
}
