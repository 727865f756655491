//! Each query that the layer makes, with the function that takes it and the type of its answer.

use super::{Driver, Live, next};
use ocl_loader_model::api::*;
use ocl_loader_model::limits::Version;
use std::ffi::CString;
use std::ptr::null_mut;
use zerocopy::{FromBytes, IntoBytes};

/// Asks for one thing: takes the room for the answer, and gives the size of the whole answer.
trait Ask: Fn(&mut [u8]) -> Option<usize> {}
impl<F: Fn(&mut [u8]) -> Option<usize>> Ask for F {}

#[inline]
fn plain<T: FromBytes + IntoBytes>(ask: impl Ask) -> Option<T> {
    let mut answer = T::new_zeroed();
    ask(answer.as_mut_bytes()).map(|_| answer)
}

fn list<T: FromBytes + IntoBytes + Clone>(ask: impl Ask) -> Vec<T> {
    let mut items = vec![T::new_zeroed(); ask(&mut []).unwrap_or(0) / size_of::<T>()];
    if !items.is_empty() && ask(items.as_mut_bytes()).is_some() { items } else { Vec::new() }
}

fn size(ask: impl Ask) -> Option<u64> {
    plain::<usize>(ask).map(|size| size as u64)
}

fn sizes(ask: impl Ask) -> Vec<u64> {
    list::<usize>(ask).into_iter().map(|size| size as u64).collect()
}

fn text(ask: impl Ask) -> Option<String> {
    let bytes = list::<u8>(ask);
    if bytes.is_empty() {
        return None;
    }
    Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
}

/// The objects in an answer are live, since the object that was asked holds a reference to them.
fn objects<'a, H: TypedHandle>(ask: impl Ask) -> Vec<Live<'a, H>> {
    let handles = sizes(ask).into_iter().filter(|address| *address != 0);
    handles.map(|address| Live(H::from_address(address), std::marker::PhantomData)).collect()
}

fn object<'a, H: TypedHandle>(ask: impl Ask) -> Option<Live<'a, H>> {
    objects(ask).pop()
}

/// A group is `TYPE, FUNCTION(other parameters => their C values) { method: QUERY => reader -> Answer; }`.
macro_rules! queries {
    ($($type:ident, $function:ident $parameters:tt { $($name:ident: $query:ident => $reader:ident -> $answer:ty;)* })*) => {
        $(impl<'a> Live<'a, $type> {
            $(queries!(@method $function $parameters $name $query $reader $answer);)*
        })*
    };
    (@method $function:ident ($($other:ident: $other_type:ty => $value:expr)?) $name:ident $query:ident $reader:ident $answer:ty) => {
        #[inline]
        pub fn $name(self $(, $other: $other_type)?) -> $answer {
            $reader(|room: &mut [u8]| {
                let (mut size, value) = (0, if room.is_empty() { null_mut() } else { room.as_mut_ptr().cast() });
                // SAFETY: live objects, a query of this function, and the room that is stated.
                let status = unsafe { next().$function(self.0, $($value,)? $query, room.len(), value, &mut size) };
                if status == CL_SUCCESS { Some(size) } else { None }
            })
        }
    };
}

