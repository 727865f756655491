//! Bytes that a launch must leave as they are, read before it and after it: those next to a sub-buffer,
//! and those of a read-only buffer.
//!
//! That costs far more than a look at guards, so after the first launches from each place it is done
//! only as often as an [`Allowance`] pays for.

use super::Suspect;
use super::errands::Queue;
use super::look::difference;
use super::padded::{Padded, WIDE};
use super::suspect::Part;
use crate::check::allowance::Allowance;
use crate::driver::{Live, Owned, Reading, Store};
use crate::events::Watcher;
use crate::process::{self, Process};
use ocl_loader_model::api::*;
use ocl_loader_model::details::Memory;
use ocl_loader_model::effect::Sharing;
use ocl_loader_model::hazards::Access;
use ocl_loader_model::order::{CommandInfo, Plan};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{ObjectId, Region};
use ocl_loader_wire::Unguarded;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// What the commands of a snapshot cost, in bytes that could be compared in that time.
const COST_OF_COMMANDS: u64 = 64 << 10;

#[derive(Default)]
pub struct Snapshots {
    allowance: Allowance,
    /// Each with the object that it reads, and its launch.
    under_way: Vec<(ObjectId, CommandInfo, Weak<AtomicBool>)>,
}

impl Snapshots {
    /// A write from another queue or thread may come between the two reads.
    #[inline]
    pub fn cancel_disturbed(&mut self, plan: &Plan, intent: &Intent) {
        self.under_way.retain(|(id, launch, is_void)| {
            let is_elsewhere =
                (launch.queue, launch.caller.thread) != (plan.info.queue, plan.info.caller.thread);
            let writes = || {
                intent.reaches_further
                    || intent
                        .accesses
                        .iter()
                        .any(|access| access.is_write && access.owner == Some(*id))
            };
            is_void
                .upgrade()
                .map(|is_void| is_void.fetch_or(is_elsewhere && writes(), Relaxed))
                .is_some()
        });
    }
}

pub struct Snapshot {
    id: ObjectId,
    /// `None` for a buffer without guards.
    padded: Option<Arc<Padded>>,
    /// Counted from the first byte of the program's buffer.
    range: Range<u64>,
    suspect: Suspect,
    is_void: Arc<AtomicBool>,
    before: Option<(Reading, Owned<cl_event>)>,
    after: Option<Reading>,
    serial: u64,
}

/// The snapshots for one argument of a launch.
#[inline]
pub fn plan(process: &mut Process, intent: &Intent, access: &Access) -> Vec<Snapshot> {
    if access.is_write && access.object == access.owner {
        Vec::new()
    } else {
        plan_slowly(process, intent, access).unwrap_or_default()
    }
}

fn plan_slowly(process: &mut Process, intent: &Intent, access: &Access) -> Option<Vec<Snapshot>> {
    let (plan, id, objects) = (intent.plan()?, access.owner?, &process.state.objects);
    let (own, owner) = (objects.memory(access.object?)?, objects.memory(id)?);
    let padded = process.check.guards.guarded.get(&id).map(|guard| &guard.padded);
    let may_read =
        padded.is_some() || owner.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) == 0;
    // The host may change fine-grained memory at any time.
    let is_shared =
        own.sharing.is_some_and(|sharing| sharing != Sharing::CoarseGrained || padded.is_none());
    (may_read && own.pixel_size == 0 && !is_shared).then_some(())?;
    if is_lent_twice(process, intent, id, owner) {
        return None;
    }
    let is_disturbed = !plan.info.is_in_order
        || process.check.enqueuing > 1
        || intent.reaches_further
        || owner.mappings.iter().any(|mapping| mapping.is_for_writing)
        || owner
            .history
            .pending(&process.state.order)
            .any(|other| other.access.is_write && !process.state.order.is_before(other.id, plan));
    if is_disturbed || process.check.guards.looks.is_backlogged() {
        if access.is_write {
            process.note_unguarded(access.object?, access.argument?, Unguarded::ConcurrentUse);
        }
        return None;
    }

    let suspect = Suspect::new(objects, plan, access)?;
    let (start, end) = (suspect.back.region.start, suspect.back.region.end());
    // No look follows a launch that only reads, so the guard behind it is part of the snapshot.
    let guard = padded.filter(|padded| padded.has_own_guards() && end == padded.layout.size);
    let ranges = match access.is_write {
        true => surroundings(intent, &suspect, id, owner.region.end()),
        false => {
            let behind = guard.map_or(0, |padded| padded.layout.back);
            [start..end, end..end + behind].map(|range| (until_written(intent, id, range), suspect))
        }
    };
    let padded = padded.cloned();
    let touches = |other: &Access| other.region.end() == start || other.region.start == end;
    if access.is_write && writes_to(intent, id).any(touches) {
        process.note_unguarded(access.object?, suspect.back.argument, Unguarded::Neighbour);
    }
    let snapshots = &mut process.check.guards.snapshots;
    let wanted = ranges.iter().map(|(range, _)| range.end - range.start).sum::<u64>();
    let key = (
        plan.info.caller.site,
        suspect.back.argument.kernel.0,
        suspect.back.argument.index.unwrap_or(0),
    );
    let granted =
        snapshots.allowance.take(key, wanted + COST_OF_COMMANDS).checked_sub(COST_OF_COMMANDS)?;
    let snapshot = |(range, suspect): (Range<u64>, Suspect)| {
        let (range, is_void) = (range.start..range.end.min(range.start + granted), Arc::default());
        snapshots.under_way.push((id, plan.info, Arc::downgrade(&is_void)));
        Snapshot {
            id,
            padded: padded.clone(),
            range,
            suspect,
            is_void,
            before: None,
            after: None,
            serial: 0,
        }
    };
    Some(ranges.into_iter().filter(|(range, _)| !range.is_empty()).map(snapshot).collect())
}

