//! What a call does, in the same terms for core functions and for extensions.

use crate::api::*;
use crate::{List, ProgramMemory, Region};

#[derive(Clone, Copy)]
pub enum Effect {
    /// A query, or a change that the model does not follow.
    Nothing,
    /// Makes the objects among its result and its outputs.
    Create(Creation),
    Retain(AnyHandle),
    /// Also the freeing of a block, which has one reference.
    Release(AnyHandle),
    /// Frees a block once the commands that use it have ended.
    BlockingFree(AnyHandle),
    Build {
        program: cl_program,
        has_callback: bool,
    },
    SetArgument {
        kernel: cl_kernel,
        index: u32,
        value: ArgumentSource,
    },
    /// Lets a kernel reach memory that is no argument of it.
    SetExecInfo {
        kernel: cl_kernel,
        pointers: List,
    },
    Enqueue(Command),
    /// Adds to a command buffer.
    Record {
        command_buffer: cl_command_buffer_khr,
        work: Work,
    },
    /// Changes the arguments of the kernels in a command buffer.
    UpdateCommands(cl_command_buffer_khr),
    Flush(cl_command_queue),
    Finish(cl_command_queue),
    WaitForEvents(List),
    SetUserEvent {
        event: cl_event,
        status: cl_int,
    },
    SetEventCallback {
        event: cl_event,
        status: cl_int,
    },
    SetDestructorCallback,
    /// The platform is NULL where the function takes none.
    LookUp {
        platform: cl_platform_id,
        name: Pointer,
    },
}

#[derive(Clone, Copy)]
pub enum Creation {
    /// Such as a context or a sampler: the call's arguments have nothing that the model needs.
    Other,
    Queue {
        device: cl_device_id,
        flags: u64,
    },
    Buffer {
        flags: u64,
        size: u64,
        host_ptr: Pointer,
        properties: Pointer,
    },
    SubBuffer {
        buffer: cl_mem,
        flags: u64,
        origin: u64,
        size: u64,
    },
    Image {
        flags: u64,
        format: ImageFormat,
        shape: ImageShape,
        host_ptr: Pointer,
    },
    /// SVM or unified memory. The result is the block's address.
    Block {
        sharing: Sharing,
        flags: u64,
        size: u64,
        alignment: u32,
    },
    /// A program that does not come from `clLinkProgram`.
    Program,
    Kernels,
    ClonedKernel(cl_kernel),
    /// A program from `clLinkProgram`.
    Linked {
        has_callback: bool,
    },
    UserEvent,
    CommandBuffer {
        queues: List,
        original: Option<cl_command_buffer_khr>,
    },
}

/// Who may touch a block of SVM or unified memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// SVM that the host may touch only while it has mapped it.
    CoarseGrained,
    FineGrained,
    /// Unified memory that the host may never touch.
    DeviceOnly,
    /// Unified memory on the host, or shared with it.
    WithHost,
}

impl Sharing {
    pub fn kind(self) -> Kind {
        if matches!(self, Self::CoarseGrained | Self::FineGrained) { Kind::Svm } else { Kind::Usm }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: u32,
    pub channel_type: u32,
}

impl ImageFormat {
    pub fn read(memory: &impl ProgramMemory, from: Pointer) -> Option<Self> {
        memory.read(from).map(|[order, channel_type]: [u32; 2]| Self { order, channel_type })
    }
}

/// A `cl_image_desc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageShape {
    pub image_type: u32,
    /// The width, the height and the depth.
    pub size: [u64; 3],
    pub array_size: u64,
    /// Of a row, and of a slice.
    pub pitches: [u64; 2],
    /// The handle of the memory object whose bytes the image uses, or 0.
    pub source: u64,
}

impl ImageShape {
    pub fn read(memory: &impl ProgramMemory, from: Pointer) -> Option<Self> {
        // A type that is padded to a word, six sizes, two counts of 32 bits, and a handle.
        let field = |words: usize, bytes: usize| from.offset((words * POINTER_SIZE + bytes) as u64);
        let [width, height, depth, array_size, row, slice] =
            memory.read::<[usize; 6]>(field(1, 0))?.map(|size| size as u64);
        Some(Self {
            image_type: memory.read(from)?,
            size: [width, height, depth],
            array_size,
            pitches: [row, slice],
            source: memory.read_word(field(7, 8))?,
        })
    }
}

/// What a call gives a kernel as an argument.
#[derive(Clone, Copy)]
pub enum ArgumentSource {
    /// A value or a handle. With a NULL pointer it is local memory, or a NULL buffer.
    Bytes {
        size: u64,
        value: Pointer,
    },
    Pointer(Pointer),
    /// An address on the device, which leads to no object that we know.
    DeviceAddress(u64),
}

#[derive(Clone, Copy)]
pub struct Command {
    /// NULL for a command buffer that runs on the queue which it was made for.
    pub queue: cl_command_queue,
    pub waits: List,
    pub is_blocking: bool,
    pub work: Work,
}

