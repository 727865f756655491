//! Coarse-grained SVM, which the host must not write to unless it has mapped it.
//!
//! A block is *idle* while no command and no mapping has it. Only the host can change it then.

use super::HostMemory;
use super::fingerprint::Fingerprint;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::hazards::Use;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{ObjectId, Site};
use ocl_loader_wire::{Finding, FindingKind};

/// For new coarse-grained SVM on a device that works in the host's memory. Elsewhere, the fault shows.
pub fn watch_block(process: &mut Process, block: ObjectId, memory: &CallMemory) {
    process.check.host.busy_blocks.insert(block);
    note_idle(process, memory);
}

/// Takes the fingerprints of the blocks that nothing has any more.
pub fn note_idle(process: &mut Process, memory: &CallMemory) {
    if process.check.host.may_change_anywhere(&process.state.order) || process.check.enqueuing > 0 {
        return;
    }
    let (state, HostMemory { busy_blocks, idle_blocks, allowance, .. }) =
        (&process.state, &mut process.check.host);
    busy_blocks.retain(|id| {
        let Some((object, block)) = state
            .objects
            .get(*id)
            .zip(state.objects.memory(*id))
            .filter(|(object, _)| object.is_held())
        else {
            return false;
        };
        // On such a device, a map or an unmap moves no bytes.
        let is_work = |pending: Use| {
            !matches!(
                pending.command.function,
                Function::clEnqueueSVMMap | Function::clEnqueueSVMUnmap
            )
        };
        let is_busy =
            !block.mappings.is_empty() || block.history.pending(&state.order).any(is_work);
        if !is_busy {
            idle_blocks.extend(
                Fingerprint::take(block.region, object.created, allowance, memory)
                    .map(|fingerprint| (*id, fingerprint)),
            );
        }
        is_busy
    });
}

/// To be called when a command is about to get this block.
pub fn end_idleness(
    process: &mut Process,
    call: &Intercepted,
    block: ObjectId,
    site: Site,
) -> Option<()> {
    let fingerprint = process.check.host.idle_blocks.remove(&block)?;
    process.check.host.busy_blocks.insert(block);
    fingerprint.fate(&call.memory)?;
    let finding = Finding {
        cause: Some("the host has written to this coarse-grained SVM block without mapping it; a device with memory of its own never gets those bytes".into()),
        created: Some(process.state.objects.get(block)?.created),
        ..Finding::new(Rule::UnmappedSvmWritten, FindingKind::Memory, site)
    };
    process.report(call.function, finding, Some(call));
    Some(())
}
