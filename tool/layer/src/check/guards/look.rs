//! One look at the guards of one object.

use super::errands::Queue;
use super::padded::Padded;
use super::{Guard, Guards, Suspect};
use crate::driver::{Live, Owned, Reading};
use crate::events::Watcher;
use crate::process::{self, Process};
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_wire::Unguarded;
use std::ops::Range;
use std::sync::Arc;

const MOST_DAMAGED: usize = 256;

#[derive(Clone)]
pub struct Suspects {
    pub launch: Suspect,
    /// Other launches that have had the memory, with nothing to order them and that one.
    pub rivals: Vec<Suspect>,
}

pub struct Look {
    id: ObjectId,
    padded: Arc<Padded>,
    epoch: u32,
    suspects: Suspects,
}

struct Watched {
    look: Look,
    serial: u64,
    reading: Option<Reading>,
    /// What the guards hold, once that has come and is not the pattern.
    damage: Option<Vec<u8>>,
    /// For [`Guard::last_look`].
    _event: Option<Arc<Owned<cl_event>>>,
}

impl Look {
    pub fn new(id: ObjectId, guard: &Guard, launch: Suspect, rivals: Vec<Suspect>) -> Self {
        let suspects = Suspects { launch, rivals };
        Self { id, padded: guard.padded.clone(), epoch: guard.epoch, suspects }
    }

    /// Reports what the guards hold, as far as no earlier look has found it.
    pub fn report_damage(&self, found: &[u8]) {
        let (layout, Suspects { launch, rivals }) = (&self.padded.layout, &self.suspects);
        let earlier = process::with(|process| {
            process.check.guards.note_damage(self.id, self.epoch, found.into())
        });
        let expected = earlier.flatten().unwrap_or_else(|| layout.pattern().to_vec());
        let (front, size) = (layout.front as usize, layout.size as i64);
        for (row, start) in [(0..front, -(front as i64)), (front..found.len(), size)] {
            let seen = start..start + row.len() as i64;
            if let Some(changed) = difference(&found[row.clone()], &expected[row]) {
                let changed = start + changed.start as i64..start + changed.end as i64;
                launch.report_overrun(rivals, changed, seen);
            }
        }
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
                process.note_unguarded(
                    self.id,
                    self.suspects.launch.back.argument,
                    Unguarded::Refused,
                )
            });
            return;
        };
        let shared = Owned::retain(event.live()).map(Arc::new);
        process::with(|process| {
            if let Some((guard, shared)) =
                process.check.guards.guarded.get_mut(&self.id).zip(shared.as_ref())
            {
                guard.last_look = Arc::downgrade(shared);
            }
            let serial = process.begin_look(self.id, queue, Some(self.suspects.clone()));
            let watcher = Watched {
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

impl Watcher for Watched {
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        let status = event.status().unwrap_or(-1);
        let is_first_sight = self.reading.is_some();
        if status > 0 {
            return false;
        }
        self.take_damage(status);
        // An earlier look, which may be in another queue, gets one more round to claim the damage.
        let has_earlier = |process: &mut Process| {
            process.check.guards.looks.has_earlier(self.look.id, self.serial)
        };
        if is_first_sight && self.damage.is_some() && process::with(has_earlier) == Some(true) {
            return false;
        }
        self.ended(event, status);
        true
    }

    fn ended(&mut self, _: Live<cl_event>, status: cl_int) {
        self.take_damage(status);
        // Launches that came later have added themselves there.
        if let Some(Some(all)) =
            process::with(|process| process.check.guards.looks.end(self.serial))
        {
            self.look.suspects = all;
        }
        self.damage.as_ref().inspect(|found| self.look.report_damage(found));
    }
}

impl Watched {
    /// To be called only once the read has ended.
    fn take_damage(&mut self, status: cl_int) {
        let Some(reading) = self.reading.take() else { return };
        // SAFETY: both callers have seen the read's event end.
        let bytes = unsafe { reading.into_bytes() };
        self.damage = (status == 0 && self.look.padded.is_damaged(&bytes)).then_some(bytes);
    }
}

impl Guards {
    /// Has the pattern written again. Gives what an earlier look has found since it was last written.
    fn note_damage(&mut self, id: ObjectId, epoch: u32, found: Vec<u8>) -> Option<Vec<u8>> {
        if let Some(guard) = self.guarded.get_mut(&id).filter(|guard| guard.epoch == epoch) {
            guard.filled_for = None;
        }
        if self.damaged.len() == MOST_DAMAGED {
            self.damaged.clear();
        }
        let (then, earlier) = self.damaged.insert(id, (epoch, found))?;
        (then == epoch).then_some(earlier)
    }
}
