//! What a driver says of its devices, kernels and images. The layer asks once, when an object is made.

use crate::api::*;
use crate::effect::ImageFormat;

/// The major and the minor number.
pub type Version = (u32, u32);

/// Finds the version in a text such as "OpenCL C 1.2 PoCL" or "CL3.0".
pub fn parse_version(text: &str) -> Option<Version> {
    let (major, rest) = text.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// The version of OpenCL C that build options ask for.
pub fn language_version(options: &str) -> Option<Version> {
    let name = options.split_whitespace().rev().find_map(|word| word.strip_prefix("-cl-std=CL"))?;
    // `-cl-std=CLC++2021` names another language.
    if name.starts_with(|c: char| c.is_ascii_digit()) { parse_version(name) } else { None }
}

#[derive(Default)]
pub struct ContextLimits {
    pub platform_version: Option<Version>,
    pub devices: Vec<DeviceLimits>,
}

#[derive(Default)]
pub struct DeviceLimits {
    pub handle: u64,
    pub version: Version,
    /// Whether kernels run on the host's processor, and so inside the program's process.
    pub is_cpu: bool,
    pub quirks: Quirks,
    /// Those of the device, and of its platform.
    pub extensions: String,
    pub language_versions: Vec<Version>,
    pub address_bits: u32,
    pub global_memory: u64,
    /// `CL_DEVICE_MAX_MEM_ALLOC_SIZE`.
    pub largest_allocation: u64,
    /// `CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE`.
    pub largest_constant_buffer: u64,
    /// `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, but in bytes. A sub-buffer must start at a multiple of it.
    pub alignment: u64,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: Vec<u64>,
    pub local_memory: u64,
    pub queue_flags: u64,
    pub svm_capabilities: u64,
    pub has_device_queues: bool,
    pub has_native_kernels: bool,
    pub has_non_uniform_groups: bool,
    pub has_pipes: bool,
    pub has_il: bool,
    /// `None` for a device without images.
    pub images: Option<ImageLimits>,
}

/// Where a driver differs from what it reports. The layer's table of quirks has the evidence.
#[derive(Clone, Copy, Default)]
pub struct Quirks {
    /// A value of `CL_KERNEL_WORK_GROUP_SIZE` that the driver also gives for kernels which it runs
    /// with larger work-groups.
    pub nominal_group_limit: Option<u64>,
}

/// All in pixels. A limit of 0 is one that the device is too old to tell.
pub struct ImageLimits {
    pub largest_2d: [u64; 2],
    pub largest_3d: [u64; 3],
    pub largest_of_buffer: u64,
    pub largest_array: u64,
    /// Of the rows of a 2D image that is made of a buffer. 0 if the device makes no such image.
    pub pitch_alignment: u64,
}

#[derive(Default)]
pub struct KernelLimits {
    pub argument_count: u32,
    /// `None` if the driver has not kept them.
    pub parameters: Option<Vec<KernelParameter>>,
    pub devices: Vec<KernelOnDevice>,
}

#[derive(Default)]
pub struct KernelOnDevice {
    pub device: u64,
    pub max_work_group_size: u64,
    /// From `reqd_work_group_size`.
    pub required_work_group_size: Option<[u64; 3]>,
    /// `CL_KERNEL_LOCAL_MEM_SIZE` before any argument is set, and so without the local arguments.
    pub local_memory: u64,
}

#[derive(Clone, Copy)]
pub struct ImageLayout {
    pub image_type: u32,
    pub format: ImageFormat,
    pub pixel_size: u64,
    /// As transfers count them: an array's length follows its images' last side, and the rest are 1.
    pub sides: [u64; 3],
    pub has_mip_levels: bool,
}

#[derive(Clone, Default)]
pub struct KernelParameter {
    pub name: String,
    pub type_name: String,
    /// The size of its value, or of what it points to. `None` for a structure or a typedef.
    pub element_size: Option<u64>,
    pub address_space: cl_uint,
    /// The qualifier of an image.
    pub access: cl_uint,
    /// Whether the kernel promises to write nothing through it.
    pub is_read_only: bool,
}

impl KernelParameter {
    pub fn is_local(&self) -> bool {
        self.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL
    }

    pub fn is_image(&self) -> bool {
        // A program may well call a type of its own `image_size`.
        self.access != CL_KERNEL_ARG_ACCESS_NONE
            && self.type_name.starts_with("image")
            && self.type_name.ends_with("_t")
    }

    /// Whether it takes a number or a structure, and no handle.
    pub fn is_plain_value(&self) -> bool {
        let is_handle = ["sampler_t", "queue_t"].contains(&&*self.type_name) || self.is_image();
        self.address_space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_handle
    }

    /// The size that `clSetKernelArg` must be given. `None` if that is free, or is not known.
    pub fn size(&self) -> Option<u64> {
        if self.is_plain_value() {
            self.element_size
        } else if self.is_local() {
            None
        } else {
            Some(POINTER_SIZE as u64)
        }
    }
}

/// Such as "argument 1 (int amount)".
pub fn argument_label(index: u32, parameter: Option<&KernelParameter>) -> String {
    match parameter {
        Some(parameter) => format!("argument {index} ({} {})", parameter.type_name, parameter.name),
        None => format!("argument {index}"),
    }
}
