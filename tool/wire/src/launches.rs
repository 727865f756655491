//! What the tool asks of the layer about launches and builds, and what the layer tells of them.
//!
//! These settings can come with any [`Mode`](crate::Mode), so each has an environment variable of
//! its own.

use ocl_loader_capture::types::StatedType;
use ocl_loader_model::Site;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::ops::Range;
use std::process::Command;
use std::time::Duration;

/// Something that is passed to a program, and so to all that it starts.
pub trait Passed: Serialize + DeserializeOwned {
    const VARIABLE: &str;

    fn pass_to(&self, command: &mut Command) {
        command.env(Self::VARIABLE, serde_json::to_string(self).unwrap_or_default());
    }

    fn of(command: &Command) -> Option<Self> {
        let (_, value) = command.get_envs().find(|(name, _)| *name == Self::VARIABLE)?;
        serde_json::from_str(value?.to_str()?).ok()
    }

    /// What was passed to this process.
    fn passed() -> Option<Self> {
        serde_json::from_str(&std::env::var(Self::VARIABLE).ok()?).ok()
    }
}

/// Which of a kernel's launches are taken. They count from 1.
#[derive(Clone, Serialize, Deserialize)]
pub enum Selection {
    Numbers(Vec<u64>),
    /// 1, 2, 4, 16, 64 and so on.
    Sample,
    /// Those, and the first with each of [`MOST_VARIANTS`] combinations of sizes and site.
    Varied,
    Every,
}

pub const MOST_VARIANTS: usize = 16;

impl Selection {
    /// Whether a launch is taken for its number alone.
    #[inline]
    pub fn has(&self, number: u64) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.contains(&number),
            Self::Sample | Self::Varied => {
                number == 2 || (number.is_power_of_two() && number.ilog2() % 2 == 0)
            }
            Self::Every => true,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct CaptureSettings {
    /// Each launch gets a folder inside this one.
    pub folder: OsString,
    /// An empty list stands for all.
    pub kernels: Vec<String>,
    /// The launches that are left in the folder.
    pub kept: Selection,
    /// Whether those need their memory from after the launch too.
    pub keeps_results: bool,
    /// Whether the folders are the user's to keep. Then each has a reproducer, and a build that fails
    /// gets one too.
    pub is_for_user: bool,
    /// Whether the tool is told who uses the bytes that a launch may have left unwritten.
    pub follows_unwritten: bool,
    /// Whether every launch is looked at for a new NaN or infinity.
    pub finds_nan: bool,
    /// From `--type`.
    pub types: Vec<StatedType>,
    /// In bytes, for all processes together.
    pub limit: u64,
    /// How long a call may be held up by a wait for the device.
    pub patience: Duration,
}

impl CaptureSettings {
    pub fn needs_results(&self) -> bool {
        self.keeps_results || self.finds_nan
    }
}

impl Passed for CaptureSettings {
    const VARIABLE: &str = "OCL_LOADER_CAPTURE";
}

/// Changes to the program's builds.
#[derive(Serialize, Deserialize)]
pub struct Amendments {
    /// A capture with edited sources.
    pub replace: Option<OsString>,
    pub build_options: Option<String>,
}

impl Passed for Amendments {
    const VARIABLE: &str = "OCL_LOADER_AMEND";
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Amended {
    /// An edit has replaced the source with this digest.
    Source(String),
    /// A build of source or IL has got the options.
    Options,
    /// The program has loaded a binary, which neither can change.
    Binary,
}

/// A launch that was to be saved.
#[derive(Serialize, Deserialize)]
pub struct Captured {
    /// `None` for a build.
    pub kernel: Option<String>,
    pub number: u64,
    pub site: Site,
    /// Its folder, which is yet to be filled. Or else why it has none.
    pub folder: Result<OsString, String>,
}

/// An item of memory in the folder of a launch.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedMemory {
    pub folder: OsString,
    pub index: usize,
}

/// Bytes that are used, and that nothing has written unless an earlier launch has.
#[derive(Serialize, Deserialize)]
pub struct UnwrittenUse {
    /// `None` if there was no such launch.
    pub earlier: Option<SavedMemory>,
    /// Counted in that memory, or else from the first byte that is read.
    pub ranges: Vec<Range<u64>>,
    pub reader: Reader,
}

#[derive(Serialize, Deserialize)]
pub enum Reader {
    /// The bytes lie `shift` further on in this memory.
    Launch {
        memory: SavedMemory,
        shift: i64,
    },
    Host {
        site: Site,
    },
}
