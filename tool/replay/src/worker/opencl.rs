//! The OpenCL calls of a replay, behind types that own their objects.
//!
//! These keep the calls themselves sound. The kernel and its arguments are the folder's, and can do
//! to this process whatever a kernel can: that is why it is a process of its own.

use anyhow::{Result, anyhow, bail, ensure};
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{self, Image, Language, Launch};
use ocl_loader_discovery::{query_list, query_text, query_value};
use ocl_loader_model::api::*;
use ocl_loader_probe::OpenLoader;
use std::ffi::CString;
use std::path::Path;
use std::ptr::{null, null_mut};

const BLOCKING: cl_bool = 1;

fn check(function: &str, status: cl_int) -> Result<()> {
    ErrorCode::check(status).map_err(|error| anyhow!("{function} failed with {error}"))
}

/// Calls a function that returns a status.
macro_rules! call {
    ($cl:expr, $function:ident($($argument:expr),*)) => {
        check(stringify!($function), $cl.$function($($argument),*))
    };
}

/// Calls a function that makes an object, and has the status as its last parameter.
macro_rules! create {
    ($cl:expr, $function:ident($($argument:expr),*), $release:ident) => {{
        let mut status = CL_SUCCESS;
        let handle = $cl.$function($($argument,)* &mut status);
        check(stringify!($function), status).map(|()| Owned { cl: $cl, handle, release: OpenLoader::$release })
    }};
}

pub struct Owned<H: Copy> {
    cl: OpenLoader,
    handle: H,
    release: unsafe fn(&OpenLoader, H) -> cl_int,
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: our reference, with the function for its type.
        unsafe { (self.release)(&self.cl, self.handle) };
    }
}

pub type Kernel = Owned<cl_kernel>;
pub type MemObject = Owned<cl_mem>;
pub type Sampler = Owned<cl_sampler>;

#[derive(Clone, Copy)]
pub struct Device {
    cl: OpenLoader,
    platform: cl_platform_id,
    id: cl_device_id,
}

impl Device {
    pub fn all(loader: &Path) -> Result<Vec<Self>> {
        let (cl, mut all) = (OpenLoader::open(loader)?, Vec::new());
        // SAFETY: the query module gives the buffers.
        let platforms = query_list(&|room, list, count| unsafe {
            cl.clGetPlatformIDs(room, list.cast(), count)
        });
        for platform in platforms.unwrap_or_default().into_iter().map(cl_platform_id) {
            // SAFETY: likewise, with a platform of this loader.
            let devices = query_list(&|room, list, count| unsafe {
                cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, list.cast(), count)
            });
            let devices = devices.unwrap_or_default().into_iter();
            all.extend(devices.map(|id| Self { cl, platform, id: cl_device_id(id) }));
        }
        Ok(all)
    }

    pub fn describe(&self) -> format::Device {
        let Self { cl, platform, id } = *self;
        // SAFETY: devices and platforms never go away, and the query module gives the buffers.
        let [name, driver_version, platform] = unsafe {
            [
                query_text(&|room, value, size| {
                    cl.clGetDeviceInfo(id, CL_DEVICE_NAME, room, value, size)
                }),
                query_text(&|room, value, size| {
                    cl.clGetDeviceInfo(id, CL_DRIVER_VERSION, room, value, size)
                }),
                query_text(&|room, value, size| {
                    cl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, value, size)
                }),
            ]
        }
        .map(Result::unwrap_or_default);
        format::Device { name, platform, driver_version }
    }

    pub fn open(self) -> Result<Context> {
        let Self { cl, platform, id } = self;
        let properties = [CL_CONTEXT_PLATFORM, platform.0.0 as isize, 0];
        // SAFETY: a device with its platform, and the context that was just made of them.
        unsafe {
            let context = create!(
                cl,
                clCreateContext(properties.as_ptr(), 1, &id, None, null_mut()),
                clReleaseContext
            )?;
            let queue = create!(
                cl,
                clCreateCommandQueue(context.handle, id, CL_QUEUE_PROFILING_ENABLE),
                clReleaseCommandQueue
            )?;
            let svm = query_value(&|room, value, size| {
                cl.clGetDeviceInfo(id, CL_DEVICE_SVM_CAPABILITIES, room, value, size)
            });
            Ok(Context {
                cl,
                device: id,
                queue,
                context,
                has_svm: svm.is_ok_and(|svm| svm != [0; 8]),
            })
        }
    }
}

pub struct Context {
    cl: OpenLoader,
    device: cl_device_id,
    queue: Owned<cl_command_queue>,
    context: Owned<cl_context>,
    has_svm: bool,
}

