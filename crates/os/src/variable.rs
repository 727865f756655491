//! The names of the environment variables.

#![forbid(unsafe_code)]

use core::ffi::CStr;

macro_rules! variables {
    ($($variant:ident = $name:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Variable { $($variant),* }

        impl Variable {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn c_name(self) -> &'static CStr {
                match self { $(Self::$variant => $name),* }
            }

            pub fn name(self) -> &'static str {
                self.c_name().to_str().unwrap_or_default()
            }
        }
    };
}

variables! {
    Vendors = c"OCL_ICD_VENDORS",
    VendorPath = c"OPENCL_VENDOR_PATH",
    Filenames = c"OCL_ICD_FILENAMES",
    Select = c"OCL_ICD_DRIVERS_SELECT",
    Disable = c"OCL_ICD_DRIVERS_DISABLE",
    VisibleDevices = c"OCL_ICD_VISIBLE_DEVICES",
    Inherit = c"OCL_ICD_INHERIT_DRIVERS",
    PlatformSort = c"OCL_ICD_PLATFORM_SORT",
    DefaultPlatform = c"OCL_ICD_DEFAULT_PLATFORM",
    AssumeIcdExtension = c"OCL_ICD_ASSUME_ICD_EXTENSION",
    Layers = c"OPENCL_LAYERS",
    LayerPath = c"OPENCL_LAYER_PATH",
    LegacyTermination = c"OCL_ICD_FORCE_LEGACY_TERMINATION",
    DisableUnloading = c"OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING",
    Log = c"OCL_ICD_LOG",
    Debug = c"OCL_ICD_DEBUG",
    Trace = c"OCL_ICD_ENABLE_TRACE",
    ConfigHome = crate::native::CONFIG_HOME,
    Home = c"HOME",
}

/// The tool sets it for its inspection layer, which starts only then.
pub const INSPECTION_VARIABLE: &CStr = c"OCL_LOADER_INSPECT";