queries! {
    cl_platform_id, clGetPlatformInfo() {
        version_text: CL_PLATFORM_VERSION => text -> Option<String>;
        extensions: CL_PLATFORM_EXTENSIONS => text -> Option<String>;
        name: CL_PLATFORM_NAME => text -> Option<String>;
    }
    cl_sampler, clGetSamplerInfo() {
        is_normalized: CL_SAMPLER_NORMALIZED_COORDS => plain -> Option<u32>;
        addressing: CL_SAMPLER_ADDRESSING_MODE => plain -> Option<u32>;
        filter: CL_SAMPLER_FILTER_MODE => plain -> Option<u32>;
    }
    cl_device_id, clGetDeviceInfo() {
        driver_version: CL_DRIVER_VERSION => text -> Option<String>;
        name: CL_DEVICE_NAME => text -> Option<String>;
        global_memory: CL_DEVICE_GLOBAL_MEM_SIZE => plain -> Option<u64>;
        largest_allocation: CL_DEVICE_MAX_MEM_ALLOC_SIZE => plain -> Option<u64>;
        alignment_in_bits: CL_DEVICE_MEM_BASE_ADDR_ALIGN => plain -> Option<u32>;
        max_work_group_size: CL_DEVICE_MAX_WORK_GROUP_SIZE => size -> Option<u64>;
        max_work_item_sizes: CL_DEVICE_MAX_WORK_ITEM_SIZES => sizes -> Vec<u64>;
        local_memory: CL_DEVICE_LOCAL_MEM_SIZE => plain -> Option<u64>;
        kind: CL_DEVICE_TYPE => plain -> Option<u64>;
        platform: CL_DEVICE_PLATFORM => object -> Option<Live<'a, cl_platform_id>>;
        svm_capabilities: CL_DEVICE_SVM_CAPABILITIES => plain -> Option<u64>;
        version_text: CL_DEVICE_VERSION => text -> Option<String>;
        language_text: CL_DEVICE_OPENCL_C_VERSION => text -> Option<String>;
        extensions: CL_DEVICE_EXTENSIONS => text -> Option<String>;
        il_versions: CL_DEVICE_IL_VERSION => text -> Option<String>;
        address_bits: CL_DEVICE_ADDRESS_BITS => plain -> Option<u32>;
        largest_constant_buffer: CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => plain -> Option<u64>;
        vendor: CL_DEVICE_VENDOR_ID => plain -> Option<u32>;
        queue_flags: CL_DEVICE_QUEUE_PROPERTIES => plain -> Option<u64>;
        device_queue_flags: CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => plain -> Option<u64>;
        execution_capabilities: CL_DEVICE_EXECUTION_CAPABILITIES => plain -> Option<u64>;
        pipe_support: CL_DEVICE_PIPE_SUPPORT => plain -> Option<u32>;
        non_uniform_group_support: CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => plain -> Option<u32>;
        image_support: CL_DEVICE_IMAGE_SUPPORT => plain -> Option<u32>;
        widest_2d_image: CL_DEVICE_IMAGE2D_MAX_WIDTH => size -> Option<u64>;
        highest_2d_image: CL_DEVICE_IMAGE2D_MAX_HEIGHT => size -> Option<u64>;
        widest_3d_image: CL_DEVICE_IMAGE3D_MAX_WIDTH => size -> Option<u64>;
        highest_3d_image: CL_DEVICE_IMAGE3D_MAX_HEIGHT => size -> Option<u64>;
        deepest_3d_image: CL_DEVICE_IMAGE3D_MAX_DEPTH => size -> Option<u64>;
        widest_buffer_image: CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size -> Option<u64>;
        longest_image_array: CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size -> Option<u64>;
        pitch_alignment: CL_DEVICE_IMAGE_PITCH_ALIGNMENT => plain -> Option<u32>;
        languages: CL_DEVICE_OPENCL_C_ALL_VERSIONS => list -> Vec<NameAndVersion>;
        extensions_with_version: CL_DEVICE_EXTENSIONS_WITH_VERSION => list -> Vec<NameAndVersion>;
    }
    cl_context, clGetContextInfo() {
        devices: CL_CONTEXT_DEVICES => objects -> Vec<Live<'a, cl_device_id>>;
    }
    cl_command_queue, clGetCommandQueueInfo() {
        context: CL_QUEUE_CONTEXT => object -> Option<Live<'a, cl_context>>;
        device: CL_QUEUE_DEVICE => object -> Option<Live<'a, cl_device_id>>;
    }
    cl_mem, clGetMemObjectInfo() {
        object_type: CL_MEM_TYPE => plain -> Option<u32>;
        size: CL_MEM_SIZE => size -> Option<u64>;
        flags: CL_MEM_FLAGS => plain -> Option<u64>;
    }
    cl_mem, clGetImageInfo() {
        pixel_size: CL_IMAGE_ELEMENT_SIZE => size -> Option<u64>;
        image_format: CL_IMAGE_FORMAT => plain -> Option<[u32; 2]>;
        mip_levels: CL_IMAGE_NUM_MIP_LEVELS => plain -> Option<u32>;
        width: CL_IMAGE_WIDTH => size -> Option<u64>;
        height: CL_IMAGE_HEIGHT => size -> Option<u64>;
        depth: CL_IMAGE_DEPTH => size -> Option<u64>;
        array_size: CL_IMAGE_ARRAY_SIZE => size -> Option<u64>;
    }
    cl_program, clGetProgramInfo() {
        context: CL_PROGRAM_CONTEXT => object -> Option<Live<'a, cl_context>>;
        devices: CL_PROGRAM_DEVICES => objects -> Vec<Live<'a, cl_device_id>>;
        binary_sizes: CL_PROGRAM_BINARY_SIZES => sizes -> Vec<u64>;
        kernel_names: CL_PROGRAM_KERNEL_NAMES => text -> Option<String>;
    }
    cl_program, clGetProgramBuildInfo(device: Live<cl_device_id> => device.0) {
        build_status: CL_PROGRAM_BUILD_STATUS => plain -> Option<cl_int>;
        build_log: CL_PROGRAM_BUILD_LOG => text -> Option<String>;
    }
    cl_kernel, clGetKernelInfo() {
        name: CL_KERNEL_FUNCTION_NAME => text -> Option<String>;
        argument_count: CL_KERNEL_NUM_ARGS => plain -> Option<u32>;
        program: CL_KERNEL_PROGRAM => object -> Option<Live<'a, cl_program>>;
    }
    cl_kernel, clGetKernelArgInfo(index: u32 => index) {
        argument_name: CL_KERNEL_ARG_NAME => text -> Option<String>;
        argument_type: CL_KERNEL_ARG_TYPE_NAME => text -> Option<String>;
        address_space: CL_KERNEL_ARG_ADDRESS_QUALIFIER => plain -> Option<u32>;
        image_access: CL_KERNEL_ARG_ACCESS_QUALIFIER => plain -> Option<u32>;
        type_qualifiers: CL_KERNEL_ARG_TYPE_QUALIFIER => plain -> Option<u64>;
    }
    cl_kernel, clGetKernelWorkGroupInfo(device: Live<cl_device_id> => device.0) {
        max_work_group_size: CL_KERNEL_WORK_GROUP_SIZE => size -> Option<u64>;
        required_work_group_size: CL_KERNEL_COMPILE_WORK_GROUP_SIZE => sizes -> Vec<u64>;
        local_memory: CL_KERNEL_LOCAL_MEM_SIZE => plain -> Option<u64>;
    }
    cl_event, clGetEventInfo() {
        context: CL_EVENT_CONTEXT => object -> Option<Live<'a, cl_context>>;
        status: CL_EVENT_COMMAND_EXECUTION_STATUS => plain -> Option<cl_int>;
    }
    cl_event, clGetEventProfilingInfo() {
        queued_time: CL_PROFILING_COMMAND_QUEUED => plain -> Option<u64>;
        start_time: CL_PROFILING_COMMAND_START => plain -> Option<u64>;
        end_time: CL_PROFILING_COMMAND_END => plain -> Option<u64>;
        complete_time: CL_PROFILING_COMMAND_COMPLETE => plain -> Option<u64>;
    }
}

