//! Positions in a dispatch table.

use crate::*;
use core::ffi::CStr;

/// What chooses the driver that takes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routing {
    /// The first argument.
    Handle,
    /// The first argument, where NULL is the default platform.
    Platform,
    /// The first event of a list.
    Events,
    /// The `CL_CONTEXT_PLATFORM` property, or the first device of a list.
    Devices,
    /// The `CL_CONTEXT_PLATFORM` property, or the default platform.
    Properties,
    // The loader answers the rest itself.
    /// `clGetPlatformIDs`.
    Listing,
    /// `clGetExtensionFunctionAddress`, which asks the drivers whose suffix fits the name.
    LookUp,
    /// `clGetExtensionFunctionAddressForPlatform`.
    PlatformLookUp,
    /// `clUnloadCompiler`, which names no driver and just succeeds.
    Nothing,
}

/// The first word of a row of [`entry_points!`].
enum Origin {
    core,
    gl,
    ext,
    d3d,
}

macro_rules! slots {
    ($([$origin:ident $version:literal $routing:ident $key:tt] $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Slot { $($name),* }

        const ALL: &[Slot] = &[$(Slot::$name),*];

        /// One string, since a table of pointers would be relocated at every program's start.
        static NAMES: &str = concat!($(stringify!($name), "\0"),*);
        const NAME_SIZES: [usize; Slot::COUNT] = [$(stringify!($name).len() + 1),*];

        impl Slot {
            pub const fn routing(self) -> Routing {
                match self { $(Self::$name => Routing::$routing),* }
            }

            pub const fn parameter_count(self) -> usize {
                match self { $(Self::$name => <[&str]>::len(&[$(stringify!($parameter)),*])),* }
            }

            /// The ELF symbol version after `OPENCL_`, if the function is exported.
            pub const fn symbol_version(self) -> Option<&'static str> {
                let version = match self { $(Self::$name => $version),* };
                if version.is_empty() { None } else { Some(version) }
            }

            const fn origin(self) -> Origin {
                match self { $(Self::$name => Origin::$origin),* }
            }
        }
    };
}

entry_points!(slots);

static NAME_STARTS: [u16; Slot::COUNT] = {
    let mut starts = [0; Slot::COUNT];
    let mut index = 1;
    while index < Slot::COUNT {
        starts[index] = starts[index - 1] + NAME_SIZES[index - 1] as u16;
        index += 1;
    }
    starts
};

impl Slot {
    pub const COUNT: usize = ALL.len();

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        ALL.iter().copied()
    }

    pub const fn is_direct3d(self) -> bool {
        matches!(self.origin(), Origin::d3d)
    }

    /// Whether programs find the function by name, as an extension.
    pub const fn is_extension(self) -> bool {
        !matches!(self.origin(), Origin::core)
    }

    pub const fn is_exported_everywhere(self) -> bool {
        matches!(self.origin(), Origin::core | Origin::gl)
    }

    pub fn named(name: &CStr) -> Option<Self> {
        Self::all().find(|slot| slot.c_name() == name)
    }

    pub fn c_name(self) -> &'static CStr {
        let rest = NAMES.as_bytes().get(NAME_STARTS[self as usize].into()..);
        CStr::from_bytes_until_nul(rest.unwrap_or_default()).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        self.c_name().to_str().unwrap_or_default()
    }

    /// The last slot in the table of a platform that reports this OpenCL version.
    pub fn last_promised_by(version: (u32, u32)) -> Self {
        match version {
            (0, _) | (1, 0) => Self::clGetExtensionFunctionAddress,
            (1, 1) => Self::clEnqueueCopyBufferRect,
            (1, _) => Self::clGetExtensionFunctionAddressForPlatform,
            (2, 0) => Self::clSetKernelExecInfo,
            (2, 1) => Self::clSetDefaultDeviceCommandQueue,
            (2, _) => Self::clSetProgramSpecializationConstant,
            (3, 0) => Self::clSetContextDestructorCallback,
            _ => Self::clGetKernelSuggestedLocalWorkSize,
        }
    }
}
