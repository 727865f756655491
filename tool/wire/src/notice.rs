//! The records that are rare enough to be JSON.

use crate::{Build, Launch};
use ocl_loader_model::Site;
use ocl_loader_model::rule::{Rule, Severity};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// The file name of the process's program.
    Program(String),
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
    /// A kernel may write to memory that has no guards around it.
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
    Front,
    TooLarge,
    TooMany,
    Refused,
    Neighbour,
    Indirect,
    ConcurrentUse,
    Backlog,
}

impl Unguarded {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Image => "an image has no room around it",
            Self::HostPointer => "with CL_MEM_USE_HOST_PTR, the bytes around it are the program's",
            Self::Properties => "it has properties or flags that leave no way to guard it",
            Self::SeveralDevices => "its context has several devices, or only OpenCL 1.0",
            Self::Front => "only its end has a guard, since one in front would upset this driver",
            Self::TooLarge => "with guards it would be larger than the device allows",
            Self::TooMany => "the guards of other memory had taken all the room that is set aside",
            Self::Refused => "the driver refused its guards",
            Self::Neighbour => "the bytes next to it are another argument of the same launch",
            Self::Indirect => {
                "a kernel may follow a pointer to it without having it as an argument"
            }
            Self::ConcurrentUse => "other commands could write next to it at the same time",
            Self::Backlog => "too many launches were waiting for the device",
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

/// How a finding has come to light. Its [`Rule`] says what is wrong.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    FailedCall,
    FailedCommand,
    /// The driver has accepted a call that the specification forbids.
    Portability,
    UseAfterRelease,
    DoubleRelease,
    /// The driver has accepted the call, and memory is misused.
    Memory,
    /// The driver has accepted the call, and the result depends on timing.
    Order,
    /// By a look at the memory of a launch, or by running that again.
    Replay,
}

#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub kind: FindingKind,
    pub severity: Severity,
    pub thread: u32,
    pub status: i32,
    pub site: Site,
    pub kernel: Option<String>,
    pub argument: Option<String>,
    pub cause: Option<String>,
    pub log: Option<String>,
    /// Where the object that it is about was made, and released.
    pub created: Option<Site>,
    pub released: Option<Site>,
    /// Further places, each with the words that lead up to it, such as "mapped at".
    pub related: Vec<(String, Site)>,
}

impl Finding {
    /// An error with no detail yet.
    pub fn new(rule: Rule, kind: FindingKind, site: Site) -> Self {
        Self {
            rule,
            kind,
            severity: Severity::Error,
            thread: 0,
            status: 0,
            site,
            kernel: None,
            argument: None,
            cause: None,
            log: None,
            created: None,
            released: None,
            related: Vec::new(),
        }
    }
}