/// A `cl_name_version`.
#[derive(Clone, FromBytes, IntoBytes)]
#[repr(C)]
pub struct NameAndVersion {
    version: u32,
    name: [u8; 64],
}

impl<'a> Live<'a, cl_program> {
    /// Those of its devices for which its build has succeeded.
    pub fn built_devices(self) -> Vec<Live<'a, cl_device_id>> {
        const CL_BUILD_SUCCESS: cl_int = 0;
        let mut devices = self.devices();
        devices.retain(|device| self.build_status(*device) == Some(CL_BUILD_SUCCESS));
        devices
    }

    /// The logs of all its devices, as one. `None` if they are empty.
    pub fn build_logs(self) -> Option<String> {
        let mut logs =
            Vec::from_iter(self.devices().into_iter().filter_map(|it| self.build_log(it)));
        logs.dedup();
        Some(logs.join("\n").trim().to_owned()).filter(|log| !log.is_empty())
    }
}

impl Live<'_, cl_device_id> {
    /// Those of OpenCL C. A `cl_version` has 10 bits for each of its first two numbers.
    pub fn language_versions(self) -> Vec<Version> {
        self.languages()
            .iter()
            .map(|one| (one.version >> 22, (one.version >> 12) & 0x3FF))
            .collect()
    }

    pub fn extension_version(self, extension: &str) -> Option<u32> {
        let is_it = |known: &NameAndVersion| {
            known.name.split(|byte| *byte == 0).next() == Some(extension.as_bytes())
        };
        Some(self.extensions_with_version().into_iter().find(is_it)?.version)
    }
}

/// The handles of a `clGet*IDs` function. Platforms and their devices never go away.
fn listed<'a, H: TypedHandle>(ask: impl Fn(u32, *mut H, *mut u32) -> cl_int) -> Vec<Live<'a, H>> {
    let mut count = 0;
    ask(0, null_mut(), &mut count);
    let mut handles = vec![H::from_address(0); count as usize];
    if count > 0 {
        ask(count, handles.as_mut_ptr(), null_mut());
    }
    let handles = handles.into_iter().filter(|handle| handle.address() != 0);
    handles.map(|handle| Live(handle, std::marker::PhantomData)).collect()
}

impl Driver {
    pub fn platforms(&self) -> Vec<Live<'_, cl_platform_id>> {
        // SAFETY: the room that is stated.
        listed(|room, list, count| unsafe { next().clGetPlatformIDs(room, list, count) })
    }
}

impl<'a> Live<'a, cl_platform_id> {
    pub fn devices(self) -> Vec<Live<'a, cl_device_id>> {
        // SAFETY: a live platform, and the room that is stated.
        listed(|room, list, count| unsafe {
            next().clGetDeviceIDs(self.0, CL_DEVICE_TYPE_ALL, room, list, count)
        })
    }

    /// The driver's own function of an extension.
    pub fn function(self, function: Function) -> Option<FunctionPointer> {
        let name = CString::new(function.name()).ok()?;
        // SAFETY: a live platform, and a C string.
        FunctionPointer::new(unsafe {
            next().clGetExtensionFunctionAddressForPlatform(self.0, name.as_ptr())
        })
    }
}
