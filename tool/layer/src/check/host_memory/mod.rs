//! Memory of the host that must not change: the source of a write that is pending, a mapping for
//! reading, and coarse-grained SVM that is not mapped.
//!
//! We take a fingerprint when the ban begins, and compare it when the ban ends. If a device may have
//! changed the bytes in between, nothing is said.

#![forbid(unsafe_code)]

mod blocks;
mod fingerprint;
mod read_mappings;
mod transfers;

pub use blocks::watch_block;
pub use transfers::find_freed;

use super::allowance::Allowance;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::process::Process;
use fingerprint::Fingerprint;
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Storage, Work};
use ocl_loader_model::order::{CommandId, Order, Retired};
use ocl_loader_model::state::{Intent, WRITING_MAP};
use read_mappings::ReadMapping;
use rustc_hash::{FxHashMap, FxHashSet};

/// Of sources and of mappings. Each is held against every command that writes.
const MOST_WATCHED: usize = 64;
/// Of the commands that may change any memory, only the newest are kept, which likely end last.
const MOST_UNBOUNDED: usize = 8;

#[derive(Default)]
pub struct HostMemory {
    allowance: Allowance,
    /// By the command that reads them.
    sources: Vec<(CommandId, Fingerprint)>,
    read_mappings: Vec<ReadMapping>,
    /// Coarse-grained blocks that the host could reach without a map: those that no command has, and
    /// the others.
    idle_blocks: FxHashMap<ObjectId, Vec<Fingerprint>>,
    busy_blocks: FxHashSet<ObjectId>,
    /// The pending commands that may change any memory of the host.
    unbounded: Vec<CommandId>,
}

impl HostMemory {
    pub fn forget_block(&mut self, block: ObjectId) {
        self.idle_blocks.remove(&block);
        self.busy_blocks.remove(&block);
    }

    /// Whether a pending command may change any memory of the host.
    fn may_change_anywhere(&self, order: &Order) -> bool {
        self.unbounded.iter().any(|id| order.info(*id).is_some())
    }
}

/// Whether a command may change memory of the host that is not among its accesses.
fn is_unbounded(process: &Process, intent: &Intent) -> bool {
    let is_lent = |owner| {
        process.state.objects.memory(owner).is_some_and(|memory| !memory.host_ptr.is_null())
    };
    intent.reaches_further
        || intent.accesses.iter().any(|access| access.is_write && access.owner.is_some_and(is_lent))
}

/// To be called for a command that is about to be forwarded.
#[inline]
pub fn before(process: &mut Process, call: &Intercepted, command: &Command, intent: &Intent) {
    let (host, site) = (&process.check.host, intent.caller.site);
    if host.sources.is_empty() && host.read_mappings.is_empty() && host.idle_blocks.is_empty() {
        return;
    }
    if let Work::Unmap { storage, pointer } = command.work {
        read_mappings::before_unmap(process, call, storage, pointer, site);
        // Unmapping what was only read is not among the accesses below, yet changes what is mapped.
        let mapped = process.state.mapping(storage, pointer).map(|mapping| mapping.object);
        mapped.and_then(|block| blocks::end_idleness(process, call, block, site));
    }
    for owner in intent.accesses.iter().filter_map(|access| access.owner) {
        blocks::end_idleness(process, call, owner, site);
    }
    let is_unbounded = is_unbounded(process, intent);
    let writes = || intent.accesses.iter().filter(|access| access.is_write);
    // A source may lie in a mapping, which a map fills and an unmap takes away.
    let changes_any = is_unbounded || matches!(command.work, Work::Map { .. } | Work::Unmap { .. });
    transfers::end_watch(process, &call.memory, |source| {
        changes_any || writes().any(|write| write.owner.is_none() && source.overlaps(&write.region))
    });
    let host = &mut process.check.host;
    host.read_mappings
        .retain(|mapping| !is_unbounded && !writes().any(|access| mapping.is_written_by(access)));
    if is_unbounded {
        host.busy_blocks.extend(host.idle_blocks.drain().map(|(id, _)| id));
    }
}

/// To be called for a command that has been enqueued.
#[inline]
pub fn after(
    process: &mut Process,
    call: &Intercepted,
    command: &Command,
    intent: &Intent,
    id: CommandId,
) {
    let is_unbounded = is_unbounded(process, intent);
    let (order, unbounded) = (&process.state.order, &mut process.check.host.unbounded);
    unbounded.retain(|id| order.info(*id).is_some());
    let can_watch = unbounded.is_empty() && !is_unbounded;
    if is_unbounded || matches!(command.work, Work::Map { .. }) {
        unbounded.drain(..unbounded.len().saturating_sub(MOST_UNBOUNDED));
        unbounded.push(id);
    }
    match (command.work, intent.accesses.first().filter(|_| can_watch)) {
        (Work::Unmap { storage: Storage::Pointer(_), .. }, _) => {
            blocks::note_idle(process, &call.memory)
        }
        (Work::Transfer(_), Some(source))
            if !command.is_blocking && source.owner.is_none() && !source.is_write =>
        {
            transfers::watch(process, id, source.region, intent.caller.site, &call.memory)
        }
        (Work::Map { flags, region }, Some(access))
            if flags & (WRITING_MAP | CL_MAP_READ) == CL_MAP_READ =>
        {
            read_mappings::watch(process, call, id, access, &region);
        }
        _ => {}
    }
}

/// To be called for the commands that have stopped being pending, before the program hears of that.
#[inline]
pub fn after_retiring(process: &mut Process, retired: &[Retired], memory: &CallMemory) {
    let host = &mut process.check.host;
    if retired.iter().any(|retired| !retired.has_ended) {
        // Those may still be running.
        host.busy_blocks.clear();
    }
    if !host.sources.is_empty() || !host.read_mappings.is_empty() {
        for retired in retired {
            read_mappings::after_retiring(process, retired, memory);
            transfers::after_retiring(process, retired, memory);
        }
    }
    if !process.check.host.busy_blocks.is_empty() {
        blocks::note_idle(process, memory);
    }
}
