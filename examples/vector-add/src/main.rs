//! An ordinary OpenCL program: lists the platforms, then adds two vectors on the first device.
//! With `--list` it stops after the list. Exits with 2 if there is no device.

use cl_sys::*;
use std::ffi::CStr;
use std::process::ExitCode;
use std::ptr::{null, null_mut};

const SOURCE: &CStr = c"kernel void add(global const int *a, global int *sum) {
    sum[get_global_id(0)] += a[get_global_id(0)];
}";
const LENGTH: usize = 100_000;

fn check(step: &str, status: cl_int) -> Result<(), String> {
    if status == CL_SUCCESS { Ok(()) } else { Err(format!("{step} failed with error {status}")) }
}

fn create<T>(step: &str, call: impl FnOnce(*mut cl_int) -> T) -> Result<T, String> {
    let mut status = CL_SUCCESS;
    let object = call(&mut status);
    check(step, status).map(|()| object)
}

fn text(ask: impl FnOnce(usize, *mut c_void) -> cl_int) -> String {
    let mut buffer = [0_u8; 1024];
    ask(buffer.len() - 1, buffer.as_mut_ptr().cast());
    CStr::from_bytes_until_nul(&buffer)
        .unwrap_or_default()
        .to_string_lossy()
        .escape_debug()
        .to_string()
}

fn handles(ask: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int) -> Vec<*mut c_void> {
    let mut count = 0;
    ask(0, null_mut(), &mut count);
    let mut list = vec![null_mut(); count as usize];
    ask(count, list.as_mut_ptr(), null_mut());
    list
}

/// Prints the loader, the platforms and their devices, and returns the devices.
fn list() -> Vec<cl_device_id> {
    type LoaderInfo = unsafe extern "system" fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    const CL_ICDL_VERSION: cl_uint = 2;
    const CL_ICDL_NAME: cl_uint = 3;
    let mut all = Vec::new();
    // SAFETY: each call gets live handles, and buffers of the stated size.
    unsafe {
        let platforms = handles(|room, out, count| clGetPlatformIDs(room, out, count));
        let first = platforms.first().copied().unwrap_or(null_mut());
        let name = c"clGetICDLoaderInfoOCLICD".as_ptr();
        let address = clGetExtensionFunctionAddressForPlatform(first, name);
        if let Some(info) = std::mem::transmute::<*mut c_void, Option<LoaderInfo>>(address) {
            let [name, version] = [CL_ICDL_NAME, CL_ICDL_VERSION]
                .map(|query| text(|room, out| info(query, room, out, null_mut())));
            println!("Loader: {name} {version}");
        }
        for platform in platforms {
            let name = text(|room, out| {
                clGetPlatformInfo(platform, CL_PLATFORM_NAME, room, out, null_mut())
            });
            println!("Platform: {name}");
            let devices = handles(|room, out, count| {
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, out, count)
            });
            for device in devices {
                let name = text(|room, out| {
                    clGetDeviceInfo(device, CL_DEVICE_NAME, room, out, null_mut())
                });
                println!("  Device: {name}");
                all.push(device);
            }
        }
    }
    all
}

fn add(device: cl_device_id, a: &[i32], sum: &mut [i32]) -> Result<(), String> {
    // SAFETY: each call gets live handles, and buffers of the stated size.
    unsafe {
        let context = create("clCreateContext", |status| {
            clCreateContext(null(), 1, &device, None, null_mut(), status)
        })?;
        let queue = create("clCreateCommandQueue", |status| {
            clCreateCommandQueue(context, device, 0, status)
        })?;
        let program = create("clCreateProgramWithSource", |status| {
            clCreateProgramWithSource(context, 1, &SOURCE.as_ptr(), null(), status)
        })?;
        check(
            "clBuildProgram",
            clBuildProgram(program, 1, &device, c"".as_ptr(), None, null_mut()),
        )?;
        let kernel =
            create("clCreateKernel", |status| clCreateKernel(program, c"add".as_ptr(), status))?;

        let size = size_of_val(a);
        let upload = |index, data: &[i32]| {
            let host = data.as_ptr().cast_mut().cast();
            let buffer = create("clCreateBuffer", |status| {
                clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, host, status)
            })?;
            check(
                "clSetKernelArg",
                clSetKernelArg(kernel, index, size_of::<cl_mem>(), (&raw const buffer).cast()),
            )
            .map(|()| buffer)
        };
        let (input, output) = (upload(0, a)?, upload(1, sum)?);
        check(
            "clEnqueueNDRangeKernel",
            clEnqueueNDRangeKernel(
                queue,
                kernel,
                1,
                null(),
                &a.len(),
                null(),
                0,
                null(),
                null_mut(),
            ),
        )?;
        let out = sum.as_mut_ptr().cast();
        check(
            "clEnqueueReadBuffer",
            clEnqueueReadBuffer(queue, output, CL_TRUE, 0, size, out, 0, null(), null_mut()),
        )?;

        clReleaseMemObject(input);
        clReleaseMemObject(output);
        clReleaseKernel(kernel);
        clReleaseProgram(program);
        clReleaseCommandQueue(queue);
        check("clReleaseContext", clReleaseContext(context))
    }
}

fn run_and_verify(device: cl_device_id) -> Result<(), String> {
    let a: Vec<i32> = (0..).take(LENGTH).collect();
    let mut sum: Vec<i32> = a.iter().map(|value| 2 * value).collect();
    add(device, &a, &mut sum)?;
    match a.iter().zip(&sum).position(|(a, sum)| *sum != 3 * a) {
        Some(index) => Err(format!("sum {index} is wrong")),
        None => Ok(()),
    }
}

fn main() -> ExitCode {
    let Some(&device) = list().first() else {
        eprintln!("No OpenCL device.");
        return ExitCode::from(2);
    };
    if std::env::args_os().all(|argument| argument != "--list") {
        if let Err(error) = run_and_verify(device) {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
        println!("Ran a kernel on the first device: all {LENGTH} sums are correct.");
    }
    ExitCode::SUCCESS
}
