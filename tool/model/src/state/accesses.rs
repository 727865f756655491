//! Which bytes a command reads and writes.

use super::State;
use crate::api::*;
use crate::details::{Argument, ArgumentValue, Mapping, Memory};
use crate::effect::{Place, Sharing, Storage, Transfer, Work};
use crate::hazards::{Access, History, KernelArgument};
use crate::{ObjectId, ProgramMemory, Region};

pub const WRITING_MAP: u64 = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

impl State {
    /// Adds the accesses of some work to `out`. Gives whether it may touch more than those.
    #[inline]
    pub(super) fn accesses(
        &self,
        work: &Work,
        memory: &impl ProgramMemory,
        out: &mut Vec<Access>,
    ) -> bool {
        match *work {
            Work::Launch(launch) => {
                return self.accesses_of_kernel(launch.kernel, out).unwrap_or(true);
            }
            Work::Transfer(transfer) => {
                out.extend(transfer.from.and_then(|from| self.access(&transfer, &from, false)));
                out.extend(transfer.to.and_then(|to| self.access(&transfer, &to, true)));
            }
            Work::Map { region, flags } => {
                let access = region
                    .from
                    .and_then(|from| self.access(&region, &from, flags & WRITING_MAP != 0));
                out.extend(access.filter(|access| self.needs_mapping(access)));
            }
            Work::Unmap { storage, pointer } => {
                let mapping =
                    self.mapping(storage, pointer).filter(|mapping| mapping.is_for_writing);
                out.extend(mapping.and_then(|mapping| {
                    Some(Access { region: mapping.region, ..self.whole(mapping.object)? })
                }));
            }
            Work::Free { blocks, .. } => blocks.for_each(memory, |address| {
                out.extend(self.objects.block_at(address).and_then(|block| self.whole(block)))
            }),
            Work::CommandBuffer(handle) => {
                let recorded = self
                    .objects
                    .find(handle)
                    .and_then(|id| self.objects.get(id)?.details.command_buffer());
                out.extend(recorded.iter().flat_map(|recorded| &recorded.accesses));
                return recorded.is_none_or(|recorded| recorded.reaches_further);
            }
            Work::NativeKernel => return true,
            _ => {}
        }
        false
    }

    /// A write to all of an object.
    #[inline]
    fn whole(&self, id: ObjectId) -> Option<Access> {
        let Memory { owner, region, .. } = *self.objects.memory(id)?;
        Some(Access {
            object: Some(id),
            owner: owner.or(Some(id)),
            region,
            is_write: true,
            argument: None,
        })
    }

    /// Like [`Self::accesses`]. `None` for a kernel that is not known.
    #[inline]
    fn accesses_of_kernel(&self, kernel: cl_kernel, out: &mut Vec<Access>) -> Option<bool> {
        let object = self.objects.get(self.objects.find(kernel)?)?;
        let kernel = object.details.kernel()?;
        let arguments = kernel.arguments.iter().zip(0..);
        let arguments =
            arguments.filter_map(|(argument, index)| Some((argument.value.object()?, Some(index))));
        let listed = kernel.listed_blocks.iter().filter(|block| self.objects.is_held(**block));
        let listed = listed.map(|block| (*block, None));
        for (id, index) in arguments.chain(listed) {
            let Some((whole, memory)) = self.whole(id).zip(self.objects.memory(id)) else {
                continue;
            };
            let argument =
                Some(KernelArgument { program: object.parent, kernel: kernel.name, index });
            out.push(Access { is_write: memory.flags & CL_MEM_READ_ONLY == 0, argument, ..whole });
        }
        let is_foreign = |argument: &Argument| {
            matches!(argument.value, ArgumentValue::Pointer { address: 1.., block: None })
        };
        Some(kernel.reaches_further || kernel.arguments.iter().any(is_foreign))
    }

    fn object_of(&self, storage: Storage) -> Option<ObjectId> {
        match storage {
            Storage::Buffer(handle) | Storage::Image(handle) => self.objects.find(handle),
            Storage::Pointer(pointer) => {
                self.objects.block_at(pointer.0).filter(|block| self.objects.is_held(*block))
            }
        }
    }

    /// The size of a pixel of the transfer's image, or 1 if it has none.
    pub fn pixel_size(&self, transfer: &Transfer) -> u64 {
        let image =
            transfer.image().and_then(|image| self.objects.memory(self.objects.find(image)?));
        image.map_or(1, |image| image.pixel_size)
    }

    #[inline]
    fn access(&self, transfer: &Transfer, place: &Place, is_write: bool) -> Option<Access> {
        let region = transfer.region(place, self.pixel_size(transfer));
        let Some(id) = self.object_of(place.storage) else {
            let Storage::Pointer(_) = place.storage else { return None };
            return Some(Access { object: None, owner: None, region, is_write, argument: None });
        };
        let whole = Access { is_write, ..self.whole(id)? };
        match place.storage {
            Storage::Buffer(_) => {
                Some(Access { region: region.moved_by(whole.region.start), ..whole })
            }
            Storage::Image(_) if whole.owner != Some(id) => {
                // Without a row pitch, only the driver knows where the pixels lie in the source.
                let Memory { pixel_size, row_pitch, .. } = *self.objects.memory(id)?;
                let in_bytes = |[x, y, z]: [u64; 3]| [x.saturating_mul(pixel_size), y, z];
                let region = Region::rectangle(
                    in_bytes(place.origin),
                    in_bytes(transfer.size),
                    [row_pitch?, 0],
                );
                Some(Access { region: region.moved_by(whole.region.start), ..whole })
            }
            Storage::Image(_) | Storage::Pointer(_) => Some(Access { region, ..whole }),
        }
    }

    fn sharing(&self, access: &Access) -> Option<Sharing> {
        self.objects.memory(access.owner?)?.sharing
    }

    fn needs_mapping(&self, access: &Access) -> bool {
        access.owner.is_some() && self.sharing(access) != Some(Sharing::FineGrained)
    }

    /// Whether kernels are meant to share this memory while they run.
    pub(super) fn allows_concurrent(&self, access: &Access) -> bool {
        access.argument.is_some() && self.sharing(access) == Some(Sharing::FineGrained)
    }

    /// The latest mapping that an unmap with these arguments would end.
    pub fn mapping(&self, storage: Storage, pointer: Pointer) -> Option<&Mapping> {
        let id = self.object_of(storage)?;
        let owner = self.objects.memory(self.whole(id)?.owner?)?;
        owner.mappings.iter().rfind(|mapping| (mapping.object, mapping.pointer) == (id, pointer))
    }

    /// The pending accesses to an owner's bytes or, with `None`, to the host's memory.
    #[inline]
    pub fn history(&self, owner: Option<ObjectId>) -> Option<&History> {
        match owner {
            Some(owner) => Some(&self.objects.memory(owner)?.history),
            None => Some(&self.host_history),
        }
    }
}
