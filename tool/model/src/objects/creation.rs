//! New objects.

use super::{ObjectId, Objects, Provisional};
use crate::api::*;
use crate::details::{self, CommandBuffer, Details, Event, Kernel, Memory};
use crate::effect::{Creation, ImageFormat};
use crate::limits::{ContextLimits, ImageLayout, KernelLimits};
use crate::program::{Content, Program};
use crate::{Call, ProgramMemory, Region, Site};
use std::sync::Arc;

/// What only the driver can tell about a call. The layer asks once the call has returned.
pub enum Fact {
    Context(Arc<ContextLimits>),
    /// The limits are left out if the model has them already, or nothing needs them.
    Kernel {
        handle: cl_kernel,
        name: String,
        limits: Option<Arc<KernelLimits>>,
    },
    MemorySize(u64),
    Image(ImageLayout),
    /// The formats that the context lists for such an image as the call asks for.
    ImageFormats(Vec<ImageFormat>),
    /// The binaries that a query has given to the program.
    Binaries(Vec<Vec<u8>>),
}

impl Objects {
    /// Adds an object with the program's first reference.
    #[inline]
    pub(super) fn add(
        &mut self,
        handle: AnyHandle,
        site: Site,
        bytes: u64,
        parent: Option<ObjectId>,
        details: Details,
    ) {
        // A driver may return an object that the program already has. That is then one more
        // reference.
        let same = self.find(handle).filter(|id| self.all[*id].references > 0);
        let id = same.unwrap_or_else(|| self.insert(handle, site, bytes, parent, details));
        self.count_reference(id, 1);
    }

    #[allow(clippy::too_many_arguments)]
    pub(super) fn create(
        &mut self,
        call: &Call,
        creation: Creation,
        handle: AnyHandle,
        memory: &impl ProgramMemory,
        site: Site,
        provisional: &Provisional,
        facts: &[Fact],
    ) {
        let mut parent = None;
        call.each_handle_in(0, memory, |first| parent = parent.or(self.find_held(first)));
        let (mut bytes, mut image, mut context) = (0, None, None);
        for fact in facts {
            match fact {
                Fact::MemorySize(size) => bytes = *size,
                Fact::Image(layout) => image = Some(*layout),
                Fact::Context(limits) => context = Some(limits.clone()),
                _ => {}
            }
        }
        if let Creation::Buffer { size, .. } | Creation::Block { size, .. } = creation {
            bytes = size;
        }
        let pixel_size = image.map_or(0, |image| image.pixel_size);
        let own = |flags, host_ptr| {
            let host_ptr = if flags & CL_MEM_USE_HOST_PTR != 0 { host_ptr } else { Pointer::NULL };
            Memory {
                region: Region::linear(0, bytes),
                flags,
                pixel_size,
                image,
                host_ptr,
                ..Memory::default()
            }
        };
        let details = match creation {
            Creation::Queue { device, flags } => Details::Queue(details::Queue {
                device: device.address(),
                is_in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
                has_profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
            }),
            Creation::Buffer { flags, host_ptr, .. } => {
                Details::Memory(own(flags, host_ptr).into())
            }
            Creation::SubBuffer { flags, origin, size, .. } => {
                self.part_of(parent, own(flags, Pointer::NULL), Some(Region::linear(origin, size)))
            }
            Creation::Image { flags, shape, host_ptr, .. } if shape.source != 0 => {
                parent = self.find_held(cl_mem::from_address(shape.source));
                let source = parent.and_then(|source| self.memory(source));
                let has_plain_rows = source.is_some_and(|source| source.pixel_size == 0)
                    && matches!(
                        shape.image_type,
                        CL_MEM_OBJECT_IMAGE1D_BUFFER | CL_MEM_OBJECT_IMAGE2D
                    );
                let pitch = shape.pitches[0].max(shape.size[0].saturating_mul(pixel_size));
                let row_pitch = if has_plain_rows { Some(pitch) } else { None };
                self.part_of(parent, Memory { row_pitch, ..own(flags, host_ptr) }, None)
            }
            Creation::Image { flags, host_ptr, .. } => {
                let region = Region::linear(0, u64::MAX);
                Details::Memory(Memory { region, ..own(flags, host_ptr) }.into())
            }
            Creation::Block { sharing, flags, size, .. } => {
                let region = Region::linear(handle.address, size);
                Details::Memory(
                    Memory { region, flags, sharing: Some(sharing), ..Memory::default() }.into(),
                )
            }
            Creation::Program => {
                let content = Content::of(call, memory);
                Details::Program(Program { content, ..Program::default() }.into())
            }
            Creation::Linked { .. } => {
                let build = provisional.build.clone();
                let content = build.as_ref().map(|it| it.content.clone()).unwrap_or_default();
                Details::Program(Program { content, build, ..Program::default() }.into())
            }
            Creation::Kernels => Details::Kernel(self.new_kernel(handle, parent, facts).into()),
            Creation::ClonedKernel(_) => {
                let original = parent.and_then(|id| self.kernel(id)).cloned();
                parent = parent.and_then(|id| self.all[id].parent);
                original.map_or(Details::None, |kernel| Details::Kernel(kernel.into()))
            }
            Creation::CommandBuffer { queues, original } => {
                let queue = memory.read_word(queues.start).map(cl_command_queue::from_address);
                parent = queue.and_then(|queue| self.find_held(queue));
                let original = original.and_then(|original| self.get(self.find(original)?));
                let recorded = original.and_then(|original| original.details.command_buffer());
                let recorded = recorded.cloned().unwrap_or_default();
                Details::CommandBuffer(CommandBuffer { queue: parent, ..recorded }.into())
            }
            _ if handle.kind == Kind::Event => Details::Event(Event::UNKNOWN),
            _ if handle.kind == Kind::Semaphore => Details::Semaphore(None),
            _ => context.map_or(Details::None, Details::Context),
        };
        let is_part = details.memory().is_some_and(|memory| memory.owner.is_some());
        self.add(handle, site, if is_part { 0 } else { bytes }, parent, details);
    }

