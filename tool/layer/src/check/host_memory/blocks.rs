//! Coarse-grained SVM, which the host must not write to unless it has mapped it.
//!
//! A block is *idle* while no command has it. Only the host can change it then, and may do so only in
//! its mappings.

use super::fingerprint::Fingerprint;
use super::{HostMemory, MOST_WATCHED};
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Memory;
use ocl_loader_model::hazards::Use;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{ObjectId, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};

/// For new coarse-grained SVM on a device that works in the host's memory. Elsewhere, the fault shows.
pub fn watch_block(process: &mut Process, block: ObjectId, memory: &CallMemory) {
    process.check.host.busy_blocks.insert(block);
    note_idle(process, memory);
}

/// Takes the fingerprints of the blocks that no command has any more.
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
            block.mappings.len() > MOST_WATCHED || block.history.pending(&state.order).any(is_work);
        if !is_busy {
            let take = |part| Fingerprint::take(part, object.created, allowance, memory);
            idle_blocks.insert(*id, unmapped_ends(block).filter_map(take).collect());
        }
        is_busy
    });
}

/// The bytes before a block's first mapping, and those after its last.
fn unmapped_ends(block: &Memory) -> impl Iterator<Item = Region> {
    let (start, end, mapped) =
        (block.region.start, block.region.end(), || block.mappings.iter().map(|it| it.region));
    let first = mapped().map(|region| region.start).min().unwrap_or(end);
    let last = mapped().map(|region| region.end()).max().unwrap_or(end);
    let ends = [start..first, last..end].into_iter().filter(|part| !part.is_empty());
    ends.map(|part| Region::linear(part.start, part.end - part.start))
}

/// To be called when a command is about to get this block.
pub fn end_idleness(
    process: &mut Process,
    call: &Intercepted,
    block: ObjectId,
    site: Site,
) -> Option<()> {
    let fingerprints = process.check.host.idle_blocks.remove(&block)?;
    process.check.host.busy_blocks.insert(block);
    // A command that we do not see may have written there.
    (!process.state.objects.has_unseen_functions).then_some(())?;
    fingerprints.iter().find_map(|fingerprint| fingerprint.fate(&call.memory))?;
    let finding = Finding {
        cause: Some("the host has written to this coarse-grained SVM block without mapping those bytes; a device with memory of its own never gets them".into()),
        created: Some(process.state.objects.get(block)?.created),
        ..Finding::new(Rule::UnmappedSvmWritten, FindingKind::Memory, site)
    };
    process.report(call.function, finding, Some(call));
    Some(())
}
