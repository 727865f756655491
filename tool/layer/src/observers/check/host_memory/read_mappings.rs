//! Mappings with only `CL_MAP_READ`, which the host must not write to.

use super::MOST_WATCHED;
use super::fingerprint::fingerprint;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Mapping;
use ocl_loader_model::effect::{Storage, Transfer};
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::hazards::Access;
use ocl_loader_model::order::{CommandId, Retired};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Answer, ObjectId, ProgramMemory, Region, Site, State};

pub struct ReadMapping {
    mapping: Mapping,
    owner: Option<ObjectId>,
    /// Where the host finds its bytes.
    on_host: Region,
    /// `None` until the map has ended.
    fingerprint: Option<u64>,
}

impl ReadMapping {
    pub fn is_written_by(&self, access: &Access) -> bool {
        let region = if access.owner.is_none() { self.on_host } else { self.mapping.region };
        access.is_write
            && (access.owner.is_none() || access.owner == self.owner)
            && region.overlaps(&access.region)
    }
}

#[derive(Default)]
pub struct ReadMappings(Vec<ReadMapping>);

impl ReadMappings {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Starts to watch the mapping that this command has made, unless something may rightly write to it.
    pub fn watch(
        &mut self,
        call: &Intercepted,
        id: CommandId,
        access: &Access,
        mapped: &Transfer,
        model: &State,
    ) {
        let Some(owner) = access.owner.and_then(|id| model.objects.memory(id)) else { return };
        let Some(&mapping) = owner.mappings.last().filter(|it| it.command == id) else { return };
        let Some(bytes) = mapped_bytes(call, mapped, model.pixel_size(mapped)) else { return };
        let on_host = bytes.moved_by(mapping.pointer.0);
        let has_ended = call.effect.waits();
        // Pending writes matter only after a blocking map. They may end before a non-blocking one
        // does.
        let may_be_written = owner.mappings.iter().any(|other| other.is_for_writing)
            || (has_ended
                && owner.history.has_pending(&model.order, |it| it.is_write) != Answer::No);
        if !may_be_written && self.0.len() < MOST_WATCHED {
            let fingerprint = if has_ended { fingerprint(on_host, &call.memory) } else { None };
            self.0.push(ReadMapping { mapping, owner: access.owner, on_host, fingerprint });
        }
    }

    pub fn stop_watching(&mut self, may_change: impl Fn(&ReadMapping) -> bool) {
        self.0.retain(|mapping| !may_change(mapping));
    }

    /// A mapping has its bytes once its command has ended.
    #[inline]
    pub fn command_retired(&mut self, retired: &Retired, memory: &CallMemory) {
        for watched in &mut self.0 {
            if watched.mapping.command == retired.id && retired.has_ended {
                watched.fingerprint = fingerprint(watched.on_host, memory);
            }
        }
    }

    pub fn before_unmap(
        &mut self,
        call: &Intercepted,
        storage: Storage,
        pointer: Pointer,
        shared: &mut Shared,
    ) {
        let Some(&Mapping { command, site, .. }) = shared.model.mapping(storage, pointer) else {
            return;
        };
        let Some(index) = self.0.iter().position(|it| it.mapping.command == command) else {
            return;
        };
        let watched = self.0.remove(index);
        let now = || fingerprint(watched.on_host, &call.memory);
        if watched.fingerprint.is_some_and(|earlier| now().is_some_and(|now| now != earlier)) {
            let cause = "the host has written to this mapping, which has only CL_MAP_READ; a device with memory of its own never gets those bytes";
            let finding = Finding {
                cause: Some(cause.into()),
                related: vec![("mapped at".into(), site)],
                ..Finding::new(Rule::ReadMappingWritten, FindingKind::Memory, Site::default())
            };
            shared.report(finding, Some(call));
        }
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
