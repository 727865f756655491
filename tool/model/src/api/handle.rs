//! Handles and pointers as plain numbers, which the model compares and never follows.

use super::*;
use serde::{Deserialize, Serialize};

/// The kinds of object that a program holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Platform,
    Device,
    Context,
    Queue,
    Mem,
    Sampler,
    Program,
    Kernel,
    Event,
    /// A block of shared virtual memory.
    Svm,
    /// A block of Intel's unified shared memory.
    Usm,
    CommandBuffer,
    Semaphore,
}

/// Each kind with its name in a trace, its name in a sentence, and the error for a bad handle.
const KINDS: [(Kind, &str, &str, cl_int); 13] = [
    (Kind::Platform, "platform", "platform", CL_INVALID_PLATFORM),
    (Kind::Device, "device", "device", CL_INVALID_DEVICE),
    (Kind::Context, "context", "context", CL_INVALID_CONTEXT),
    (Kind::Queue, "queue", "queue", CL_INVALID_COMMAND_QUEUE),
    (Kind::Mem, "mem", "memory object", CL_INVALID_MEM_OBJECT),
    (Kind::Sampler, "sampler", "sampler", CL_INVALID_SAMPLER),
    (Kind::Program, "program", "program", CL_INVALID_PROGRAM),
    (Kind::Kernel, "kernel", "kernel", CL_INVALID_KERNEL),
    (Kind::Event, "event", "event", CL_INVALID_EVENT),
    (Kind::Svm, "svm", "SVM block", CL_INVALID_VALUE),
    (Kind::Usm, "usm", "unified memory block", CL_INVALID_VALUE),
    (Kind::CommandBuffer, "commands", "command buffer", CL_INVALID_COMMAND_BUFFER_KHR),
    (Kind::Semaphore, "semaphore", "semaphore", CL_INVALID_SEMAPHORE_KHR),
];

impl Kind {
    pub const COUNT: usize = KINDS.len();

    /// The inverse of `kind as usize`.
    pub fn from_index(index: usize) -> Option<Self> {
        Some(KINDS.get(index)?.0)
    }

    pub fn short_name(self) -> &'static str {
        KINDS[self as usize].1
    }

    pub fn noun(self) -> &'static str {
        KINDS[self as usize].2
    }

    /// What a driver returns for a handle that is no object of this kind.
    pub fn error(self) -> cl_int {
        KINDS[self as usize].3
    }

    /// Whether its handle is the address of the memory itself.
    pub fn is_block(self) -> bool {
        matches!(self, Self::Svm | Self::Usm)
    }
}

/// A pointer in the program's address space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Pointer {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

/// A handle of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AnyHandle {
    pub kind: Kind,
    pub address: u64,
}

/// One of the C types of handles, such as `cl_mem`.
pub trait TypedHandle: Copy + 'static {
    const KIND: Kind;

    fn from_address(address: u64) -> Self;
    fn address(self) -> u64;
}

impl<H: TypedHandle> From<H> for AnyHandle {
    #[inline]
    fn from(handle: H) -> Self {
        Self { kind: H::KIND, address: handle.address() }
    }
}

macro_rules! typed_handles {
    ($($name:ident $kind:ident)*) => {$(
        impl TypedHandle for $name {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn from_address(address: u64) -> Self {
                Self(Object(address as usize as *const c_void))
            }

            #[inline]
            fn address(self) -> u64 {
                self.0.0 as usize as u64
            }
        }
    )*};
}

typed_handles! {
    cl_platform_id Platform
    cl_device_id Device
    cl_context Context
    cl_command_queue Queue
    cl_mem Mem
    cl_sampler Sampler
    cl_program Program
    cl_kernel Kernel
    cl_event Event
    cl_command_buffer_khr CommandBuffer
    cl_semaphore_khr Semaphore
}
