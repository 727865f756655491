//! Works out why a call has failed.

#![forbid(unsafe_code)]

mod kernels;
mod memory_objects;
mod sizes;

use super::live::{live, live_argument};
use super::probing;
use crate::ask::{Ask, Live};
use crate::call::Call;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::signature::Shape;

const MOST_LOG: usize = 1 << 15;

pub fn explain(call: &Call) -> Option<String> {
    let specific = [
        null_object,
        wait_list,
        small_answer,
        two_contexts,
        kernels::earlier_crash,
        kernels::explain,
        memory_objects::explain,
    ];
    specific.iter().find_map(|explain| explain(call)).or_else(|| usual_cause(call).map(Into::into))
}

pub fn build_log(call: &Call) -> Option<String> {
    let program = match call.slot() {
        Slot::clLinkProgram => live(Kind::Program, call.result),
        _ => live_argument(call, Kind::Program).filter(|_| call.signature.is_build()),
    }?;
    let log = |device| program.on(device).text(CL_PROGRAM_BUILD_LOG);
    let mut logs = Vec::from_iter(program.objects(CL_PROGRAM_DEVICES).into_iter().filter_map(log));
    logs.dedup();
    Some(logs.join("\n").trim().chars().take(MOST_LOG).collect())
        .filter(|log: &String| !log.is_empty())
}

fn null_object(call: &Call) -> Option<String> {
    let mut given = call.signature.parameters.iter().zip(call.arguments());
    let (parameter, _) = given.find(|(parameter, handle)| {
        let error = parameter.item.kind().map(Kind::error);
        parameter.shape == Shape::Value && **handle == 0 && error == Some(call.status)
    })?;
    Some(format!(
        "`{}` is NULL, so the call that should have made it has probably failed",
        parameter.name
    ))
}

fn wait_list(call: &Call) -> Option<String> {
    match (
        call.get("num_waits").filter(|_| call.status == CL_INVALID_EVENT_WAIT_LIST)?,
        call.get("waits")?,
    ) {
        (0, _) => Some("the wait list must be NULL when its length is 0".into()),
        (count, 0) => Some(format!("the wait list is NULL, but its length is {count}")),
        _ => {
            let index =
                call.list("waits").iter().position(|event| live(Kind::Event, *event).is_none())?;
            Some(format!("item {index} of the wait list is no event"))
        }
    }
}

fn small_answer(call: &Call) -> Option<String> {
    let (needed, room) = (probing::size_of_answer(call)?, call.get("value_size")?);
    Some(format!("the answer takes {needed} bytes, but there is room for {room}"))
}

fn two_contexts(call: &Call) -> Option<String> {
    let mut contexts = Vec::<(usize, Live)>::new();
    (call.status == CL_INVALID_CONTEXT).then_some(())?;
    call.each_input(|index, kind, handle| {
        let query = match kind {
            Kind::Queue => CL_QUEUE_CONTEXT,
            Kind::Mem => CL_MEM_CONTEXT,
            Kind::Kernel => CL_KERNEL_CONTEXT,
            Kind::Event => CL_EVENT_CONTEXT,
            _ => return,
        };
        contexts.extend(live(kind, handle).and_then(|object| Some((index, object.object(query)?))));
    });
    let first = contexts.first()?;
    let other = contexts.iter().find(|other| other.1 != first.1)?;
    let [first, other] = [first, other].map(|(index, _)| call.signature.parameters[*index].name);
    Some(format!("`{first}` and `{other}` belong to different contexts"))
}

fn usual_cause(call: &Call) -> Option<&'static str> {
    Some(match call.status {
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
        CL_INVALID_COMMAND_QUEUE if live_argument(call, Kind::Queue).is_some() => {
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
