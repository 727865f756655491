//! The fixed words for what the tool finds. docs/doctor.md lists them.

use ocl_loader_discovery::Verdict as Concluded;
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
    ProgramEnded,
    ProgramFailed,
}

impl Verdict {
    /// Whether the driver started, and gave no device.
    pub fn is_idle(self) -> bool {
        matches!(self, Self::NoPlatform | Self::NoDevice | Self::DriverError)
    }
}

impl From<&Concluded> for Verdict {
    fn from(concluded: &Concluded) -> Self {
        match concluded {
            Concluded::Loaded { skipped, .. } if !skipped.is_empty() => Self::PartlyLoaded,
            Concluded::Loaded { .. } | Concluded::LayerLoaded { .. } => Self::Loaded,
            Concluded::Omitted(Omission::TurnedOff) => Self::TurnedOff,
            Concluded::Omitted(Omission::Masked { .. }) => Self::Masked,
            Concluded::Omitted(Omission::Overridden { .. }) => Self::Overridden,
            Concluded::Omitted(Omission::Broken(Defect::Unreadable(_))) => Self::Unreadable,
            Concluded::Omitted(Omission::Broken(_)) => Self::BadFile,
            Concluded::Deselected(_) | Concluded::NotChosen => Self::Deselected,
            Concluded::Duplicate { .. } => Self::Duplicate,
            Concluded::LoadFailed(LoadError::Refused(_)) => Self::LoadFailed,
            Concluded::LoadFailed(_) => Self::BadLibrary,
            Concluded::IsLoader => Self::IsLoader,
            Concluded::NotADriver => Self::NotADriver,
            Concluded::NotALayer => Self::NotALayer,
            Concluded::NoPlatform => Self::NoPlatform,
            Concluded::DriverFailed(_) => Self::DriverError,
            Concluded::Unusable(_) => Self::BadPlatform,
            Concluded::LayerVersion(_) | Concluded::LayerFailed(_) => Self::LayerError,
        }
    }
}
