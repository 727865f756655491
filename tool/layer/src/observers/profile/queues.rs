//! Turns profiling on for every queue, and answers the program as if it were not.

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::{Effect, ObjectId, Objects, ProgramMemory};
use ocl_loader_wire::Notice;
use slotmap::SecondaryMap;
use zerocopy::IntoBytes;

const PROFILING: u64 = CL_QUEUE_PROFILING_ENABLE;

/// The queues that profile only because of us, each with the list of properties that the program has
/// asked for.
#[derive(Default)]
pub struct Queues(SecondaryMap<ObjectId, Vec<u64>>);

/// A call that makes a queue, or that would show the program what we have changed.
pub enum Task {
    Create {
        asked: Vec<u64>,
        device_name: String,
    },
    AskProperties {
        asked: Vec<u64>,
    },
    AskFlags,
    /// OpenCL 1.0 could turn profiling on later.
    SetFlags {
        queue: ObjectId,
        changed: u64,
        old_flags: Pointer,
    },
}

impl Queues {
    #[inline]
    pub fn plan(&self, call: &mut Intercepted, objects: &Objects) -> Option<Task> {
        match call.effect {
            Effect::Create(Creation::Queue { .. }) => {
                Some(Task::Create { asked: turn_profiling_on(call), device_name: String::new() })
            }
            Effect::Nothing => self.plan_query(call, objects),
            _ => None,
        }
    }

    fn plan_query(&self, call: &mut Intercepted, objects: &Objects) -> Option<Task> {
        let subject = objects.get(objects.find(call.subject()?)?)?;
        let queue = match subject.details.event() {
            Some(event) => event.queue?,
            None => objects.find(subject.handle)?,
        };
        let asked = self.0.get(queue)?;
        match call.args() {
            Args::clGetCommandQueueInfo { query: CL_QUEUE_PROPERTIES, .. } => Some(Task::AskFlags),
            Args::clGetCommandQueueInfo { query: CL_QUEUE_PROPERTIES_ARRAY, .. } => {
                Some(Task::AskProperties { asked: asked.clone() })
            }
            Args::clSetCommandQueueProperty { properties, old_properties, .. } => {
                Some(Task::SetFlags { queue, changed: properties, old_flags: old_properties })
            }
            Args::clGetEventProfilingInfo { .. } => {
                call.answer(CL_PROFILING_INFO_NOT_AVAILABLE);
                None
            }
            _ => None,
        }
    }

    pub fn record(&mut self, task: Task, call: &Intercepted, shared: &mut Shared) {
        let objects = &shared.model.objects;
        match task {
            _ if !call.has_succeeded() => {}
            Task::Create { asked, device_name } => {
                let Some(id) = call.returned_handle().and_then(|it| objects.find(it)) else {
                    return;
                };
                if call.was_changed() {
                    self.0.insert(id, asked);
                }
                let Some(queue) = objects.get(id) else { return };
                let (number, device) =
                    (queue.number, queue.details.queue().map_or(0, |it| it.device));
                shared.outbox.notice(&Notice::Queue { number, device, device_name });
            }
            Task::SetFlags { queue, changed, .. } if changed & PROFILING != 0 => {
                _ = self.0.remove(queue)
            }
            _ => {}
        }
    }
}

impl Task {
    pub fn prepare(&self, call: &mut Intercepted, driver: &Driver) {
        // This is not passed on, since the driver's longer list may not fit.
        if let Self::AskProperties { asked } = self {
            if call.size_of_answer(driver).is_some() {
                call.answer_query(asked.as_bytes());
            }
        }
    }

    pub fn examine(&mut self, call: &mut Intercepted, driver: &Driver) {
        match self {
            Self::Create { device_name, .. } => {
                let device = call.made::<cl_command_queue>(driver).pop().and_then(|it| it.device());
                *device_name = device.and_then(|device| device.name()).unwrap_or_default();
            }
            Self::AskFlags => call.change_answer(|flags: u64| flags & !PROFILING),
            Self::SetFlags { old_flags, .. } if call.has_succeeded() => {
                if let Some(flags) = call.memory.read::<u64>(*old_flags) {
                    // SAFETY: the driver has just written there.
                    unsafe { set_optional(old_flags.0 as *mut u64, flags & !PROFILING) };
                }
            }
            _ => {}
        }
    }
}

/// The list with profiling on, unless it has that already or is for a queue on the device.
fn with_profiling(asked: &[u64]) -> Option<Vec<u64>> {
    let mut pairs = Vec::from_iter(asked.chunks_exact(2).map(|pair| [pair[0], pair[1]]));
    match pairs.iter_mut().find(|[key, _]| *key == u64::from(CL_QUEUE_PROPERTIES)) {
        Some([_, flags]) if *flags & (PROFILING | CL_QUEUE_ON_DEVICE) != 0 => return None,
        Some([_, flags]) => *flags |= PROFILING,
        None => pairs.push([CL_QUEUE_PROPERTIES.into(), PROFILING]),
    }
    Some([pairs.as_flattened(), &[0]].concat())
}

/// Adds `CL_QUEUE_PROFILING_ENABLE` to a call that creates a queue.
///
/// Gives the list of properties that the program has passed.
fn turn_profiling_on(call: &mut Intercepted) -> Vec<u64> {
    let (mut args, mut asked) = (call.args(), Vec::new());
    match &mut args {
        Args::clCreateCommandQueue { properties, .. } if *properties & PROFILING == 0 => {
            *properties |= PROFILING
        }
        Args::clCreateCommandQueueWithProperties { properties, .. }
        | Args::clCreateCommandQueueWithPropertiesKHR { properties, .. } => {
            if !properties.is_null() {
                let Some(list) = call.memory.read_properties(*properties, 8, 1 << 10) else {
                    return asked;
                };
                asked = list;
            }
            let Some(list) = with_profiling(&asked) else { return asked };
            *properties = call.store(list);
        }
        _ => return asked,
    }
    // SAFETY: flags where flags go, or a list that ends with 0 and lasts as long as the call.
    unsafe { call.try_first(args) };
    asked
}
