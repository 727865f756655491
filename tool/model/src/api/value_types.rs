//! What a value of each C type means. Rust sees only aliases of a few integers, so the rows' names
//! of types are looked up among the constants here.

use super::flags::*;
use super::handle::Kind;

pub const POINTER_SIZE: usize = size_of::<usize>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Unsigned,
    Signed,
    Address,
    Object(Kind),
    /// One of [`ENUMERATORS`](super::ENUMERATORS).
    Enumerator,
    /// One of these names, or else an error code.
    OneOf(Names),
    Flags(Names),
    /// Keys and values in turn, up to a key of 0.
    Properties,
    Text,
    Bytes,
    ImageFormat,
    ImageDescription,
}

/// The type of an argument, of an item in a list, or of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub meaning: Meaning,
    /// In bytes.
    pub size: usize,
}

impl ValueType {
    pub const fn kind(self) -> Option<Kind> {
        if let Meaning::Object(kind) = self.meaning { Some(kind) } else { None }
    }
}

pub mod types {
    use super::Meaning::*;
    use super::*;

    macro_rules! types {
        ($($meaning:expr, $size:expr => $($name:ident)*;)*) => {
            $($(pub const $name: ValueType = ValueType { meaning: $meaning, size: $size };)*)*
        };
    }

    // `address`, `enumerator`, `execution`, `svm` and `usm` are ours, for where C does not say.
    types! {
        Unsigned, 4 => cl_uint cl_sync_point_khr;
        Unsigned, 8 => cl_ulong;
        Unsigned, POINTER_SIZE => usize;
        Signed, 4 => cl_int;
        Text, 1 => c_char;
        Bytes, 1 => c_void u8;
        Address, POINTER_SIZE => address cl_mutable_command_khr ContextCallback ErrorCallback
            EventCallback MemCallback NativeKernel ProgramCallback SvmFreeCallback;
        OneOf(TRUTHS), 4 => cl_bool;
        OneOf(EXECUTION_STATES), 4 => execution;
        Enumerator, 4 => enumerator cl_addressing_mode cl_buffer_create_type
            cl_command_buffer_info_khr cl_command_queue_info cl_context_info cl_device_info
            cl_event_info cl_filter_mode cl_gl_context_info cl_gl_texture_info cl_image_info
            cl_kernel_arg_info cl_kernel_exec_info cl_kernel_info cl_kernel_sub_group_info
            cl_kernel_work_group_info cl_mem_info cl_mem_info_intel cl_mem_object_type
            cl_mutable_command_info_khr cl_pipe_info cl_platform_info cl_profiling_info
            cl_program_build_info cl_program_info cl_sampler_info cl_semaphore_info_khr;
        Flags(DEVICE_TYPES), 8 => cl_device_type;
        Flags(QUEUE_FLAGS), 8 => cl_command_queue_properties;
        Flags(MEM_FLAGS), 8 => cl_mem_flags cl_svm_mem_flags;
        Flags(MAP_FLAGS), 8 => cl_map_flags;
        Flags(MIGRATION_FLAGS), 8 => cl_mem_migration_flags;
        Properties, 8 => cl_command_buffer_properties_khr cl_command_properties_khr
            cl_device_partition_property_ext cl_mem_properties cl_mem_properties_intel
            cl_queue_properties cl_sampler_properties cl_semaphore_properties_khr;
        Properties, POINTER_SIZE => cl_context_properties cl_device_partition_property
            cl_egl_image_properties_khr cl_pipe_properties;
        ImageFormat, 8 => cl_image_format;
        ImageDescription, 8 * POINTER_SIZE + 8 => cl_image_desc;
        Object(Kind::Platform), POINTER_SIZE => cl_platform_id;
        Object(Kind::Device), POINTER_SIZE => cl_device_id;
        Object(Kind::Context), POINTER_SIZE => cl_context;
        Object(Kind::Queue), POINTER_SIZE => cl_command_queue;
        Object(Kind::Mem), POINTER_SIZE => cl_mem;
        Object(Kind::Sampler), POINTER_SIZE => cl_sampler;
        Object(Kind::Program), POINTER_SIZE => cl_program;
        Object(Kind::Kernel), POINTER_SIZE => cl_kernel;
        Object(Kind::Event), POINTER_SIZE => cl_event;
        Object(Kind::Svm), POINTER_SIZE => svm;
        Object(Kind::Usm), POINTER_SIZE => usm;
        Object(Kind::CommandBuffer), POINTER_SIZE => cl_command_buffer_khr;
        Object(Kind::Semaphore), POINTER_SIZE => cl_semaphore_khr;
    }
}
