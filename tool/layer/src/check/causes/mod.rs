//! Works out why a call has failed.

#![forbid(unsafe_code)]

mod kernels;
mod memory_objects;

use crate::call::Intercepted;
use crate::driver::Live;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::rule::Rule;

/// A rule that the call has broken, and how.
type Cause = (Rule, String);

pub fn explain(call: &Intercepted) -> (Rule, Option<String>) {
    let specific = [
        null_object,
        wait_list,
        small_answer,
        two_contexts,
        kernels::earlier_crash,
        kernels::explain,
        memory_objects::explain,
    ];
    match specific.iter().find_map(|explain| explain(call)) {
        Some((rule, cause)) => (rule, Some(cause)),
        None => (usual_rule(call), usual_cause(call).map(Into::into)),
    }
}

/// Such as "64x4".
fn dimensions(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("x")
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
    let cause = format!(
        "`{}` is NULL, so the call that should have made it has probably failed",
        parameter.name
    );
    Some((Rule::NullHandle, cause))
}

fn wait_list(call: &Intercepted) -> Option<Cause> {
    let (Effect::Enqueue(command), CL_INVALID_EVENT_WAIT_LIST) = (&call.effect, call.status) else {
        return None;
    };
    let cause = match (command.waits.count, command.waits.start) {
        (0, _) => "the wait list must be NULL when its length is 0".into(),
        (count, Pointer::NULL) => format!("the wait list is NULL, but its length is {count}"),
        _ => {
            let is_no_event = |event: u64| call.live(cl_event::from_address(event)).is_none();
            let index = command.waits.to_vec(&call.memory).into_iter().position(is_no_event)?;
            format!("item {index} of the wait list is no event")
        }
    };
    Some((Rule::WaitList, cause))
}

fn small_answer(call: &Intercepted) -> Option<Cause> {
    let room = call.info_query().filter(|_| call.status == CL_INVALID_VALUE)?.value_size;
    Some((
        Rule::AnswerSize,
        format!("the answer takes {} bytes, but there is room for {room}", call.size_of_answer()?),
    ))
}

fn two_contexts(call: &Intercepted) -> Option<Cause> {
    let mut contexts = Vec::<(usize, Live<cl_context>)>::new();
    (call.status == CL_INVALID_CONTEXT).then_some(())?;
    call.each_input(&call.memory, |index, AnyHandle { kind, address }| {
        let context = match kind {
            Kind::Queue => {
                call.live(cl_command_queue::from_address(address)).and_then(|queue| queue.context())
            }
            Kind::Mem => {
                call.live(cl_mem::from_address(address)).and_then(|memory| memory.context())
            }
            Kind::Kernel => {
                call.live(cl_kernel::from_address(address)).and_then(|kernel| kernel.context())
            }
            Kind::Event => {
                call.live(cl_event::from_address(address)).and_then(|event| event.context())
            }
            _ => None,
        };
        contexts.extend(context.map(|context| (index, context)));
    });
    let first = contexts.first()?;
    let other = contexts.iter().find(|other| other.1 != first.1)?;
    let [first, other] = [first, other].map(|(index, _)| call.signature().parameters[*index].name);
    Some((Rule::MixedContexts, format!("`{first}` and `{other}` belong to different contexts")))
}

fn is_command_buffer_refused(call: &Intercepted) -> bool {
    call.status == CL_INVALID_OPERATION && call.first::<cl_command_buffer_khr>().is_some()
}

fn usual_rule(call: &Intercepted) -> Rule {
    match call.status {
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => {
            Rule::BuildFailed
        }
        CL_SUCCESS | CL_MEM_OBJECT_ALLOCATION_FAILURE => Rule::AllocationFailed,
        _ if is_command_buffer_refused(call) => Rule::CommandBufferState,
        _ => Rule::FailedCall,
    }
}

fn usual_cause(call: &Intercepted) -> Option<&'static str> {
    Some(match call.status {
        CL_SUCCESS => {
            "no device of the context has this kind of shared memory, or room for so much"
        }
        _ if is_command_buffer_refused(call) => {
            "a command buffer takes commands only until it is finalized, and runs only after that"
        }
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE => "the source does not compile",
        CL_LINK_PROGRAM_FAILURE => "the programs do not link",
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => {
            "the compiler does not know one of the options"
        }
        CL_INVALID_PROGRAM_EXECUTABLE => {
            "the program has not been built for this device, or its build has failed"
        }
        CL_INVALID_BINARY => "the binary is for another device or driver, as from a stale cache",
        CL_PROFILING_INFO_NOT_AVAILABLE => {
            "the queue was made without CL_QUEUE_PROFILING_ENABLE, or the command has not ended"
        }
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "a command or event that it waited for has failed"
        }
        CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            "the device has no room left for a buffer that is used here"
        }
        CL_OUT_OF_RESOURCES => {
            "the device ran out of something, or an earlier kernel went outside its memory"
        }
        CL_OUT_OF_HOST_MEMORY => "the driver could not get memory on the host",
        CL_IMAGE_FORMAT_NOT_SUPPORTED => {
            "the device lacks this format; clGetSupportedImageFormats lists those it has"
        }
        CL_INVALID_IMAGE_SIZE => "the image is empty, or larger than the device allows",
        CL_INVALID_QUEUE_PROPERTIES => "the device does not support one of these properties",
        CL_INVALID_DEVICE => "the device does not belong to this context, program or kernel",
        CL_INVALID_OPERATION => {
            "the driver lacks this function, or the object's state does not allow it"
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
        | CL_INVALID_EVENT => "a handle is not of that kind, or is from another driver",
        CL_INVALID_VALUE => "an argument is out of range, or NULL where that is not allowed",
        _ => return None,
    })
}
