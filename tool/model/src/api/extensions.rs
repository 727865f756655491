//! The rows of the functions that programs get from a driver by name, past the loader's table.

/// Hands every function that we know to the macro `$consumer`: first the rows of the loader's
/// [`described_entry_points!`](ocl_loader_api::described_entry_points) in the order of their slots,
/// then those below. Here a row starts with the name of its extension.
#[macro_export]
macro_rules! all_functions {
    ($consumer:ident) => {
        $crate::api::described_entry_points! { [$crate::with_extension_rows] $consumer }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! with_extension_rows {
    ($consumer:ident $($rows_with_a_slot:tt)*) => {
        $consumer! {
            $($rows_with_a_slot)*
            [cl_khr_create_command_queue] clCreateCommandQueueWithPropertiesKHR(context: cl_context, device: cl_device_id, properties: *const cl_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            [cl_khr_il_program] clCreateProgramWithILKHR(context: cl_context, il: *const c_void, length: usize, errcode_ret: *mut cl_int) -> cl_program;
            [cl_khr_suggested_local_work_size] clGetKernelSuggestedLocalWorkSizeKHR(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize [work_dim], global_work_size: *const usize [work_dim], suggested_local_work_size: *mut usize [work_dim]) -> cl_int;
            [cl_khr_terminate_context] clTerminateContextKHR(context: cl_context) -> cl_int;
            [cl_khr_external_memory] clEnqueueAcquireExternalMemObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_khr_external_memory] clEnqueueReleaseExternalMemObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_khr_semaphore] clCreateSemaphoreWithPropertiesKHR(context: cl_context, properties: *const cl_semaphore_properties_khr, errcode_ret: *mut cl_int) -> cl_semaphore_khr;
            [cl_khr_semaphore] clRetainSemaphoreKHR(semaphore: cl_semaphore_khr) -> cl_int;
            [cl_khr_semaphore] clReleaseSemaphoreKHR(semaphore: cl_semaphore_khr) -> cl_int;
            [cl_khr_semaphore] clGetSemaphoreInfoKHR(semaphore: cl_semaphore_khr, query: cl_semaphore_info_khr, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [cl_khr_semaphore] clEnqueueWaitSemaphoresKHR(queue: cl_command_queue, num_semaphores: cl_uint, semaphores: *const cl_semaphore_khr [num_semaphores], payloads: *const cl_ulong [num_semaphores], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_khr_semaphore] clEnqueueSignalSemaphoresKHR(queue: cl_command_queue, num_semaphores: cl_uint, semaphores: *const cl_semaphore_khr [num_semaphores], payloads: *const cl_ulong [num_semaphores], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_khr_external_semaphore] clGetSemaphoreHandleForTypeKHR(semaphore: cl_semaphore_khr, device: cl_device_id, handle_type: cl_uint [as enumerator], handle_size: usize, handle_ptr: *mut c_void [handle_size, handle_size_ret], handle_size_ret: *mut usize) -> cl_int;
            [cl_khr_external_semaphore_sync_fd] clReImportSemaphoreSyncFdKHR(semaphore: cl_semaphore_khr, properties: *const cl_semaphore_properties_khr, fd: cl_int) -> cl_int;
            [cl_khr_command_buffer] clCreateCommandBufferKHR(num_queues: cl_uint, queues: *const cl_command_queue [num_queues], properties: *const cl_command_buffer_properties_khr, errcode_ret: *mut cl_int) -> cl_command_buffer_khr;
            [cl_khr_command_buffer] clFinalizeCommandBufferKHR(command_buffer: cl_command_buffer_khr) -> cl_int;
            [cl_khr_command_buffer] clRetainCommandBufferKHR(command_buffer: cl_command_buffer_khr) -> cl_int;
            [cl_khr_command_buffer] clReleaseCommandBufferKHR(command_buffer: cl_command_buffer_khr) -> cl_int;
            [cl_khr_command_buffer] clGetCommandBufferInfoKHR(command_buffer: cl_command_buffer_khr, query: cl_command_buffer_info_khr, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [cl_khr_command_buffer] clEnqueueCommandBufferKHR(num_queues: cl_uint, queues: *const cl_command_queue [num_queues], command_buffer: cl_command_buffer_khr, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_khr_command_buffer] clCommandBarrierWithWaitListKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandCopyBufferKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandCopyBufferRectKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize [3], dst_origin: *const usize [3], region: *const usize [3], src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandCopyBufferToImageKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize [3], region: *const usize [3], num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandCopyImageKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize [3], dst_origin: *const usize [3], region: *const usize [3], num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandCopyImageToBufferKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize [3], region: *const usize [3], dst_offset: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandFillBufferKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, buffer: cl_mem, pattern: *const c_void [pattern_size], pattern_size: usize, offset: usize, size: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandFillImageKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, image: cl_mem, fill_color: *const c_void, origin: *const usize [3], region: *const usize [3], num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandNDRangeKernelKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize [work_dim], global_work_size: *const usize [work_dim], local_work_size: *const usize [work_dim], num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandSVMMemcpyKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer] clCommandSVMMemFillKHR(command_buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_command_properties_khr, svm_ptr: *mut c_void, pattern: *const c_void [pattern_size], pattern_size: usize, size: usize, num_sync_points: cl_uint, sync_points: *const cl_sync_point_khr [num_sync_points], sync_point: *mut cl_sync_point_khr, mutable_handle: *mut cl_mutable_command_khr) -> cl_int;
            [cl_khr_command_buffer_mutable_dispatch] clUpdateMutableCommandsKHR(command_buffer: cl_command_buffer_khr, num_configs: cl_uint, config_types: *const cl_uint [num_configs], configs: *mut *const c_void [num_configs]) -> cl_int;
            [cl_khr_command_buffer_mutable_dispatch] clGetMutableCommandInfoKHR(command: cl_mutable_command_khr, query: cl_mutable_command_info_khr, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [cl_khr_command_buffer_multi_device] clRemapCommandBufferKHR(command_buffer: cl_command_buffer_khr, automatic: cl_bool, num_queues: cl_uint, queues: *const cl_command_queue [num_queues], num_handles: cl_uint, handles: *const cl_mutable_command_khr [num_handles], handles_ret: *mut cl_mutable_command_khr [num_handles], errcode_ret: *mut cl_int) -> cl_command_buffer_khr;
            [cl_ext_buffer_device_address] clSetKernelArgDevicePointerEXT(kernel: cl_kernel, arg_index: cl_uint, arg_value: cl_ulong) -> cl_int;
            [cl_ext_migrate_memobject] clEnqueueMigrateMemObjectEXT(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], flags: cl_mem_migration_flags, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_unified_shared_memory] clHostMemAllocINTEL(context: cl_context, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, errcode_ret: *mut cl_int) -> *mut c_void;
            [cl_intel_unified_shared_memory] clDeviceMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, errcode_ret: *mut cl_int) -> *mut c_void;
            [cl_intel_unified_shared_memory] clSharedMemAllocINTEL(context: cl_context, device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint, errcode_ret: *mut cl_int) -> *mut c_void;
            [cl_intel_unified_shared_memory] clMemFreeINTEL(context: cl_context, ptr: *mut c_void [as usm]) -> cl_int;
            [cl_intel_unified_shared_memory] clMemBlockingFreeINTEL(context: cl_context, ptr: *mut c_void [as usm]) -> cl_int;
            [cl_intel_unified_shared_memory] clGetMemAllocInfoINTEL(context: cl_context, ptr: *const c_void, query: cl_mem_info_intel, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [cl_intel_unified_shared_memory] clSetKernelArgMemPointerINTEL(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) -> cl_int;
            [cl_intel_unified_shared_memory] clEnqueueMemcpyINTEL(queue: cl_command_queue, blocking: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_unified_shared_memory] clEnqueueMemFillINTEL(queue: cl_command_queue, dst_ptr: *mut c_void, pattern: *const c_void [pattern_size], pattern_size: usize, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_unified_shared_memory] clEnqueueMemsetINTEL(queue: cl_command_queue, dst_ptr: *mut c_void, value: cl_int, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_unified_shared_memory] clEnqueueMemAdviseINTEL(queue: cl_command_queue, ptr: *const c_void, size: usize, advice: cl_uint, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_unified_shared_memory] clEnqueueMigrateMemINTEL(queue: cl_command_queue, ptr: *const c_void, size: usize, flags: cl_mem_migration_flags, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_create_buffer_with_properties] clCreateBufferWithPropertiesINTEL(context: cl_context, properties: *const cl_mem_properties_intel, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [cl_intel_va_api_media_sharing] clGetDeviceIDsFromVA_APIMediaAdapterINTEL(platform: cl_platform_id, media_adapter_type: cl_uint, media_adapter: *mut c_void, media_adapter_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [cl_intel_va_api_media_sharing] clCreateFromVA_APIMediaSurfaceINTEL(context: cl_context, flags: cl_mem_flags, surface: *mut c_void, plane: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [cl_intel_va_api_media_sharing] clEnqueueAcquireVA_APIMediaSurfacesINTEL(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_intel_va_api_media_sharing] clEnqueueReleaseVA_APIMediaSurfacesINTEL(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [cl_arm_import_memory] clImportMemoryARM(context: cl_context, flags: cl_mem_flags, properties: *const c_void, memory: *mut c_void, size: usize, errcode_ret: *mut cl_int) -> cl_mem;
        }
    };
}
