//! What one command comes after.

use super::CommandId;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// An in-order queue. Of an out-of-order queue, the markers and barriers that wait for all
    /// before them.
    Queue(u64),
    /// Commands of an out-of-order queue of which each waits for the last, named by the first.
    Chain(CommandId),
}

#[derive(Clone, Default)]
pub struct Clock {
    /// Sorted by lane. Shared, since most commands have the clock of the one before them.
    pub lanes: Option<Arc<[(Lane, CommandId)]>>,
    /// Of the commands up to this one, it is not known which come before.
    pub floor: CommandId,
    /// The newest user event that it waits for, or `u64::MAX` for a wait that we cannot follow.
    pub user_event: u64,
}

impl Clock {
    pub fn lanes(&self) -> &[(Lane, CommandId)] {
        self.lanes.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn has_reached(&self, lane: Lane, id: CommandId) -> bool {
        let index = self.lanes().binary_search_by_key(&lane, |(lane, _)| *lane);
        index.is_ok_and(|index| self.lanes()[index].1 >= id)
    }
}
