//! Applies the user's choice of devices. It is a built-in layer, so it costs nothing without one.
//!
//! The driver still answers each question. The filter only takes devices out of the answer, and
//! orders the rest.

use super::routing::Properties;
use crate::state::platforms;
use ocl_loader_api::*;
use ocl_loader_discovery::visible::{self, VisibleDevice};
use ocl_loader_discovery::{devices, keep, keep_all};
use ocl_loader_os::prelude::*;
use once_cell::race::OnceRef;

struct Filter {
    next: &'static FullTable,
    /// In the order that programs see.
    visible: &'static [VisibleDevice],
}

static FILTER: OnceRef<Filter> = OnceRef::new();

/// `next`, with the two calls that choose devices hooked.
#[inline(never)]
pub fn stack_on(next: &'static FullTable, visible: Vec<VisibleDevice>) -> &'static FullTable {
    FILTER.get_or_init(|| keep(Filter { next, visible: keep_all(visible) }));

    let mut table = *next;
    for (slot, hook) in [
        (Slot::clGetDeviceIDs, get_device_ids as signature::clGetDeviceIDs as _),
        (
            Slot::clCreateContextFromType,
            create_context_from_type as signature::clCreateContextFromType as _,
        ),
    ] {
        // SAFETY: the casts above check the signatures.
        Function::new(hook).into_iter().for_each(|hook| unsafe { table.set(slot, hook) });
    }
    keep(table)
}

impl Filter {
    fn get() -> &'static Self {
        FILTER.get().expect("the hooks are handed out after the filter is set")
    }

    /// The visible devices of the `wanted` kinds. `None` leaves the call to the driver: the
    /// platform is not ours, the driver refuses the question, or its answer needs no change.
    #[inline(never)]
    fn changed_answer(
        &self,
        platform: cl_platform_id,
        wanted: cl_device_type,
    ) -> Option<Vec<cl_device_id>> {
        platforms::find(platform)?;
        // SAFETY: one of our platforms.
        let unfiltered = unsafe { devices::ids(self.next, platform, wanted) }.ok()?;
        visible::filter(self.visible, platform, wanted, &unfiltered)
    }
}

unsafe extern "system" fn get_device_ids(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    list: *mut cl_device_id,
    count_ret: *mut cl_uint,
) -> cl_int {
    let filter = Filter::get();
    // SAFETY: the caller meets the contract of clGetDeviceIDs.
    unsafe {
        match filter.changed_answer(platforms::or_default(platform), wanted) {
            Some(devices) => {
                answer_list(devices.into_iter(), CL_DEVICE_NOT_FOUND, room, list, count_ret)
            }
            None => filter.next.clGetDeviceIDs(platform, wanted, room, list, count_ret),
        }
    }
}

unsafe extern "system" fn create_context_from_type(
    properties: *const cl_context_properties,
    wanted: cl_device_type,
    notify: ErrorCallback,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_context {
    let filter = Filter::get();
    // SAFETY: the caller meets the contract of clCreateContextFromType.
    unsafe {
        let platform = Properties(properties).platform().ok();
        let Some(devices) = platform.and_then(|platform| filter.changed_answer(platform, wanted))
        else {
            return filter.next.clCreateContextFromType(
                properties,
                wanted,
                notify,
                user_data,
                errcode_ret,
            );
        };
        let create = |count| {
            filter.next.clCreateContext(
                properties,
                count as cl_uint,
                devices.as_ptr(),
                notify,
                user_data,
                errcode_ret,
            )
        };
        match devices.len() {
            0 => refuse!(CL_DEVICE_NOT_FOUND; errcode_ret),
            count => match create(count) {
                // Some drivers allow only one device in a context. Asked by type, they take the
                // first.
                cl_context::NULL if count > 1 => create(1),
                context => context,
            },
        }
    }
}
