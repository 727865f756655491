/// Hands every OpenCL entry point to the macro `$consumer`, in dispatch-table order.
///
/// A row is `[origin version routing] name(parameters) -> result;`
///
/// - `origin`: `core`, or `ext` for an extension function, which can be looked up by name.
/// - `version`: the ELF symbol version after `OPENCL_`; empty if not exported on Unix.
/// - `routing`: what chooses the driver.
///
/// | routing | chosen by |
/// | --- | --- |
/// | `handle` | the first argument |
/// | `platform` | the first argument, where NULL is the default platform |
/// | `events` | the first event of a list |
/// | `devices` | the `CL_CONTEXT_PLATFORM` property, or the first device of a list |
/// | `properties` | the `CL_CONTEXT_PLATFORM` property, or the default platform |
/// | `listing`, `name`, `platform_name`, `nothing` | the loader answers these itself |
#[macro_export]
macro_rules! entry_points {
    ($consumer:ident) => {
        $consumer! {
            [core "1.0" listing] clGetPlatformIDs(num_entries: cl_uint, platforms: *mut cl_platform_id, num_platforms: *mut cl_uint) -> cl_int;
            [core "1.0" platform] clGetPlatformInfo(platform: cl_platform_id, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" platform] clGetDeviceIDs(platform: cl_platform_id, device_type: cl_device_type, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            [core "1.0" handle] clGetDeviceInfo(device: cl_device_id, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" devices] clCreateContext(properties: *const cl_context_properties, num_devices: cl_uint, devices: *const cl_device_id, notify: ErrorCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            [core "1.0" properties] clCreateContextFromType(properties: *const cl_context_properties, device_type: cl_device_type, notify: ErrorCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            [core "1.0" handle] clRetainContext(context: cl_context) -> cl_int;
            [core "1.0" handle] clReleaseContext(context: cl_context) -> cl_int;
            [core "1.0" handle] clGetContextInfo(context: cl_context, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: cl_bitfield, errcode_ret: *mut cl_int) -> cl_command_queue;
            [core "1.0" handle] clRetainCommandQueue(queue: cl_command_queue) -> cl_int;
            [core "1.0" handle] clReleaseCommandQueue(queue: cl_command_queue) -> cl_int;
            [core "1.0" handle] clGetCommandQueueInfo(queue: cl_command_queue, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_bitfield, enable: cl_bool, old_properties: *mut cl_bitfield) -> cl_int;
            [core "1.0" handle] clCreateBuffer(context: cl_context, flags: cl_bitfield, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" handle] clCreateImage2D(context: cl_context, flags: cl_bitfield, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" handle] clCreateImage3D(context: cl_context, flags: cl_bitfield, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" handle] clRetainMemObject(memobj: cl_mem) -> cl_int;
            [core "1.0" handle] clReleaseMemObject(memobj: cl_mem) -> cl_int;
            [core "1.0" handle] clGetSupportedImageFormats(context: cl_context, flags: cl_bitfield, image_type: cl_uint, num_entries: cl_uint, image_formats: *mut cl_image_format, num_image_formats: *mut cl_uint) -> cl_int;
            [core "1.0" handle] clGetMemObjectInfo(memobj: cl_mem, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clGetImageInfo(image: cl_mem, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clCreateSampler(context: cl_context, normalized_coords: cl_bool, addressing_mode: cl_uint, filter_mode: cl_uint, errcode_ret: *mut cl_int) -> cl_sampler;
            [core "1.0" handle] clRetainSampler(sampler: cl_sampler) -> cl_int;
            [core "1.0" handle] clReleaseSampler(sampler: cl_sampler) -> cl_int;
            [core "1.0" handle] clGetSamplerInfo(sampler: cl_sampler, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *mut *const c_char, lengths: *const usize, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.0" handle] clCreateProgramWithBinary(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, lengths: *const usize, binaries: *mut *const u8, binary_status: *mut cl_int, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.0" handle] clRetainProgram(program: cl_program) -> cl_int;
            [core "1.0" handle] clReleaseProgram(program: cl_program) -> cl_int;
            [core "1.0" handle] clBuildProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "1.0" nothing] clUnloadCompiler() -> cl_int;
            [core "1.0" handle] clGetProgramInfo(program: cl_program, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clGetProgramBuildInfo(program: cl_program, device: cl_device_id, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clCreateKernel(program: cl_program, kernel_name: *const c_char, errcode_ret: *mut cl_int) -> cl_kernel;
            [core "1.0" handle] clCreateKernelsInProgram(program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel, num_kernels_ret: *mut cl_uint) -> cl_int;
            [core "1.0" handle] clRetainKernel(kernel: cl_kernel) -> cl_int;
            [core "1.0" handle] clReleaseKernel(kernel: cl_kernel) -> cl_int;
            [core "1.0" handle] clSetKernelArg(kernel: cl_kernel, arg_index: cl_uint, arg_size: usize, arg_value: *const c_void) -> cl_int;
            [core "1.0" handle] clGetKernelInfo(kernel: cl_kernel, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" events] clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            [core "1.0" handle] clGetEventInfo(event: cl_event, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clRetainEvent(event: cl_event) -> cl_int;
            [core "1.0" handle] clReleaseEvent(event: cl_event) -> cl_int;
            [core "1.0" handle] clGetEventProfilingInfo(event: cl_event, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.0" handle] clFlush(queue: cl_command_queue) -> cl_int;
            [core "1.0" handle] clFinish(queue: cl_command_queue) -> cl_int;
            [core "1.0" handle] clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, offset: usize, size: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, offset: usize, size: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueCopyBuffer(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool, origin: *const usize, region: *const usize, row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool, origin: *const usize, region: *const usize, input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueCopyImage(queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueCopyImageToBuffer(queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, region: *const usize, dst_offset: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueCopyBufferToImage(queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize, region: *const usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_bitfield, offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            [core "1.0" handle] clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool, map_flags: cl_bitfield, origin: *const usize, region: *const usize, image_row_pitch: *mut usize, image_slice_pitch: *mut usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            [core "1.0" handle] clEnqueueUnmapMemObject(queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, local_work_size: *const usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueNativeKernel(queue: cl_command_queue, user_func: NativeKernel, args: *mut c_void, cb_args: usize, num_mem_objects: cl_uint, mem_list: *const cl_mem, args_mem_loc: *mut *const c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueWaitForEvents(queue: cl_command_queue, num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            [core "1.0" handle] clEnqueueBarrier(queue: cl_command_queue) -> cl_int;
            [core "1.0" name] clGetExtensionFunctionAddress(func_name: *const c_char) -> *mut c_void;
            [ext "1.0" handle] clCreateFromGLBuffer(context: cl_context, flags: cl_bitfield, bufobj: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" handle] clCreateFromGLTexture2D(context: cl_context, flags: cl_bitfield, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" handle] clCreateFromGLTexture3D(context: cl_context, flags: cl_bitfield, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" handle] clCreateFromGLRenderbuffer(context: cl_context, flags: cl_bitfield, renderbuffer: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" handle] clGetGLObjectInfo(memobj: cl_mem, gl_object_type: *mut cl_uint, gl_object_name: *mut cl_uint) -> cl_int;
            [ext "1.0" handle] clGetGLTextureInfo(memobj: cl_mem, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [ext "1.0" handle] clEnqueueAcquireGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.0" handle] clEnqueueReleaseGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.0" properties] clGetGLContextInfoKHR(properties: *const cl_context_properties, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [ext "" platform] clGetDeviceIDsFromD3D10KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            [ext "" handle] clCreateFromD3D10BufferKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clCreateFromD3D10Texture2DKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clCreateFromD3D10Texture3DKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clEnqueueAcquireD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "" handle] clEnqueueReleaseD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.1" handle] clSetEventCallback(event: cl_event, command_exec_callback_type: cl_int, notify: EventCallback, user_data: *mut c_void) -> cl_int;
            [core "1.1" handle] clCreateSubBuffer(buffer: cl_mem, flags: cl_bitfield, buffer_create_type: cl_uint, buffer_create_info: *const c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.1" handle] clSetMemObjectDestructorCallback(memobj: cl_mem, notify: MemCallback, user_data: *mut c_void) -> cl_int;
            [core "1.1" handle] clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event;
            [core "1.1" handle] clSetUserEventStatus(event: cl_event, execution_status: cl_int) -> cl_int;
            [core "1.1" handle] clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.1" handle] clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, buffer_origin: *const usize, host_origin: *const usize, region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.1" handle] clEnqueueCopyBufferRect(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize, dst_origin: *const usize, region: *const usize, src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.1" handle] clCreateSubDevicesEXT(in_device: cl_device_id, properties: *const cl_properties, num_entries: cl_uint, out_devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            [ext "1.1" handle] clRetainDeviceEXT(device: cl_device_id) -> cl_int;
            [ext "1.1" handle] clReleaseDeviceEXT(device: cl_device_id) -> cl_int;
            [ext "1.1" handle] clCreateEventFromGLsyncKHR(context: cl_context, sync: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            [core "1.2" handle] clCreateSubDevices(in_device: cl_device_id, properties: *const isize, num_devices: cl_uint, out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint) -> cl_int;
            [core "1.2" handle] clRetainDevice(device: cl_device_id) -> cl_int;
            [core "1.2" handle] clReleaseDevice(device: cl_device_id) -> cl_int;
            [core "1.2" handle] clCreateImage(context: cl_context, flags: cl_bitfield, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.2" handle] clCreateProgramWithBuiltInKernels(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, kernel_names: *const c_char, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.2" handle] clCompileProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_headers: cl_uint, input_headers: *const cl_program, header_include_names: *mut *const c_char, notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "1.2" handle] clLinkProgram(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char, num_input_programs: cl_uint, input_programs: *const cl_program, notify: ProgramCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.2" handle] clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
            [core "1.2" handle] clGetKernelArgInfo(kernel: cl_kernel, arg_indx: cl_uint, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "1.2" handle] clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.2" handle] clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, fill_color: *const c_void, origin: *const usize, region: *const usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.2" handle] clEnqueueMigrateMemObjects(queue: cl_command_queue, num_mem_objects: cl_uint, mem_objects: *const cl_mem, flags: cl_bitfield, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.2" handle] clEnqueueMarkerWithWaitList(queue: cl_command_queue, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.2" handle] clEnqueueBarrierWithWaitList(queue: cl_command_queue, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "1.2" platform_name] clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, func_name: *const c_char) -> *mut c_void;
            [ext "1.2" handle] clCreateFromGLTexture(context: cl_context, flags: cl_bitfield, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" platform] clGetDeviceIDsFromD3D11KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            [ext "" handle] clCreateFromD3D11BufferKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clCreateFromD3D11Texture2DKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clCreateFromD3D11Texture3DKHR(context: cl_context, flags: cl_bitfield, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clCreateFromDX9MediaSurfaceKHR(context: cl_context, flags: cl_bitfield, adapter_type: cl_uint, surface_info: *mut c_void, plane: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "" handle] clEnqueueAcquireD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "" handle] clEnqueueReleaseD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "" platform] clGetDeviceIDsFromDX9MediaAdapterKHR(platform: cl_platform_id, num_media_adapters: cl_uint, media_adapters_type: *mut cl_uint, media_adapters: *mut c_void, media_adapter_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id, num_devices: *mut cl_uint) -> cl_int;
            [ext "" handle] clEnqueueAcquireDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "" handle] clEnqueueReleaseDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.0" handle] clCreateFromEGLImageKHR(context: cl_context, egldisplay: *mut c_void, eglimage: *mut c_void, flags: cl_bitfield, properties: *const isize, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" handle] clEnqueueAcquireEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.0" handle] clEnqueueReleaseEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [ext "1.0" handle] clCreateEventFromEGLSyncKHR(context: cl_context, sync: *mut c_void, display: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            [core "2.0" handle] clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id, properties: *const cl_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            [core "2.0" handle] clCreatePipe(context: cl_context, flags: cl_bitfield, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint, properties: *const isize, errcode_ret: *mut cl_int) -> cl_mem;
            [core "2.0" handle] clGetPipeInfo(pipe: cl_mem, query: cl_uint, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "2.0" handle] clSVMAlloc(context: cl_context, flags: cl_bitfield, size: usize, alignment: cl_uint) -> *mut c_void;
            [core "2.0" handle] clSVMFree(context: cl_context, svm_pointer: *mut c_void) -> ();
            [core "2.0" handle] clEnqueueSVMFree(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *mut c_void, free_func: SvmFreeCallback, user_data: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.0" handle] clEnqueueSVMMemcpy(queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.0" handle] clEnqueueSVMMemFill(queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.0" handle] clEnqueueSVMMap(queue: cl_command_queue, blocking_map: cl_bool, flags: cl_bitfield, svm_ptr: *mut c_void, size: usize, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.0" handle] clEnqueueSVMUnmap(queue: cl_command_queue, svm_ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.0" handle] clCreateSamplerWithProperties(context: cl_context, sampler_properties: *const cl_properties, errcode_ret: *mut cl_int) -> cl_sampler;
            [core "2.0" handle] clSetKernelArgSVMPointer(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) -> cl_int;
            [core "2.0" handle] clSetKernelExecInfo(kernel: cl_kernel, query: cl_uint, value_size: usize, value: *const c_void) -> cl_int;
            [ext "2.0" handle] clGetKernelSubGroupInfoKHR(in_kernel: cl_kernel, in_device: cl_device_id, query: cl_uint, input_value_size: usize, input_value: *const c_void, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "2.1" handle] clCloneKernel(source_kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel;
            [core "2.1" handle] clCreateProgramWithIL(context: cl_context, il: *const c_void, length: usize, errcode_ret: *mut cl_int) -> cl_program;
            [core "2.1" handle] clEnqueueSVMMigrateMem(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *const c_void, sizes: *const usize, flags: cl_bitfield, num_waits: cl_uint, waits: *const cl_event, event: *mut cl_event) -> cl_int;
            [core "2.1" handle] clGetDeviceAndHostTimer(device: cl_device_id, device_timestamp: *mut cl_ulong, host_timestamp: *mut cl_ulong) -> cl_int;
            [core "2.1" handle] clGetHostTimer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> cl_int;
            [core "2.1" handle] clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, query: cl_uint, input_value_size: usize, input_value: *const c_void, value_size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
            [core "2.1" handle] clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue) -> cl_int;
            [core "2.2" handle] clSetProgramReleaseCallback(program: cl_program, notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "2.2" handle] clSetProgramSpecializationConstant(program: cl_program, spec_id: cl_uint, spec_size: usize, spec_value: *const c_void) -> cl_int;
            [core "3.0" handle] clCreateBufferWithProperties(context: cl_context, properties: *const cl_properties, flags: cl_bitfield, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "3.0" handle] clCreateImageWithProperties(context: cl_context, properties: *const cl_properties, flags: cl_bitfield, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "3.0" handle] clSetContextDestructorCallback(context: cl_context, notify: ContextCallback, user_data: *mut c_void) -> cl_int;
            [core "3.1" handle] clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize, suggested_local_work_size: *mut usize) -> cl_int;
        }
    };
}
