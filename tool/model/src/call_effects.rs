//! The effect of each function. The match has no default, so a new row must be given one here.

use crate::api::*;
use crate::effect::*;
use crate::{Call, List, ProgramMemory};

fn place(storage: Storage, offset: u64) -> Place {
    Place { storage, origin: [offset, 0, 0], pitches: [0; 2] }
}

fn in_buffer(buffer: cl_mem, offset: u64) -> Place {
    place(Storage::Buffer(buffer), offset)
}

fn at(pointer: Pointer) -> Place {
    place(Storage::Pointer(pointer), 0)
}

fn copy(from: Place, to: Place, size: [u64; 3]) -> Work {
    Work::Transfer(Transfer { from: Some(from), to: Some(to), size })
}

fn fill(to: Place, size: [u64; 3]) -> Work {
    Work::Transfer(Transfer { from: None, to: Some(to), size })
}

fn map(from: Place, size: [u64; 3], flags: u64) -> Work {
    Work::Map { region: Transfer { from: Some(from), to: None, size }, flags }
}

fn block(sharing: Sharing, flags: u64, size: u64, alignment: u32) -> Effect {
    Effect::Create(Creation::Block { sharing, flags, size, alignment })
}

/// The value of `CL_QUEUE_PROPERTIES` in a list of properties.
fn queue_flags(memory: &impl ProgramMemory, properties: Pointer) -> u64 {
    let list = memory.read_properties(properties, 8, 64).unwrap_or_default();
    let pair = list.chunks_exact(2).find(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES));
    pair.map_or(0, |pair| pair[1])
}

