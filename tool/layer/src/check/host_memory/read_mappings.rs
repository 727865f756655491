//! Mappings with only `CL_MAP_READ`, which the host must not write to.

use super::MOST_WATCHED;
use super::fingerprint::Fingerprint;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::process::Process;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Mapping;
use ocl_loader_model::effect::{Storage, Transfer};
use ocl_loader_model::hazards::Access;
use ocl_loader_model::order::CommandId;
use ocl_loader_model::order::Retired;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{ObjectId, ProgramMemory, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};

pub struct ReadMapping {
    mapping: Mapping,
    owner: Option<ObjectId>,
    /// Where the host finds its bytes.
    on_host: Region,
    /// `None` until the map has ended.
    fingerprint: Option<Fingerprint>,
}

impl ReadMapping {
    pub fn is_written_by(&self, access: &Access) -> bool {
        let region = if access.owner.is_none() { self.on_host } else { self.mapping.region };
        access.is_write
            && (access.owner.is_none() || access.owner == self.owner)
            && region.overlaps(&access.region)
    }
}

/// Starts to watch the mapping that this command has made, unless something may rightly write to it.
pub fn watch(
    process: &mut Process,
    call: &Intercepted,
    id: CommandId,
    access: &Access,
    mapped: &Transfer,
) -> Option<()> {
    let (state, watched) = (&process.state, &mut process.check.host.read_mappings);
    let owner = state.objects.memory(access.owner?)?;
    let is_blocking = call.effect.waits();
    let is_written = owner.mappings.iter().any(|other| other.is_for_writing)
        || owner.history.pending(&state.order).any(|other| other.access.is_write && is_blocking);
    let mapping = *owner.mappings.last().filter(|mapping| mapping.command == id)?;
    (!is_written && watched.len() < MOST_WATCHED).then_some(())?;
    let on_host = mapped_bytes(call, mapped, state.pixel_size(mapped))?.moved_by(mapping.pointer.0);
    watched.push(ReadMapping { mapping, owner: access.owner, on_host, fingerprint: None });
    Some(())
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

/// A mapping has its bytes once its command has ended.
pub fn after_retiring(process: &mut Process, retired: &Retired, memory: &CallMemory) {
    let (host, site) = (&mut process.check.host, retired.info.caller.site);
    let is_its = |it: &&mut ReadMapping| it.mapping.command == retired.id && retired.has_ended;
    if let Some(watched) = host.read_mappings.iter_mut().find(is_its) {
        watched.fingerprint = Fingerprint::take(watched.on_host, site, &mut host.allowance, memory);
    }
}

pub fn before_unmap(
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
