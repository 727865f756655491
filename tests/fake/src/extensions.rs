//! The functions that a program gets by name, if the setting `command_buffers=PATCH` is given. It is
//! also the version of `cl_khr_command_buffer`, as in 0.9.PATCH.
//!
//! Each function refuses the objects of another copy of this library, and so shows a call that has
//! gone to the wrong driver. A command's event is its queue, as for the core functions.

use crate::config;
use crate::objects::{Thing, things};
use ocl_loader_api::*;
use std::sync::atomic::Ordering::Relaxed;

pub const CL_DEVICE_EXTENSIONS_WITH_VERSION: cl_uint = 0x1060;
/// From this version on, a function that records a command takes a list of properties.
const PATCH_WITH_PROPERTIES: u32 = 5;

fn patch() -> Option<u32> {
    config::get("command_buffers")?.parse().ok()
}

/// One `cl_name_version`.
pub fn with_version() -> Option<Vec<u8>> {
    let name = format!("{:\0<64}", "cl_khr_command_buffer");
    Some([&(9 << 12 | patch()?).to_ne_bytes(), name.as_bytes()].concat())
}

fn status_for(thing: &Thing) -> cl_int {
    let is_ours = thing.table.load(Relaxed) == things()[0].platform.table.load(Relaxed);
    if is_ours { CL_SUCCESS } else { CL_INVALID_PLATFORM }
}

unsafe fn create(parent: &Thing, status: *mut cl_int) -> *const Thing {
    set_optional(status, status_for(parent));
    Box::leak(Box::new(Thing { table: parent.table.load(Relaxed).into(), ..Thing::default() }))
}

unsafe fn enqueue(queue: &Thing, event: *mut *const Thing) -> cl_int {
    set_optional(event, queue);
    status_for(queue)
}

/// A parameter that the fake does not look at.
type Unused = usize;

extern "system" fn accept(thing: &Thing) -> cl_int {
    status_for(thing)
}

unsafe extern "system" fn create_queue(
    _: Unused,
    device: &Thing,
    _: Unused,
    status: *mut cl_int,
) -> *const Thing {
    create(device, status)
}

unsafe extern "system" fn create_program(
    context: &Thing,
    _: Unused,
    _: Unused,
    status: *mut cl_int,
) -> *const Thing {
    create(context, status)
}

unsafe extern "system" fn create_semaphore(
    context: &Thing,
    _: Unused,
    status: *mut cl_int,
) -> *const Thing {
    create(context, status)
}

unsafe extern "system" fn enqueue_semaphores(
    queue: &Thing,
    _: cl_uint,
    _: Unused,
    _: Unused,
    _: cl_uint,
    _: Unused,
    event: *mut *const Thing,
) -> cl_int {
    enqueue(queue, event)
}

unsafe extern "system" fn enqueue_external_memory(
    queue: &Thing,
    _: cl_uint,
    _: Unused,
    _: cl_uint,
    _: Unused,
    event: *mut *const Thing,
) -> cl_int {
    enqueue(queue, event)
}

unsafe extern "system" fn allocate(
    context: &Thing,
    _: Unused,
    _: Unused,
    size: usize,
    _: cl_uint,
    status: *mut cl_int,
) -> *mut c_void {
    set_optional(status, status_for(context));
    libc::malloc(size)
}

/// The memory is kept, so that no later block has its address.
extern "system" fn free(context: &Thing, _: Unused) -> cl_int {
    status_for(context)
}

extern "system" fn set_pointer(kernel: &Thing, _: cl_uint, _: Unused) -> cl_int {
    status_for(kernel)
}

unsafe extern "system" fn copy(
    queue: &Thing,
    _: cl_bool,
    to: *mut u8,
    from: *const u8,
    size: usize,
    _: cl_uint,
    _: Unused,
    event: *mut *const Thing,
) -> cl_int {
    to.copy_from(from, size);
    enqueue(queue, event)
}

unsafe extern "system" fn create_command_buffer(
    _: cl_uint,
    queue: &&Thing,
    _: Unused,
    status: *mut cl_int,
) -> *const Thing {
    create(queue, status)
}

extern "system" fn record_launch(
    commands: &Thing,
    _: Unused,
    _: Unused,
    _: Unused,
    _: cl_uint,
    _: Unused,
    _: Unused,
    _: Unused,
    _: cl_uint,
    _: Unused,
    _: Unused,
    _: Unused,
) -> cl_int {
    status_for(commands)
}

/// The signature before [`PATCH_WITH_PROPERTIES`].
unsafe extern "system" fn record_barrier_without_properties(
    commands: &Thing,
    _: Unused,
    _: cl_uint,
    _: Unused,
    sync_point: *mut cl_uint,
    _: Unused,
) -> cl_int {
    set_optional(sync_point, 7);
    status_for(commands)
}

unsafe extern "system" fn enqueue_command_buffer(
    _: cl_uint,
    _: Unused,
    commands: &Thing,
    _: cl_uint,
    _: Unused,
    event: *mut *const Thing,
) -> cl_int {
    // `never_final` stands for a program that has not finalized it.
    if crate::config::has("never_final") { CL_INVALID_OPERATION } else { enqueue(commands, event) }
}

pub fn look_up(name: &str) -> Option<*const c_void> {
    let patch = patch()?;
    Some(match name {
        "clCreateCommandQueueWithPropertiesKHR" | "clCreateQueueFAKE" => create_queue as _,
        "clCreateProgramWithILKHR" => create_program as _,
        "clCreateSemaphoreWithPropertiesKHR" => create_semaphore as _,
        "clEnqueueSignalSemaphoresKHR" | "clEnqueueWaitSemaphoresKHR" => enqueue_semaphores as _,
        "clEnqueueAcquireExternalMemObjectsKHR" | "clEnqueueReleaseExternalMemObjectsKHR" => {
            enqueue_external_memory as _
        }
        "clDeviceMemAllocINTEL" => allocate as _,
        "clMemFreeINTEL" | "clMemBlockingFreeINTEL" => free as _,
        "clSetKernelArgMemPointerINTEL" => set_pointer as _,
        "clEnqueueMemcpyINTEL" => copy as _,
        "clCreateCommandBufferKHR" => create_command_buffer as _,
        "clCommandNDRangeKernelKHR" => record_launch as _,
        "clCommandBarrierWithWaitListKHR" if patch < PATCH_WITH_PROPERTIES => {
            record_barrier_without_properties as _
        }
        "clEnqueueCommandBufferKHR" => enqueue_command_buffer as _,
        "clFinalizeCommandBufferKHR" | "clReleaseCommandBufferKHR" | "clReleaseSemaphoreKHR" => {
            accept as _
        }
        _ => return None,
    })
}