/// The launch's arguments through which it may write to this object's bytes.
fn writes_to(intent: &Intent, id: ObjectId) -> impl Iterator<Item = &Access> {
    intent.accesses.iter().filter(move |access| access.is_write && access.owner == Some(id))
}

/// The start of a range, up to the first byte that the launch may rightly write.
fn until_written(intent: &Intent, id: ObjectId, range: Range<u64>) -> Range<u64> {
    let later = writes_to(intent, id).filter(|other| other.region.end() > range.start);
    range.start..later.map(|other| other.region.start.max(range.start)).fold(range.end, u64::min)
}

/// The bytes before a sub-buffer and those after it, each with whom to blame for a change. What lies
/// between two arguments is compared once, for the lower, and a change is blamed on the nearer.
fn surroundings(
    intent: &Intent,
    suspect: &Suspect,
    id: ObjectId,
    size: u64,
) -> [(Range<u64>, Suspect); 2] {
    let (start, end) = (suspect.back.region.start, suspect.back.region.end());
    let lower = writes_to(intent, id).filter(|other| other.region.start < start);
    let compared = lower.map(|other| other.region.end() + WIDE);
    let front = compared.fold(start.saturating_sub(WIDE), u64::max).min(start)..start;
    let higher = writes_to(intent, id).filter(|other| other.region.start >= end);
    let next = higher.min_by_key(|other| other.region.start);
    let next = next.and_then(|next| Some(Part::new(next.argument?, next.region)));
    let back = until_written(intent, id, end..(end + WIDE).min(size));
    [(front, *suspect), (back, Suspect { front: next.unwrap_or(suspect.front), ..*suspect })]
}

/// Whether the memory that the program has lent to this buffer may be written in another way meanwhile.
fn is_lent_twice(process: &Process, intent: &Intent, id: ObjectId, buffer: &Memory) -> bool {
    let lent = |memory: &Memory| Region::linear(memory.host_ptr.0, memory.region.bytes());
    let (state, bytes) = (&process.state, lent(buffer));
    let writes_them = |access: &Access| {
        let written = match access.owner.and_then(|owner| state.objects.memory(owner)) {
            Some(memory) if memory.sharing.is_none() && memory.host_ptr.is_null() => return false,
            Some(memory) if memory.sharing.is_none() => lent(memory),
            _ => access.region,
        };
        access.is_write && access.owner != Some(id) && written.overlaps(&bytes)
    };
    // What other queues do through other buffers is not worth following.
    !buffer.host_ptr.is_null()
        && (intent.accesses.iter().any(writes_them) || process.check.guards.queues.len() > 1)
}

impl Snapshot {
    fn read(&self, queue: Live<cl_command_queue>) -> Option<(Reading, Owned<cl_event>)> {
        let region = Region::linear(self.range.start, self.range.end - self.range.start);
        match &self.padded {
            Some(padded) => queue.read(
                &padded.store,
                region.moved_by(padded.layout.front),
                None,
                padded.staging.as_ref(),
            ),
            None => queue.read(&Store::Buffer(Owned::retain_tracked(self.id)?), region, None, None),
        }
    }

    /// False if the driver refuses.
    pub fn take_before(&mut self, queue: Live<cl_command_queue>) -> bool {
        self.before = self.read(queue);
        self.before.is_some()
    }

    /// Even after a launch that has failed, the first read has to be seen to its end.
    pub fn take_after(mut self, queue: Queue, live: Live<cl_command_queue>, was_launched: bool) {
        let (after, event) = was_launched.then(|| self.read(live)).flatten().unzip();
        let Some(event) = event.or_else(|| Owned::retain(self.before.as_ref()?.1.live())) else {
            return;
        };
        self.after = after;
        process::with(|process| {
            self.serial = process.begin_look(self.id, queue, None);
            process.events.watch(queue.number, true, event, self);
        });
    }
}

impl Watcher for Snapshot {
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        let status = event.status().unwrap_or(-1);
        (status <= 0).then(|| self.ended(event, status)).is_some()
    }

    fn ended(&mut self, _: Live<cl_event>, status: cl_int) {
        // A command may fail before those ahead of it have ended, and then the bytes stay the driver's.
        let before = self.before.take_if(|(_, first)| {
            status == 0 && (self.after.is_none() || first.live().status() == Some(0))
        });
        // SAFETY: the last read has ended, and so has the one before it.
        let [before, after] = [before.map(|(reading, _)| reading), self.after.take()]
            .map(|reading| reading.map(|reading| unsafe { reading.into_bytes() }));
        let changed = before.zip(after).and_then(|(before, after)| difference(&before, &after));
        if let Some(changed) = changed.filter(|_| !self.is_void.load(Relaxed)) {
            let (seen, argument) =
                (self.range.start as i64..self.range.end as i64, self.suspect.back.region);
            if self.range.start == argument.start {
                self.suspect.report_write_to_read_only(changed.start as u64);
            } else {
                self.suspect.report_overrun(
                    &[],
                    seen.start + changed.start as i64..seen.start + changed.end as i64,
                    seen,
                );
            }
        }
        process::with(|process| process.check.guards.looks.end(self.serial));
    }
}
