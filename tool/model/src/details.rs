//! What the model knows of an object beyond its life, by its kind.

use crate::effect::Sharing;
use crate::hazards::{Access, History};
use crate::limits::{ContextLimits, ImageLayout, KernelLimits};
use crate::order::{CommandId, Dependency};
use crate::program::Program;
use crate::{Caller, ObjectId, Pointer, Region, Site};
use std::sync::Arc;

#[derive(Default)]
pub enum Details {
    #[default]
    None,
    Context(Arc<ContextLimits>),
    Queue(Queue),
    Program(Box<Program>),
    Memory(Box<Memory>),
    Kernel(Box<Kernel>),
    Event(Event),
    CommandBuffer(Box<CommandBuffer>),
    /// The command that has signalled the semaphore, until a wait consumes that.
    Semaphore(Option<CommandId>),
}

#[derive(Clone, Copy)]
pub struct Queue {
    pub device: u64,
    pub is_in_order: bool,
    pub has_profiling: bool,
}

#[derive(Clone, Copy)]
pub struct Event {
    /// What a command waits for that has this event in its wait list.
    pub dependency: Dependency,
    /// The queue of its command. It is not the event's parent, since not every driver keeps it.
    pub queue: Option<ObjectId>,
}

impl Event {
    pub const UNKNOWN: Self = Self { dependency: Dependency::Unknown, queue: None };
}

/// A buffer, an image, or a block of SVM or unified memory.
#[derive(Default)]
pub struct Memory {
    /// The object that owns the bytes, if this is a sub-buffer or an image of a buffer.
    pub owner: Option<ObjectId>,
    /// Its bytes in the owner's, or in itself. A block has its addresses here.
    pub region: Region,
    pub flags: u64,
    /// 0 unless it is an image.
    pub pixel_size: u64,
    /// For an image of one or two dimensions over a buffer: the bytes from one row to the next.
    pub row_pitch: Option<u64>,
    /// `None` unless it is a block.
    pub sharing: Option<Sharing>,
    pub image: Option<ImageLayout>,
    /// Whether the program is told when the driver destroys it.
    pub has_destructor: bool,
    /// Set for `CL_MEM_USE_HOST_PTR` alone.
    pub host_ptr: Pointer,
    // These are kept in the owner, for all the objects that share its bytes.
    pub mappings: Vec<Mapping>,
    pub history: History,
    pub unwritten: crate::Unwritten,
}

impl Memory {
    /// Whether the host can touch its bytes at any time, without a map.
    #[inline]
    pub fn is_shared_with_host(&self) -> bool {
        !self.host_ptr.is_null()
            || matches!(self.sharing, Some(Sharing::FineGrained | Sharing::WithHost))
    }
}

/// It lasts from the call that enqueues the map to the call that enqueues the unmap.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The object that was mapped, which may be a part of the owner.
    pub object: ObjectId,
    pub pointer: Pointer,
    pub region: Region,
    pub is_for_writing: bool,
    pub command: CommandId,
    pub site: Site,
}

/// The number of a kernel's name, from 1. Kernels of one name share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NameId(pub u32);

#[derive(Clone, Default)]
pub struct Kernel {
    pub name: NameId,
    pub limits: Option<Arc<KernelLimits>>,
    pub arguments: Vec<Argument>,
    /// Whether `clSetKernelExecInfo` has let it reach memory beyond its arguments.
    pub reaches_further: bool,
    /// The blocks that were listed for that.
    pub listed_blocks: Vec<ObjectId>,
    /// Whether it may reach blocks that were not listed.
    pub reaches_any_block: bool,
    pub replaced: Vec<ReplacedArgument>,
}

#[derive(Clone, Default)]
pub struct Argument {
    pub value: ArgumentValue,
    /// What `clSetKernelArg` was given, also where that is a handle.
    pub bytes: Vec<u8>,
    pub set_by: Caller,
    pub was_launched: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArgumentValue {
    #[default]
    Unset,
    /// A number or a structure, in [`Argument::bytes`].
    Plain,
    /// A NULL pointer with this size: local memory, or a NULL buffer.
    Null { size: u64 },
    /// Bytes that equal this object's handle. A number may do so by chance.
    Object(ObjectId),
    /// `block` is what it points into, unless that is memory that we do not know.
    Pointer { address: u64, block: Option<ObjectId> },
}

impl ArgumentValue {
    #[inline]
    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::Pointer { block, .. } => block,
            _ => None,
        }
    }
}

/// A value that one thread has set, and another has replaced before any launch had used it.
#[derive(Clone, Copy, Debug)]
pub struct ReplacedArgument {
    pub index: u32,
    pub set_by: Caller,
    pub replaced_by: Caller,
}

#[derive(Clone, Default)]
pub struct CommandBuffer {
    /// Where it runs unless the program names a queue.
    pub queue: Option<ObjectId>,
    /// The distinct names of its kernels, in the order of their recording.
    pub kernels: Vec<NameId>,
    pub accesses: Vec<Access>,
    /// Whether it may touch memory that is not among its accesses.
    pub reaches_further: bool,
}

macro_rules! accessors {
    ($($variant:ident $shared:ident $exclusive:ident),*) => {
        impl Details {$(
            #[inline]
            pub fn $shared(&self) -> Option<&$variant> {
                if let Self::$variant(details) = self { Some(details) } else { None }
            }

            #[inline]
            pub fn $exclusive(&mut self) -> Option<&mut $variant> {
                if let Self::$variant(details) = self { Some(details) } else { None }
            }
        )*}
    };
}

accessors!(
    Queue queue queue_mut,
    Program program program_mut,
    Event event event_mut,
    Memory memory memory_mut,
    Kernel kernel kernel_mut,
    CommandBuffer command_buffer command_buffer_mut
);
