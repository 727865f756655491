//! Commands that touch the same bytes with nothing to order them, or bytes that the host has mapped.

use crate::details::{Mapping, NameId};
use crate::order::{CommandId, CommandInfo, Order, Plan};
use crate::{Answer, ObjectId, Region};

/// With so many accesses to one memory object, the older half is forgotten.
const MOST_ACCESSES: usize = 2048;
/// Work that is done for every call goes through only so many accesses, which keeps its cost flat.
const NEWEST: usize = 64;

/// What one command does with one piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// As the program has named it. `None` is memory of the host.
    pub object: Option<ObjectId>,
    /// The object that has the bytes, which differs for a sub-buffer.
    pub owner: Option<ObjectId>,
    pub region: Region,
    /// For a kernel, this says only that the memory's flags let it write.
    pub is_write: bool,
    /// Set for a kernel, of which we do not know which bytes it touches.
    pub argument: Option<KernelArgument>,
}

/// Enough to ask for an argument's name and qualifiers, also after the kernel's release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelArgument {
    pub program: Option<ObjectId>,
    pub kernel: NameId,
    /// `None` for a block that `clSetKernelExecInfo` has listed.
    pub index: Option<u32>,
}

impl Access {
    /// Whether whatever conflicts with `earlier` conflicts with this one too.
    #[inline]
    fn stands_for(&self, earlier: &Self) -> bool {
        let is_as_strong = match self.argument {
            Some(_) => self.argument == earlier.argument && self.is_write == earlier.is_write,
            None => self.is_write || !earlier.is_write,
        };
        is_as_strong && self.region.covers(&earlier.region)
    }
}

/// A command with one of its accesses.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub id: CommandId,
    pub command: CommandInfo,
    pub access: Access,
}

/// A use of memory that clashes with something else, if a kernel really touches what it could.
#[derive(Clone, Copy, Debug)]
pub struct Hazard {
    pub later: Use,
    pub earlier: Obstacle,
    /// Whether a kernel may have told the host, through shared memory, that the earlier one has ended.
    pub may_be_signalled: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// A command that nothing orders with the later one.
    Command(Use),
    /// A mapping that is in force when the later command runs.
    Mapping(Mapping),
}

/// The accesses of pending commands to one object's bytes.
#[derive(Default)]
pub struct History {
    /// The oldest first. Some are of commands that have ended since.
    accesses: Vec<(CommandId, Access)>,
    /// The newest command that has had an access dropped for lack of room.
    forgotten: Option<CommandId>,
}

fn pending<'a>(
    accesses: &'a [(CommandId, Access)],
    order: &'a Order,
) -> impl DoubleEndedIterator<Item = Use> + 'a {
    accesses.iter().filter_map(|&(id, access)| Some(Use { id, command: *order.info(id)?, access }))
}

impl History {
    /// The remembered accesses of the commands that are pending, the oldest first.
    pub fn pending<'a>(&'a self, order: &'a Order) -> impl DoubleEndedIterator<Item = Use> + 'a {
        pending(&self.accesses, order)
    }

    /// Only the newest of those. Finding none proves nothing.
    pub fn newest<'a>(&'a self, order: &'a Order) -> impl DoubleEndedIterator<Item = Use> + 'a {
        pending(&self.accesses[self.accesses.len().saturating_sub(NEWEST)..], order)
    }

    /// Whether a command that may not have ended has such an access.
    pub fn has_pending(&self, order: &Order, is_such: impl Fn(&Access) -> bool) -> Answer {
        if self.pending(order).any(|pending| is_such(&pending.access)) {
            Answer::Yes
        } else if self.is_complete(order) {
            Answer::No
        } else {
            Answer::Unknown
        }
    }

    /// Whether [`Self::pending`] has every command that may not have ended.
    pub fn is_complete(&self, order: &Order) -> bool {
        let oldest = order.pending().next().map(|(id, _)| id);
        let has_dropped = oldest.zip(self.forgotten).is_some_and(|(oldest, last)| oldest <= last);
        !has_dropped && !order.has_forgotten()
    }

    /// The accesses that overlap one of the planned command and certainly are not ordered before it,
    /// where either is a write.
    pub fn unordered<'a>(
        &'a self,
        access: &'a Access,
        plan: &'a Plan,
        order: &'a Order,
    ) -> impl Iterator<Item = Use> + 'a {
        let collides = move |(id, earlier): &&(CommandId, Access)| {
            (earlier.is_write || access.is_write)
                && earlier.region.overlaps(&access.region)
                && order.is_before(*id, plan) == Answer::No
        };
        let colliding = self.accesses.iter().filter(collides).take(NEWEST);
        colliding.filter_map(|&(id, access)| Some(Use { id, command: *order.info(id)?, access }))
    }

    /// Adds an access of the planned command, which will have this id. Among the newest accesses, it
    /// drops those whose commands have ended, and those that the new one stands for.
    #[inline]
    pub fn add(&mut self, id: CommandId, access: Access, plan: &Plan, order: &Order) {
        let newest = self.accesses.len().saturating_sub(NEWEST)..self.accesses.len();
        let mut kept = newest.start;
        for index in newest {
            let (earlier_id, earlier) = &self.accesses[index];
            let is_replaced =
                || access.stands_for(earlier) && order.is_before(*earlier_id, plan) == Answer::Yes;
            if *earlier_id == id || (order.info(*earlier_id).is_some() && !is_replaced()) {
                self.accesses.swap(kept, index);
                kept += 1;
            }
        }
        self.accesses.truncate(kept);
        if kept == MOST_ACCESSES {
            self.forgotten = self.accesses.drain(..MOST_ACCESSES / 2).next_back().map(|(id, _)| id);
        }
        self.accesses.push((id, access));
    }
}
