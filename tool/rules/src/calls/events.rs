//! Wait lists, user events, and the times of events.

use crate::{Case, Violation, broken_if};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Event;
use ocl_loader_model::order::Dependency;

pub fn broken(case: &Case) -> Option<Violation> {
    match *case.effect {
        Effect::Enqueue(ref command) => {
            let (count, is_null) = (command.waits.count, command.waits.start.is_null());
            broken_if!(
                count == 0 && !is_null,
                WaitList,
                "the wait list must be NULL when its length is 0"
            );
            broken_if!(
                count > 0 && is_null,
                WaitList,
                "the wait list is NULL, but its length is {count}"
            );
            None
        }
        Effect::WaitForEvents(events) => {
            broken_if!(events.count == 0, WaitList, "the list of events is empty");
            None
        }
        Effect::SetUserEvent { event, status } => user_event_status(case, event, status),
        Effect::Nothing => profiling(case),
        _ => None,
    }
}

fn event_at<'a>(case: &Case<'a>, handle: cl_event) -> Option<&'a Event> {
    case.objects().get(case.objects().find(handle)?)?.details.event()
}

fn user_event_status(case: &Case, event: cl_event, status: cl_int) -> Option<Violation> {
    let event = event_at(case, event)?;
    broken_if!(
        status > 0,
        UserEvent,
        "the status is {status}, and must be CL_COMPLETE or negative"
    );
    broken_if!(
        event.queue.is_some(),
        UserEvent,
        "the event is that of a command, and only a user event can be set"
    );
    broken_if!(case.intent.sets_event_again, UserEvent, "a user event can be set only once");
    None
}

fn profiling(case: &Case) -> Option<Violation> {
    let Args::clGetEventProfilingInfo { event, .. } = case.call.args() else { return None };
    let event = event_at(case, event)?;
    broken_if!(
        matches!(event.dependency, Dependency::UserEvent(_)),
        ProfilingInfo,
        "this is a user event, which has no queue and no command, and so no times"
    );
    broken_if!(
        !case.objects().get(event.queue?)?.details.queue()?.has_profiling,
        ProfilingInfo,
        "the event's queue was made without CL_QUEUE_PROFILING_ENABLE"
    );
    broken_if!(
        case.is_refused_with(CL_PROFILING_INFO_NOT_AVAILABLE),
        ProfilingInfo,
        "the command has not completed"
    );
    None
}
