//! Asks contexts, kernels and images what the model keeps of them.
//!
//! Nothing is asked that is newer than the device, since a driver may tell the program's callback
//! of a query that fails.

use super::{Live, next, quirks};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::ImageFormat;
use ocl_loader_model::limits::*;
use std::ptr::null_mut;

/// Runs a query that OpenCL has had from the version `since` on. An older device gives the default.
fn since<T: Default>(version: Version, since: Version, ask: impl FnOnce() -> Option<T>) -> T {
    if version >= since { ask().unwrap_or_default() } else { T::default() }
}

impl Live<'_, cl_device_id> {
    fn version(self) -> Option<Version> {
        parse_version(&self.version_text()?)
    }

    fn platform_version(self) -> Option<Version> {
        parse_version(&self.platform()?.version_text()?)
    }

    /// For a feature that OpenCL 2 demands, and that OpenCL 3 has made optional.
    fn has_optional(self, version: Version, ask: impl FnOnce(Self) -> Option<u32>) -> bool {
        version.0 == 2 || since(version, (3, 0), || ask(self)) != 0
    }

    fn limits(self) -> Option<DeviceLimits> {
        const CL_EXEC_NATIVE_KERNEL: u64 = 1 << 1;
        let version = self.version()?;
        let extensions = [self.extensions(), self.platform().and_then(|all| all.extensions())];
        let extensions = extensions.map(Option::unwrap_or_default).join(" ");
        // A device takes every version up to the one that it names, and those that it lists.
        let named = since(version, (1, 1), || parse_version(&self.language_text()?));
        let listed = since(version, (3, 0), || Some(self.language_versions()));
        let older = [(1, 0), (1, 1), (1, 2), (2, 0)].into_iter().filter(|older| *older <= named);
        Some(DeviceLimits {
            handle: self.0.address(),
            version,
            language_versions: older.chain([named]).chain(listed).collect(),
            is_cpu: self.kind()? & CL_DEVICE_TYPE_CPU != 0,
            quirks: quirks::of_vendor(self.vendor().unwrap_or(0)),
            global_memory: self.global_memory()?,
            address_bits: self.address_bits()?,
            largest_allocation: self.largest_allocation()?,
            largest_constant_buffer: self.largest_constant_buffer()?,
            alignment: u64::from(self.alignment_in_bits()? / 8).max(1),
            max_work_group_size: self.max_work_group_size()?,
            max_work_item_sizes: self.max_work_item_sizes(),
            local_memory: self.local_memory()?,
            queue_flags: self.queue_flags()?,
            svm_capabilities: since(version, (2, 0), || self.svm_capabilities()),
            has_device_queues: since(version, (2, 0), || self.device_queue_flags()) != 0,
            has_native_kernels: self.execution_capabilities()? & CL_EXEC_NATIVE_KERNEL != 0,
            has_non_uniform_groups: self.has_optional(version, Self::non_uniform_group_support),
            has_pipes: self.has_optional(version, Self::pipe_support),
            has_il: extensions.contains("cl_khr_il_program")
                || !since(version, (2, 1), || self.il_versions()).is_empty(),
            images: match self.image_support()? {
                0 => None,
                _ => Some(self.image_limits(version, &extensions)?),
            },
            extensions,
        })
    }

    fn image_limits(self, version: Version, extensions: &str) -> Option<ImageLimits> {
        let has_pitch = version >= (2, 0) || extensions.contains("cl_khr_image2d_from_buffer");
        Some(ImageLimits {
            largest_2d: [self.widest_2d_image()?, self.highest_2d_image()?],
            largest_3d: [
                self.widest_3d_image()?,
                self.highest_3d_image()?,
                self.deepest_3d_image()?,
            ],
            largest_of_buffer: since(version, (1, 2), || self.widest_buffer_image()),
            largest_array: since(version, (1, 2), || self.longest_image_array()),
            pitch_alignment: if has_pitch { self.pitch_alignment().unwrap_or(0).into() } else { 0 },
        })
    }
}

impl Live<'_, cl_kernel> {
    /// To be asked before any argument is set, since local ones count in the driver's answer.
    pub fn limits(self) -> Option<KernelLimits> {
        let devices = self.program()?.built_devices();
        let on_device = |device: &Live<cl_device_id>| {
            let required = <[u64; 3]>::try_from(self.required_work_group_size(*device)).ok();
            Some(KernelOnDevice {
                device: device.0.address(),
                max_work_group_size: self.max_work_group_size(*device)?,
                required_work_group_size: required.filter(|sides| !sides.contains(&0)),
                local_memory: self.local_memory(*device)?,
            })
        };
        Some(KernelLimits {
            argument_count: self.argument_count()?,
            parameters: since(devices.first()?.version()?, (1, 2), || Some(self.parameters())),
            devices: devices.iter().filter_map(on_device).collect(),
        })
    }
}

impl Live<'_, cl_mem> {
    /// `None` unless it is an image.
    pub fn image_layout(self) -> Option<ImageLayout> {
        let image_type = self.object_type()?;
        let sides = match image_type {
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [self.width()?, 1, 1],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [self.width()?, self.array_size()?, 1],
            CL_MEM_OBJECT_IMAGE2D => [self.width()?, self.height()?, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [self.width()?, self.height()?, self.array_size()?],
            CL_MEM_OBJECT_IMAGE3D => [self.width()?, self.height()?, self.depth()?],
            _ => return None,
        };
        let [order, channel_type] = self.image_format()?;
        Some(ImageLayout {
            image_type,
            format: ImageFormat { order, channel_type },
            pixel_size: self.pixel_size()?,
            sides,
            has_mip_levels: self.mip_levels().is_some_and(|levels| levels > 1),
        })
    }
}

impl Live<'_, cl_context> {
    pub fn limits(self) -> ContextLimits {
        let devices = self.devices();
        ContextLimits {
            platform_version: devices.first().and_then(|device| device.platform_version()),
            devices: devices.into_iter().filter_map(Live::<cl_device_id>::limits).collect(),
        }
    }

    /// The supported formats of such images. Of the flags, only those for a kernel's access count.
    pub fn image_formats(self, flags: u64, image_type: u32) -> Option<Vec<ImageFormat>> {
        let access = flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
        let access = if access.count_ones() == 1 { access } else { CL_MEM_READ_WRITE };
        let ask = |room: &mut [[u32; 2]]| {
            let (mut count, length) = (0, room.len() as u32);
            let list = if room.is_empty() { null_mut() } else { room.as_mut_ptr().cast() };
            // SAFETY: a live context, and the room that is stated. A format is two such numbers.
            let status = unsafe {
                next().clGetSupportedImageFormats(
                    self.0, access, image_type, length, list, &mut count,
                )
            };
            if status == CL_SUCCESS { Some(count as usize) } else { None }
        };
        let mut formats = vec![[0; 2]; ask(&mut [])?];
        ask(&mut formats)?;
        Some(
            formats
                .into_iter()
                .map(|[order, channel_type]| ImageFormat { order, channel_type })
                .collect(),
        )
    }
}