/// Coarse-grained SVM.
pub struct Block {
    context: Owned<cl_context>,
    start: *mut u8,
    size: usize,
}

impl Block {
    pub fn address(&self) -> usize {
        self.start.addr()
    }

    fn part(&self, offset: usize, length: usize) -> Result<*mut c_void> {
        ensure!(
            offset.checked_add(length).is_some_and(|end| end <= self.size),
            "it is outside its block"
        );
        Ok(self.start.wrapping_add(offset).cast())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: our own block. Every command here is waited for, so none still uses it.
        unsafe { self.context.cl.clSVMFree(self.context.handle, self.start.cast()) }
    }
}

/// `cl_image_desc`.
#[repr(C)]
struct ImageDescription {
    image_type: cl_uint,
    sides: [usize; 4],
    pitches: [usize; 2],
    levels_and_samples: [cl_uint; 2],
    buffer: cl_mem,
}

/// All of an image, if that has as many bytes as these.
fn region(image: &Image, bytes: &[u8]) -> Result<[usize; 3]> {
    ensure!(image.size() == Some(bytes.len() as u64), "the image has another size");
    Ok(image.region.map(|side| side as usize))
}

impl Context {
    pub fn has_svm(&self) -> bool {
        self.has_svm
    }

    pub fn load(&self, code: &Code) -> Result<Program> {
        let (cl, context, device) = (self.cl, self.context.handle, self.device);
        // Some drivers look for a NUL whatever the length is.
        let (content, size) = ([&code.content[..], &[0]].concat(), code.content.len());
        let start = content.as_ptr();
        // SAFETY: our own objects, and bytes with their sizes.
        unsafe {
            let program = match code.language {
                Language::Source => create!(
                    cl,
                    clCreateProgramWithSource(context, 1, &mut start.cast(), &size),
                    clReleaseProgram
                ),
                Language::Binary => create!(
                    cl,
                    clCreateProgramWithBinary(
                        context,
                        1,
                        &device,
                        &size,
                        &mut start.cast(),
                        null_mut()
                    ),
                    clReleaseProgram
                ),
                Language::Il => {
                    let languages = query_text(&|room, value, size| {
                        cl.clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, room, value, size)
                    });
                    ensure!(
                        languages.is_ok_and(|list| !list.is_empty()),
                        "the program is SPIR-V, which the device does not take"
                    );
                    create!(
                        cl,
                        clCreateProgramWithIL(context, start.cast(), size),
                        clReleaseProgram
                    )
                }
            }?;
            for constant in &code.constants {
                let (size, value) = (constant.bytes.len(), constant.bytes.as_ptr().cast());
                call!(
                    cl,
                    clSetProgramSpecializationConstant(program.handle, constant.id, size, value)
                )?;
            }
            Ok(Program { program, device })
        }
    }

    pub fn link(&self, inputs: &[Program], options: &str) -> Result<Program> {
        let (cl, device, options) = (self.cl, self.device, CString::new(options)?);
        let (inputs, mut status) =
            (Vec::from_iter(inputs.iter().map(|input| input.program.handle)), CL_SUCCESS);
        let (context, count) = (self.context.handle, inputs.len() as cl_uint);
        // SAFETY: our own objects, a C string, and a list with its length.
        let handle = unsafe {
            cl.clLinkProgram(
                context,
                1,
                &device,
                options.as_ptr(),
                count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &mut status,
            )
        };
        if handle == cl_program::NULL {
            bail!(
                "clLinkProgram failed with {}",
                status_name(status).unwrap_or("an unknown error")
            );
        }
        let program = Program {
            program: Owned { cl, handle, release: OpenLoader::clReleaseProgram },
            device,
        };
        program.check_build(status).map(|()| program)
    }

    pub fn buffer(&self, size: usize) -> Result<MemObject> {
        // SAFETY: our own context.
        unsafe {
            create!(
                self.cl,
                clCreateBuffer(self.context.handle, CL_MEM_READ_WRITE, size, null_mut()),
                clReleaseMemObject
            )
        }
    }

    pub fn image(&self, image: &Image) -> Result<MemObject> {
        let needs_buffer = image.image_type.0 == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        let buffer =
            needs_buffer.then(|| self.buffer(image.size().unwrap_or(0) as usize)).transpose()?;
        let description = ImageDescription {
            image_type: image.image_type.0,
            sides: image.sides().map(|side| side as usize),
            pitches: [0; 2],
            levels_and_samples: [0; 2],
            buffer: buffer.as_ref().map_or(cl_mem::NULL, |buffer| buffer.handle),
        };
        let format = [image.order.0, image.channel_type.0];
        let (format, description) = (format.as_ptr().cast(), (&raw const description).cast());
        // SAFETY: our own objects, and two structures as C lays them out. The image keeps its buffer.
        unsafe {
            create!(
                self.cl,
                clCreateImage(
                    self.context.handle,
                    CL_MEM_READ_WRITE,
                    format,
                    description,
                    null_mut()
                ),
                clReleaseMemObject
            )
        }
    }

    pub fn sampler(
        &self,
        is_normalized: bool,
        addressing: cl_uint,
        filter: cl_uint,
    ) -> Result<Sampler> {
        // SAFETY: our own context.
        unsafe {
            create!(
                self.cl,
                clCreateSampler(self.context.handle, is_normalized.into(), addressing, filter),
                clReleaseSampler
            )
        }
    }

    pub fn block(&self, size: usize) -> Result<Block> {
        let Owned { cl, handle, release } = self.context;
        // SAFETY: our own context, of which the block gets a reference.
        unsafe {
            call!(cl, clRetainContext(handle))?;
            let (context, start) =
                (Owned { cl, handle, release }, cl.clSVMAlloc(handle, CL_MEM_READ_WRITE, size, 0));
            ensure!(!start.is_null(), "clSVMAlloc failed");
            Ok(Block { context, start: start.cast(), size })
        }
    }

    pub fn write_buffer(&self, buffer: &MemObject, bytes: &[u8]) -> Result<()> {
        let (queue, from) = (self.queue.handle, bytes.as_ptr().cast());
        // SAFETY: our own objects, and bytes with their size, for the length of the call.
        unsafe {
            call!(
                self.cl,
                clEnqueueWriteBuffer(
                    queue,
                    buffer.handle,
                    BLOCKING,
                    0,
                    bytes.len(),
                    from,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn read_buffer(&self, buffer: &MemObject, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (queue, to) = (self.queue.handle, bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(
                self.cl,
                clEnqueueReadBuffer(
                    queue,
                    buffer.handle,
                    BLOCKING,
                    offset,
                    bytes.len(),
                    to,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// `object` was made from `image`.
    pub fn write_image(&self, object: &MemObject, image: &Image, bytes: &[u8]) -> Result<()> {
        let (queue, region, from) =
            (self.queue.handle, region(image, bytes)?, bytes.as_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(
                self.cl,
                clEnqueueWriteImage(
                    queue,
                    object.handle,
                    BLOCKING,
                    [0; 3].as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    from,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn read_image(&self, object: &MemObject, image: &Image, bytes: &mut [u8]) -> Result<()> {
        let (queue, region, to) =
            (self.queue.handle, region(image, bytes)?, bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(
                self.cl,
                clEnqueueReadImage(
                    queue,
                    object.handle,
                    BLOCKING,
                    [0; 3].as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    to,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn write_block(&self, block: &Block, bytes: &[u8]) -> Result<()> {
        let (to, from) = (block.part(0, bytes.len())?, bytes.as_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(
                self.cl,
                clEnqueueSVMMemcpy(
                    self.queue.handle,
                    BLOCKING,
                    to,
                    from,
                    bytes.len(),
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn read_block(&self, block: &Block, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (from, to) = (block.part(offset, bytes.len())?, bytes.as_mut_ptr().cast());
        // SAFETY: as above.
        unsafe {
            call!(
                self.cl,
                clEnqueueSVMMemcpy(
                    self.queue.handle,
                    BLOCKING,
                    to,
                    from,
                    bytes.len(),
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// Runs a kernel to its end. Gives its nanoseconds, if the driver tells them.
    pub fn run(&self, kernel: &Kernel, launch: &Launch) -> Result<Option<u64>> {
        let three = |sizes: &Vec<u64>| {
            std::array::from_fn::<_, 3, _>(|side| sizes.get(side).map_or(1, |size| *size as usize))
        };
        let sizes =
            [launch.global_offset.as_ref(), Some(&launch.global_size), launch.local_size.as_ref()]
                .map(|sizes| sizes.map(three));
        let [offset, global, local] =
            sizes.each_ref().map(|sizes| sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr()));
        let (cl, dimensions, mut handle) =
            (self.cl, launch.global_size.len().min(3) as cl_uint, cl_event::NULL);
        // SAFETY: our own objects, lists of three sizes, and the event that the launch has given.
        unsafe {
            call!(
                cl,
                clEnqueueNDRangeKernel(
                    self.queue.handle,
                    kernel.handle,
                    dimensions,
                    offset,
                    global,
                    local,
                    0,
                    null(),
                    &mut handle
                )
            )?;
            let event = Owned { cl, handle, release: OpenLoader::clReleaseEvent };
            call!(cl, clWaitForEvents(1, &event.handle))?;
            let [start, end] =
                [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END].map(|query| {
                    let time = query_value(&|room, value, size| {
                        cl.clGetEventProfilingInfo(handle, query, room, value, size)
                    });
                    time.ok().map(u64::from_ne_bytes)
                });
            Ok(start
                .zip(end)
                .and_then(|(start, end)| end.checked_sub(start))
                .filter(|time| *time > 0))
        }
    }
}

#[derive(Debug)]
pub struct BuildFailure {
    cause: String,
    pub log: String,
}

impl std::fmt::Display for BuildFailure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.cause)
    }
}

impl std::error::Error for BuildFailure {}

pub struct Program {
    program: Owned<cl_program>,
    device: cl_device_id,
}

impl Program {
    fn check_build(&self, status: cl_int) -> Result<()> {
        let Err(error) = check("the build", status) else { return Ok(()) };
        let Owned { cl, handle, .. } = self.program;
        // SAFETY: our own program, and the query module gives the buffers.
        let log = query_text(&|room, value, size| unsafe {
            cl.clGetProgramBuildInfo(handle, self.device, CL_PROGRAM_BUILD_LOG, room, value, size)
        });
        bail!(BuildFailure { cause: error.to_string(), log: log.unwrap_or_default() })
    }

    pub fn build(&self, options: &str) -> Result<()> {
        let (&Owned { cl, handle, .. }, options) = (&self.program, CString::new(options)?);
        // SAFETY: our own program, its device and a C string.
        self.check_build(unsafe {
            cl.clBuildProgram(handle, 1, &self.device, options.as_ptr(), None, null_mut())
        })
    }

    pub fn compile(&self, options: &str) -> Result<()> {
        let (&Owned { cl, handle, .. }, options) = (&self.program, CString::new(options)?);
        // SAFETY: as above.
        self.check_build(unsafe {
            cl.clCompileProgram(
                handle,
                1,
                &self.device,
                options.as_ptr(),
                0,
                null(),
                null_mut(),
                None,
                null_mut(),
            )
        })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (&Owned { cl, handle, .. }, name) = (&self.program, CString::new(name)?);
        // SAFETY: our own program, and a C string.
        unsafe { create!(cl, clCreateKernel(handle, name.as_ptr()), clReleaseKernel) }
    }
}

impl MemObject {
    pub fn part(&self, origin: usize, size: usize) -> Result<Self> {
        let region = [origin, size];
        // SAFETY: our own buffer, and a `cl_buffer_region`.
        unsafe {
            create!(
                self.cl,
                clCreateSubBuffer(
                    self.handle,
                    CL_MEM_READ_WRITE,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    region.as_ptr().cast()
                ),
                clReleaseMemObject
            )
        }
    }
}

impl Kernel {
    pub fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<()> {
        // SAFETY: our own kernel, and bytes with their size.
        unsafe {
            call!(self.cl, clSetKernelArg(self.handle, index, bytes.len(), bytes.as_ptr().cast()))
        }
    }

    pub fn set_null(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: our own kernel.
        unsafe { call!(self.cl, clSetKernelArg(self.handle, index, size, null())) }
    }

    pub fn set_object<H: TypedHandle>(&self, index: u32, object: &Owned<H>) -> Result<()> {
        self.set_bytes(index, &(object.handle.address() as usize).to_ne_bytes())
    }

    pub fn set_pointer(&self, index: u32, block: &Block, offset: usize) -> Result<()> {
        // SAFETY: our own kernel, and a pointer into our own block.
        unsafe {
            call!(self.cl, clSetKernelArgSVMPointer(self.handle, index, block.part(offset, 0)?))
        }
    }

    /// Lets it use these blocks also through pointers that are no arguments.
    pub fn let_reach<'a>(&self, blocks: impl Iterator<Item = &'a Block>) -> Result<()> {
        let starts = Vec::from_iter(blocks.map(|block| block.start));
        if starts.is_empty() {
            return Ok(());
        }
        let (size, list) = (size_of_val(&*starts), starts.as_ptr().cast());
        // SAFETY: our own kernel, and a list with its size.
        unsafe {
            call!(
                self.cl,
                clSetKernelExecInfo(self.handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list)
            )
        }
    }
}