    fn new_kernel(&mut self, made: AnyHandle, program: Option<ObjectId>, facts: &[Fact]) -> Kernel {
        let mut kernel = Kernel::default();
        for fact in facts {
            let Fact::Kernel { handle, name, limits } = fact else { continue };
            if handle.address() != made.address {
                continue;
            }
            kernel.name = self.name_id(name);
            if let Some(program) = program.and_then(|id| self.details_mut(id)?.program_mut()) {
                if let Some(limits) = limits {
                    program.kernels.insert(kernel.name, limits.clone());
                }
                kernel.limits = program.kernels.get(&kernel.name).cloned();
            }
        }
        kernel
    }

    /// Whether the model has the limits of the kernel that this call is about to make.
    pub fn knows_kernel(&self, call: &Call, memory: &impl ProgramMemory) -> bool {
        let Args::clCreateKernel { program, kernel_name, .. } = call.args() else { return false };
        let name = memory.read_text(kernel_name, usize::MAX).unwrap_or_default();
        let name = self.name_ids.get(&*String::from_utf8_lossy(&name));
        let program = self.program_at(program);
        name.zip(program).is_some_and(|(name, program)| program.kernels.contains_key(name))
    }

    /// An object that uses the bytes of `whole`: those of `part`, or else all.
    fn part_of(&self, whole: Option<ObjectId>, own: Memory, part: Option<Region>) -> Details {
        let Some((id, whole)) = whole.and_then(|id| Some((id, self.memory(id)?))) else {
            return Details::None;
        };
        let inherits = own.flags & KERNEL_ACCESS == 0
            && whole.flags & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL == 0;
        let inherited = if inherits { whole.flags & KERNEL_ACCESS } else { 0 };
        Details::Memory(Box::new(Memory {
            owner: whole.owner.or(Some(id)),
            region: part.map_or(whole.region, |part| part.moved_by(whole.region.start)),
            flags: own.flags | inherited,
            ..own
        }))
    }
}
