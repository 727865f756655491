//! The host's side of a non-blocking transfer, which must stay as it is until the transfer has ended.

use super::MOST_WATCHED;
use super::fingerprint::Fingerprint;
use crate::memory::CallMemory;
use crate::process::Process;
use ocl_loader_model::hazards::Use;
use ocl_loader_model::order::{CommandId, CommandInfo, Retired};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Pointer, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};

/// Starts to watch the source of this command, unless an earlier one is still to write there.
pub fn watch(
    process: &mut Process,
    id: CommandId,
    source: Region,
    site: Site,
    memory: &CallMemory,
) {
    let (state, host) = (&process.state, &mut process.check.host);
    let overwrites = |other: Use| other.access.is_write && other.access.region.overlaps(&source);
    if host.sources.len() < MOST_WATCHED
        && !state.host_history.pending(&state.order).any(overwrites)
    {
        let fingerprint = Fingerprint::take(source, site, &mut host.allowance, memory);
        host.sources.extend(fingerprint.map(|fingerprint| (id, fingerprint)));
    }
}

/// Stops watching the sources that a device may change from now on. So far, only the host can have.
pub fn end_watch(process: &mut Process, memory: &CallMemory, may_change: impl Fn(&Region) -> bool) {
    let mut sources = std::mem::take(&mut process.check.host.sources);
    sources.retain(|(id, source)| {
        let may_change = may_change(&source.region);
        let fate = may_change.then(|| source.fate(memory)).flatten();
        if let Some((fate, info)) = fate.zip(process.state.order.info(*id).copied()) {
            report(process, info, fate, "source");
        }
        !may_change
    });
    process.check.host.sources = sources;
}

pub fn after_retiring(process: &mut Process, retired: &Retired, memory: &CallMemory) -> Option<()> {
    let sources = &mut process.check.host.sources;
    let (_, source) = sources.remove(sources.iter().position(|(id, _)| *id == retired.id)?);
    let fate = source.fate(memory).filter(|_| retired.has_ended)?;
    report(process, retired.info, fate, "source");
    Some(())
}

fn report(process: &mut Process, command: CommandInfo, fate: &str, side: &str) {
    let cause = format!(
        "the host has {fate} the {side} of this non-blocking transfer before it knew that the transfer had ended"
    );
    let finding = Finding::new(Rule::HostMemoryChanged, FindingKind::Order, command.caller.site);
    process.report(command.function, Finding { cause: Some(cause), ..finding }, None);
}

/// To be called before a call that lets commands run, since the driver would crash on such memory.
pub fn find_freed(process: &mut Process, memory: &CallMemory) {
    let is_freed = |pending: &Use| {
        pending.access.region.bytes() > 0
            && !memory.is_readable(Pointer(pending.access.region.start), 1)
    };
    // The host may never have been able to read memory that an unseen function has made.
    let pending = process
        .state
        .host_history
        .pending(&process.state.order)
        .filter(|_| !process.state.objects.has_unseen_functions);
    let Some(freed) = pending.rev().take(4).find(is_freed) else { return };
    process.check.host.sources.retain(|(command, _)| *command != freed.id);
    report(
        process,
        freed.command,
        "freed",
        if freed.access.is_write { "destination" } else { "source" },
    );
}
