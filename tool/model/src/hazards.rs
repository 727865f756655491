//! Commands that touch the same bytes with nothing to order them.

use crate::details::NameId;
use crate::order::{CommandId, CommandInfo, Order, Plan};
use crate::{ObjectId, Region};

/// With so many accesses to one memory object, the older half is forgotten.
const MOST_ACCESSES: usize = 2048;
/// Only the newest accesses are gone through for every command, which keeps its cost flat.
const NEWEST: usize = 64;
/// How many conflicts wait for a user event.
const MOST_GATED: usize = 256;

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

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub earlier: Use,
    pub later: Use,
}

/// The accesses of pending commands to one object's bytes, the oldest first.
#[derive(Default)]
pub struct History(Vec<(CommandId, Access)>);

impl History {
    /// Those among the newest [`NEWEST`] accesses whose commands are still pending.
    pub fn pending<'a>(&'a self, order: &'a Order) -> impl DoubleEndedIterator<Item = Use> + 'a {
        self.0[self.0.len().saturating_sub(NEWEST)..]
            .iter()
            .filter_map(|&(id, access)| Some(Use { id, command: *order.info(id)?, access }))
    }

    /// Those that may collide with an access of the planned command.
    pub fn unordered<'a>(
        &'a self,
        access: &'a Access,
        plan: &'a Plan,
        order: &'a Order,
    ) -> impl Iterator<Item = Use> + 'a {
        let collides = move |(id, earlier): &&(CommandId, Access)| {
            (earlier.is_write || access.is_write)
                && earlier.region.overlaps(&access.region)
                && !order.is_before(*id, plan)
        };
        let colliding = self.0.iter().filter(collides).take(NEWEST);
        colliding.filter_map(|&(id, access)| Some(Use { id, command: *order.info(id)?, access }))
    }

    /// Adds an access of the planned command, which will have this id.
    #[inline]
    pub fn add(&mut self, id: CommandId, access: Access, plan: &Plan, order: &Order) {
        let newest = self.0.len().saturating_sub(NEWEST)..self.0.len();
        let mut kept = newest.start;
        for index in newest {
            let (earlier_id, earlier) = &self.0[index];
            let is_replaced = || access.stands_for(earlier) && order.is_before(*earlier_id, plan);
            if *earlier_id == id || (order.info(*earlier_id).is_some() && !is_replaced()) {
                self.0.swap(kept, index);
                kept += 1;
            }
        }
        self.0.truncate(kept);
        if kept == MOST_ACCESSES {
            self.0.drain(..MOST_ACCESSES / 2);
        }
        self.0.push((id, access));
    }
}

/// The conflicts that have been found.
///
/// A program can order two commands from the host: it holds one back with a user event, and sets that
/// only when it has learnt of the other's end. So a conflict is not certain while either is held back.
#[derive(Default)]
pub struct Conflicts {
    gated: Vec<Conflict>,
    /// To be taken after each call.
    pub certain: Vec<Conflict>,
}

impl Conflicts {
    pub fn add(&mut self, conflict: Conflict, order: &Order) {
        if !order.is_gated(conflict.earlier.id) && !order.is_gated(conflict.later.id) {
            self.certain.push(conflict);
            return;
        }
        if self.gated.len() == MOST_GATED {
            self.gated.remove(0);
        }
        self.gated.push(conflict);
    }

    /// To be called when a user event has been set.
    pub fn review(&mut self, order: &Order) {
        for conflict in std::mem::take(&mut self.gated) {
            if order.info(conflict.earlier.id).is_some() && order.info(conflict.later.id).is_some()
            {
                self.add(conflict, order);
            }
        }
    }
}
