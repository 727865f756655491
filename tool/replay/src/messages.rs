//! What the tool and its worker say to each other, as one line of JSON each.

use ocl_loader_capture::format::{Device, Launch};
use ocl_loader_instrument::protocol::Log;
use ocl_loader_instrument::{Object, Parameter, Traits, Variant};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::ops::Range;

/// Comes before each reply, among whatever drivers and kernels print.
pub const REPLY_MARK: &str = "\u{1}ocl-loader reply ";

#[derive(Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    /// Has clang read the kernel's source.
    Inspect(Box<Subject>),
    Run(Box<RunRequest>),
}

/// A launch and a device.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub folder: OsString,
    /// It may differ from the description in the folder.
    pub launch: Launch,
    /// Its index in the list.
    pub device: usize,
}

#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    pub subject: Subject,
    pub variation: Option<Variation>,
    /// `None` runs the kernel as it is.
    pub checks: Option<Checks>,
    /// The indices of the memory that is wanted after the run.
    pub wanted: Vec<usize>,
    /// The folder for that: a file for each item, named by its index.
    pub results: OsString,
}

/// How a kernel that checks itself is run.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Checks {
    pub variant: Variant,
    pub tracks_races: bool,
    /// Whether the work-items swap their ids, the last with the first.
    pub is_mirrored: bool,
}

/// What a kernel that checks itself has found.
#[derive(Default, Serialize, Deserialize)]
pub struct Checkup {
    pub log: Log,
    /// How many work-groups had room in the table of races.
    pub tracked_groups: u64,
}

/// What clang tells of a kernel.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inspection {
    pub parameters: Vec<Parameter>,
    /// Or else why the kernel cannot be made to check itself.
    pub checks: Result<(Traits, Vec<Object>), String>,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// What the worker does from now on, such as "building".
    Step(String),
    Devices {
        devices: Vec<Device>,
        drivers_not_loaded: Vec<String>,
    },
    Inspected(Inspection),
    Ran {
        nanoseconds: Option<u64>,
        checkup: Box<Checkup>,
    },
    Failed {
        reason: String,
        log: Option<String>,
    },
}

/// A change to a launch, to learn what its results depend on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Variation {
    Poison(Poison),
    /// Each sampler takes the nearest pixel.
    Unfiltered,
}

/// Bytes of some memory that no kernel may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stretch {
    BeforeStart,
    PastEnd,
    Unwritten,
}

/// Where a result may have come from, and must not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// In the memory with this index.
    Memory(usize, Stretch),
    /// The unwritten bytes of a checked kernel's objects, from one number until before another.
    Objects(u32, u32),
}

/// Fills each [`Origin`] with a byte. For a kernel that does not check itself, it pads each buffer.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Poison {
    pub outside: u8,
    pub unwritten: u8,
    /// All others get zeros.
    pub only: Option<Origin>,
}

impl Poison {
    pub fn byte_for(self, memory: usize, stretch: Stretch) -> u8 {
        let byte = if stretch == Stretch::Unwritten { self.unwritten } else { self.outside };
        if self.only.is_none_or(|only| only == Origin::Memory(memory, stretch)) { byte } else { 0 }
    }

    /// The objects that get the byte for unwritten memory.
    pub fn objects(self) -> Range<u32> {
        match self.only {
            None => 0..u32::MAX,
            Some(Origin::Objects(first, end)) => first..end,
            Some(Origin::Memory(..)) => 0..0,
        }
    }
}
