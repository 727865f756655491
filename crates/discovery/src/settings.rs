//! The environment variables, read once.

#![forbid(unsafe_code)]

use crate::os;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

macro_rules! variables {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Variable { $($variant),* }

        impl Variable {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

variables! {
    Vendors "OCL_ICD_VENDORS"
    VendorPath "OPENCL_VENDOR_PATH"
    Filenames "OCL_ICD_FILENAMES"
    Select "OCL_ICD_DRIVERS_SELECT"
    Disable "OCL_ICD_DRIVERS_DISABLE"
    VisibleDevices "OCL_ICD_VISIBLE_DEVICES"
    PlatformSort "OCL_ICD_PLATFORM_SORT"
    DefaultPlatform "OCL_ICD_DEFAULT_PLATFORM"
    AssumeIcdExtension "OCL_ICD_ASSUME_ICD_EXTENSION"
    Layers "OPENCL_LAYERS"
    LayerPath "OPENCL_LAYER_PATH"
    LegacyTermination "OCL_ICD_FORCE_LEGACY_TERMINATION"
    DisableUnloading "OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING"
    Log "OCL_ICD_LOG"
    Debug "OCL_ICD_DEBUG"
    Trace "OCL_ICD_ENABLE_TRACE"
    ConfigHome "XDG_CONFIG_HOME"
    Home "HOME"
}

pub struct Settings {
    values: [Option<OsString>; Variable::ALL.len()],
    /// The loader's own file, whose place gives the prefix folder.
    pub loader: Option<PathBuf>,
}

impl Settings {
    /// A set-id or capability-raised process sees every variable as unset.
    pub fn from_environment(loader: Option<PathBuf>) -> Self {
        let trusted = !os::is_privileged();
        Self::new(loader, |variable| trusted.then(|| std::env::var_os(variable.name()))?)
    }

    pub fn new(loader: Option<PathBuf>, value_of: impl Fn(Variable) -> Option<OsString>) -> Self {
        let value = |index: usize| value_of(Variable::ALL[index]).filter(|value| !value.is_empty());
        Self { values: std::array::from_fn(value), loader }
    }

    pub fn get(&self, variable: Variable) -> Option<&OsStr> {
        self.values[variable as usize].as_deref()
    }

    pub fn is_set(&self, variable: Variable) -> bool {
        self.get(variable).is_some()
    }

    /// The value as a word or number, without surrounding blanks.
    pub fn word(&self, variable: Variable) -> Option<&str> {
        self.get(variable).map(|value| value.to_str().unwrap_or_default().trim_ascii())
    }

    pub fn is_true(&self, variable: Variable) -> bool {
        matches!(self.word(variable), Some("1" | "T" | "true" | "True"))
    }

    /// A colon list, in order and without its empty items.
    pub fn paths(&self, variable: Variable) -> Vec<PathBuf> {
        let Some(value) = self.get(variable) else { return Vec::new() };
        let paths = os::split_paths(value);
        // Other loaders take one path here, and that path may have a colon in it.
        if paths.len() > 1 && Path::new(value).exists() { vec![value.into()] } else { paths }
    }

    /// A comma list, in lower case and without its blank items.
    pub fn words(&self, variable: Variable) -> Vec<String> {
        let Some(value) = self.get(variable) else { return Vec::new() };
        let text = value.to_string_lossy().to_lowercase();
        text.split(',')
            .map(str::trim_ascii)
            .filter(|word| !word.is_empty())
            .map(Into::into)
            .collect()
    }

    /// The index of the default platform, or `None` if the variable is no index.
    pub fn default_platform(&self) -> Option<usize> {
        self.word(Variable::DefaultPlatform).map_or(Some(0), |index| index.parse().ok())
    }

    /// Whether the loader may ever close a library that it opened.
    pub fn may_close_libraries(&self) -> bool {
        !self.is_true(Variable::DisableUnloading) && !self.is_true(Variable::LegacyTermination)
    }
}
