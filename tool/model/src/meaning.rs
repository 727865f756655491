//! What a value is, going by the name of its type.

#![forbid(unsafe_code)]

use crate::flags::*;
use ocl_loader_api::*;
use serde::{Deserialize, Serialize};

/// The kinds of object that a program holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
}

/// Each kind with its C type, its short name, its name in a sentence and its error.
const KINDS: [(Kind, &str, &str, &str, cl_int); 10] = [
    (Kind::Platform, "cl_platform_id", "platform", "platform", CL_INVALID_PLATFORM),
    (Kind::Device, "cl_device_id", "device", "device", CL_INVALID_DEVICE),
    (Kind::Context, "cl_context", "context", "context", CL_INVALID_CONTEXT),
    (Kind::Queue, "cl_command_queue", "queue", "queue", CL_INVALID_COMMAND_QUEUE),
    (Kind::Mem, "cl_mem", "mem", "memory object", CL_INVALID_MEM_OBJECT),
    (Kind::Sampler, "cl_sampler", "sampler", "sampler", CL_INVALID_SAMPLER),
    (Kind::Program, "cl_program", "program", "program", CL_INVALID_PROGRAM),
    (Kind::Kernel, "cl_kernel", "kernel", "kernel", CL_INVALID_KERNEL),
    (Kind::Event, "cl_event", "event", "event", CL_INVALID_EVENT),
    (Kind::Svm, "svm", "svm", "SVM block", CL_INVALID_VALUE),
];

impl Kind {
    pub const COUNT: usize = KINDS.len();

    pub fn from_number(number: u64) -> Option<Self> {
        Some(KINDS.get(number as usize)?.0)
    }

    pub fn short_name(self) -> &'static str {
        KINDS[self as usize].2
    }

    pub fn noun(self) -> &'static str {
        KINDS[self as usize].3
    }

    pub fn error(self) -> cl_int {
        KINDS[self as usize].4
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Unsigned,
    Signed,
    Address,
    Object(Kind),
    /// One of [`ENUMERATORS`](crate::constants::ENUMERATORS).
    Enumerator,
    /// One of these names, or an error code.
    OneOf(Names),
    Flags(Names),
    /// Keys and values in turn, up to a key of 0.
    Properties,
    Text,
    Bytes,
    ImageFormat,
    ImageDescription,
}

/// One value in an argument, a list or an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub meaning: Meaning,
    /// In bytes.
    pub width: usize,
}

pub const POINTER: usize = size_of::<usize>();

/// `cl_image_desc`: a padded type, six sizes, two counts, and the buffer.
pub const IMAGE_BUFFER_OFFSET: usize = 7 * POINTER + 8;

impl Item {
    pub fn of_type(name: &str) -> Self {
        use Meaning::*;
        let (meaning, width) = match name {
            "cl_uint" => (Unsigned, 4),
            "cl_ulong" => (Unsigned, 8),
            "usize" => (Unsigned, POINTER),
            "cl_int" => (Signed, 4),
            "cl_bool" => (OneOf(TRUTHS), 4),
            "execution" => (OneOf(EXECUTION_STATES), 4),
            "c_char" => (Text, 1),
            "c_void" => (Bytes, 1),
            "cl_image_format" => (ImageFormat, 8),
            "cl_image_desc" => (ImageDescription, IMAGE_BUFFER_OFFSET + POINTER),
            "cl_device_type" => (Flags(DEVICE_TYPES), 8),
            "cl_command_queue_properties" => (Flags(QUEUE_FLAGS), 8),
            "cl_mem_flags" | "cl_svm_mem_flags" => (Flags(MEM_FLAGS), 8),
            "cl_map_flags" => (Flags(MAP_FLAGS), 8),
            "cl_mem_migration_flags" => (Flags(MIGRATION_FLAGS), 8),
            "cl_queue_properties" | "cl_sampler_properties" | "cl_mem_properties" => {
                (Properties, 8)
            }
            "cl_device_partition_property_ext" => (Properties, 8),
            _ if name.contains("_propert") => (Properties, POINTER),
            _ if ["enumeration", "_info", "_mode", "_type"]
                .iter()
                .any(|end| name.ends_with(end)) =>
            {
                (Enumerator, 4)
            }
            _ => {
                let kind = KINDS.iter().find(|kind| kind.1 == name);
                (kind.map_or(Address, |kind| Object(kind.0)), POINTER)
            }
        };
        Self { meaning, width }
    }

    pub fn kind(self) -> Option<Kind> {
        if let Meaning::Object(kind) = self.meaning { Some(kind) } else { None }
    }

    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks_exact(self.width).filter_map(number)
    }
}

/// The value of 4 or 8 bytes.
#[inline]
pub fn number(bytes: &[u8]) -> Option<u64> {
    let narrow = || bytes.try_into().map(u32::from_ne_bytes).map(u64::from);
    bytes.try_into().map(u64::from_ne_bytes).or_else(|_| narrow()).ok()
}
