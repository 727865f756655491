//! The tiny kernel that the doctor runs on each device.

use super::inventory::Via;
use ocl_loader_api::*;
use ocl_loader_discovery::{query_text, query_value};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

const SOURCE: &CStr =
    c"__kernel void square(__global int *out) { int i = get_global_id(0); out[i] = i * i; }";
const COUNT: usize = 64;

pub struct Failure {
    pub error: String,
    pub log: Option<String>,
}

impl From<String> for Failure {
    fn from(error: String) -> Self {
        Self { error, log: None }
    }
}

fn check(step: &str, status: cl_int) -> Result<(), String> {
    ErrorCode::check(status).map_err(|error| format!("{step} failed with {error}"))
}

fn create<H: Handle>(step: &str, call: impl FnOnce(*mut cl_int) -> H) -> Result<H, String> {
    let mut status = CL_SUCCESS;
    let handle = call(&mut status);
    check(step, status)?;
    handle.checked().map(|_| handle).map_err(|_| format!("{step} returned NULL"))
}

/// Gives `None` for a device that says it has no compiler, as an FPGA does.
///
/// # Safety
/// The handles are live, and were obtained through `via`.
pub unsafe fn run(
    via: Via,
    platform: cl_platform_id,
    device: cl_device_id,
) -> Option<Result<(), Failure>> {
    // SAFETY: the caller's promise, with a buffer from the query module.
    unsafe {
        let has_compiler = query_value(&|room, value, size| {
            via.on(device).clGetDeviceInfo(device, CL_DEVICE_COMPILER_AVAILABLE, room, value, size)
        });
        if has_compiler.map(cl_bool::from_ne_bytes) == Ok(0) {
            return None;
        }
        Some(compute_squares(via, platform, device))
    }
}

/// # Safety
/// As above.
unsafe fn compute_squares(
    via: Via,
    platform: cl_platform_id,
    device: cl_device_id,
) -> Result<(), Failure> {
    let mut squares = [-1_i32; COUNT];
    let size = size_of_val(&squares);
    let properties = [CL_CONTEXT_PLATFORM, platform.0.0 as isize, 0];
    // SAFETY: each call goes to the table of a live object, with buffers of the stated size.
    unsafe {
        let context = create("clCreateContext", |status| {
            via.on(device).clCreateContext(
                properties.as_ptr(),
                1,
                &device,
                None,
                null_mut(),
                status,
            )
        })?;
        let cl = via.on(context);
        let queue = create("clCreateCommandQueue", |status| {
            cl.clCreateCommandQueue(context, device, 0, status)
        })?;
        let buffer = create("clCreateBuffer", |status| {
            cl.clCreateBuffer(context, CL_MEM_READ_WRITE, size, null_mut(), status)
        })?;
        let program = create("clCreateProgramWithSource", |status| {
            cl.clCreateProgramWithSource(context, 1, &mut SOURCE.as_ptr(), null(), status)
        })?;
        let status =
            via.on(program).clBuildProgram(program, 1, &device, c"".as_ptr(), None, null_mut());
        check("clBuildProgram", status).map_err(|error| {
            let log = query_text(&|room, value, size| {
                via.on(program).clGetProgramBuildInfo(
                    program,
                    device,
                    CL_PROGRAM_BUILD_LOG,
                    room,
                    value,
                    size,
                )
            });
            Failure { error, log: log.ok().filter(|log| !log.trim().is_empty()) }
        })?;
        let kernel = create("clCreateKernel", |status| {
            via.on(program).clCreateKernel(program, c"square".as_ptr(), status)
        })?;
        let argument = (&raw const buffer).cast();
        check(
            "clSetKernelArg",
            via.on(kernel).clSetKernelArg(kernel, 0, size_of_val(&buffer), argument),
        )?;

        let (cl, out) = (via.on(queue), squares.as_mut_ptr().cast());
        let status = cl.clEnqueueNDRangeKernel(
            queue,
            kernel,
            1,
            null(),
            &COUNT,
            null(),
            0,
            null(),
            null_mut(),
        );
        check("clEnqueueNDRangeKernel", status)?;
        let status = cl.clEnqueueReadBuffer(queue, buffer, 1, 0, size, out, 0, null(), null_mut());
        check("clEnqueueReadBuffer", status)?;

        via.on(kernel).clReleaseKernel(kernel);
        via.on(program).clReleaseProgram(program);
        via.on(buffer).clReleaseMemObject(buffer);
        via.on(queue).clReleaseCommandQueue(queue);
        via.on(context).clReleaseContext(context);
    }
    let is_right = (0..).zip(squares).all(|(index, square)| square == index * index);
    if is_right { Ok(()) } else { Err(String::from("the result is wrong").into()) }
}
