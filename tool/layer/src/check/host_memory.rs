//! Memory of the host that must not change: the source of a write that is pending, a mapping for
//! reading, and coarse-grained SVM that is not mapped.
//!
//! We take a fingerprint when the ban begins, and compare it when the ban ends. If a device may have
//! changed the bytes in between, nothing is said.

#![forbid(unsafe_code)]

use super::allowance::Allowance;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Mapping;
use ocl_loader_model::effect::{Command, Storage, Transfer, Work};
use ocl_loader_model::hazards::{Access, Use};
use ocl_loader_model::order::{CommandId, CommandInfo, Retired};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::state::{Intent, WRITING_MAP};
use ocl_loader_model::{ObjectId, ProgramMemory, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::hash::Hasher;

/// Each is held against every command that writes.
const MOST_WATCHED: usize = 64;
/// What is looked at of any region, also when the allowance is spent.
const LEAST_BYTES: u64 = 256;

#[derive(Clone, Copy)]
struct Fingerprint {
    region: Region,
    /// How many bytes it covers at most.
    budget: u64,
    hash: u64,
}

impl Fingerprint {
    fn take(
        region: Region,
        site: Site,
        allowance: &mut Allowance,
        memory: &CallMemory,
    ) -> Option<Self> {
        let budget = if region.bytes() <= LEAST_BYTES {
            LEAST_BYTES
        } else {
            allowance.take((site, 0, 0), region.bytes()).max(LEAST_BYTES)
        };
        Some(Self { region, budget, hash: Self::hash(region, budget, memory)? })
    }

    /// Of a region that is too large, it takes the start and the end of the rows that it can pay for.
    fn hash(region: Region, budget: u64, memory: &CallMemory) -> Option<u64> {
        let (mut hasher, mut left) = (FxHasher::default(), budget);
        for row in region.rows() {
            let length = (row.end - row.start).min(left);
            for (start, length) in
                [(row.start, length / 2), (row.end - length.div_ceil(2), length.div_ceil(2))]
            {
                memory.with_bytes(Pointer(start), length as usize, |bytes| hasher.write(bytes))?;
            }
            left -= length;
            if left == 0 {
                break;
            }
        }
        Some(hasher.finish())
    }

    /// "changed", or "freed" if it cannot be read any more.
    fn fate(&self, memory: &CallMemory) -> Option<&'static str> {
        match Self::hash(self.region, self.budget, memory) {
            Some(hash) => (hash != self.hash).then_some("changed"),
            None => Some("freed"),
        }
    }
}

struct ReadMapping {
    mapping: Mapping,
    owner: Option<ObjectId>,
    /// Where the host finds its bytes.
    on_host: Region,
    /// `None` until the map has ended.
    fingerprint: Option<Fingerprint>,
}

#[derive(Default)]
pub struct HostMemory {
    allowance: Allowance,
    /// By the command that reads them.
    sources: Vec<(CommandId, Fingerprint)>,
    read_mappings: Vec<ReadMapping>,
    /// Coarse-grained blocks that the host could reach without a map: those that no command and no
    /// mapping has, and the others.
    idle_blocks: FxHashMap<ObjectId, Fingerprint>,
    busy_blocks: FxHashSet<ObjectId>,
    /// The pending commands that may change any memory of the host.
    wild: Vec<CommandId>,
}

impl ReadMapping {
    fn is_written_by(&self, access: &Access) -> bool {
        let region = if access.owner.is_none() { self.on_host } else { self.mapping.region };
        access.is_write
            && (access.owner.is_none() || access.owner == self.owner)
            && region.overlaps(&access.region)
    }
}

/// Whether a command may change memory of the host that is not among its accesses.
fn is_wild(process: &Process, intent: &Intent) -> bool {
    let is_lent = |owner| {
        process.state.objects.memory(owner).is_some_and(|memory| !memory.host_ptr.is_null())
    };
    intent.reaches_further
        || intent.accesses.iter().any(|access| access.is_write && access.owner.is_some_and(is_lent))
}