#[derive(Clone, Copy)]
pub enum Work {
    Launch(Launch),
    /// A read, a write, a copy or a fill.
    Transfer(Transfer),
    /// `region` is what is mapped, as if it were the source of a transfer.
    Map {
        region: Transfer,
        flags: u64,
    },
    Unmap {
        storage: Storage,
        pointer: Pointer,
    },
    /// Ends after its wait list or, with none, after all earlier commands of its queue.
    Marker,
    /// A marker that all later commands of its queue wait for.
    Barrier,
    /// With a callback, the program frees the blocks itself.
    Free {
        blocks: List,
        has_callback: bool,
    },
    CommandBuffer(cl_command_buffer_khr),
    SignalSemaphores(List),
    WaitSemaphores(List),
    /// A function of the host, which may touch anything.
    NativeKernel,
    /// A migration, or an acquire or release of another API's objects. The program sees no byte
    /// change.
    Housekeeping {
        bytes: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Launch {
    pub kernel: cl_kernel,
    pub dimensions: u32,
    /// Whether it is from `clEnqueueTask`, which has one work-item and takes no sizes.
    pub is_task: bool,
    pub global_size: Pointer,
    pub local_size: Pointer,
    pub offset: Pointer,
}

impl Launch {
    /// The global size. The dimensions that the launch does not have count as `rest`.
    #[inline]
    pub fn global(&self, memory: &impl ProgramMemory, rest: u64) -> Option<[u64; 3]> {
        if self.is_task {
            return Some([1, rest, rest]);
        }
        memory.read_sizes(self.global_size, self.dimensions, rest)
    }

    /// Likewise the local size. `None` if the driver is to choose it.
    #[inline]
    pub fn local(&self, memory: &impl ProgramMemory, rest: u64) -> Option<[u64; 3]> {
        if self.is_task {
            return Some([1, rest, rest]);
        }
        memory.read_sizes(self.local_size, self.dimensions, rest)
    }

    /// Whether it has no work-items, which OpenCL allows from 2.1 on.
    #[inline]
    pub fn is_empty(&self, memory: &impl ProgramMemory) -> bool {
        self.global(memory, 1).is_none_or(|sizes| sizes.contains(&0))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Buffer(cl_mem),
    Image(cl_mem),
    /// Memory of the host, SVM or unified memory.
    Pointer(Pointer),
}

/// One side of a transfer.
#[derive(Clone, Copy)]
pub struct Place {
    pub storage: Storage,
    /// In pixels for an image. Otherwise in bytes, rows and slices.
    pub origin: [u64; 3],
    pub pitches: [u64; 2],
}

#[derive(Clone, Copy)]
pub struct Transfer {
    /// `None` for a fill.
    pub from: Option<Place>,
    /// `None` for a map.
    pub to: Option<Place>,
    /// In pixels if one side is an image. All 0 if the program's pointer to it is bad.
    pub size: [u64; 3],
}

impl Transfer {
    /// The image on either side, whose pixels [`Self::size`] counts.
    pub fn image(&self) -> Option<cl_mem> {
        [self.from, self.to].into_iter().find_map(|place| match place?.storage {
            Storage::Image(image) => Some(image),
            _ => None,
        })
    }

    /// `pixel_size` is that of the image, or else 1.
    pub fn bytes(&self, pixel_size: u64) -> u64 {
        self.size.into_iter().fold(pixel_size, u64::saturating_mul)
    }

    /// What one side covers: offsets in a buffer, addresses, or pixels of an image. Those are laid
    /// out far apart, since only their overlap is ever of interest.
    #[inline]
    pub fn region(&self, place: &Place, pixel_size: u64) -> Region {
        let [width, mut rows, slices] = self.size;
        // In an array of 1D images, drivers differ on which pitch leads to the next image.
        if self.image().is_some() && slices == 1 && place.pitches[1] != 0 {
            rows = 1;
        }
        let size = [width.saturating_mul(pixel_size), rows, slices];
        match place.storage {
            Storage::Image(_) => Region::rectangle(place.origin, self.size, Region::IMAGE_PITCHES),
            Storage::Buffer(_) => Region::rectangle(place.origin, size, place.pitches),
            Storage::Pointer(start) => {
                Region::rectangle(place.origin, size, place.pitches).moved_by(start.0)
            }
        }
    }
}

impl Effect {
    /// Whether the call blocks until some command has ended.
    #[inline]
    pub fn waits(&self) -> bool {
        matches!(
            self,
            Self::Finish(_)
                | Self::WaitForEvents(_)
                | Self::Enqueue(Command { is_blocking: true, .. })
        )
    }

    /// Whether the handles that the call gives to the program are new ones.
    #[inline]
    pub fn creates(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Enqueue(_))
    }

    /// Whether the call builds, compiles or links a program.
    #[inline]
    pub fn builds(&self) -> bool {
        matches!(self, Self::Build { .. } | Self::Create(Creation::Linked { .. }))
    }

    /// What is enqueued or recorded.
    #[inline]
    pub fn work(&self) -> Option<&Work> {
        match self {
            Self::Enqueue(Command { work, .. }) | Self::Record { work, .. } => Some(work),
            _ => None,
        }
    }

    #[inline]
    pub fn launch(&self) -> Option<&Launch> {
        if let Work::Launch(launch) = self.work()? { Some(launch) } else { None }
    }
}
