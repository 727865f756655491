//! Memory of the host that must not change: that of a non-blocking transfer, and a mapping for reading.
//!
//! We take a fingerprint when the program has to leave it alone, and compare that when it may use the
//! memory again. If a device may have changed the bytes in between, nothing is said.

mod fingerprint;
mod read_mappings;
mod transfers;

use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Memory;
use ocl_loader_model::effect::Work;
use ocl_loader_model::order::{CommandId, Retired};
use ocl_loader_model::state::{Intent, WRITING_MAP};
use ocl_loader_model::{Effect, Objects, Region};
use read_mappings::ReadMappings;
use rustc_hash::FxHashSet;
use transfers::Transfers;

/// So many transfers are watched at a time, and so many mappings. Each new command is compared with
/// all.
const MOST_WATCHED: usize = 64;

#[derive(Default)]
pub struct HostMemory {
    transfers: Transfers,
    read_mappings: ReadMappings,
    /// The pending commands that [reach the host](reaches_host). Nothing is watched while there are any.
    reaching_host: FxHashSet<CommandId>,
}

/// Whether a command may change memory of the host that is not among its accesses, or may let the host
/// know without any call that the commands before it have ended.
fn reaches_host(objects: &Objects, work: &Work, intent: &Intent) -> bool {
    let is_shared_with_host =
        |owner| objects.memory(owner).is_some_and(Memory::is_shared_with_host);
    intent.reaches_further
        || matches!(work, Work::SignalSemaphores(_))
        || intent.accesses.iter().any(|it| it.is_write && it.owner.is_some_and(is_shared_with_host))
}

impl HostMemory {
    /// Before a call is forwarded: reports what has changed, and stops watching what the call may
    /// change.
    #[inline]
    pub fn before(&mut self, call: &Intercepted, intent: &Intent, shared: &mut Shared) {
        if self.transfers.is_empty() && self.read_mappings.is_empty() {
            return;
        }
        if let Effect::SetUserEvent { .. } = call.effect {
            self.transfers.note_user_event(&call.memory, shared);
        }
        if call.effect.waits()
            || matches!(call.effect, Effect::Flush(_) | Effect::SetUserEvent { .. })
        {
            self.transfers.find_freed(&call.memory, shared);
        }
        let Effect::Enqueue(command) = &call.effect else { return };
        if let Work::Unmap { storage, pointer } = command.work {
            self.read_mappings.before_unmap(call, storage, pointer, shared);
        }
        let reaches_host = reaches_host(&shared.model.objects, &command.work, intent);
        let writes = || intent.accesses.iter().filter(|access| access.is_write);
        // A source may lie in a mapping, which a map fills and an unmap takes away.
        let changes_any =
            reaches_host || matches!(command.work, Work::Map { .. } | Work::Unmap { .. });
        let may_change = |region: &Region| {
            changes_any
                || writes().any(|write| write.owner.is_none() && region.overlaps(&write.region))
        };
        self.transfers.stop_watching(may_change, &call.memory, shared);
        self.read_mappings
            .stop_watching(|it| reaches_host || writes().any(|write| it.is_written_by(write)));
    }

    /// Starts to watch the memory of a transfer or a map that the driver has accepted.
    #[inline]
    pub fn after(&mut self, call: &Intercepted, intent: &Intent, shared: &Shared) {
        let (Effect::Enqueue(command), Some(id)) = (&call.effect, intent.id) else { return };
        let model = &shared.model;
        let reaches_host = reaches_host(&model.objects, &command.work, intent);
        let can_watch = self.reaching_host.is_empty()
            && !reaches_host
            && !model.order.has_forgotten()
            && !model.objects.has_unseen_functions;
        if !command.is_blocking && (reaches_host || matches!(command.work, Work::Map { .. })) {
            self.reaching_host.insert(id);
        }
        match &command.work {
            Work::Transfer(_) if can_watch && !command.is_blocking => {
                for access in intent.accesses.iter().filter(|access| access.owner.is_none()) {
                    self.transfers.watch(id, access, &call.memory, model);
                }
            }
            Work::Map { flags, region }
                if can_watch && flags & (WRITING_MAP | CL_MAP_READ) == CL_MAP_READ =>
            {
                if let Some(access) = intent.accesses.first() {
                    self.read_mappings.watch(call, id, access, region, model);
                }
            }
            _ => {}
        }
    }

    /// To be called before the program learns that the command has ended, and may reuse its memory.
    #[inline]
    pub fn command_retired(&mut self, retired: &Retired, memory: &CallMemory, shared: &mut Shared) {
        if !self.reaching_host.is_empty() {
            self.reaching_host.remove(&retired.id);
        }
        self.read_mappings.command_retired(retired, memory);
        self.transfers.command_retired(retired, memory, shared);
    }
}