impl Call {
    /// What the call does if it succeeds. Where a pointer is bad, what it leads to counts as 0.
    #[rustfmt::skip]
    pub fn effect(&self, memory: &impl ProgramMemory) -> Effect {
        use Args::*;
        use Effect::*;

        let three = |sizes| memory.read_sizes(sizes, 3, 0).unwrap_or_default();
        let in_box = |storage, origin, pitches| Place { storage, origin: three(origin), pitches };
        let in_image = |image, origin| in_box(Storage::Image(image), origin, [0; 2]);
        let in_rows = |pointer, pitches| Place { pitches, ..at(pointer) };
        let image = |flags, format, shape, host_ptr| {
            let format = ImageFormat::read(memory, format).unwrap_or_default();
            Create(Creation::Image { flags, format, shape, host_ptr })
        };
        // The count of a wait list comes just before the list.
        let waits = |index: usize| List::new(Pointer(self.words[index]), self.words[index - 1]);
        let blocking = |queue, is_blocking: cl_bool, work| {
            let waits = self.signature().waits.map(waits).unwrap_or_default();
            Enqueue(Command { queue, waits, is_blocking: is_blocking != 0, work })
        };
        // A function that records a command takes its command buffer first.
        let command = |queue, work| match self.signature().parameters[0].value_type.kind() {
            Some(Kind::CommandBuffer) => {
                Record { command_buffer: TypedHandle::from_address(self.words[0]), work }
            }
            _ => blocking(queue, 0, work),
        };

        match self.args() {
            // Kernels.
            clSetKernelArg { kernel, arg_index: index, arg_size: size, arg_value: value } => SetArgument { kernel, index, value: ArgumentSource::Bytes { size, value } },
            clSetKernelArgSVMPointer { kernel, arg_index: index, arg_value }
            | clSetKernelArgMemPointerINTEL { kernel, arg_index: index, arg_value } => SetArgument { kernel, index, value: ArgumentSource::Pointer(arg_value) },
            clSetKernelArgDevicePointerEXT { kernel, arg_index: index, arg_value } => SetArgument { kernel, index, value: ArgumentSource::DeviceAddress(arg_value) },
            clSetKernelExecInfo { kernel, query, value_size, value } => {
                let is_list = matches!(query, CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL);
                SetExecInfo { kernel, pointers: List::new(value, if is_list { value_size / POINTER_SIZE as u64 } else { 0 }) }
            }
            clEnqueueNDRangeKernel { queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size, .. }
            | clCommandNDRangeKernelKHR { queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size, .. } => {
                command(queue, Work::Launch(Launch { kernel, dimensions: work_dim, is_task: false, global_size: global_work_size, local_size: local_work_size, offset: global_work_offset }))
            }
            clEnqueueTask { queue, kernel, .. } => command(queue, Work::Launch(Launch { kernel, dimensions: 1, is_task: true, global_size: Pointer::NULL, local_size: Pointer::NULL, offset: Pointer::NULL })),
            clEnqueueNativeKernel { queue, .. } => command(queue, Work::NativeKernel),

            // Transfers.
            clEnqueueReadBuffer { queue, buffer, blocking_read, offset, size, ptr, .. } => blocking(queue, blocking_read, copy(in_buffer(buffer, offset), at(ptr), [size, 1, 1])),
            clEnqueueWriteBuffer { queue, buffer, blocking_write, offset, size, ptr, .. } => blocking(queue, blocking_write, copy(at(ptr), in_buffer(buffer, offset), [size, 1, 1])),
            clEnqueueReadBufferRect { queue, buffer, blocking_read, buffer_origin, host_origin, region, buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, .. } => {
                let from = in_box(Storage::Buffer(buffer), buffer_origin, [buffer_row_pitch, buffer_slice_pitch]);
                let to = in_box(Storage::Pointer(ptr), host_origin, [host_row_pitch, host_slice_pitch]);
                blocking(queue, blocking_read, copy(from, to, three(region)))
            }
            clEnqueueWriteBufferRect { queue, buffer, blocking_write, buffer_origin, host_origin, region, buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, .. } => {
                let from = in_box(Storage::Pointer(ptr), host_origin, [host_row_pitch, host_slice_pitch]);
                let to = in_box(Storage::Buffer(buffer), buffer_origin, [buffer_row_pitch, buffer_slice_pitch]);
                blocking(queue, blocking_write, copy(from, to, three(region)))
            }
            clEnqueueReadImage { queue, image, blocking_read, origin, region, row_pitch, slice_pitch, ptr, .. } => blocking(queue, blocking_read, copy(in_image(image, origin), in_rows(ptr, [row_pitch, slice_pitch]), three(region))),
            clEnqueueWriteImage { queue, image, blocking_write, origin, region, input_row_pitch, input_slice_pitch, ptr, .. } => blocking(queue, blocking_write, copy(in_rows(ptr, [input_row_pitch, input_slice_pitch]), in_image(image, origin), three(region))),
            clEnqueueCopyBuffer { queue, src_buffer, dst_buffer, src_offset, dst_offset, size, .. }
            | clCommandCopyBufferKHR { queue, src_buffer, dst_buffer, src_offset, dst_offset, size, .. } => command(queue, copy(in_buffer(src_buffer, src_offset), in_buffer(dst_buffer, dst_offset), [size, 1, 1])),
            clEnqueueCopyBufferRect { queue, src_buffer, dst_buffer, src_origin, dst_origin, region, src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch, .. }
            | clCommandCopyBufferRectKHR { queue, src_buffer, dst_buffer, src_origin, dst_origin, region, src_row_pitch, src_slice_pitch, dst_row_pitch, dst_slice_pitch, .. } => {
                let from = in_box(Storage::Buffer(src_buffer), src_origin, [src_row_pitch, src_slice_pitch]);
                let to = in_box(Storage::Buffer(dst_buffer), dst_origin, [dst_row_pitch, dst_slice_pitch]);
                command(queue, copy(from, to, three(region)))
            }
            clEnqueueCopyImage { queue, src_image, dst_image, src_origin, dst_origin, region, .. }
            | clCommandCopyImageKHR { queue, src_image, dst_image, src_origin, dst_origin, region, .. } => command(queue, copy(in_image(src_image, src_origin), in_image(dst_image, dst_origin), three(region))),
            clEnqueueCopyImageToBuffer { queue, src_image, dst_buffer, src_origin, region, dst_offset, .. }
            | clCommandCopyImageToBufferKHR { queue, src_image, dst_buffer, src_origin, region, dst_offset, .. } => command(queue, copy(in_image(src_image, src_origin), in_buffer(dst_buffer, dst_offset), three(region))),
            clEnqueueCopyBufferToImage { queue, src_buffer, dst_image, src_offset, dst_origin, region, .. }
            | clCommandCopyBufferToImageKHR { queue, src_buffer, dst_image, src_offset, dst_origin, region, .. } => command(queue, copy(in_buffer(src_buffer, src_offset), in_image(dst_image, dst_origin), three(region))),
            clEnqueueSVMMemcpy { queue, blocking_copy: is_blocking, dst_ptr, src_ptr, size, .. }
            | clEnqueueMemcpyINTEL { queue, blocking: is_blocking, dst_ptr, src_ptr, size, .. } => blocking(queue, is_blocking, copy(at(src_ptr), at(dst_ptr), [size, 1, 1])),
            clCommandSVMMemcpyKHR { queue, dst_ptr, src_ptr, size, .. } => command(queue, copy(at(src_ptr), at(dst_ptr), [size, 1, 1])),
            clEnqueueFillBuffer { queue, buffer, offset, size, .. }
            | clCommandFillBufferKHR { queue, buffer, offset, size, .. } => command(queue, fill(in_buffer(buffer, offset), [size, 1, 1])),
            clEnqueueFillImage { queue, image, origin, region, .. }
            | clCommandFillImageKHR { queue, image, origin, region, .. } => command(queue, fill(in_image(image, origin), three(region))),
            clEnqueueSVMMemFill { queue, svm_ptr: start, size, .. }
            | clCommandSVMMemFillKHR { queue, svm_ptr: start, size, .. }
            | clEnqueueMemFillINTEL { queue, dst_ptr: start, size, .. }
            | clEnqueueMemsetINTEL { queue, dst_ptr: start, size, .. } => command(queue, fill(at(start), [size, 1, 1])),

            // Mappings.
            clEnqueueMapBuffer { queue, buffer, blocking_map, map_flags, offset, size, .. } => blocking(queue, blocking_map, map(in_buffer(buffer, offset), [size, 1, 1], map_flags)),
            clEnqueueMapImage { queue, image, blocking_map, map_flags, origin, region, .. } => blocking(queue, blocking_map, map(in_image(image, origin), three(region), map_flags)),
            clEnqueueSVMMap { queue, blocking_map, flags, svm_ptr, size, .. } => blocking(queue, blocking_map, map(at(svm_ptr), [size, 1, 1], flags)),
            clEnqueueUnmapMemObject { queue, memobj, mapped_ptr, .. } => command(queue, Work::Unmap { storage: Storage::Buffer(memobj), pointer: mapped_ptr }),
            clEnqueueSVMUnmap { queue, svm_ptr, .. } => command(queue, Work::Unmap { storage: Storage::Pointer(svm_ptr), pointer: svm_ptr }),

            // Order.
            clEnqueueMarker { queue, .. } | clEnqueueMarkerWithWaitList { queue, .. } => command(queue, Work::Marker),
            clEnqueueBarrier { queue } | clEnqueueBarrierWithWaitList { queue, .. } | clCommandBarrierWithWaitListKHR { queue, .. } => command(queue, Work::Barrier),
            clEnqueueWaitForEvents { queue, num_events, event_list } => Enqueue(Command { queue, waits: List::new(event_list, num_events), is_blocking: false, work: Work::Barrier }),
            clEnqueueSignalSemaphoresKHR { queue, num_semaphores, semaphores, .. } => command(queue, Work::SignalSemaphores(List::new(semaphores, num_semaphores))),
            clEnqueueWaitSemaphoresKHR { queue, num_semaphores, semaphores, .. } => command(queue, Work::WaitSemaphores(List::new(semaphores, num_semaphores))),
            clFlush { queue } => Flush(queue),
            clFinish { queue } => Finish(queue),
            clWaitForEvents { num_events, event_list } => WaitForEvents(List::new(event_list, num_events)),
            clSetUserEventStatus { event, execution_status: status } => SetUserEvent { event, status },
            clSetEventCallback { event, command_exec_callback_type: status, .. } => SetEventCallback { event, status },

            // Other commands.
            clEnqueueSVMFree { queue, num_svm_pointers, svm_pointers, free_func, .. } => command(queue, Work::Free { blocks: List::new(svm_pointers, num_svm_pointers), has_callback: !free_func.is_null() }),
            clEnqueueCommandBufferKHR { num_queues, queues, command_buffer, .. } => {
                let queue = if num_queues > 0 { memory.read_word(queues).unwrap_or(0) } else { 0 };
                command(TypedHandle::from_address(queue), Work::CommandBuffer(command_buffer))
            }
            clUpdateMutableCommandsKHR { command_buffer, .. } => UpdateCommands(command_buffer),
            clEnqueueMigrateMemINTEL { queue, size, .. } => command(queue, Work::Housekeeping { bytes: size }),
            clEnqueueMigrateMemObjects { queue, .. } | clEnqueueMigrateMemObjectEXT { queue, .. }
            | clEnqueueSVMMigrateMem { queue, .. } | clEnqueueMemAdviseINTEL { queue, .. }
            | clEnqueueAcquireGLObjects { queue, .. } | clEnqueueReleaseGLObjects { queue, .. }
            | clEnqueueAcquireEGLObjectsKHR { queue, .. } | clEnqueueReleaseEGLObjectsKHR { queue, .. }
            | clEnqueueAcquireD3D10ObjectsKHR { queue, .. } | clEnqueueReleaseD3D10ObjectsKHR { queue, .. }
            | clEnqueueAcquireD3D11ObjectsKHR { queue, .. } | clEnqueueReleaseD3D11ObjectsKHR { queue, .. }
            | clEnqueueAcquireDX9MediaSurfacesKHR { queue, .. } | clEnqueueReleaseDX9MediaSurfacesKHR { queue, .. }
            | clEnqueueAcquireExternalMemObjectsKHR { queue, .. } | clEnqueueReleaseExternalMemObjectsKHR { queue, .. }
            | clEnqueueAcquireVA_APIMediaSurfacesINTEL { queue, .. } | clEnqueueReleaseVA_APIMediaSurfacesINTEL { queue, .. } => command(queue, Work::Housekeeping { bytes: 0 }),

            // New memory.
            clCreateBuffer { flags, size, host_ptr, .. } => Create(Creation::Buffer { flags, size, host_ptr, properties: Pointer::NULL }),
            clCreateBufferWithProperties { properties, flags, size, host_ptr, .. }
            | clCreateBufferWithPropertiesINTEL { properties, flags, size, host_ptr, .. } => Create(Creation::Buffer { flags, size, host_ptr, properties }),
            clCreateSubBuffer { buffer, flags, buffer_create_info, .. } => {
                let [origin, size, _] = memory.read_sizes(buffer_create_info, 2, 0).unwrap_or_default();
                Create(Creation::SubBuffer { buffer, flags, origin, size })
            }
            clCreateImage { flags, image_format, image_desc, host_ptr, .. }
            | clCreateImageWithProperties { flags, image_format, image_desc, host_ptr, .. } => image(flags, image_format, ImageShape::read(memory, image_desc).unwrap_or_default(), host_ptr),
            clCreateImage2D { flags, image_format, image_width, image_height, image_row_pitch, host_ptr, .. } => {
                let shape = ImageShape { image_type: CL_MEM_OBJECT_IMAGE2D, size: [image_width, image_height, 0], pitches: [image_row_pitch, 0], ..Default::default() };
                image(flags, image_format, shape, host_ptr)
            }
            clCreateImage3D { flags, image_format, image_width, image_height, image_depth, image_row_pitch, image_slice_pitch, host_ptr, .. } => {
                let shape = ImageShape { image_type: CL_MEM_OBJECT_IMAGE3D, size: [image_width, image_height, image_depth], pitches: [image_row_pitch, image_slice_pitch], ..Default::default() };
                image(flags, image_format, shape, host_ptr)
            }
            clSVMAlloc { flags, size, alignment, .. } if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 => block(Sharing::FineGrained, flags, size, alignment),
            clSVMAlloc { flags, size, alignment, .. } => block(Sharing::CoarseGrained, flags, size, alignment),
            clDeviceMemAllocINTEL { size, alignment, .. } => block(Sharing::DeviceOnly, 0, size, alignment),
            clHostMemAllocINTEL { size, alignment, .. } | clSharedMemAllocINTEL { size, alignment, .. } => block(Sharing::WithHost, 0, size, alignment),

            // Other new objects.
            clCreateCommandQueue { device, properties: flags, .. } => Create(Creation::Queue { device, flags }),
            clCreateCommandQueueWithProperties { device, properties, .. }
            | clCreateCommandQueueWithPropertiesKHR { device, properties, .. } => Create(Creation::Queue { device, flags: queue_flags(memory, properties) }),
            clCreateProgramWithSource { .. } | clCreateProgramWithBinary { .. } | clCreateProgramWithBuiltInKernels { .. }
            | clCreateProgramWithIL { .. } | clCreateProgramWithILKHR { .. } => Create(Creation::Program),
            clCreateKernel { .. } | clCreateKernelsInProgram { .. } => Create(Creation::Kernels),
            clCloneKernel { source_kernel, .. } => Create(Creation::ClonedKernel(source_kernel)),
            clLinkProgram { notify, .. } => Create(Creation::Linked { has_callback: !notify.is_null() }),
            clCreateUserEvent { .. } => Create(Creation::UserEvent),
            clCreateCommandBufferKHR { num_queues, queues, .. } => Create(Creation::CommandBuffer { queues: List::new(queues, num_queues), original: None }),
            clRemapCommandBufferKHR { command_buffer, num_queues, queues, .. } => Create(Creation::CommandBuffer { queues: List::new(queues, num_queues), original: Some(command_buffer) }),
            clCreateContext { .. } | clCreateContextFromType { .. } | clCreateSubDevices { .. } | clCreateSubDevicesEXT { .. }
            | clCreateSampler { .. } | clCreateSamplerWithProperties { .. } | clCreatePipe { .. }
            | clCreateSemaphoreWithPropertiesKHR { .. }
            | clCreateEventFromGLsyncKHR { .. } | clCreateEventFromEGLSyncKHR { .. }
            | clCreateFromGLBuffer { .. } | clCreateFromGLRenderbuffer { .. } | clCreateFromGLTexture { .. }
            | clCreateFromGLTexture2D { .. } | clCreateFromGLTexture3D { .. } | clCreateFromEGLImageKHR { .. }
            | clCreateFromD3D10BufferKHR { .. } | clCreateFromD3D10Texture2DKHR { .. } | clCreateFromD3D10Texture3DKHR { .. }
            | clCreateFromD3D11BufferKHR { .. } | clCreateFromD3D11Texture2DKHR { .. } | clCreateFromD3D11Texture3DKHR { .. }
            | clCreateFromDX9MediaSurfaceKHR { .. } | clCreateFromVA_APIMediaSurfaceINTEL { .. } | clImportMemoryARM { .. } => Create(Creation::Other),
            clBuildProgram { program, notify, .. } | clCompileProgram { program, notify, .. } => Build { program, has_callback: !notify.is_null() },

            // References.
            clRetainDevice { device } | clRetainDeviceEXT { device } => Retain(device.into()),
            clRetainContext { context } => Retain(context.into()),
            clRetainCommandQueue { queue } => Retain(queue.into()),
            clRetainMemObject { memobj } => Retain(memobj.into()),
            clRetainSampler { sampler } => Retain(sampler.into()),
            clRetainProgram { program } => Retain(program.into()),
            clRetainKernel { kernel } => Retain(kernel.into()),
            clRetainEvent { event } => Retain(event.into()),
            clRetainCommandBufferKHR { command_buffer } => Retain(command_buffer.into()),
            clRetainSemaphoreKHR { semaphore } => Retain(semaphore.into()),
            clReleaseDevice { device } | clReleaseDeviceEXT { device } => Release(device.into()),
            clReleaseContext { context } => Release(context.into()),
            clReleaseCommandQueue { queue } => Release(queue.into()),
            clReleaseMemObject { memobj } => Release(memobj.into()),
            clReleaseSampler { sampler } => Release(sampler.into()),
            clReleaseProgram { program } => Release(program.into()),
            clReleaseKernel { kernel } => Release(kernel.into()),
            clReleaseEvent { event } => Release(event.into()),
            clReleaseCommandBufferKHR { command_buffer } => Release(command_buffer.into()),
            clReleaseSemaphoreKHR { semaphore } => Release(semaphore.into()),
            clSVMFree { svm_pointer, .. } => Release(AnyHandle { kind: Kind::Svm, address: svm_pointer.0 }),
            clMemFreeINTEL { ptr, .. } => Release(AnyHandle { kind: Kind::Usm, address: ptr.0 }),
            clMemBlockingFreeINTEL { ptr, .. } => BlockingFree(AnyHandle { kind: Kind::Usm, address: ptr.0 }),
            clSetMemObjectDestructorCallback { .. } | clSetContextDestructorCallback { .. } | clSetProgramReleaseCallback { .. } => SetDestructorCallback,

            clGetExtensionFunctionAddress { func_name: name } => LookUp { platform: cl_platform_id::NULL, name },
            clGetExtensionFunctionAddressForPlatform { platform, func_name: name } => LookUp { platform, name },

            clGetPlatformIDs { .. } | clGetPlatformInfo { .. } | clGetDeviceIDs { .. } | clGetDeviceInfo { .. }
            | clGetContextInfo { .. } | clGetCommandQueueInfo { .. } | clGetMemObjectInfo { .. } | clGetImageInfo { .. }
            | clGetPipeInfo { .. } | clGetSupportedImageFormats { .. } | clGetSamplerInfo { .. } | clGetProgramInfo { .. }
            | clGetProgramBuildInfo { .. } | clGetKernelInfo { .. } | clGetKernelArgInfo { .. } | clGetKernelWorkGroupInfo { .. }
            | clGetKernelSubGroupInfo { .. } | clGetKernelSubGroupInfoKHR { .. } | clGetKernelSuggestedLocalWorkSize { .. }
            | clGetKernelSuggestedLocalWorkSizeKHR { .. } | clGetEventInfo { .. } | clGetEventProfilingInfo { .. }
            | clGetDeviceAndHostTimer { .. } | clGetHostTimer { .. } | clGetGLObjectInfo { .. } | clGetGLTextureInfo { .. }
            | clGetGLContextInfoKHR { .. } | clGetDeviceIDsFromD3D10KHR { .. } | clGetDeviceIDsFromD3D11KHR { .. }
            | clGetDeviceIDsFromDX9MediaAdapterKHR { .. } | clGetDeviceIDsFromVA_APIMediaAdapterINTEL { .. }
            | clGetMemAllocInfoINTEL { .. } | clGetCommandBufferInfoKHR { .. } | clGetMutableCommandInfoKHR { .. }
            | clGetSemaphoreInfoKHR { .. } | clGetSemaphoreHandleForTypeKHR { .. } | clReImportSemaphoreSyncFdKHR { .. }
            | clSetCommandQueueProperty { .. } | clSetDefaultDeviceCommandQueue { .. } | clSetProgramSpecializationConstant { .. }
            | clFinalizeCommandBufferKHR { .. } | clTerminateContextKHR { .. } | clUnloadCompiler {} | clUnloadPlatformCompiler { .. } => Nothing,
        }
    }
}
