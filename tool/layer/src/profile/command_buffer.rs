//! Finds out when a command buffer starts to run.
//!
//! Its event may not tell: PoCL runs the recorded commands one by one, and gives the event of a
//! marker behind them. So a marker of ours goes in front, and waits for what the command buffer does.

use crate::call::{Intercepted, next};
use crate::driver::Owned;
use crate::process;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Work;

/// To be called before any command is forwarded. Gives the marker's event.
#[inline]
pub fn mark_start(call: &Intercepted) -> Option<Owned<cl_event>> {
    let Effect::Enqueue(command) = &call.effect else { return None };
    let Work::CommandBuffer(_) = command.work else { return None };
    let queue = process::with(|process| {
        let objects = &process.state.objects;
        let queue = objects.get(objects.queue_of(command)?).filter(|queue| !queue.is_gone())?;
        Some(cl_command_queue::from_address(queue.handle.address))
    })??;
    let (waits, mut event) = (command.waits, cl_event::NULL);
    // SAFETY: the program or its command buffer holds the queue, and the wait list is the program's.
    unsafe {
        let list = waits.start.0 as *const cl_event;
        next().clEnqueueMarkerWithWaitList(queue, waits.count as cl_uint, list, &mut event);
        Owned::new(event)
    }
}
