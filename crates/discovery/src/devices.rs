//! A platform's devices.

use crate::prelude::*;
use crate::query::{query_count, query_list, query_text, query_value};
use crate::{Platform, dispatch_of};
use ocl_loader_api::*;

#[derive(Clone)]
pub struct Device {
    pub id: cl_device_id,
    /// Without the bit that marks the default device.
    pub kind: cl_device_type,
    pub name: String,
}

fn ask_ids(
    platform: &Platform,
    kind: cl_device_type,
) -> impl Fn(cl_uint, *mut Object, *mut cl_uint) -> cl_int {
    // SAFETY: the driver's own platform, with buffers from the query module.
    move |room, list, count| unsafe {
        platform.routes.clGetDeviceIDs(platform.id, kind, room, list.cast(), count)
    }
}

pub(crate) fn count(platform: &Platform, kind: cl_device_type) -> cl_uint {
    query_count(&ask_ids(platform, kind)).unwrap_or(0)
}

pub fn list(platform: &Platform) -> Result<Vec<Device>, ErrorCode> {
    let ids = match query_list(&ask_ids(platform, CL_DEVICE_TYPE_ALL)) {
        Err(ErrorCode(CL_DEVICE_NOT_FOUND)) => Vec::new(),
        ids => ids?,
    };
    let describe = |object: Object| {
        // SAFETY: the driver just returned this device.
        let functions = unsafe { dispatch_of(object, [&platform.routes].into_iter()) };
        // SAFETY: as above.
        unsafe { Device::describe(cl_device_id(object), &functions) }
    };
    Ok(ids.into_iter().filter(|id| !id.is_null()).map(describe).collect())
}

impl Device {
    /// # Safety
    /// `id` is a live device that `functions` can be called with.
    pub unsafe fn describe(id: cl_device_id, functions: &impl Dispatch) -> Self {
        let ask = |query| {
            // SAFETY: the caller's promise, with buffers from the query module.
            move |room, value, size| unsafe {
                functions.clGetDeviceInfo(id, query, room, value, size)
            }
        };
        let kind = query_value::<cl_device_type>(0, &ask(CL_DEVICE_TYPE)).unwrap_or(0)
            & !CL_DEVICE_TYPE_DEFAULT;
        Self { id, kind, name: query_text(&ask(CL_DEVICE_NAME)).unwrap_or_default() }
    }
}
