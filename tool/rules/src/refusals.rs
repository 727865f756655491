//! Calls that the driver has refused, and commands that have failed.

use crate::words::kernel_name;
use crate::{Case, Violation, broken_if, calls, questions};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_model::{Effect, ProgramMemory, Site, State};
use std::collections::BTreeSet;

/// What the driver has said about a refusal when the layer asked.
#[derive(Default)]
pub struct Evidence {
    /// For a build.
    pub log: Option<String>,
    /// For a `clGet*Info` call: how long the answer is, if there is one.
    pub answer_size: Option<u64>,
    /// For `clCreateKernel`: those that the program has, with semicolons between them.
    pub kernel_names: Option<String>,
}

/// `None` if the refusal only answers a query with "no", such as `CL_DEVICE_NOT_FOUND`.
pub fn finding(case: &Case, evidence: Evidence) -> Option<Finding> {
    if questions::is_answered_with_no(case, &evidence) {
        return None;
    }
    if let Some(released) = released_object(case) {
        return Some(released);
    }
    let explained = null_object(case)
        .or_else(|| no_event(case))
        .or_else(|| small_answer(case, &evidence))
        .or_else(|| unknown_kernel(case, &evidence))
        .or_else(|| calls::first_broken(case))
        .or_else(|| cancelled_wait(case))
        .or_else(|| earlier_crash(case));
    let (rule, cause) = match explained {
        Some((rule, cause)) => (rule, Some(cause)),
        None => {
            let (rule, cause) = usual_cause(case);
            (rule, cause.map(Into::into))
        }
    };
    let is_probe = is_probe(rule, case);
    let is_warning = is_probe || rule == Rule::CancelledCommand;
    Some(Finding {
        severity: if is_warning { Severity::Warning } else { Severity::Error },
        is_probe,
        cause,
        argument: case.argument_name(),
        log: evidence.log,
        ..case.finding(rule, FindingKind::FailedCall, String::new())
    })
}

/// Whether a valid program can get this refusal, by trying something that the driver may not offer.
fn is_probe(rule: Rule, case: &Case) -> bool {
    use Rule::*;
    let status = case.call.status;
    match rule {
        BuildFailed | LanguageVersion | KernelName => true,
        AllocationFailed | ProfilingInfo | UnsupportedFeature | UnsupportedFunction => true,
        ImageFormat => match case.effect {
            // PoCL gives one status for an invalid format and for one that it lacks.
            &Effect::Create(Creation::Image { format, .. }) => {
                calls::invalid_format(format).is_none()
            }
            _ => status == CL_IMAGE_FORMAT_NOT_SUPPORTED,
        },
        FailedCall => matches!(
            status,
            CL_DEVICE_NOT_FOUND
                | CL_DEVICE_NOT_AVAILABLE
                | CL_COMPILER_NOT_AVAILABLE
                | CL_LINKER_NOT_AVAILABLE
                | CL_DEVICE_PARTITION_FAILED
                | CL_OUT_OF_RESOURCES
                | CL_OUT_OF_HOST_MEMORY
                | CL_MAP_FAILURE
                | CL_INVALID_BINARY
                | CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_COMPILER_OPTIONS
                | CL_INVALID_LINKER_OPTIONS
                | CL_INVALID_QUEUE_PROPERTIES
                | CL_INVALID_PROPERTY
                | CL_INVALID_OPERATION
                | CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR
        ),
        _ => false,
    }
}

/// Other objects may keep a released one alive, and some drivers refuse its handle all the same, as
/// Intel's does with a context.
fn released_object(case: &Case) -> Option<Finding> {
    let call = case.call;
    call.signature().parameters.iter().zip(call.words).find_map(|(parameter, address)| {
        let kind = parameter.value_type.kind()?;
        if parameter.passing != Passing::ByValue || kind.error() != call.status {
            return None;
        }
        let object = case.objects().get(case.objects().find(AnyHandle { kind, address })?)?;
        if object.is_referenced() || object.released == Site::default() {
            return None;
        }
        let cause = format!("the {} in `{}` has been released", kind.noun(), parameter.name);
        Some(Finding {
            created: Some(object.created),
            released: Some(object.released),
            ..case.finding(Rule::UseAfterRelease, FindingKind::FailedCall, cause)
        })
    })
}

fn null_object(case: &Case) -> Option<Violation> {
    let call = case.call;
    let (parameter, _) =
        call.signature().parameters.iter().zip(call.words).find(|(parameter, handle)| {
            let error = parameter.value_type.kind().map(Kind::error);
            parameter.passing == Passing::ByValue && *handle == 0 && error == Some(call.status)
        })?;
    let name = parameter.name;
    broken_if!(
        call.status == CL_INVALID_COMMAND_QUEUE && case.state.order.has_user_events(),
        NullHandle,
        "`{name}` is NULL: either it was asked of a user event, which has no queue, or the call that should have made it has failed"
    );
    Some((
        Rule::NullHandle,
        format!("`{name}` is NULL, so the call that should have made it has probably failed"),
    ))
}

