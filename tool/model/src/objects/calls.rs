//! What calls do to the lives of objects.

use super::{ObjectId, Objects};
use crate::api::*;
use crate::details::{self, CommandBuffer, Details, Kernel, Memory};
use crate::effect::{ArgumentSource, Creation, Work};
use crate::order::Dependency;
use crate::{Call, Effect, ProgramMemory, Region, Site};

/// A released object in a call.
#[derive(Debug, PartialEq, Eq)]
pub struct Misuse {
    pub kind: Kind,
    pub via: Via,
    /// Whether the call would release it again.
    pub is_release: bool,
    pub created: Site,
    pub released: Site,
}

/// How a call comes to an object.
#[derive(Debug, PartialEq, Eq)]
pub enum Via {
    /// The function's parameter with this index.
    Parameter(usize),
    /// The kernel's argument with this index.
    Argument(u32),
}

/// What only the driver can tell of a new object.
pub enum Fact {
    KernelName(cl_kernel, String),
    MemorySize { bytes: u64, pixel_size: u64 },
}

/// The references that a call has given up, in case it fails.
#[derive(Default)]
pub struct Releases {
    one: Option<ObjectId>,
    others: Vec<ObjectId>,
}

impl Objects {
    fn misuse(&self, id: ObjectId, kind: Kind, via: Via, is_release: bool) -> Misuse {
        let object = self.get(id);
        let (created, released) = object.map(|one| (one.created, one.released)).unwrap_or_default();
        Misuse {
            kind: object.map_or(kind, |one| one.handle.kind),
            via,
            is_release,
            created,
            released,
        }
    }

    /// The memory object or sampler whose handle equals the value for `clSetKernelArg`.
    #[inline]
    pub fn find_argument(&self, value: u64) -> Option<ObjectId> {
        let found =
            [Kind::Mem, Kind::Sampler].map(|kind| self.find(AnyHandle { kind, address: value }));
        found.into_iter().flatten().min_by_key(|id| self.all[*id].is_gone())
    }

    /// Finds the released objects in a call that is about to be made. One in a kernel's argument
    /// may yet be a number that only looks like a handle.
    #[inline]
    pub fn misuses(
        &self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
    ) -> Vec<Misuse> {
        let mut found = Vec::new();
        call.each_input(memory, |index, handle| {
            let Some(id) = self.find(handle) else { return };
            let is_release = match effect {
                Effect::Release(released) | Effect::BlockingFree(released) => *released == handle,
                // A block is a handle only to the functions that free it.
                _ => handle.kind.is_block(),
            };
            let object = &self.all[id];
            if object.is_gone() || (is_release && object.references == 0 && !object.is_adopted) {
                found.push(self.misuse(id, handle.kind, Via::Parameter(index), is_release));
            }
        });
        let mut check_argument = |index, id| {
            if self.get(id).is_none_or(|object| object.is_gone()) {
                found.push(self.misuse(id, Kind::Mem, Via::Argument(index), false));
            }
        };
        if let Effect::SetArgument { index, value: ArgumentSource::Bytes { size, value }, .. } =
            *effect
        {
            let handle = (size == POINTER_SIZE as u64).then(|| memory.read_word(value)).flatten();
            handle
                .and_then(|handle| self.find_argument(handle))
                .inspect(|id| check_argument(index, *id));
        } else if let Some(launch) = effect.launch().filter(|_| !self.has_unseen_functions) {
            let kernel = self.find(launch.kernel).and_then(|id| self.kernel(id));
            for (argument, index) in kernel.iter().flat_map(|kernel| &kernel.arguments).zip(0..) {
                argument.value.object().inspect(|id| check_argument(index, *id));
            }
        }
        found
    }

    /// Counts the releases in a call that is about to be made. Afterwards would be too late, since
    /// another thread may get a new object at the same address at once.
    #[inline]
    pub fn before(&mut self, effect: &Effect, memory: &impl ProgramMemory, site: Site) -> Releases {
        let mut releases = Releases::default();
        match *effect {
            Effect::Release(handle) | Effect::BlockingFree(handle) => {
                releases.one = self.release(handle, site)
            }
            // The callback meets the new program before we do, maybe at an old one's address.
            Effect::Create(Creation::Linked { has_callback: true }) => {
                let released = std::mem::take(&mut self.released[Kind::Program as usize]);
                released.into_iter().for_each(|id| self.forget_unless_held(id));
            }
            _ => {
                if let Some(Work::Free { blocks, has_callback: false }) = effect.work() {
                    blocks.for_each(memory, |address| {
                        releases
                            .others
                            .extend(self.release(AnyHandle { kind: Kind::Svm, address }, site))
                    });
                }
            }
        }
        releases
    }

    #[inline]
    fn release(&mut self, handle: AnyHandle, site: Site) -> Option<ObjectId> {
        // Drivers that have both kinds of block free either through the other's function.
        let as_block =
            || self.blocks.get(&handle.address).copied().filter(|_| handle.kind.is_block());
        let id = self.find(handle).or_else(as_block).filter(|id| self.all[*id].references > 0)?;
        self.all[id].released = site;
        self.count_reference(id, -1);
        Some(id)
    }

