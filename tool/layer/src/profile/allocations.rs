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
use std::collections::hash_map::Entry;

/// A new one starts with each allocation and each release.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(u64);

/// Memory, or a command buffer.
pub struct Allocation {
    held: Held,
    made: Period,
    /// Of a command buffer. What it has recorded is pending for as long as it exists.
    recorded: Vec<Period>,
}

/// The commands of one period that have not ended.
#[derive(Default)]
struct Pending {
    commands: u64,
    /// What has been released, and waits for them.
    released: Vec<Allocation>,
}

#[derive(Default)]
pub struct Allocations {
    now: Period,
    /// Those that the program holds, itself or through a sub-buffer or an image.
    live: FxHashMap<ObjectId, Allocation>,
    pending: BTreeMap<Period, Pending>,
}

impl Allocations {
    #[inline]
    pub fn begin_command(&mut self) -> Period {
        self.pending.entry(self.now).or_default().commands += 1;
        self.now
    }

    #[inline]
    pub fn end_command(&mut self, period: Period, outbox: &mut Outbox) -> Option<()> {
        let pending = self.pending.get_mut(&period)?;
        pending.commands -= 1;
        if pending.commands == 0 {
            for allocation in self.pending.remove(&period)?.released {
                self.free_after(period, allocation, outbox);
            }
        }
        Some(())
    }

    pub fn record_in(&mut self, command_buffer: ObjectId) -> Option<()> {
        let now = self.now;
        let recorded = &mut self.live.get_mut(&command_buffer)?.recorded;
        (recorded.last() != Some(&now)).then(|| recorded.push(now))?;
        self.begin_command();
        Some(())
    }

    /// For what a call has given up. To be called once that call's own command has begun.
    pub fn release(&mut self, allocation: Allocation, effect: &Effect, outbox: &mut Outbox) {
        match effect {
            Effect::Release(handle) | Effect::BlockingFree(handle) if handle.kind.is_block() => {
                self.free(allocation, outbox)
            }
            _ => self.free_after(self.now, allocation, outbox),
        }
        self.now.0 += 1;
    }

    /// Frees it once the commands from its making to the period `last` have ended.
    fn free_after(&mut self, last: Period, allocation: Allocation, outbox: &mut Outbox) {
        match self.pending.range_mut(allocation.made..=last).next_back() {
            Some((_, pending)) => pending.released.push(allocation),
            None => self.free(allocation, outbox),
        }
    }

    fn free(&mut self, Allocation { held, recorded, .. }: Allocation, outbox: &mut Outbox) {
        if held.bytes > 0 {
            outbox.send(Function::ALL[0], &Freed { bytes: held.bytes, site: held.site.into() });
        }
        recorded.into_iter().for_each(|period| _ = self.end_command(period, outbox));
    }
}

/// To be called when the model has seen a call. Gives what the program has given up with that.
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
        match (allocations.live.entry(id), object.is_held()) {
            (Entry::Vacant(entry), true) if bytes > 0 || kind == Kind::CommandBuffer => {
                allocations.now.0 += 1;
                entry.insert(Allocation { held, made: allocations.now, recorded: Vec::new() });
            }
            (Entry::Occupied(entry), false) => given_up.push(entry.remove()),
            _ => continue,
        }
        if bytes > 0 {
            process.outbox.send(Function::ALL[0], &held);
        }
    }
    given_up
}
