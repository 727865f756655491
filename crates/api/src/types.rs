//! The C types in the signatures.

use crate::*;
pub use core::ffi::{c_char, c_void};

pub type cl_int = i32;
pub type cl_uint = u32;
pub type cl_ulong = u64;
pub type cl_bool = cl_uint;
pub type cl_bitfield = cl_ulong;
pub type cl_properties = cl_ulong;
pub type cl_device_type = cl_bitfield;
pub type cl_context_properties = isize;

macro_rules! aliases {
    ($($base:ty: $($name:ident)*;)*) => { $($(pub type $name = $base;)*)* };
}

aliases! {
    cl_uint: cl_addressing_mode cl_buffer_create_type cl_command_queue_info cl_context_info
        cl_device_info cl_event_info cl_filter_mode cl_gl_context_info cl_gl_texture_info
        cl_image_info cl_kernel_arg_info cl_kernel_exec_info cl_kernel_info cl_kernel_sub_group_info
        cl_kernel_work_group_info cl_mem_info cl_mem_object_type cl_pipe_info cl_platform_info
        cl_profiling_info cl_program_build_info cl_program_info cl_sampler_info;
    cl_bitfield: cl_command_queue_properties cl_map_flags cl_mem_flags cl_mem_migration_flags
        cl_svm_mem_flags;
    isize: cl_device_partition_property cl_egl_image_properties_khr cl_pipe_properties;
    cl_properties: cl_device_partition_property_ext cl_mem_properties cl_queue_properties
        cl_sampler_properties;
}

/// Only ever passed on by pointer.
pub enum cl_image_format {}
/// Only ever passed on by pointer.
pub enum cl_image_desc {}

pub type ErrorCallback =
    Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;
pub type ContextCallback = Option<unsafe extern "system" fn(cl_context, *mut c_void)>;
pub type EventCallback = Option<unsafe extern "system" fn(cl_event, cl_int, *mut c_void)>;
pub type MemCallback = Option<unsafe extern "system" fn(cl_mem, *mut c_void)>;
pub type ProgramCallback = Option<unsafe extern "system" fn(cl_program, *mut c_void)>;
pub type NativeKernel = Option<unsafe extern "system" fn(*mut c_void)>;
pub type SvmFreeCallback =
    Option<unsafe extern "system" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;

/// `clGetLayerInfo` and `clGetICDLoaderInfoOCLICD`, which ask about no object.
pub type GetGlobalInfo =
    unsafe extern "system" fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

/// A typed pointer to a driver's [`Object`].
pub trait Handle: Copy {
    /// The error for a NULL handle of this type.
    const INVALID: cl_int;

    fn object(self) -> Object;

    /// The object, or the error for a NULL handle.
    fn checked(self) -> Result<Object, cl_int> {
        Some(self.object()).filter(|object| !object.is_null()).ok_or(Self::INVALID)
    }
}

macro_rules! handles {
    ($($name:ident $invalid:ident)*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub Object);

        impl $name {
            pub const NULL: Self = Self(Object::NULL);
        }

        impl Handle for $name {
            const INVALID: cl_int = $invalid;

            #[inline(always)]
            fn object(self) -> Object {
                self.0
            }
        }

        impl Refusal for $name {
            fn refusal(_: cl_int) -> Self {
                Self::NULL
            }
        }
    )*};
}

handles! {
    cl_platform_id CL_INVALID_PLATFORM
    cl_device_id CL_INVALID_DEVICE
    cl_context CL_INVALID_CONTEXT
    cl_command_queue CL_INVALID_COMMAND_QUEUE
    cl_mem CL_INVALID_MEM_OBJECT
    cl_sampler CL_INVALID_SAMPLER
    cl_program CL_INVALID_PROGRAM
    cl_kernel CL_INVALID_KERNEL
    cl_event CL_INVALID_EVENT
}