    /// Takes note of what a call has done.
    #[inline]
    pub fn after(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        site: Site,
        releases: Releases,
        facts: &[Fact],
    ) {
        // A link that has failed leaves a program, for its log.
        let is_link = matches!(effect, Effect::Create(Creation::Linked { .. }));
        if !call.has_succeeded() && (!is_link || call.result == 0) {
            return self.after_failure(call, effect, memory, releases);
        }
        match *effect {
            Effect::Create(creation) => {
                let block = match creation {
                    Creation::Block { sharing, .. } => Some(sharing.kind()),
                    _ => None,
                };
                let mut create = |handle| self.create(call, creation, handle, memory, site, facts);
                if let Some(kind) = block.filter(|_| call.result != 0) {
                    create(AnyHandle { kind, address: call.result });
                }
                call.each_output(memory, create);
            }
            Effect::Enqueue(_) => {
                if let Some(event) = call.event(memory) {
                    self.add(event.into(), site, 0, None, Details::Event(Dependency::Unknown));
                }
            }
            Effect::Retain(handle) => _ = self.find(handle).map(|id| self.count_reference(id, 1)),
            Effect::Build { program, has_callback: true } => self.lend(program.into()),
            Effect::Record { command_buffer, work: Work::Launch(launch) } => {
                self.record_kernel(command_buffer, launch.kernel);
            }
            Effect::Nothing => call.each_output(memory, |handle| {
                // The program may have got it from this answer alone.
                if self.find(handle).is_some_and(|id| self.all[id].references == 0) {
                    self.lend(handle);
                }
            }),
            _ => {}
        }
    }

    fn lend(&mut self, handle: AnyHandle) {
        self.find(handle).inspect(|id| self.all[*id].is_lent = true);
    }

    #[cold]
    fn after_failure(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        releases: Releases,
    ) {
        releases.one.into_iter().chain(releases.others).for_each(|id| self.count_reference(id, 1));
        // A call may fail and still make an object, which the program may release or not. PoCL does
        // so for contexts, and any driver may for the event of a blocking command.
        let event = call.event(memory).filter(|_| effect.waits()).map(Into::into);
        for handle in call.returned_handle().into_iter().chain(event) {
            if self.find_held(handle).is_none() {
                self.by_handle.remove(&handle);
            }
        }
    }

    fn record_kernel(
        &mut self,
        command_buffer: cl_command_buffer_khr,
        kernel: cl_kernel,
    ) -> Option<()> {
        let name = self.kernel(self.find(kernel)?)?.name;
        let kernels =
            &mut self.details_mut(self.find(command_buffer)?)?.command_buffer_mut()?.kernels;
        (!kernels.contains(&name)).then(|| kernels.push(name))
    }

    /// Adds an object with the program's first reference.
    #[inline]
    fn add(
        &mut self,
        handle: AnyHandle,
        site: Site,
        bytes: u64,
        parent: Option<ObjectId>,
        details: Details,
    ) {
        // A driver that hands out one object twice has counted twice.
        let same = self.find(handle).filter(|id| self.all[*id].references > 0);
        let id = same.unwrap_or_else(|| self.insert(handle, site, bytes, parent, details));
        self.count_reference(id, 1);
    }

    fn create(
        &mut self,
        call: &Call,
        creation: Creation,
        handle: AnyHandle,
        memory: &impl ProgramMemory,
        site: Site,
        facts: &[Fact],
    ) {
        let mut parent = None;
        call.each_handle_in(0, memory, |first| parent = parent.or(self.find_held(first)));
        let (bytes, pixel_size) = match (creation, facts) {
            (Creation::Buffer { size, .. } | Creation::Block { size, .. }, _) => (size, 0),
            (Creation::SubBuffer { .. }, _) => (0, 0),
            (_, [Fact::MemorySize { bytes, pixel_size }]) => (*bytes, *pixel_size),
            _ => (0, 0),
        };
        let own = |flags, host_ptr| {
            let host_ptr = if flags & CL_MEM_USE_HOST_PTR != 0 { host_ptr } else { Pointer::NULL };
            Memory {
                region: Region::linear(0, bytes),
                flags,
                pixel_size,
                host_ptr,
                ..Memory::default()
            }
        };
        let details = match creation {
            Creation::Queue { device, flags } => Details::Queue(details::Queue {
                device: device.address(),
                is_in_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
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
                let row_pitch = has_plain_rows
                    .then(|| shape.pitches[0].max(shape.size[0].saturating_mul(pixel_size)));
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
            Creation::Kernels => {
                let name = facts.iter().find_map(|fact| match fact {
                    Fact::KernelName(kernel, name) if kernel.address() == handle.address => {
                        Some(name)
                    }
                    _ => None,
                });
                let name = name.map(|name| self.name_id(name)).unwrap_or_default();
                Details::Kernel(Kernel { name, ..Kernel::default() }.into())
            }
            Creation::KernelCopy(_) => {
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
            _ if handle.kind == Kind::Event => Details::Event(Dependency::Unknown),
            _ if handle.kind == Kind::Semaphore => Details::Semaphore(None),
            _ => Details::None,
        };
        let is_part = details.memory().is_some_and(|memory| memory.owner.is_some());
        self.add(handle, site, if is_part { 0 } else { bytes }, parent, details);
    }

    /// An object that uses the bytes of `whole`: those of `part`, or else all.
    fn part_of(&self, whole: Option<ObjectId>, own: Memory, part: Option<Region>) -> Details {
        const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
        let Some((id, whole)) = whole.and_then(|id| Some((id, self.memory(id)?))) else {
            return Details::None;
        };
        let inherited = if own.flags & ACCESS == 0 { whole.flags & ACCESS } else { 0 };
        Details::Memory(Box::new(Memory {
            owner: whole.owner.or(Some(id)),
            region: part.map_or(whole.region, |part| part.moved_by(whole.region.start)),
            flags: own.flags | inherited,
            ..own
        }))
    }
}
