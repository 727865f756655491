//! Positions in a dispatch table.

use crate::*;
use core::ffi::CStr;

macro_rules! slots {
    ($([$origin:ident $version:literal $routing:ident] $name:ident $parameters:tt -> $result:ty;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Slot { $($name),* }

        const ALL: &[Slot] = &[$(Slot::$name),*];

        /// One string, since a table of pointers would be relocated at every program's start.
        static NAMES: &str = concat!($(stringify!($name), "\0"),*);
        const NAME_SIZES: [usize; Slot::COUNT] = [$(stringify!($name).len() + 1),*];

        impl Slot {
            /// The ELF symbol version after `OPENCL_`, if the function is exported.
            pub fn symbol_version(self) -> Option<&'static str> {
                Some([$($version),*][self as usize]).filter(|version| !version.is_empty())
            }

            /// The extension function of this name, if it has a slot.
            #[inline]
            pub fn of_extension(name: &[u8]) -> Option<Self> {
                $(if slots!(@is_extension $origin) && name == stringify!($name).as_bytes() {
                    return Some(Self::$name);
                })*
                None
            }
        }
    };
    (@is_extension ext) => { true };
    (@is_extension core) => { false };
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
