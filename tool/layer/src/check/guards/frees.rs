//! Frees guarded blocks, which start before the address that the program has.

use super::Errands;
use super::creation::HAS_PADDED_BLOCKS;
use super::padded::Padded;
use crate::call::{Intercepted, from_word};
use crate::driver::Store;
use crate::memory::pointer_to;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Work;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Forwards a call of which the model knows nothing, since the layer has given up.
pub fn forward_unknown(call: &mut Intercepted) {
    let is_free = matches!(call.effect, Effect::Release(handle) | Effect::BlockingFree(handle) if handle.kind.is_block());
    // The address may lie inside one of our blocks, and a leak harms less than freeing that.
    if is_free && HAS_PADDED_BLOCKS.load(Relaxed) {
        call.answer(CL_SUCCESS)
    } else {
        call.forward()
    }
}

fn start_of(padded: &Padded) -> Option<u64> {
    if let Store::Block(block) = &padded.store { Some(block.start) } else { None }
}

/// A block goes back to the driver when the last reference to it is dropped, which a look may have.
pub fn free(call: &mut Intercepted, errands: &mut Errands) {
    let mut args = call.args();
    match &mut args {
        Args::clEnqueueSVMFree { .. } => enqueue_free(call, errands),
        // Only the driver can wait for the commands that use the block, and that includes our looks.
        Args::clMemBlockingFreeINTEL { ptr, .. } => {
            let padded = &errands.freed[0].1;
            *ptr = Pointer(start_of(padded).unwrap_or(0));
            // SAFETY: the start of the block that the program means.
            unsafe { call.forward_as(args) };
            if let (Store::Block(block), true) = (&padded.store, call.has_succeeded()) {
                block.mark_as_freed();
            }
        }
        _ => call.answer(CL_SUCCESS),
    }
}

/// What the driver's callback for `clEnqueueSVMFree` does in its place.
struct EnqueuedFree {
    /// As the program has listed them.
    addresses: Vec<usize>,
    /// The same for the driver, which may keep this list until the command has run.
    starts: Vec<usize>,
    guarded: Vec<Arc<Padded>>,
    context: cl_context,
    callback: Pointer,
    user_data: Pointer,
}

fn enqueue_free(call: &mut Intercepted, errands: &mut Errands) {
    let mut args = call.args();
    let context = call
        .live_argument::<cl_command_queue>()
        .and_then(|queue| queue.context())
        .map(|context| context.handle());
    let (
        Args::clEnqueueSVMFree { svm_pointers, free_func, user_data, .. },
        Some(Work::Free { blocks, .. }),
        Some(context),
    ) = (&mut args, call.effect.work(), context)
    else {
        return call.forward();
    };
    let addresses =
        Vec::from_iter(blocks.to_vec(&call.memory).into_iter().map(|address| address as usize));
    let guarded = Vec::from_iter(errands.freed.iter().map(|(_, padded)| padded.clone()));
    let starts = addresses.iter().map(|address| {
        guarded.iter().find_map(|padded| start_if_at(padded, *address)).unwrap_or(*address)
    });
    let (starts, callback) = (starts.collect(), *free_func);
    if !callback.is_null() {
        // The program frees them itself, with calls that come to us.
        errands.freed.clear();
    }
    let task = Box::into_raw(Box::new(EnqueuedFree {
        addresses,
        starts,
        guarded,
        context,
        callback,
        user_data: *user_data,
    }));
    // SAFETY: the same blocks, and a function of the right type with its data, which never runs if
    // the call has failed.
    unsafe {
        *svm_pointers = pointer_to((*task).starts.as_mut_ptr());
        (*free_func, *user_data) =
            (Pointer(run_free as *const c_void as usize as u64), pointer_to(task));
        call.forward_as(args);
        if !call.has_succeeded() {
            drop(Box::from_raw(task));
        }
    }
}

/// The block's start, if the program knows it by this address.
fn start_if_at(padded: &Padded, address: usize) -> Option<usize> {
    start_of(padded)
        .filter(|start| start + padded.layout.front == address as u64)
        .map(|start| start as usize)
}

/// # Safety
/// `task` is from [`enqueue_free`], and the driver calls this once.
unsafe extern "system" fn run_free(
    queue: cl_command_queue,
    count: cl_uint,
    _: *mut *mut c_void,
    task: *mut c_void,
) {
    // SAFETY: the caller's promise. Then the program's own function with its own list, or else the
    // frees that it has asked for.
    unsafe {
        let mut task = Box::from_raw(task.cast::<EnqueuedFree>());
        if let Some(callback) = from_word::<SvmFreeCallback>(task.callback.0) {
            task.guarded.clear();
            return callback(
                queue,
                count,
                task.addresses.as_mut_ptr().cast(),
                task.user_data.0 as *mut c_void,
            );
        }
        for (address, _) in
            task.addresses.iter().zip(&task.starts).filter(|(address, start)| address == start)
        {
            crate::call::next().clSVMFree(task.context, *address as *mut c_void);
        }
    }
}
