//! Finds kernels that write outside their memory, or to memory that is read-only.
//!
//! The program's buffer or block lies inside a larger one ([`context`], [`creation`]), which it must not
//! notice ([`disguise`]). The bytes on both sides are *guards*, and hold a pattern. After
//! a launch we [`look`] at them with a read of our own in the program's queue, so the launch never waits
//! for us, and no kernel has to be built. Where there can be no pattern, as next to a sub-buffer or
//! inside a read-only buffer, we compare a [`snapshot`] from before the launch with one from after.
//!
//! A look costs as much as a small launch. So with a single queue that is in order, the last launch on
//! some memory stays its *suspect*, and the look is put off until another kernel is about to get that
//! memory, or the program is about to learn that the suspect has ended.

mod blame;
mod context;
mod creation;
mod disguise;
mod errands;
mod frees;
mod indirect;
mod look;
mod over_block;
mod padded;
mod snapshot;
mod suspect;
mod under_way;

pub use disguise::forward;
pub use errands::Errands;
pub use frees::forward_unknown;
pub use under_way::{look_directly, wait_for_looks};

use crate::driver::Owned;
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::order::CommandId;
use ocl_loader_wire::Unguarded;
use padded::Padded;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Weak};
use suspect::Suspect;

/// The state of the guards of one object.
struct Guard {
    padded: Arc<Padded>,
    /// The first launch that the pattern was there for. `None` while it must be written.
    filled_for: Option<CommandId>,
    /// Counts how often the pattern has been written.
    epoch: u32,
    /// The last launch, if its look has been put off.
    suspect: Option<Suspect>,
    last_launch: CommandId,
    /// The event of the last look, which the next launch waits for as it may be in another queue.
    last_look: Weak<Owned<cl_event>>,
    /// Whether two launches have had the memory with nothing to order them.
    has_had_rivals: bool,
}

impl Guard {
    fn new(padded: Padded, is_filled: bool) -> Self {
        Self {
            padded: padded.into(),
            filled_for: is_filled.then(CommandId::default),
            epoch: 0,
            suspect: None,
            last_launch: CommandId::default(),
            last_look: Weak::new(),
            has_had_rivals: false,
        }
    }
}

#[derive(Default)]
pub struct Guards {
    /// By the program's object.
    guarded: FxHashMap<ObjectId, Guard>,
    /// The program's sub-buffers of guarded buffers that are sub-buffers themselves. To the driver those
    /// are siblings, so we keep the guarded one for each.
    parents: FxHashMap<ObjectId, creation::Parent>,
    /// Why other memory has no guards.
    unguarded: FxHashMap<ObjectId, Unguarded>,
    /// The objects that the tool has been told have none.
    reported: FxHashSet<ObjectId>,
    contexts: FxHashMap<ObjectId, (Arc<context::Context>, context::ReportedFlags)>,
    /// Those that the program holds.
    queues: Vec<ObjectId>,
    /// The objects that have a suspect, and the queue of all those launches.
    suspected: Vec<ObjectId>,
    suspects_queue: Option<errands::Queue>,
    /// How many threads are enqueuing looks into that queue without holding it.
    borrowers: usize,
    /// Memory that the program has given up, to be dealt with outside the lock.
    gone: Vec<ObjectId>,
    indirect: indirect::Indirect,
    looks: under_way::Looks,
    /// What guards held when they were found damaged, with the epoch of their pattern.
    damaged: FxHashMap<ObjectId, (u32, Vec<u8>)>,
    snapshots: snapshot::Snapshots,
}

impl Guards {
    pub fn note_gone(&mut self, id: ObjectId) {
        self.gone.push(id);
    }
}
