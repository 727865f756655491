//! The functions that a program gets by name, if the setting `command_buffers=PATCH` is given. It is
//! also the version of `cl_khr_command_buffer`, as in 0.9.PATCH.
//!
//! Each function refuses the objects of another copy of this library, and so shows a call that has
//! gone to the wrong driver. A command's event is its queue, as for the core functions.

use crate::config;
use crate::objects::{FakeObject, all_platforms};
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

fn status_for(object: &FakeObject) -> cl_int {
    let is_ours = object.table.load(Relaxed) == all_platforms()[0].platform.table.load(Relaxed);
    if is_ours { CL_SUCCESS } else { CL_INVALID_PLATFORM }
}

unsafe fn create(parent: &FakeObject, status: *mut cl_int) -> *const FakeObject {
    set_optional(status, status_for(parent));
    Box::leak(Box::new(FakeObject {
        table: parent.table.load(Relaxed).into(),
        ..FakeObject::default()
    }))
}

unsafe fn enqueue(queue: &FakeObject, event: *mut *const FakeObject) -> cl_int {
    set_optional(event, queue);
    status_for(queue)
}

/// A parameter, of the size of a pointer, that the fake does not look at.
type Word = usize;
type Status = *mut cl_int;
type Event = *mut *const FakeObject;

/// Defines C functions from a signature and a body each. They need their true parameters, since on
/// 32-bit Windows a function removes those from the stack itself.
macro_rules! functions {
    ($($name:ident($($parameter:tt: $type:ty),*) -> $result:ty $body:block)*) => {
        $(unsafe extern "system" fn $name($($parameter: $type),*) -> $result $body)*
    };
}

functions! {
    accept(object: &FakeObject) -> cl_int { status_for(object) }
    create_queue(_: Word, device: &FakeObject, _: Word, status: Status) -> *const FakeObject {
        create(device, status)
    }
    create_program(context: &FakeObject, _: Word, _: Word, status: Status) -> *const FakeObject {
        create(context, status)
    }

    // Semaphores and external memory.
    create_semaphore(context: &FakeObject, _: Word, status: Status) -> *const FakeObject {
        create(context, status)
    }
    enqueue_semaphores(queue: &FakeObject, _: cl_uint, _: Word, _: Word, _: cl_uint, _: Word, event: Event) -> cl_int {
        enqueue(queue, event)
    }
    enqueue_external_memory(queue: &FakeObject, _: cl_uint, _: Word, _: cl_uint, _: Word, event: Event) -> cl_int {
        enqueue(queue, event)
    }

    // Unified memory. A freed block is kept, so that no later one has its address.
    allocate(context: &FakeObject, _: Word, _: Word, size: usize, _: cl_uint, status: Status) -> *mut c_void {
        set_optional(status, status_for(context));
        libc::malloc(size)
    }
    free(context: &FakeObject, _: Word) -> cl_int { status_for(context) }
    set_pointer(kernel: &FakeObject, _: cl_uint, _: Word) -> cl_int { status_for(kernel) }
    copy(queue: &FakeObject, _: cl_bool, to: *mut u8, from: *const u8, size: usize, _: cl_uint, _: Word, event: Event) -> cl_int {
        to.copy_from(from, size);
        enqueue(queue, event)
    }

    // Command buffers.
    create_command_buffer(_: cl_uint, queue: &&FakeObject, _: Word, status: Status) -> *const FakeObject {
        create(queue, status)
    }
    record_launch(
        commands: &FakeObject, _: Word, _: Word, _: Word, _: cl_uint, _: Word, _: Word, _: Word,
        _: cl_uint, _: Word, _: Word, _: Word
    ) -> cl_int {
        status_for(commands)
    }
    record_barrier_without_properties(
        commands: &FakeObject, _: Word, _: cl_uint, _: Word, sync_point: *mut cl_uint, _: Word
    ) -> cl_int {
        set_optional(sync_point, 7);
        status_for(commands)
    }
    enqueue_command_buffer(_: cl_uint, _: Word, commands: &FakeObject, _: cl_uint, _: Word, event: Event) -> cl_int {
        // `never_final` stands for a program that has not finalized it.
        if config::has("never_final") { CL_INVALID_OPERATION } else { enqueue(commands, event) }
    }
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
