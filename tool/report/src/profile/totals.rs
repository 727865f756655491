//! What a profile knows of all processes together. All times are in nanoseconds.

use super::figures::{Busy, Durations, Sum};
use super::kernels::Kernels;
use super::memory::Peak;
use ocl_loader_model::api::Function;
use ocl_loader_wire::Frame;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Unlike a site, this is the same for the same stack in every process. The default is no stack.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackId(usize);

/// The call stacks as return addresses. Their lines are looked up only for a report, since that is
/// slow and the program waits while its records are not read.
#[derive(Default)]
pub struct Stacks {
    all: Vec<Rc<[Frame]>>,
    ids: FxHashMap<Rc<[Frame]>, StackId>,
}

impl Stacks {
    pub fn add(&mut self, frames: Vec<Frame>) -> StackId {
        *self.ids.entry(frames.into()).or_insert_with_key(|frames| {
            self.all.push(frames.clone());
            StackId(self.all.len())
        })
    }

    pub fn frames(&self, id: StackId) -> &[Frame] {
        id.0.checked_sub(1).map_or(&[], |index| &self.all[index])
    }
}

/// What a line has spent time on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Expense {
    /// By its index among the kernels.
    Kernel(usize),
    Transfer(Function),
    /// A build or a blocking wait.
    Call(Function),
}

#[derive(Default)]
pub struct Builds {
    pub kernels: String,
    /// Such a program has no kernels until it is linked.
    pub is_only_compiled: bool,
    pub durations: Durations,
}

pub struct Device {
    pub name: String,
    /// How many devices of the same name come before it.
    pub same_name: usize,
    /// On the host's clock, so that all processes can add to it.
    pub busy: Busy,
}

#[derive(Default)]
pub struct Totals {
    pub stacks: Stacks,
    pub expenses: FxHashMap<(StackId, Expense), Sum>,
    pub kernels: Kernels,
    /// Commands other than kernels.
    pub transfers: BTreeMap<Function, Durations>,
    pub waits: BTreeMap<Function, Durations>,
    /// By the build's digest and its program. The digest 0 stands for all that are unknown.
    pub builds: BTreeMap<(u64, u64), Builds>,
    pub devices: Vec<Device>,
    /// Of the processes that have ended.
    pub peak: Peak,
    pub tiny_transfers: u64,
    /// Where the program has first asked for a GPU in vain.
    pub missed_gpu: Option<StackId>,
    pub has_found_gpu: bool,
    pub untimed: u64,
    /// Processes that had queues, and ended without handing over the times of their last commands.
    pub cut_short: usize,
}

impl Totals {
    #[inline]
    pub fn charge(&mut self, stack: StackId, expense: Expense, duration: u64) {
        self.expenses.entry((stack, expense)).or_default().add(1, duration);
    }

    /// Gives its index among the devices.
    pub fn device(&mut self, name: String, same_name: usize) -> usize {
        let known = self.devices.iter().position(|it| it.name == name && it.same_name == same_name);
        known.unwrap_or_else(|| {
            self.devices.push(Device { name, same_name, busy: Busy::default() });
            self.devices.len() - 1
        })
    }
}

/// Such as "ReadBuffer".
pub fn command_name(function: Function) -> &'static str {
    function.name().trim_start_matches("clEnqueue")
}
