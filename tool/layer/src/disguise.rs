//! Turns profiling on for every queue, and answers the program as if it were not.

use crate::ask::{Ask, Live};
use crate::call::Call;
use crate::memory::{self, address_of};
use crate::queues::QUEUES;
use ocl_loader_model::constants::*;

const PROFILING: u64 = CL_QUEUE_PROFILING_ENABLE;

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

fn create_queue(call: &mut Call) {
    let (given, has_list) = (call.arguments()[2], call.slot() != Slot::clCreateCommandQueue);
    let asked = if has_list { call.list("properties") } else { Vec::new() };
    let mut list = with_profiling(&asked).filter(|_| given == 0 || !asked.is_empty());
    let changed = match has_list {
        true => list.as_mut().map(|list| address_of(list.as_mut_ptr())),
        false => (given & PROFILING == 0).then_some(given | PROFILING),
    };
    // SAFETY: flags where flags go, or a list that ends with 0 and outlives the call.
    unsafe { call.forward_with(changed.map(|changed| (2, changed))) };
    let is_disguised = changed.is_some() && call.has_succeeded();
    if changed.is_some() && !is_disguised {
        call.forward();
    }
    let disguised = &mut QUEUES.lock().disguised;
    disguised.remove(&call.result);
    disguised.extend(is_disguised.then_some((call.result, asked)));
}

fn asked_for(queue: u64) -> Option<Vec<u64>> {
    QUEUES.lock().disguised.get(&queue).cloned()
}

/// What a query that has succeeded has written, if it has a value of this width.
fn answer(call: &Call, width: usize) -> Option<u64> {
    memory::read(call.get("value")?, width).filter(|_| call.has_succeeded())
}

fn query_queue(call: &mut Call) {
    let (queue, query) = (call.arguments()[0], call.arguments()[1] as cl_uint);
    match (query, asked_for(queue)) {
        // Not passed on, since the driver's longer list may not fit.
        (CL_QUEUE_PROPERTIES_ARRAY, Some(asked)) if has_properties_array(call) => {
            call.answer_query(&Vec::from_iter(asked.iter().flat_map(|word| word.to_ne_bytes())))
        }
        (CL_QUEUE_PROPERTIES, Some(_)) => {
            call.forward();
            if let Some(flags) = answer(call, size_of::<cl_command_queue_properties>()) {
                call.answer_query(&(flags & !PROFILING).to_ne_bytes());
            }
        }
        _ => call.forward(),
    }
}

fn has_properties_array(call: &Call) -> bool {
    // SAFETY: the program is asking about this queue itself.
    unsafe { Live::new(call.arguments()[0]) }.ask(CL_QUEUE_PROPERTIES_ARRAY, &mut []).is_some()
}

fn query_times(call: &mut Call) {
    let event = call.arguments()[0];
    let may_be_disguised = event != 0 && !QUEUES.lock().disguised.is_empty();
    // SAFETY: the program is asking about this event itself.
    let queue =
        may_be_disguised.then(|| unsafe { Live::new(event) }.number(CL_EVENT_COMMAND_QUEUE));
    match queue.flatten().and_then(asked_for) {
        Some(_) => call.answer(CL_PROFILING_INFO_NOT_AVAILABLE),
        None => call.forward(),
    }
}

/// OpenCL 1.0 could turn profiling on later.
fn set_property(call: &mut Call) {
    call.forward();
    let &[queue, flags, _, old] = call.arguments() else { return };
    let disguised = &mut QUEUES.lock().disguised;
    if call.has_succeeded() && disguised.contains_key(&queue) {
        if let Some(flags) = memory::read(old, 8) {
            // SAFETY: the driver has just written there.
            unsafe { set_optional(old as *mut u64, flags & !PROFILING) };
        }
        if flags & PROFILING != 0 {
            disguised.remove(&queue);
        }
    }
}

/// What passes on a call of this function, if it could give us away.
#[inline]
pub fn forwarder(slot: Slot) -> Option<fn(&mut Call)> {
    Some(match slot {
        Slot::clCreateCommandQueue | Slot::clCreateCommandQueueWithProperties => create_queue,
        Slot::clGetCommandQueueInfo => query_queue,
        Slot::clGetEventProfilingInfo => query_times,
        Slot::clSetCommandQueueProperty => set_property,
        _ => return None,
    })
}

/// For a `clGetEventInfo` that has been passed on.
pub fn hide_our_reference(call: &Call) {
    let &[event, query, _, value, _] = call.arguments() else { return };
    if query == u64::from(CL_EVENT_REFERENCE_COUNT) && QUEUES.lock().holds(event) {
        if let Some(count) = answer(call, 4) {
            // SAFETY: the driver has just written there.
            unsafe { set_optional(value as *mut u32, (count as u32).saturating_sub(1)) };
        }
    }
}
