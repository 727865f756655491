/// Hands every OpenCL entry point to the macro `$consumer`, in dispatch-table order.
///
/// A row is `[origin version Routing(arguments)] name(parameters) -> result;`
///
/// - `origin`: `core`, or the kind of an extension function, which can be looked up by name: `gl` is
///   exported on every system, `ext` on Unix, and `d3d` nowhere.
/// - `version`: the ELF symbol version after `OPENCL_`; empty for the Direct3D functions.
/// - `Routing(arguments)`: the [`Routing`](crate::Routing), with the arguments that it goes by.
#[macro_export]
macro_rules! entry_points {
    ($consumer:ident) => {
        $crate::described_entry_points! { [$crate::without_meanings] $consumer }
    };
}

/// Takes the notes in square brackets off the parameters.
#[doc(hidden)]
#[macro_export]
macro_rules! without_meanings {
    ($consumer:ident $($row:tt $name:ident($($parameter:ident: $type:ty $([$($meaning:tt)*])?),*) -> $result:ty;)*) => {
        $consumer! { $($row $name($($parameter: $type),*) -> $result;)* }
    };
}

/// The rows of [`entry_points!`], with what each parameter means.
///
/// The consumer is given in square brackets, and the tokens that follow are put before the rows.
///
/// The type names the enumeration or the flags. `*mut` of a plain type is an output, and a pointer
/// is to one item unless a length follows:
///
/// - `[3]` or `[count]`: that many items, or bytes for `c_void`.
/// - `[room, count]`: an output that has room for so many, and says in `count` how many there are.
/// - `[as type]` or `[3 as type]`: what the items are, where C does not say.
#[macro_export]
macro_rules! described_entry_points {
    ([$($consumer:tt)*] $($first:tt)*) => {
        $($consumer)*! {
            $($first)*
            [core "1.0" Listing()] clGetPlatformIDs(num_entries: cl_uint, platforms: *mut cl_platform_id [num_entries, num_platforms], num_platforms: *mut cl_uint) -> cl_int;
            [core "1.0" Platform(&mut platform)] clGetPlatformInfo(platform: cl_platform_id, query: cl_platform_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Platform(&mut platform)] clGetDeviceIDs(platform: cl_platform_id, device_type: cl_device_type, num_entries: cl_uint, devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [core "1.0" Handle(device)] clGetDeviceInfo(device: cl_device_id, query: cl_device_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Devices(properties, num_devices, devices)] clCreateContext(properties: *const cl_context_properties, num_devices: cl_uint, devices: *const cl_device_id [num_devices], notify: ErrorCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            [core "1.0" Properties(properties)] clCreateContextFromType(properties: *const cl_context_properties, device_type: cl_device_type, notify: ErrorCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_context;
            [core "1.0" Handle(context)] clRetainContext(context: cl_context) -> cl_int;
            [core "1.0" Handle(context)] clReleaseContext(context: cl_context) -> cl_int;
            [core "1.0" Handle(context)] clGetContextInfo(context: cl_context, query: cl_context_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(context)] clCreateCommandQueue(context: cl_context, device: cl_device_id, properties: cl_command_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            [core "1.0" Handle(queue)] clRetainCommandQueue(queue: cl_command_queue) -> cl_int;
            [core "1.0" Handle(queue)] clReleaseCommandQueue(queue: cl_command_queue) -> cl_int;
            [core "1.0" Handle(queue)] clGetCommandQueueInfo(queue: cl_command_queue, query: cl_command_queue_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(queue)] clSetCommandQueueProperty(queue: cl_command_queue, properties: cl_command_queue_properties, enable: cl_bool, old_properties: *mut cl_command_queue_properties) -> cl_int;
            [core "1.0" Handle(context)] clCreateBuffer(context: cl_context, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" Handle(context)] clCreateImage2D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" Handle(context)] clCreateImage3D(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize, image_height: usize, image_depth: usize, image_row_pitch: usize, image_slice_pitch: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.0" Handle(memobj)] clRetainMemObject(memobj: cl_mem) -> cl_int;
            [core "1.0" Handle(memobj)] clReleaseMemObject(memobj: cl_mem) -> cl_int;
            [core "1.0" Handle(context)] clGetSupportedImageFormats(context: cl_context, flags: cl_mem_flags, image_type: cl_mem_object_type, num_entries: cl_uint, image_formats: *mut cl_image_format [num_entries, num_image_formats], num_image_formats: *mut cl_uint) -> cl_int;
            [core "1.0" Handle(memobj)] clGetMemObjectInfo(memobj: cl_mem, query: cl_mem_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(image)] clGetImageInfo(image: cl_mem, query: cl_image_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(context)] clCreateSampler(context: cl_context, normalized_coords: cl_bool, addressing_mode: cl_addressing_mode, filter_mode: cl_filter_mode, errcode_ret: *mut cl_int) -> cl_sampler;
            [core "1.0" Handle(sampler)] clRetainSampler(sampler: cl_sampler) -> cl_int;
            [core "1.0" Handle(sampler)] clReleaseSampler(sampler: cl_sampler) -> cl_int;
            [core "1.0" Handle(sampler)] clGetSamplerInfo(sampler: cl_sampler, query: cl_sampler_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(context)] clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *mut *const c_char [count], lengths: *const usize [count], errcode_ret: *mut cl_int) -> cl_program;
            [core "1.0" Handle(context)] clCreateProgramWithBinary(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id [num_devices], lengths: *const usize [num_devices], binaries: *mut *const u8 [num_devices], binary_status: *mut cl_int [num_devices], errcode_ret: *mut cl_int) -> cl_program;
            [core "1.0" Handle(program)] clRetainProgram(program: cl_program) -> cl_int;
            [core "1.0" Handle(program)] clReleaseProgram(program: cl_program) -> cl_int;
            [core "1.0" Handle(program)] clBuildProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id [num_devices], options: *const c_char, notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "1.0" Nothing()] clUnloadCompiler() -> cl_int;
            [core "1.0" Handle(program)] clGetProgramInfo(program: cl_program, query: cl_program_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(program)] clGetProgramBuildInfo(program: cl_program, device: cl_device_id, query: cl_program_build_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(program)] clCreateKernel(program: cl_program, kernel_name: *const c_char, errcode_ret: *mut cl_int) -> cl_kernel;
            [core "1.0" Handle(program)] clCreateKernelsInProgram(program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel [num_kernels, num_kernels_ret], num_kernels_ret: *mut cl_uint) -> cl_int;
            [core "1.0" Handle(kernel)] clRetainKernel(kernel: cl_kernel) -> cl_int;
            [core "1.0" Handle(kernel)] clReleaseKernel(kernel: cl_kernel) -> cl_int;
            [core "1.0" Handle(kernel)] clSetKernelArg(kernel: cl_kernel, arg_index: cl_uint, arg_size: usize, arg_value: *const c_void [arg_size]) -> cl_int;
            [core "1.0" Handle(kernel)] clGetKernelInfo(kernel: cl_kernel, query: cl_kernel_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(kernel)] clGetKernelWorkGroupInfo(kernel: cl_kernel, device: cl_device_id, query: cl_kernel_work_group_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Events(num_events, event_list)] clWaitForEvents(num_events: cl_uint, event_list: *const cl_event [num_events]) -> cl_int;
            [core "1.0" Handle(event)] clGetEventInfo(event: cl_event, query: cl_event_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(event)] clRetainEvent(event: cl_event) -> cl_int;
            [core "1.0" Handle(event)] clReleaseEvent(event: cl_event) -> cl_int;
            [core "1.0" Handle(event)] clGetEventProfilingInfo(event: cl_event, query: cl_profiling_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.0" Handle(queue)] clFlush(queue: cl_command_queue) -> cl_int;
            [core "1.0" Handle(queue)] clFinish(queue: cl_command_queue) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueReadBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, offset: usize, size: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueWriteBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, offset: usize, size: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueCopyBuffer(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueReadImage(queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool, origin: *const usize [3], region: *const usize [3], row_pitch: usize, slice_pitch: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueWriteImage(queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool, origin: *const usize [3], region: *const usize [3], input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueCopyImage(queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize [3], dst_origin: *const usize [3], region: *const usize [3], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueCopyImageToBuffer(queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem, src_origin: *const usize [3], region: *const usize [3], dst_offset: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueCopyBufferToImage(queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem, src_offset: usize, dst_origin: *const usize [3], region: *const usize [3], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueMapBuffer(queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            [core "1.0" Handle(queue)] clEnqueueMapImage(queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, origin: *const usize [3], region: *const usize [3], image_row_pitch: *mut usize, image_slice_pitch: *mut usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event, errcode_ret: *mut cl_int) -> *mut c_void;
            [core "1.0" Handle(queue)] clEnqueueUnmapMemObject(queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueNDRangeKernel(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize [work_dim], global_work_size: *const usize [work_dim], local_work_size: *const usize [work_dim], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueTask(queue: cl_command_queue, kernel: cl_kernel, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueNativeKernel(queue: cl_command_queue, user_func: NativeKernel, args: *mut c_void, cb_args: usize, num_mem_objects: cl_uint, mem_list: *const cl_mem [num_mem_objects], args_mem_loc: *mut *const c_void [num_mem_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueMarker(queue: cl_command_queue, event: *mut cl_event) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueWaitForEvents(queue: cl_command_queue, num_events: cl_uint, event_list: *const cl_event [num_events]) -> cl_int;
            [core "1.0" Handle(queue)] clEnqueueBarrier(queue: cl_command_queue) -> cl_int;
            [core "1.0" LookUp(func_name)] clGetExtensionFunctionAddress(func_name: *const c_char) -> *mut c_void;
            [gl "1.0" Handle(context)] clCreateFromGLBuffer(context: cl_context, flags: cl_mem_flags, bufobj: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [gl "1.0" Handle(context)] clCreateFromGLTexture2D(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [gl "1.0" Handle(context)] clCreateFromGLTexture3D(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [gl "1.0" Handle(context)] clCreateFromGLRenderbuffer(context: cl_context, flags: cl_mem_flags, renderbuffer: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [gl "1.0" Handle(memobj)] clGetGLObjectInfo(memobj: cl_mem, gl_object_type: *mut cl_uint, gl_object_name: *mut cl_uint) -> cl_int;
            [gl "1.0" Handle(memobj)] clGetGLTextureInfo(memobj: cl_mem, query: cl_gl_texture_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [gl "1.0" Handle(queue)] clEnqueueAcquireGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [gl "1.0" Handle(queue)] clEnqueueReleaseGLObjects(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [ext "1.0" Properties(properties)] clGetGLContextInfoKHR(properties: *const cl_context_properties, query: cl_gl_context_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [d3d "" Platform(&mut platform)] clGetDeviceIDsFromD3D10KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [d3d "" Handle(context)] clCreateFromD3D10BufferKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(context)] clCreateFromD3D10Texture2DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(context)] clCreateFromD3D10Texture3DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(queue)] clEnqueueAcquireD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [d3d "" Handle(queue)] clEnqueueReleaseD3D10ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.1" Handle(event)] clSetEventCallback(event: cl_event, command_exec_callback_type: cl_int [as execution], notify: EventCallback, user_data: *mut c_void) -> cl_int;
            [core "1.1" Handle(buffer)] clCreateSubBuffer(buffer: cl_mem, flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type, buffer_create_info: *const c_void [2 as usize], errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.1" Handle(memobj)] clSetMemObjectDestructorCallback(memobj: cl_mem, notify: MemCallback, user_data: *mut c_void) -> cl_int;
            [core "1.1" Handle(context)] clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event;
            [core "1.1" Handle(event)] clSetUserEventStatus(event: cl_event, execution_status: cl_int [as execution]) -> cl_int;
            [core "1.1" Handle(queue)] clEnqueueReadBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool, buffer_origin: *const usize [3], host_origin: *const usize [3], region: *const usize [3], buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.1" Handle(queue)] clEnqueueWriteBufferRect(queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool, buffer_origin: *const usize [3], host_origin: *const usize [3], region: *const usize [3], buffer_row_pitch: usize, buffer_slice_pitch: usize, host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.1" Handle(queue)] clEnqueueCopyBufferRect(queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem, src_origin: *const usize [3], dst_origin: *const usize [3], region: *const usize [3], src_row_pitch: usize, src_slice_pitch: usize, dst_row_pitch: usize, dst_slice_pitch: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [ext "1.1" Handle(in_device)] clCreateSubDevicesEXT(in_device: cl_device_id, properties: *const cl_device_partition_property_ext, num_entries: cl_uint, out_devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [ext "1.1" Handle(device)] clRetainDeviceEXT(device: cl_device_id) -> cl_int;
            [ext "1.1" Handle(device)] clReleaseDeviceEXT(device: cl_device_id) -> cl_int;
            [ext "1.1" Handle(context)] clCreateEventFromGLsyncKHR(context: cl_context, sync: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            [core "1.2" Handle(in_device)] clCreateSubDevices(in_device: cl_device_id, properties: *const cl_device_partition_property, num_devices: cl_uint, out_devices: *mut cl_device_id [num_devices, num_devices_ret], num_devices_ret: *mut cl_uint) -> cl_int;
            [core "1.2" Handle(device)] clRetainDevice(device: cl_device_id) -> cl_int;
            [core "1.2" Handle(device)] clReleaseDevice(device: cl_device_id) -> cl_int;
            [core "1.2" Handle(context)] clCreateImage(context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "1.2" Handle(context)] clCreateProgramWithBuiltInKernels(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id [num_devices], kernel_names: *const c_char, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.2" Handle(program)] clCompileProgram(program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id [num_devices], options: *const c_char, num_input_headers: cl_uint, input_headers: *const cl_program [num_input_headers], header_include_names: *mut *const c_char [num_input_headers], notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "1.2" Handle(context)] clLinkProgram(context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id [num_devices], options: *const c_char, num_input_programs: cl_uint, input_programs: *const cl_program [num_input_programs], notify: ProgramCallback, user_data: *mut c_void, errcode_ret: *mut cl_int) -> cl_program;
            [core "1.2" Handle(platform)] clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
            [core "1.2" Handle(kernel)] clGetKernelArgInfo(kernel: cl_kernel, arg_index: cl_uint, query: cl_kernel_arg_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "1.2" Handle(queue)] clEnqueueFillBuffer(queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void [pattern_size], pattern_size: usize, offset: usize, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.2" Handle(queue)] clEnqueueFillImage(queue: cl_command_queue, image: cl_mem, fill_color: *const c_void, origin: *const usize [3], region: *const usize [3], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.2" Handle(queue)] clEnqueueMigrateMemObjects(queue: cl_command_queue, num_mem_objects: cl_uint, mem_objects: *const cl_mem [num_mem_objects], flags: cl_mem_migration_flags, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.2" Handle(queue)] clEnqueueMarkerWithWaitList(queue: cl_command_queue, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.2" Handle(queue)] clEnqueueBarrierWithWaitList(queue: cl_command_queue, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "1.2" PlatformLookUp(platform, func_name)] clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, func_name: *const c_char) -> *mut c_void;
            [gl "1.2" Handle(context)] clCreateFromGLTexture(context: cl_context, flags: cl_mem_flags, target: cl_uint, miplevel: cl_int, texture: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Platform(&mut platform)] clGetDeviceIDsFromD3D11KHR(platform: cl_platform_id, d3d_device_source: cl_uint, d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [d3d "" Handle(context)] clCreateFromD3D11BufferKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(context)] clCreateFromD3D11Texture2DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(context)] clCreateFromD3D11Texture3DKHR(context: cl_context, flags: cl_mem_flags, resource: *mut c_void, subresource: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(context)] clCreateFromDX9MediaSurfaceKHR(context: cl_context, flags: cl_mem_flags, adapter_type: cl_uint, surface_info: *mut c_void, plane: cl_uint, errcode_ret: *mut cl_int) -> cl_mem;
            [d3d "" Handle(queue)] clEnqueueAcquireD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [d3d "" Handle(queue)] clEnqueueReleaseD3D11ObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [d3d "" Platform(&mut platform)] clGetDeviceIDsFromDX9MediaAdapterKHR(platform: cl_platform_id, num_media_adapters: cl_uint, media_adapters_type: *mut cl_uint [num_media_adapters], media_adapters: *mut c_void, media_adapter_set: cl_uint, num_entries: cl_uint, devices: *mut cl_device_id [num_entries, num_devices], num_devices: *mut cl_uint) -> cl_int;
            [d3d "" Handle(queue)] clEnqueueAcquireDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [d3d "" Handle(queue)] clEnqueueReleaseDX9MediaSurfacesKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [ext "1.0" Handle(context)] clCreateFromEGLImageKHR(context: cl_context, egldisplay: *mut c_void, eglimage: *mut c_void, flags: cl_mem_flags, properties: *const cl_egl_image_properties_khr, errcode_ret: *mut cl_int) -> cl_mem;
            [ext "1.0" Handle(queue)] clEnqueueAcquireEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [ext "1.0" Handle(queue)] clEnqueueReleaseEGLObjectsKHR(queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem [num_objects], num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [ext "1.0" Handle(context)] clCreateEventFromEGLSyncKHR(context: cl_context, sync: *mut c_void, display: *mut c_void, errcode_ret: *mut cl_int) -> cl_event;
            [core "2.0" Handle(context)] clCreateCommandQueueWithProperties(context: cl_context, device: cl_device_id, properties: *const cl_queue_properties, errcode_ret: *mut cl_int) -> cl_command_queue;
            [core "2.0" Handle(context)] clCreatePipe(context: cl_context, flags: cl_mem_flags, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint, properties: *const cl_pipe_properties, errcode_ret: *mut cl_int) -> cl_mem;
            [core "2.0" Handle(pipe)] clGetPipeInfo(pipe: cl_mem, query: cl_pipe_info, value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "2.0" Handle(context)] clSVMAlloc(context: cl_context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> *mut c_void;
            [core "2.0" Handle(context)] clSVMFree(context: cl_context, svm_pointer: *mut c_void [as svm]) -> ();
            [core "2.0" Handle(queue)] clEnqueueSVMFree(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *mut c_void [num_svm_pointers as svm], free_func: SvmFreeCallback, user_data: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.0" Handle(queue)] clEnqueueSVMMemcpy(queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.0" Handle(queue)] clEnqueueSVMMemFill(queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void [pattern_size], pattern_size: usize, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.0" Handle(queue)] clEnqueueSVMMap(queue: cl_command_queue, blocking_map: cl_bool, flags: cl_map_flags, svm_ptr: *mut c_void, size: usize, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.0" Handle(queue)] clEnqueueSVMUnmap(queue: cl_command_queue, svm_ptr: *mut c_void, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.0" Handle(context)] clCreateSamplerWithProperties(context: cl_context, sampler_properties: *const cl_sampler_properties, errcode_ret: *mut cl_int) -> cl_sampler;
            [core "2.0" Handle(kernel)] clSetKernelArgSVMPointer(kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void) -> cl_int;
            [core "2.0" Handle(kernel)] clSetKernelExecInfo(kernel: cl_kernel, query: cl_kernel_exec_info, value_size: usize, value: *const c_void [value_size]) -> cl_int;
            [ext "2.0" Handle(in_kernel)] clGetKernelSubGroupInfoKHR(in_kernel: cl_kernel, in_device: cl_device_id, query: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void [input_value_size], value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "2.1" Handle(source_kernel)] clCloneKernel(source_kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel;
            [core "2.1" Handle(context)] clCreateProgramWithIL(context: cl_context, il: *const c_void, length: usize, errcode_ret: *mut cl_int) -> cl_program;
            [core "2.1" Handle(queue)] clEnqueueSVMMigrateMem(queue: cl_command_queue, num_svm_pointers: cl_uint, svm_pointers: *mut *const c_void [num_svm_pointers], sizes: *const usize [num_svm_pointers], flags: cl_mem_migration_flags, num_waits: cl_uint, waits: *const cl_event [num_waits], event: *mut cl_event) -> cl_int;
            [core "2.1" Handle(device)] clGetDeviceAndHostTimer(device: cl_device_id, device_timestamp: *mut cl_ulong, host_timestamp: *mut cl_ulong) -> cl_int;
            [core "2.1" Handle(device)] clGetHostTimer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> cl_int;
            [core "2.1" Handle(kernel)] clGetKernelSubGroupInfo(kernel: cl_kernel, device: cl_device_id, query: cl_kernel_sub_group_info, input_value_size: usize, input_value: *const c_void [input_value_size], value_size: usize, value: *mut c_void [value_size, size_ret], size_ret: *mut usize) -> cl_int;
            [core "2.1" Handle(context)] clSetDefaultDeviceCommandQueue(context: cl_context, device: cl_device_id, queue: cl_command_queue) -> cl_int;
            [core "2.2" Handle(program)] clSetProgramReleaseCallback(program: cl_program, notify: ProgramCallback, user_data: *mut c_void) -> cl_int;
            [core "2.2" Handle(program)] clSetProgramSpecializationConstant(program: cl_program, spec_id: cl_uint, spec_size: usize, spec_value: *const c_void [spec_size]) -> cl_int;
            [core "3.0" Handle(context)] clCreateBufferWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "3.0" Handle(context)] clCreateImageWithProperties(context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags, image_format: *const cl_image_format, image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int) -> cl_mem;
            [core "3.0" Handle(context)] clSetContextDestructorCallback(context: cl_context, notify: ContextCallback, user_data: *mut c_void) -> cl_int;
            [core "3.1" Handle(queue)] clGetKernelSuggestedLocalWorkSize(queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint, global_work_offset: *const usize [work_dim], global_work_size: *const usize [work_dim], suggested_local_work_size: *mut usize [work_dim]) -> cl_int;
        }
    };
}
