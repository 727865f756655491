//! Wait lists, user events, and the times of events.

use super::{Case, Cause, broken_if};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;

#[inline]
pub fn broken(case: &Case) -> Option<Cause> {
    match case.call.effect {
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
        Effect::SetUserEvent(_) => user_event_status(case),
        Effect::Nothing => profiling(case),
        _ => None,
    }
}

fn user_event_status(case: &Case) -> Option<Cause> {
    let Args::clSetUserEventStatus { event, execution_status: status } = case.call.args() else {
        return None;
    };
    let event = case.objects.find(event)?;
    broken_if!(
        status > 0,
        UserEvent,
        "the status is {status}, and must be CL_COMPLETE or negative"
    );
    broken_if!(
        case.known.queue_of(event).is_some(),
        UserEvent,
        "the event is that of a command, and only a user event can be set"
    );
    broken_if!(
        case.known.is_user_event_set(event)?,
        UserEvent,
        "a user event can be set only once"
    );
    None
}

fn profiling(case: &Case) -> Option<Cause> {
    let Args::clGetEventProfilingInfo { event, .. } = case.call.args() else { return None };
    let event = case.objects.find(event)?;
    broken_if!(
        case.known.is_user_event_set(event).is_some(),
        ProfilingInfo,
        "this is a user event, which has no queue and no command, and so no times"
    );
    broken_if!(
        case.known.lacks_profiling(case.known.queue_of(event)?),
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
