//! One look at the guards of one object.

use super::context::Nesting;
use super::errands::Queue;
use super::padded::Padded;
use super::{Guard, Guards, Suspect};
use crate::driver::{Live, Owned, Reading};
use crate::events::{self, Depth, Watcher};
use crate::process::{self, Process};
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::order::CommandId;
use ocl_loader_wire::Unguarded;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Each takes memory until the device has got to it.
const MOST_UNDER_WAY: usize = 2048;
const MOST_DAMAGED: usize = 256;

/// The reads of ours that are under way.
#[derive(Default)]
pub struct Looks {
    /// By a serial number: the object, and the program's last command before the read.
    under_way: BTreeMap<u64, (ObjectId, CommandId)>,
    count: u64,
    /// What guards held when they were found damaged, with the epoch of their pattern.
    damaged: FxHashMap<ObjectId, (u32, Vec<u8>)>,
}

impl Looks {
    pub fn is_backlogged(&self) -> bool {
        self.under_way.len() >= MOST_UNDER_WAY
    }

    pub fn end(&mut self, serial: u64) {
        self.under_way.remove(&serial);
    }
}

impl Process {
    /// Gives the serial number of a read that has just been enqueued.
    pub(super) fn begin_look(&mut self, id: ObjectId, queue: Queue) -> u64 {
        let (looks, after) = (&mut self.check.guards.looks, self.state.order.last_in(queue.number));
        looks.count += 1;
        looks.under_way.insert(looks.count, (id, after.unwrap_or_default()));
        looks.count
    }

    /// Whether a read is under way that comes only after commands which the program knows have ended.
    #[inline]
    pub fn has_overdue_looks(&self) -> bool {
        let mut oldest = self.check.guards.looks.under_way.values().take(16);
        oldest.any(|(_, after)| self.state.order.info(*after).is_none())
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
                    .retain(|_, (_, after)| order.info(*after).is_some())
            });
        }
        std::thread::yield_now();
        events::poll(Depth::Usual);
    }
}

pub struct Look {
    id: ObjectId,
    padded: Arc<Padded>,
    epoch: u32,
    suspect: Suspect,
}

struct UnderWay {
    look: Look,
    serial: u64,
    reading: Option<Reading>,
    /// What the guards hold, once that has come and is not the pattern.
    damage: Option<Vec<u8>>,
    /// For [`Guard::last_look`].
    _event: Option<Arc<Owned<cl_event>>>,
}

impl Look {
    pub fn new(id: ObjectId, guard: &Guard, suspect: Suspect) -> Self {
        Self { id, padded: guard.padded.clone(), epoch: guard.epoch, suspect }
    }

    pub fn enqueue(
        self,
        queue: Queue,
        live: Live<cl_command_queue>,
        after: Option<Live<cl_event>>,
    ) {
        let Some((reading, event)) = live.read(
            &self.padded.store,
            self.padded.layout.guards(),
            after,
            self.padded.staging.as_ref(),
        ) else {
            process::with(|process| {
                process.note_unguarded(self.id, self.suspect.argument, Unguarded::Refused)
            });
            return;
        };
        let shared = Owned::retain(event.live()).map(Arc::new);
        process::with(|process| {
            if let Some((guard, shared)) =
                process.check.guards.guarded.get_mut(&self.id).zip(shared.as_ref())
            {
                guard.last_look.1 = Arc::downgrade(shared);
            }
            let serial = process.begin_look(self.id, queue);
            let watcher = UnderWay {
                look: self,
                serial,
                reading: Some(reading),
                damage: None,
                _event: shared,
            };
            process.events.watch(queue.number, queue.is_in_order, event, watcher);
        });
    }
}

/// From the first byte that differs to just past the last.
pub(super) fn difference(a: &[u8], b: &[u8]) -> Option<Range<usize>> {
    let pairs = || a.iter().zip(b);
    (a != b).then_some(())?;
    Some(pairs().position(|(a, b)| a != b)?..pairs().rposition(|(a, b)| a != b)? + 1)
}

impl Watcher for UnderWay {
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        let status = event.status().unwrap_or(-1);
        let is_first_sight = self.reading.is_some();
        if status > 0 {
            return false;
        }
        self.take_damage(status);
        // An earlier look, which may be in another queue, gets one more round to claim the damage.
        if is_first_sight && self.damage.is_some() && self.has_earlier_look() {
            return false;
        }
        self.ended(event, status);
        true
    }

    fn ended(&mut self, _: Live<cl_event>, status: cl_int) {
        self.take_damage(status);
        let Look { id, padded, epoch, suspect } = &self.look;
        let expected = process::with(|process| {
            process.check.guards.looks.end(self.serial);
            process.check.guards.note_damage(*id, *epoch, self.damage.clone()?)
        });
        let Some(found) = &self.damage else { return };
        let expected = expected.flatten().unwrap_or_else(|| padded.layout.pattern().to_vec());
        let (front, size) = (padded.layout.front as usize, padded.layout.size as i64);
        for (row, start) in [(0..front, -(front as i64)), (front..found.len(), size)] {
            let seen = start..start + row.len() as i64;
            if let Some(changed) = difference(&found[row.clone()], &expected[row]) {
                suspect
                    .report_overrun(start + changed.start as i64..start + changed.end as i64, seen);
            }
        }
    }
}

impl UnderWay {
    /// To be called only once the read has ended.
    fn take_damage(&mut self, status: cl_int) {
        let Some(reading) = self.reading.take() else { return };
        // SAFETY: both callers have seen the read's event end.
        let (bytes, pattern) = (unsafe { reading.into_bytes() }, self.look.padded.layout.pattern());
        // Damage to all of both guards is a pattern that was never written, or that the driver has dropped.
        let is_damaged = status == 0
            && difference(&bytes, pattern).is_some_and(|changed| {
                let Padded { layout, nesting, .. } = &*self.look.padded;
                // In shared pages, we have written the pattern ourselves.
                changed.len() + 8 < pattern.len()
                    || layout.front == 0
                    || *nesting == Some(Nesting::SharedPages)
            });
        self.damage = is_damaged.then_some(bytes);
    }

    fn has_earlier_look(&self) -> bool {
        let is_earlier = |process: &mut Process| {
            process
                .check
                .guards
                .looks
                .under_way
                .range(..self.serial)
                .any(|(_, (id, _))| *id == self.look.id)
        };
        process::with(is_earlier) == Some(true)
    }
}

impl Guards {
    /// Has the pattern written again. Gives what an earlier look has found since it was last written.
    fn note_damage(&mut self, id: ObjectId, epoch: u32, found: Vec<u8>) -> Option<Vec<u8>> {
        if let Some(guard) = self.guarded.get_mut(&id).filter(|guard| guard.epoch == epoch) {
            guard.filled_for = None;
        }
        if self.looks.damaged.len() == MOST_DAMAGED {
            self.looks.damaged.clear();
        }
        let (then, earlier) = self.looks.damaged.insert(id, (epoch, found))?;
        (then == epoch).then_some(earlier)
    }
}
