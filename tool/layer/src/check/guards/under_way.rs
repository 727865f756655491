//! The looks that are under way, and how we get their results before the program can crash.

#![forbid(unsafe_code)]

use super::Suspect;
use super::errands::Queue;
use super::look::{Look, Suspects};
use crate::events::{self, Depth};
use crate::memory::CallMemory;
use crate::process::{self, Process};
use ocl_loader_model::ObjectId;
use ocl_loader_model::order::CommandId;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// Each takes memory until the device has got to it.
const MOST_UNDER_WAY: usize = 2048;
/// A launch's rivals are sought among so many of the newest looks, and so many are kept.
const NEWEST: usize = 64;
const MOST_RIVALS: usize = 8;

/// A read of ours that is under way.
struct Read {
    id: ObjectId,
    /// The program's last command before it.
    after: CommandId,
    /// `None` for a snapshot.
    suspects: Option<Suspects>,
}

#[derive(Default)]
pub struct Looks {
    /// By a serial number.
    under_way: BTreeMap<u64, Read>,
    count: u64,
}

impl Looks {
    pub fn is_backlogged(&self) -> bool {
        self.under_way.len() >= MOST_UNDER_WAY
    }

    /// Whether a look at this object was enqueued before the one with this number, and has not ended.
    pub fn has_earlier(&self, id: ObjectId, serial: u64) -> bool {
        self.under_way.range(..serial).any(|(_, read)| read.id == id)
    }

    pub fn end(&mut self, serial: u64) -> Option<Suspects> {
        self.under_way.remove(&serial)?.suspects
    }

    /// Tells the looks at an object of a new launch that they may overlap with. Gives their suspects.
    pub fn add_rival(
        &mut self,
        id: ObjectId,
        new: Suspect,
        is_before: impl Fn(CommandId) -> bool,
    ) -> Vec<Suspect> {
        let newest = self.under_way.values_mut().rev().take(NEWEST);
        let overlapping = newest.filter(|read| read.id == id && !is_before(read.after));
        let add = |known: &mut Suspects| {
            known.rivals.extend((known.rivals.len() < MOST_RIVALS).then_some(new));
            known.launch
        };
        overlapping.filter_map(|read| read.suspects.as_mut()).take(MOST_RIVALS).map(add).collect()
    }
}

impl Process {
    /// Gives the serial number of a read that has just been enqueued.
    pub(super) fn begin_look(
        &mut self,
        id: ObjectId,
        queue: Queue,
        suspects: Option<Suspects>,
    ) -> u64 {
        let (looks, after) = (&mut self.check.guards.looks, self.state.order.last_in(queue.number));
        looks.count += 1;
        looks
            .under_way
            .insert(looks.count, Read { id, after: after.unwrap_or_default(), suspects });
        looks.count
    }

    /// The reads that come only after commands which the program knows have ended.
    #[inline]
    fn overdue_reads(&self) -> impl Iterator<Item = &Read> {
        let oldest = self.check.guards.looks.under_way.values().take(16);
        oldest.filter(|read| self.state.order.info(read.after).is_none())
    }

    #[inline]
    pub fn has_overdue_looks(&self) -> bool {
        self.overdue_reads().next().is_some()
    }
}

/// The program has learnt that a kernel has ended, and may crash on what that has done. So we give the
/// look a moment. It may be held up by other work, so there is no waiting for its event.
pub fn wait_for_looks() {
    const PATIENCE: Duration = Duration::from_millis(20);
    let began = Instant::now();
    while process::with(|process| process.has_overdue_looks()) == Some(true) {
        if began.elapsed() > PATIENCE {
            // Those are not waited for again.
            process::with(|process| {
                let order = &process.state.order;
                process
                    .check
                    .guards
                    .looks
                    .under_way
                    .retain(|_, read| order.info(read.after).is_some())
            });
        }
        std::thread::yield_now();
        events::poll(Depth::Usual);
    }
}

/// The same for a callback, in which there is no waiting. It can only read the guards of a CPU.
pub fn look_directly(memory: &CallMemory) {
    let damaged = process::with(|process| {
        let read_now = |read: &Read| {
            let guard = process.check.guards.guarded.get(&read.id)?;
            let is_at_rest = guard.last_launch <= read.after && process.check.enqueuing == 0;
            guard.filled_for.filter(|_| is_at_rest)?;
            let found = guard
                .padded
                .read_directly(memory)
                .filter(|found| guard.padded.is_damaged(found))?;
            let Suspects { launch, rivals } = read.suspects.clone()?;
            Some((Look::new(read.id, guard, launch, rivals), found))
        };
        Vec::from_iter(process.overdue_reads().filter_map(read_now))
    });
    damaged.into_iter().flatten().for_each(|(look, found)| look.report_damage(&found));
}