/// To be called for a command that is about to be forwarded.
#[inline]
pub fn before(process: &mut Process, call: &Intercepted, command: &Command, intent: &Intent) {
    let host = &process.check.host;
    if host.sources.is_empty() && host.read_mappings.is_empty() && host.idle_blocks.is_empty() {
        return;
    }
    if let Work::Unmap { storage, pointer } = command.work {
        end_read_mapping(process, call, storage, pointer, intent.caller.site);
    }
    for owner in intent.accesses.iter().filter_map(|access| access.owner) {
        wake_block(process, call, owner, intent.caller.site);
    }
    let is_wild = is_wild(process, intent);
    let writes = || intent.accesses.iter().filter(|access| access.is_write);
    // A source may lie in a mapping, which a map fills and an unmap takes away.
    let changes_any = is_wild || matches!(command.work, Work::Map { .. } | Work::Unmap { .. });
    let mut sources = std::mem::take(&mut process.check.host.sources);
    sources.retain(|(id, source)| {
        let is_hit =
            |access: &Access| access.owner.is_none() && source.region.overlaps(&access.region);
        let may_change = changes_any || writes().any(is_hit);
        // Up to now, only the host can have changed it.
        let fate = may_change.then(|| source.fate(&call.memory)).flatten();
        if let Some((fate, info)) = fate.zip(process.state.order.info(*id).copied()) {
            report_transfer(process, info, fate, "source");
        }
        !may_change
    });
    let host = &mut process.check.host;
    host.sources = sources;
    host.read_mappings
        .retain(|mapping| !is_wild && !writes().any(|access| mapping.is_written_by(access)));
    if is_wild {
        host.busy_blocks.extend(host.idle_blocks.drain().map(|(id, _)| id));
    }
}

fn end_read_mapping(
    process: &mut Process,
    call: &Intercepted,
    storage: Storage,
    pointer: Pointer,
    site: Site,
) -> Option<()> {
    let (command, mappings) =
        (process.state.mapping(storage, pointer)?.command, &mut process.check.host.read_mappings);
    let ReadMapping { mapping, fingerprint, .. } =
        mappings.remove(mappings.iter().position(|known| known.mapping.command == command)?);
    fingerprint?.fate(&call.memory)?;
    let finding = Finding {
        cause: Some("the host has written to this mapping, which has only CL_MAP_READ; a device with memory of its own never gets those bytes".into()),
        related: vec![("mapped at".into(), mapping.site)],
        ..Finding::new(Rule::ReadMappingWritten, FindingKind::Memory, site)
    };
    process.report(call.function, finding, Some(call));
    Some(())
}

