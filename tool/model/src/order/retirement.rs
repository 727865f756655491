//! How commands stop being pending.

use super::clock::{Clock, Lane};
use super::{CommandId, Order, Pending, Retired};

impl Order {
    #[inline]
    pub(super) fn retire(&mut self, id: CommandId, has_ended: bool) -> Option<Pending> {
        let index = self.index(id)?;
        let command = self.window.get_mut(index)?.take()?;
        self.retired.push(Retired { id, info: command.info, has_ended });
        if !has_ended {
            self.forgotten.insert(command.info.queue, id);
        }
        while let Some(None) = self.window.front() {
            self.window.pop_front();
            self.dropped += 1;
        }
        let (window, dropped) = (&self.window, self.dropped);
        let is_retired =
            |id: &CommandId| id.0 <= dropped || window[(id.0 - dropped - 1) as usize].is_none();
        let queue = self.queues.get_mut(&command.info.queue)?;
        queue.launches -= usize::from(command.info.kernel.is_some());
        while queue.commands.front().is_some_and(is_retired) {
            queue.commands.pop_front();
        }
        while queue.commands.back().is_some_and(is_retired) {
            queue.commands.pop_back();
        }
        if queue.commands.is_empty() {
            self.queues.remove(&command.info.queue);
        }
        Some(command)
    }

    pub(super) fn forget_through(&mut self, last: CommandId) {
        while self.dropped < last.0 && self.retire(CommandId(self.dropped + 1), false).is_some() {}
    }

    #[inline]
    fn oldest_in(&self, queue: u64, up_to: CommandId) -> Option<CommandId> {
        self.queues.get(&queue)?.commands.front().copied().filter(|id| *id <= up_to)
    }

    #[inline]
    pub(super) fn retire_lane(&mut self, lane: Lane, last: CommandId) {
        if let Lane::Queue(queue) = lane {
            self.learn_end_of_forgotten(queue, last);
            while let Some(id) = self.oldest_in(queue, last) {
                self.retire(id, true);
            }
        } else {
            let mut next = Some(last);
            while let Some(command) = next.and_then(|id| self.retire(id, true)) {
                next = command.previous;
            }
        }
    }

    /// The program has learnt that a command has ended, and so all that it came after.
    #[inline]
    pub fn learn_end_of(&mut self, id: CommandId) {
        let Some(command) = self.get(id) else { return };
        let (lane, clock) = (command.lane, command.clock.clone());
        self.retire_lane(lane, id);
        self.learn_end_of_all_in(&clock);
    }

    /// The program has learnt that a command is running, and so that all it came after have ended.
    pub fn learn_start_of(&mut self, id: CommandId) {
        let Some(command) = self.get(id) else { return };
        let (lane, previous, clock) = (command.lane, command.previous, command.clock.clone());
        match (lane, previous) {
            (Lane::Queue(_), _) => self.retire_lane(lane, CommandId(id.0 - 1)),
            (Lane::Chain(_), Some(previous)) => self.retire_lane(lane, previous),
            (Lane::Chain(_), None) => {}
        }
        self.learn_end_of_all_in(&clock);
    }

    /// The program has learnt that all commands of a queue have ended, up to `last`.
    #[inline]
    pub fn learn_end_of_forgotten(&mut self, queue: u64, last: CommandId) {
        if self.forgotten.get(&queue).is_some_and(|newest| *newest <= last) {
            self.forgotten.remove(&queue);
        }
    }

    #[inline]
    pub(super) fn learn_end_of_all_in(&mut self, clock: &Clock) {
        clock.lanes().iter().for_each(|(lane, last)| self.retire_lane(*lane, *last));
        self.forget_through(clock.floor);
    }

    /// For when the program has learnt something that may be the end of any pending command.
    pub fn forget_all(&mut self) {
        self.forget_through(self.newest());
    }
}
