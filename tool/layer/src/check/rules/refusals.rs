//! The causes that only a refusal brings to light: no driver can let such a call pass, or only the
//! driver knows. They are worked out outside the layer's lock, and may ask the driver.

use super::{Cause, broken_if};
use crate::call::Intercepted;
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Effect, ProgramMemory};
use std::collections::BTreeSet;

/// What the status and the call together make plain.
pub fn specific(call: &Intercepted) -> Option<Cause> {
    [null_object, no_event, small_answer, kernel_name].iter().find_map(|explain| explain(call))
}

pub fn build_log(call: &Intercepted) -> Option<String> {
    let program = call.live(match call.effect {
        Effect::Build { program, .. } => program,
        Effect::Create(Creation::Linked { .. }) => cl_program::from_address(call.result),
        _ => return None,
    })?;
    let mut logs = Vec::from_iter(
        program.devices().into_iter().filter_map(|device| program.build_log(device)),
    );
    logs.dedup();
    Some(logs.join("\n").trim().to_owned()).filter(|log| !log.is_empty())
}

fn null_object(call: &Intercepted) -> Option<Cause> {
    let (parameter, _) =
        call.signature().parameters.iter().zip(call.words).find(|(parameter, handle)| {
            let error = parameter.value_type.kind().map(Kind::error);
            parameter.passing == Passing::ByValue && *handle == 0 && error == Some(call.status)
        })?;
    let name = parameter.name;
    broken_if!(
        call.status == CL_INVALID_COMMAND_QUEUE
            && process::with(|process| process.check.known.has_user_events)?,
        NullHandle,
        "`{name}` is NULL: either it was asked of a user event, which has no queue, or the call that should have made it has failed"
    );
    Some((
        Rule::NullHandle,
        format!("`{name}` is NULL, so the call that should have made it has probably failed"),
    ))
}

fn no_event(call: &Intercepted) -> Option<Cause> {
    let (Effect::Enqueue(command), CL_INVALID_EVENT_WAIT_LIST) = (&call.effect, call.status) else {
        return None;
    };
    let is_no_event = |event: u64| call.live(cl_event::from_address(event)).is_none();
    let index = command.waits.to_vec(&call.memory).into_iter().position(is_no_event)?;
    Some((Rule::WaitList, format!("item {index} of the wait list is no event")))
}

fn small_answer(call: &Intercepted) -> Option<Cause> {
    let room = call.info_query().filter(|_| call.status == CL_INVALID_VALUE)?.value_size;
    let size = call.size_of_answer()?;
    Some((Rule::AnswerSize, format!("the answer takes {size} bytes, but there is room for {room}")))
}

fn kernel_name(call: &Intercepted) -> Option<Cause> {
    let (Args::clCreateKernel { program, kernel_name, .. }, CL_INVALID_KERNEL_NAME) =
        (call.args(), call.status)
    else {
        return None;
    };
    let names = call.live(program)?.kernel_names()?.replace(';', ", ");
    let wanted = call.memory.read_text(kernel_name, 1 << 12)?;
    let wanted = String::from_utf8_lossy(&wanted);
    Some((Rule::KernelName, format!("the program has no kernel {wanted}; it has: {names}")))
}

/// A GPU's driver tells of a kernel's crash only by failing the next wait, with one of these codes.
pub fn earlier_crash(call: &Intercepted) -> Option<Cause> {
    const NVIDIA_ILLEGAL_ADDRESS: cl_int = -9999;
    let is_sign = match call.status {
        CL_INVALID_COMMAND_QUEUE => call.live_argument::<cl_command_queue>().is_some(),
        status => status == CL_OUT_OF_RESOURCES || status == NVIDIA_ILLEGAL_ADDRESS,
    };
    (is_sign && call.effect.waits()).then_some(())?;
    let names = process::with(|process| {
        let state = &process.state;
        let names =
            state.order.pending().filter_map(|(_, command)| state.objects.name(command.kernel?));
        Vec::from_iter(BTreeSet::from_iter(names)).join(", ")
    })?;
    broken_if!(
        !names.is_empty(),
        KernelCrashed,
        "a kernel has probably gone outside its memory; since the last wait these ran: {names}"
    );
    None
}

/// What the status usually means, for a call that breaks no rule which we can see.
pub fn usual(call: &Intercepted) -> (Rule, Option<&'static str>) {
    use Rule::*;
    let (rule, cause) = match call.status {
        CL_SUCCESS => {
            (AllocationFailed, "no device of the context has room for so much, or this alignment")
        }
        CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            (AllocationFailed, "the device has no room left for a buffer that is used here")
        }
        CL_INVALID_OPERATION if call.first::<cl_command_buffer_khr>().is_some() => (
            CommandBufferState,
            "a command buffer takes commands only until it is finalized, and runs only after that",
        ),
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE => {
            (BuildFailed, "the source does not compile")
        }
        CL_LINK_PROGRAM_FAILURE => (BuildFailed, "the programs do not link"),
        CL_INVALID_GLOBAL_WORK_SIZE => {
            (GlobalSize, "global_work_size is NULL, has a 0, or is too large for the device")
        }
        CL_MISALIGNED_SUB_BUFFER_OFFSET => {
            (SubBufferAlignment, "a sub-buffer's start is not aligned for this queue's device")
        }
        CL_IMAGE_FORMAT_NOT_SUPPORTED => (
            ImageFormat,
            "the device lacks this format; clGetSupportedImageFormats lists those it has",
        ),
        CL_INVALID_IMAGE_SIZE => {
            (ImageSize, "the image is empty, or larger than the device allows")
        }
        CL_PROFILING_INFO_NOT_AVAILABLE => (
            ProfilingInfo,
            "only a completed command in a queue with CL_QUEUE_PROFILING_ENABLE has times",
        ),
        _ => return (FailedCall, meaning(call)),
    };
    (rule, Some(cause))
}

fn meaning(call: &Intercepted) -> Option<&'static str> {
    Some(match call.status {
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => {
            "the compiler does not know one of the options"
        }
        CL_INVALID_PROGRAM_EXECUTABLE => {
            "the program has not been built for this device, or its build has failed"
        }
        CL_INVALID_BINARY => "the binary is for another device or driver, as from a stale cache",
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "a command or event that it waited for has failed"
        }
        CL_OUT_OF_RESOURCES => {
            "the device ran out of something, or an earlier kernel went outside its memory"
        }
        CL_OUT_OF_HOST_MEMORY => "the driver could not get memory on the host",
        CL_INVALID_QUEUE_PROPERTIES => "the device does not support one of these properties",
        CL_INVALID_DEVICE => "the device does not belong to this context, program or kernel",
        CL_INVALID_OPERATION => {
            "the state of an object does not allow this call, or the driver lacks what it needs"
        }
        CL_INVALID_VALUE if call.function == Function::clEnqueueUnmapMemObject => {
            "the pointer is not from a map of this object, or has been unmapped already"
        }
        CL_INVALID_COMMAND_QUEUE if call.live_argument::<cl_command_queue>().is_some() => {
            "the driver has given this queue up, as after a kernel's crash"
        }
        CL_INVALID_CONTEXT
        | CL_INVALID_COMMAND_QUEUE
        | CL_INVALID_MEM_OBJECT
        | CL_INVALID_SAMPLER
        | CL_INVALID_PROGRAM
        | CL_INVALID_KERNEL
        | CL_INVALID_EVENT => "a handle is not of that kind, or is from another context or driver",
        CL_INVALID_VALUE => "an argument is out of range, or NULL where that is not allowed",
        _ => return None,
    })
}
