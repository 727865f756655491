//! What the tool and its worker say to each other, as one line of JSON each.

use ocl_loader_capture::format::Device;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// Comes before each reply, among whatever drivers and kernels print.
pub const REPLY_MARK: &str = "\u{1}ocl-loader reply ";

#[derive(Serialize, Deserialize)]
pub enum Request {
    ListDevices,
    Run(RunRequest),
}

#[derive(Serialize, Deserialize)]
pub struct RunRequest {
    pub launch: OsString,
    /// Its index in the list.
    pub device: usize,
    pub variation: Option<Variation>,
    /// The folder for the memory after the run: a file for each item, named by its index.
    pub results: OsString,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// What the worker does from now on, such as "building".
    Step(String),
    Devices {
        devices: Vec<Device>,
        drivers_not_loaded: Vec<String>,
    },
    Ran {
        nanoseconds: Option<u64>,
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

/// Pads each buffer, and fills each [`Stretch`] with a byte.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Poison {
    pub outside: u8,
    pub unwritten: u8,
    /// One stretch of the memory with this index. All others get zeros.
    pub only: Option<(usize, Stretch)>,
}

impl Poison {
    pub fn byte_for(self, memory: usize, stretch: Stretch) -> u8 {
        let byte = if stretch == Stretch::Unwritten { self.unwritten } else { self.outside };
        if self.only.is_none_or(|only| only == (memory, stretch)) { byte } else { 0 }
    }
}