fn no_event(case: &Case) -> Option<Violation> {
    let (Effect::Enqueue(command), CL_INVALID_EVENT_WAIT_LIST) = (case.effect, case.call.status)
    else {
        return None;
    };
    let is_no_event =
        |event: u64| case.objects().find_held(cl_event::from_address(event)).is_none();
    let index = command.waits.to_vec(case).into_iter().position(is_no_event)?;
    Some((Rule::WaitList, format!("item {index} of the wait list is no event")))
}

fn small_answer(case: &Case, evidence: &Evidence) -> Option<Violation> {
    let (room, size) = (case.call.info_query()?.value_size, evidence.answer_size?);
    broken_if!(
        case.is_refused_with(CL_INVALID_VALUE),
        AnswerSize,
        "the answer takes {size} bytes, but there is room for {room}"
    );
    None
}

fn unknown_kernel(case: &Case, evidence: &Evidence) -> Option<Violation> {
    let (Args::clCreateKernel { kernel_name, .. }, CL_INVALID_KERNEL_NAME) =
        (case.call.args(), case.call.status)
    else {
        return None;
    };
    let names = evidence.kernel_names.as_ref()?.replace(';', ", ");
    let wanted = case.read_text(kernel_name, 1 << 12)?;
    let wanted = String::from_utf8_lossy(&wanted);
    Some((Rule::KernelName, format!("the program has no kernel {wanted}; it has: {names}")))
}

fn cancelled_wait(case: &Case) -> Option<Violation> {
    if !case.is_refused_with(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        return None;
    }
    Some((Rule::CancelledCommand, cancellation(case.state.cancellation?)))
}

fn cancellation(status: cl_int) -> String {
    format!("the program has cancelled what this waits for, by setting a user event to {status}")
}

/// A GPU's driver tells of a kernel's crash only by failing the next wait, with one of these codes.
fn earlier_crash(case: &Case) -> Option<Violation> {
    const NVIDIA_ILLEGAL_ADDRESS: cl_int = -9999;
    let is_sign = match case.call.status {
        CL_INVALID_COMMAND_QUEUE => case.has_live_queue(),
        status => status == CL_OUT_OF_RESOURCES || status == NVIDIA_ILLEGAL_ADDRESS,
    };
    if !is_sign || !case.effect.waits() {
        return None;
    }
    let pending = case.state.order.pending();
    let names = pending.filter_map(|(_, command)| kernel_name(case.objects(), command));
    let names = Vec::from_iter(BTreeSet::from_iter(names)).join(", ");
    broken_if!(
        !names.is_empty(),
        KernelCrashed,
        "a kernel has probably gone outside its memory; since the last wait these ran: {names}"
    );
    None
}

/// For a command whose event has this negative status.
pub fn failed_command(state: &State, command: &CommandInfo, status: cl_int) -> Finding {
    // Any negative number may stand for a failure. Drivers like this one, and do not mean the error
    // code that has the same value.
    const UNSPECIFIC: cl_int = -1;
    const WAIT_FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    let finding = |rule, status, cause| Finding {
        earlier_function: Some(command.function),
        status,
        kernel: kernel_name(&state.objects, command),
        cause: Some(cause),
        ..Finding::new(rule, FindingKind::FailedCommand, command.caller.site)
    };
    match state.cancellation {
        // The specification offers cancelling, so a program may mean it.
        Some(given) if [given, UNSPECIFIC, WAIT_FAILED].contains(&status) => Finding {
            severity: Severity::Warning,
            ..finding(Rule::CancelledCommand, WAIT_FAILED, cancellation(given))
        },
        _ => {
            let cause = format!(
                "its status is {status}: it failed on the device, or an event that it waited for did"
            );
            finding(
                Rule::FailedCommand,
                if status == UNSPECIFIC { WAIT_FAILED } else { status },
                cause,
            )
        }
    }
}

/// What the status usually means, for a call that breaks no rule which we can see.
fn usual_cause(case: &Case) -> (Rule, Option<&'static str>) {
    use Rule::*;
    let (rule, cause) = match case.call.status {
        // `clSVMAlloc` has returned NULL, and has no status.
        CL_SUCCESS => {
            (AllocationFailed, "no device of the context has room for so much, or this alignment")
        }
        CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            (AllocationFailed, "the device has no room left for a buffer that is used here")
        }
        CL_INVALID_OPERATION if case.call.first::<cl_command_buffer_khr>().is_some() => (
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
        _ => return (FailedCall, meaning_of_status(case)),
    };
    (rule, Some(cause))
}

fn meaning_of_status(case: &Case) -> Option<&'static str> {
    Some(match case.call.status {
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
        CL_INVALID_VALUE if case.call.function == Function::clEnqueueUnmapMemObject => {
            "the pointer is not from a map of this object, or has been unmapped already"
        }
        CL_INVALID_COMMAND_QUEUE if case.has_live_queue() => {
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
