//! The ways in which a program learns that commands have ended. From then on it may reuse their memory.

use super::{Intent, State};
use crate::api::*;
use crate::details::Details;
use crate::order::Dependency;
use crate::{Call, ObjectId, ProgramMemory};

impl State {
    /// The program has learnt that an event is complete.
    #[inline]
    pub fn learn_end_of(&mut self, event: Dependency) {
        match event {
            Dependency::Command(id) => self.order.learn_end_of(id),
            Dependency::UserEvent(_) => {}
            Dependency::Unknown => self.order.forget_all(),
        }
    }

    /// The program has learnt an event's status, by a query or a callback. If the command is running,
    /// all that it has waited for has ended.
    pub fn learn_status_of(&mut self, event: Dependency, status: cl_int) {
        match event {
            _ if status > CL_RUNNING as cl_int => {}
            Dependency::Command(id) if status == CL_RUNNING as cl_int => {
                self.order.learn_start_of(id)
            }
            _ => self.learn_end_of(event),
        }
    }

    /// The driver has called the program back to destroy a memory object. It does so only
    /// after the commands that use that memory.
    pub fn learn_end_of_users(&mut self, id: ObjectId) {
        let owner = self.objects.memory(id).map(|memory| memory.owner.unwrap_or(id));
        let history = owner.and_then(|owner| self.history(Some(owner)));
        // A sub-buffer shares its owner's history, which does not tell the sub-buffer's commands
        // apart.
        let complete = history.filter(|history| history.is_complete(&self.order));
        match complete.map(|history| Vec::from_iter(history.pending(&self.order))) {
            Some(users) if owner == Some(id) || users.is_empty() => {
                users.iter().for_each(|user| self.order.learn_end_of(user.id))
            }
            _ => self.order.forget_all(),
        }
    }

    /// After a `clFinish`, even the commands of that queue that we have forgotten have ended.
    pub(super) fn learn_of_finish(&mut self, queue: cl_command_queue, intent: &Intent) {
        match self.objects.find(queue).and_then(|queue| self.objects.get(queue)) {
            Some(queue) => self.order.learn_end_of_forgotten(queue.number, intent.newest),
            // Its commands are not in the model, and may have waited for any that are.
            None => self.order.forget_all(),
        }
    }

    /// For the queries that show a command's progress, and for `clSetCommandQueueProperty`.
    pub(super) fn learn_from_query(&mut self, call: &Call, memory: &impl ProgramMemory) {
        match call.args() {
            Args::clGetEventInfo {
                event, query: CL_EVENT_COMMAND_EXECUTION_STATUS, value, ..
            } => {
                if let Some(status) = memory.read(value) {
                    self.learn_status_of(self.dependency(event.address()), status);
                }
            }
            // The specification gives times only for a command that is complete.
            Args::clGetEventProfilingInfo {
                event, query: CL_PROFILING_COMMAND_START.., ..
            } => {
                self.learn_end_of(self.dependency(event.address()));
            }
            Args::clSetCommandQueueProperty { queue, properties, enable, .. } => {
                let Some(queue) = self.details_mut(queue).and_then(Details::queue_mut) else {
                    return;
                };
                if properties & CL_QUEUE_PROFILING_ENABLE != 0 {
                    queue.has_profiling = enable != 0;
                }
                if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
                    queue.is_in_order = enable == 0;
                    // The driver finishes the queue for that.
                    self.order.forget_all();
                }
            }
            _ => {}
        }
    }
}
