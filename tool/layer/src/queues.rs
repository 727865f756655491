//! The program's queues, and the commands in them that are not known to have ended.

use crate::ask::{Ask, Owned};
use crate::per_process::PerProcess;
use ocl_loader_model::constants::*;
use ocl_loader_model::record::Command;
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

pub static QUEUES: PerProcess<Queues> = PerProcess::new();

/// Reports on a command and gives true, if that has ended. The flag says that this is the last look.
pub type Settle = fn(&Pending, bool) -> bool;

pub struct Pending {
    pub event: Owned,
    pub slot: Slot,
    /// Where the program enqueued it, under `check`.
    pub site: u64,
    pub command: Command,
    pub settle: Settle,
}

impl Pending {
    /// Above 0 until the command has ended, and below 0 if it has failed.
    #[inline]
    pub fn status(&self) -> cl_int {
        self.event.live.number(CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or(0) as cl_int
    }
}

#[derive(Default)]
pub struct Queues {
    /// The tool's number for each queue's handle.
    pub numbers: FxHashMap<u64, u64>,
    pub count: u64,
    /// By that number.
    pub pending: FxHashMap<u64, VecDeque<Pending>>,
    pub since_poll: usize,
    /// How many the last full look left behind.
    pub left: usize,
    /// The queues that profile only because of us, with the list of properties they were asked for.
    pub disguised: FxHashMap<u64, Vec<u64>>,
}

impl Queues {
    /// The numbers of the names of the kernels that are not known to have ended.
    pub fn running_kernels(&self) -> BTreeSet<u64> {
        self.pending.values().flatten().map(|pending| pending.command.kernel).collect()
    }

    pub fn holds(&self, event: u64) -> bool {
        self.pending.values().flatten().any(|pending| pending.event.live.handle() == event)
    }
}
