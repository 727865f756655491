//! Tells the tool when device memory is allocated, given up by the program, and free for certain.
//!
//! A driver keeps a released buffer until the commands that use it have ended. To know which those
//! are, every `clSetKernelArg` would have to be followed. So any command counts that was enqueued
//! while the buffer lived, and the tool gets both ends of the range.

#![forbid(unsafe_code)]

use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::objects::Change;
use ocl_loader_model::{Effect, ObjectId};
use ocl_loader_wire::Outbox;
use ocl_loader_wire::record::{Freed, Held};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A new one starts with each allocation, release and recording.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(u64);

/// Memory, or a command buffer.
pub struct Allocation {
    held: Held,
    usable_from: Period,
    /// Of a command buffer. What it has recorded is pending for as long as it exists.
    recorded: Vec<Period>,
}

/// The commands of one period that have not ended.
struct Pending {
    commands: u64,
    /// What has been released, and waits for them.
    released: Vec<Allocation>,
}

#[derive(Default)]
pub struct Allocations {
    now: Period,
    /// The commands of this period that have not ended. A launch touches nothing else here.
    pending_now: u64,
    /// Those that the program holds, itself or through a sub-buffer or an image.
    live: FxHashMap<ObjectId, Allocation>,
    /// For the earlier periods.
    pending: BTreeMap<Period, Pending>,
}

impl Allocations {
    #[inline]
    pub fn begin_command(&mut self) -> Period {
        self.pending_now += 1;
        self.now
    }

    #[inline]
    pub fn end_command(&mut self, period: Period, outbox: &mut Outbox) {
        if period == self.now {
            self.pending_now -= 1;
        } else {
            self.end_earlier_command(period, outbox);
        }
    }

    #[inline(never)]
    fn end_earlier_command(&mut self, period: Period, outbox: &mut Outbox) -> Option<()> {
        let pending = self.pending.get_mut(&period)?;
        pending.commands -= 1;
        if pending.commands == 0 {
            for allocation in self.pending.remove(&period)?.released {
                self.free_after(period, allocation, outbox);
            }
        }
        Some(())
    }

    fn start_period(&mut self) -> Period {
        if self.pending_now > 0 {
            let commands = std::mem::take(&mut self.pending_now);
            self.pending.insert(self.now, Pending { commands, released: Vec::new() });
        }
        self.now.0 += 1;
        self.now
    }

    #[inline(never)]
    pub fn record_in(&mut self, command_buffer: ObjectId) -> Option<()> {
        let mut allocation = self.live.remove(&command_buffer)?;
        // Otherwise nothing has been allocated since its last recording.
        if allocation.recorded.is_empty() || allocation.usable_from != self.now {
            allocation.recorded.push(self.begin_command());
            // It must not wait for its own recordings.
            allocation.usable_from = self.start_period();
        }
        self.live.insert(command_buffer, allocation);
        Some(())
    }

    /// For what a call has given up. To be called once that call's own command has begun.
    #[inline(never)]
    pub fn release(&mut self, given_up: Vec<Allocation>, effect: &Effect, outbox: &mut Outbox) {
        let now = self.start_period();
        for allocation in given_up {
            match effect {
                Effect::Release(it) | Effect::BlockingFree(it) if it.kind.is_block() => {
                    self.free(allocation, outbox)
                }
                _ => self.free_after(now, allocation, outbox),
            }
        }
    }

    /// Frees it once the commands that could use it have ended, up to the period `last`.
    fn free_after(&mut self, last: Period, allocation: Allocation, outbox: &mut Outbox) {
        match self.pending.range_mut(allocation.usable_from..=last).next_back() {
            Some((_, pending)) => pending.released.push(allocation),
            None => self.free(allocation, outbox),
        }
    }

    fn free(&mut self, Allocation { held, recorded, .. }: Allocation, outbox: &mut Outbox) {
        if held.bytes > 0 {
            outbox.send(Function::ALL[0], &Freed { bytes: held.bytes, site: held.site.into() });
        }
        recorded.into_iter().for_each(|period| self.end_command(period, outbox));
    }
}

/// To be called when the model has seen a call. Gives what the program has given up with that.
#[inline(never)]
pub fn note_changes(process: &mut Process) -> Vec<Allocation> {
    let (objects, allocations) = (&process.state.objects, &mut process.profile.allocations);
    let changed = objects.changes.iter().filter_map(|change| match change {
        Change::Held { id, .. } => Some(*id),
        _ => None,
    });
    // A sub-buffer or an image may have been the last to hold its buffer.
    let with_parents = |id| std::iter::successors(Some(id), |id| objects.get(*id)?.parent);
    let mut given_up = Vec::new();
    for id in changed.flat_map(with_parents) {
        let Some(object) = objects.get(id) else { continue };
        let (bytes, site, kind) = (object.bytes, object.created.0, object.handle.kind);
        let held =
            Held { bytes, site, kind: kind as u16, change: if object.is_held() { 1 } else { -1 } };
        match (allocations.live.contains_key(&id), object.is_held()) {
            (false, true) if bytes > 0 || kind == Kind::CommandBuffer => {
                let usable_from = allocations.start_period();
                allocations.live.insert(id, Allocation { held, usable_from, recorded: Vec::new() });
            }
            (true, false) => given_up.extend(allocations.live.remove(&id)),
            _ => continue,
        }
        if bytes > 0 {
            process.outbox.send(Function::ALL[0], &held);
        }
    }
    given_up
}