fn wake_block(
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

/// To be called for a command that has been enqueued.
#[inline]
pub fn after(
    process: &mut Process,
    call: &Intercepted,
    command: &Command,
    intent: &Intent,
    id: CommandId,
) {
    let (is_map, is_wild) = (matches!(command.work, Work::Map { .. }), is_wild(process, intent));
    let (state, host) = (&process.state, &mut process.check.host);
    host.wild.retain(|wild| state.order.info(*wild).is_some());
    let is_calm = host.wild.is_empty() && !is_wild;
    if is_wild || is_map {
        // The newest is the likeliest to end last.
        host.wild.drain(..host.wild.len().saturating_sub(8));
        host.wild.push(id);
    }
    if matches!(command.work, Work::Unmap { storage: Storage::Pointer(_), .. }) {
        return rest_blocks(process, &call.memory);
    }
    let Some(access) = intent.accesses.first() else { return };
    match command.work {
        Work::Transfer(_)
            if !command.is_blocking && access.owner.is_none() && !access.is_write && is_calm =>
        {
            let is_overwritten = || {
                state.host_history.pending(&state.order).any(|other| {
                    other.access.is_write && other.access.region.overlaps(&access.region)
                })
            };
            if host.sources.len() < MOST_WATCHED && !is_overwritten() {
                let fingerprint = Fingerprint::take(
                    access.region,
                    intent.caller.site,
                    &mut host.allowance,
                    &call.memory,
                );
                host.sources.extend(fingerprint.map(|fingerprint| (id, fingerprint)));
            }
        }
        Work::Map { flags, region }
            if flags & (WRITING_MAP | CL_MAP_READ) == CL_MAP_READ && is_calm =>
        {
            let Some(owner) = access.owner.and_then(|owner| state.objects.memory(owner)) else {
                return;
            };
            let is_written = owner.mappings.iter().any(|other| other.is_for_writing)
                || owner
                    .history
                    .pending(&state.order)
                    .any(|other| other.access.is_write && command.is_blocking);
            let mapping =
                owner.mappings.last().filter(|mapping| mapping.command == id && !is_written);
            if host.read_mappings.len() < MOST_WATCHED {
                host.read_mappings.extend(mapping.and_then(|mapping| {
                    let on_host = mapped_bytes(call, &region, state.pixel_size(&region))?
                        .moved_by(mapping.pointer.0);
                    Some(ReadMapping {
                        mapping: *mapping,
                        owner: access.owner,
                        on_host,
                        fingerprint: None,
                    })
                }));
            }
        }
        _ => {}
    }
}

/// The bytes of a mapping, counted from its pointer.
fn mapped_bytes(call: &Intercepted, mapped: &Transfer, pixel_size: u64) -> Option<Region> {
    let [width, rows, slices] = mapped.size;
    let Args::clEnqueueMapImage { image_row_pitch, image_slice_pitch, .. } = call.args() else {
        return Some(Region::linear(0, width));
    };
    let row = call.memory.read_word(image_row_pitch)?;
    let slice = call.memory.read_word(image_slice_pitch).unwrap_or(0);
    // In an array of 1D images, the slice pitch leads from one row to the next.
    let rows = if slices == 1 && slice != 0 { 1 } else { rows };
    Some(Region::rectangle([0; 3], [width.saturating_mul(pixel_size), rows, slices], [row, slice]))
}

/// For new coarse-grained SVM on a device that works in the host's memory. Elsewhere, the fault shows.
pub fn watch_block(process: &mut Process, block: ObjectId, memory: &CallMemory) {
    process.check.host.busy_blocks.insert(block);
    rest_blocks(process, memory);
}

/// Takes the fingerprints of the blocks that nothing has any more.
fn rest_blocks(process: &mut Process, memory: &CallMemory) {
    let (state, HostMemory { busy_blocks, idle_blocks, allowance, wild, .. }) =
        (&process.state, &mut process.check.host);
    if wild.iter().any(|wild| state.order.info(*wild).is_some()) || process.check.enqueuing > 0 {
        return;
    }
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

impl HostMemory {
    pub fn forget_block(&mut self, block: ObjectId) {
        self.idle_blocks.remove(&block);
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
        retired.iter().for_each(|retired| _ = retire(process, retired, memory));
    }
    if !process.check.host.busy_blocks.is_empty() {
        rest_blocks(process, memory);
    }
}

fn retire(
    process: &mut Process,
    &Retired { id, info, has_ended }: &Retired,
    memory: &CallMemory,
) -> Option<()> {
    let host = &mut process.check.host;
    if let Some(mapped) =
        host.read_mappings.iter_mut().find(|mapped| mapped.mapping.command == id && has_ended)
    {
        mapped.fingerprint =
            Fingerprint::take(mapped.on_host, info.caller.site, &mut host.allowance, memory);
    }
    let (_, source) =
        host.sources.remove(host.sources.iter().position(|(command, _)| *command == id)?);
    let fate = source.fate(memory).filter(|_| has_ended)?;
    report_transfer(process, info, fate, "source");
    Some(())
}

fn report_transfer(process: &mut Process, command: CommandInfo, fate: &str, side: &str) {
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
    report_transfer(
        process,
        freed.command,
        "freed",
        if freed.access.is_write { "destination" } else { "source" },
    );
}
