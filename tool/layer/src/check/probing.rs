//! Tells a question that has "no" for an answer from a mistake.

use crate::call::{Call, call_next, padded};
use crate::memory::address_of;
use ocl_loader_model::constants::*;

/// The size of the answer to a query that has failed, if the driver has one.
pub fn size_of_answer(call: &Call) -> Option<u64> {
    call.get("size_ret").filter(|_| call.status == CL_INVALID_VALUE)?;
    let (mut arguments, mut size) = (padded(call.arguments()), 0_usize);
    let last = call.arguments().len() - 1;
    arguments[last - 2..=last].copy_from_slice(&[0, 0, address_of(&raw mut size)]);
    // SAFETY: the program's own query, for the size alone.
    (unsafe { call_next(call.slot(), &arguments) } == 0).then_some(size as u64)
}

pub fn is_probing(call: &Call) -> bool {
    use Slot::*;
    let is_known_type = |kind| DEVICE_TYPES.iter().any(|(known, _)| *known == kind);
    match (call.slot(), call.status) {
        (_, CL_PLATFORM_NOT_FOUND_KHR | CL_DEVICE_NOT_FOUND | CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => {
            true
        }
        (clGetGLContextInfoKHR, _) => true,
        // Drivers refuse the types that are newer than they are, and loaders differ on NULL.
        (clGetDeviceIDs | clCreateContextFromType, CL_INVALID_DEVICE_TYPE) => {
            call.get("device_type").is_some_and(is_known_type)
        }
        (clGetPlatformInfo | clGetDeviceIDs, CL_INVALID_PLATFORM) => {
            call.get("platform") == Some(0)
        }
        (clCreateContextFromType, CL_INVALID_PLATFORM) => call.get("properties") == Some(0),
        (clCreateContextFromType, CL_DEVICE_NOT_AVAILABLE) => true,
        (_, CL_INVALID_VALUE) if call.get("size_ret").is_some() => {
            call.get("value") == Some(0) || size_of_answer(call) <= call.get("value_size")
        }
        (_, CL_INVALID_OPERATION) => call.signature.name.starts_with("clGet"),
        _ => false,
    }
}
