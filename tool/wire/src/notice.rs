//! The records that are rare enough to be JSON.

use crate::{Build, Launch};
use ocl_loader_model::Site;
use ocl_loader_model::finding::Finding;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// The file name of the process's program.
    Program(String),
    /// The [test runner](crate::test_runner) that has started the process.
    TestRunner(u32),
    /// The name with the next `NameId`.
    KernelName(String),
    /// The stack with the next [`Site`], innermost frame first.
    Site(Vec<Frame>),
    /// Sent before the first command of a queue.
    Queue {
        number: u64,
        device: u64,
        device_name: String,
    },
    /// The program has got a function of its driver that we cannot see.
    UnseenFunction(String),
    /// The library of one of the process's drivers.
    DriverLoaded(OsString),
    /// A registered driver that is missing from the process: its entry and its library.
    DriverNotLoaded(String),
    /// The text of the programs that have this [`Build::content`].
    Source {
        content: u64,
        text: String,
    },
    Build(Build),
    /// The launch with the next number, counted from 1.
    Launch(Launch),
    /// The program has asked for a GPU, and would not take a CPU.
    GpuRequest {
        is_met: bool,
        site: Site,
    },
    /// The finding with the next number, counted from 1. For a finding about a call, the thread's
    /// last `CallBegan` is that call.
    Finding(Box<Finding>),
    /// A kernel may write to memory that has no guard.
    Unguarded {
        reason: Unguarded,
        created: Site,
        /// The first kernel that got it, by its `NameId`, and as which argument.
        kernel: u32,
        index: Option<u32>,
    },
    Captured(crate::launches::Captured),
    /// This folder is removed again, as for a launch that the driver has refused.
    CaptureWithdrawn(OsString),
    UnwrittenUse(crate::launches::UnwrittenUse),
    /// A launch of the kernel with this name has been searched for NaNs.
    SearchedForNan(String),
    Amended(crate::launches::Amended),
    /// The process has reached its exit handlers.
    Exiting,
}

/// Why an overrun of some memory would go unnoticed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unguarded {
    Image,
    HostPointer,
    Properties,
    SeveralDevices,
    TooLarge,
    TooMany,
    Refused,
    SubBuffer,
    Indirect,
    HeldBack,
    Unordered,
    NotRead,
}

impl Unguarded {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Image => "an image has no room behind it",
            Self::HostPointer => "with CL_MEM_USE_HOST_PTR, the bytes behind it are the program's",
            Self::Properties => "it has properties or flags that leave no way to guard it",
            Self::SeveralDevices => "its context has several devices",
            Self::TooLarge => {
                "a guard would take it past the device's limit for an allocation, or for a constant argument"
            }
            Self::TooMany => "the guards of other memory had taken all the room that is set aside",
            Self::Refused => "the driver refused its guard",
            Self::SubBuffer => "the bytes behind a sub-buffer are those of its buffer",
            Self::Indirect => {
                "a kernel may follow a pointer to it without having it as an argument"
            }
            Self::HeldBack => {
                "its first launch was queued behind a command that waited for a user event"
            }
            Self::Unordered => {
                "nothing ordered its first launches, so one may have run before the guard was written"
            }
            Self::NotRead => {
                "it was released, or the program ended, before the program had waited for all its kernels"
            }
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Frame {
    /// A return address, as an offset from where the file is loaded.
    Native {
        file: OsString,
        offset: u64,
    },
    Python {
        file: String,
        function: String,
        line: u32,
    },
}
