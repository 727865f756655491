//! Turns profiling on for every queue, and answers the program as if it were not.

use crate::call::Intercepted;
use crate::driver::Live;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::{ObjectId, ProgramMemory};
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

const PROFILING: u64 = CL_QUEUE_PROFILING_ENABLE;

/// The queues that profile only because of us, by their handles, each with the list of properties
/// that the program has asked for.
#[derive(Default)]
pub struct Queues(FxHashMap<u64, (ObjectId, Vec<u64>)>);

impl Queues {
    /// For every new queue, since it may have an old one's address.
    pub fn set(&mut self, queue: u64, id: ObjectId, asked: Option<Vec<u64>>) {
        self.0.remove(&queue);
        self.0.extend(asked.map(|asked| (queue, (id, asked))));
    }
}

/// `None` for a queue that is not disguised.
fn asked_for(queue: cl_command_queue) -> Option<Vec<u64>> {
    process::with(|process| {
        let (id, asked) = process.profile.disguised.0.get(&queue.address())?;
        (process.state.objects.find(queue) == Some(*id)).then(|| asked.clone())
    })?
}

/// Forwards any call. For a new queue that is disguised, it gives the properties that were asked for.
#[inline]
pub fn forward(call: &mut Intercepted) -> Option<Vec<u64>> {
    match call.args() {
        Args::clCreateCommandQueue { .. }
        | Args::clCreateCommandQueueWithProperties { .. }
        | Args::clCreateCommandQueueWithPropertiesKHR { .. } => return create_queue(call),
        Args::clGetCommandQueueInfo { queue, query, .. } => query_queue(call, queue, query),
        Args::clGetEventProfilingInfo { event, .. } => query_times(call, event),
        Args::clSetCommandQueueProperty { queue, properties, old_properties, .. } => {
            set_property(call, queue, properties, old_properties)
        }
        _ => call.forward_and_count(),
    }
    None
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

fn create_queue(call: &mut Intercepted) -> Option<Vec<u64>> {
    let (mut args, mut list) = (call.args(), None);
    let asked = match &mut args {
        Args::clCreateCommandQueue { properties, .. } if *properties & PROFILING == 0 => {
            *properties |= PROFILING;
            Some(Vec::new())
        }
        Args::clCreateCommandQueueWithProperties { properties, .. }
        | Args::clCreateCommandQueueWithPropertiesKHR { properties, .. } => {
            let asked = if properties.is_null() {
                Some(Vec::new())
            } else {
                call.memory.read_properties(*properties, 8, 1 << 10)
            };
            list = asked.as_deref().and_then(with_profiling);
            list.iter_mut().for_each(|list| *properties = pointer_to(list.as_mut_ptr()));
            asked.filter(|_| list.is_some())
        }
        _ => None,
    };
    // SAFETY: flags where flags go, or a list that ends with 0 and outlives the call.
    unsafe { call.forward_as(args) };
    drop(list);
    if asked.is_some() && !call.has_succeeded() {
        call.forward();
        return None;
    }
    asked
}

fn query_queue(call: &mut Intercepted, queue: cl_command_queue, query: cl_uint) {
    let asked =
        matches!(query, CL_QUEUE_PROPERTIES | CL_QUEUE_PROPERTIES_ARRAY).then(|| asked_for(queue));
    match (query, asked.flatten()) {
        // Not passed on, since the driver's longer list may not fit.
        (CL_QUEUE_PROPERTIES_ARRAY, Some(asked)) if call.size_of_answer().is_some() => {
            call.answer_query(asked.as_bytes())
        }
        (CL_QUEUE_PROPERTIES, Some(_)) => {
            call.forward();
            call.change_answer(|flags: u64| flags & !PROFILING);
        }
        _ => call.forward(),
    }
}

fn query_times(call: &mut Intercepted, event: cl_event) {
    // SAFETY: the driver is about to get this event anyway, and checks it alike for either query.
    let queue = (event != cl_event::NULL).then(|| unsafe { Live::new(event) }.queue_address());
    match queue.flatten().map(cl_command_queue::from_address).and_then(asked_for) {
        Some(_) => call.answer(CL_PROFILING_INFO_NOT_AVAILABLE),
        None => call.forward(),
    }
}

/// OpenCL 1.0 could turn profiling on later.
fn set_property(call: &mut Intercepted, queue: cl_command_queue, changed: u64, old: Pointer) {
    call.forward();
    if !call.has_succeeded() || asked_for(queue).is_none() {
        return;
    }
    if let Some(flags) = call.memory.read::<u64>(old) {
        // SAFETY: the driver has just written there.
        unsafe { set_optional(old.0 as *mut u64, flags & !PROFILING) };
    }
    if changed & PROFILING != 0 {
        process::with(|process| process.profile.disguised.0.remove(&queue.address()));
    }
}
