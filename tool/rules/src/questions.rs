//! Tells a question that has "no" for an answer from a mistake.

use crate::Case;
use crate::refusals::Evidence;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;

pub fn is_answered_with_no(case: &Case, evidence: &Evidence) -> bool {
    use Args::*;
    let call = case.call;
    let is_known_type = |kind| DEVICE_TYPES.iter().any(|(known, _)| *known == kind);
    let is_question =
        matches!(case.effect, Effect::Nothing) && call.function.name().starts_with("clGet");
    match (call.args(), call.status) {
        (_, CL_PLATFORM_NOT_FOUND_KHR | CL_KERNEL_ARG_INFO_NOT_AVAILABLE) => true,
        // Only a queue on the device has a size.
        (clGetCommandQueueInfo { query: CL_QUEUE_SIZE, .. }, CL_INVALID_COMMAND_QUEUE) => {
            case.has_live_queue()
        }
        (clGetGLContextInfoKHR { .. }, _) => true,
        (clCreateContextFromType { .. }, CL_DEVICE_NOT_FOUND | CL_DEVICE_NOT_AVAILABLE) => true,
        (_, CL_DEVICE_NOT_FOUND | CL_INVALID_OPERATION) => is_question,
        // Drivers refuse the types that are newer than they are, and loaders differ on NULL.
        (
            clGetDeviceIDs { device_type, .. } | clCreateContextFromType { device_type, .. },
            CL_INVALID_DEVICE_TYPE,
        ) => is_known_type(device_type),
        (
            clGetPlatformInfo { platform, .. } | clGetDeviceIDs { platform, .. },
            CL_INVALID_PLATFORM,
        ) => platform == cl_platform_id::NULL,
        (clCreateContextFromType { properties, .. }, CL_INVALID_PLATFORM) => properties.is_null(),
        // A query that the driver lacks, unless the room for the answer is what is wrong.
        (_, CL_INVALID_VALUE) => call.info_query().is_some_and(|query| {
            query.value.is_null() || evidence.answer_size <= Some(query.value_size)
        }),
        _ => false,
    }
}
