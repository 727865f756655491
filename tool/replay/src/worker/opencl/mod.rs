//! The OpenCL calls of a replay, behind types that own their objects.
//!
//! These keep the calls themselves sound. The kernel and its arguments are the folder's, and can do
//! to this process whatever a kernel can: that is why it is a process of its own.

use anyhow::{Result, anyhow};
use ocl_loader_capture::format::{self, Launch};
use ocl_loader_discovery::{query_list, query_text, query_value};
use ocl_loader_model::api::*;
use ocl_loader_probe::OpenLoader;
use std::path::Path;
use std::ptr::{null, null_mut};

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

// After the macros, which they use.
mod memory;
mod program;

pub use memory::Block;
pub use program::{BuildFailure, Program};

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

impl Context {
    pub fn has_svm(&self) -> bool {
        self.has_svm
    }

    /// In bytes, for one work-group.
    pub fn local_memory_size(&self) -> u64 {
        // SAFETY: devices never go away, and the query module gives the buffer.
        let size = query_value(&|room, value, size| unsafe {
            self.cl.clGetDeviceInfo(self.device, CL_DEVICE_LOCAL_MEM_SIZE, room, value, size)
        });
        size.map_or(0, u64::from_ne_bytes)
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
