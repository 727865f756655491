//! Forwards the calls that guards have a bearing on, so that the program cannot tell that they are there.

use super::Errands;
use super::context::Nesting;
use super::creation::{self, DEVICE_ACCESS, HAS_PADDED_BLOCKS};
use super::padded::Padded;
use crate::call::{Intercepted, from_word};
use crate::driver::Store;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Gives false, and does nothing, for a call that guards have no bearing on.
#[inline]
pub fn forward(call: &mut Intercepted, errands: &mut Errands) -> bool {
    match call.effect {
        Effect::Create(Creation::Buffer { flags, size, host_ptr, properties }) => {
            errands.created = Some(creation::buffer(call, flags, size, host_ptr, properties))
        }
        Effect::Create(Creation::Block { sharing, size, alignment, .. }) => {
            errands.created = Some(creation::block(call, sharing, size, alignment))
        }
        Effect::Create(Creation::SubBuffer { buffer, origin, size, .. }) => {
            let Some(padded) =
                padded(buffer).filter(|padded| padded.nesting != Some(Nesting::SharedPages))
            else {
                return false;
            };
            errands.created = creation::sub_buffer(call, &padded, origin, size);
        }
        Effect::Create(Creation::Image { shape, .. }) if shape.source != 0 => {
            let Some(padded) = padded(cl_mem::from_address(shape.source)) else { return false };
            creation::image(call, &padded)
        }
        Effect::Release(_) | Effect::BlockingFree(_) | Effect::Enqueue(_)
            if !errands.freed.is_empty() =>
        {
            free(call, errands)
        }
        Effect::Enqueue(_) if errands.is_out_of_bounds => call.answer(CL_INVALID_VALUE),
        Effect::Enqueue(_) if call.function == Function::clEnqueueMigrateMemObjects => {
            amend_migration(call);
            return false;
        }
        Effect::Nothing => return query(call).is_some(),
        _ => return false,
    }
    true
}

fn padded(buffer: cl_mem) -> Option<Arc<Padded>> {
    process::with(|process| {
        let id = process.state.objects.find_held(buffer)?;
        Some(process.check.guards.guarded.get(&id)?.padded.clone())
    })?
}

/// Takes two hints out of a migration of buffers that we have made sub-buffers. NVIDIA crashes when it
/// is to move such a one to the host, and a driver that is told to drop the content may drop the guards.
#[cold]
fn amend_migration(call: &mut Intercepted) {
    const TO_HOST: u64 = 1 << 0;
    const CONTENT_UNDEFINED: u64 = 1 << 1;
    let mut has_sub_buffer = false;
    call.each_input(&call.memory, |_, handle| {
        let padded =
            (handle.kind == Kind::Mem).then(|| padded(cl_mem::from_address(handle.address)));
        has_sub_buffer |= padded.flatten().is_some_and(|it| it.nesting == Some(Nesting::SubBuffer));
    });
    let mut args = call.args();
    if let (Args::clEnqueueMigrateMemObjects { flags, .. }, true) = (&mut args, has_sub_buffer) {
        *flags &= !(TO_HOST | CONTENT_UNDEFINED);
        // SAFETY: the same objects. Where they lie changes no result.
        unsafe { call.replace_arguments(args) };
    }
}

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
fn free(call: &mut Intercepted, errands: &mut Errands) {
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

/// `None` for a query that would not give the guards away.
#[inline]
fn query(call: &mut Intercepted) -> Option<()> {
    match call.args() {
        Args::clGetMemObjectInfo {
            memobj,
            query:
                query @ (CL_MEM_ASSOCIATED_MEMOBJECT
                | CL_MEM_OFFSET
                | CL_MEM_FLAGS
                | CL_MEM_HOST_PTR
                | CL_MEM_SIZE
                | CL_MEM_MAP_COUNT
                | CL_MEM_REFERENCE_COUNT),
            ..
        } => query_buffer(call, memobj, query),
        Args::clGetMemObjectInfo { memobj, query: CL_MEM_USES_SVM_POINTER, .. } => {
            super::over_block::query_uses_svm(call, memobj)
        }
        Args::clGetMemAllocInfoINTEL {
            ptr,
            query: query @ (CL_MEM_ALLOC_BASE_PTR_INTEL | CL_MEM_ALLOC_SIZE_INTEL),
            ..
        } => {
            let (padding, size) = process::with(|process| {
                let layout = &process
                    .check
                    .guards
                    .guarded
                    .get(&process.state.objects.block_at(ptr.0)?)?
                    .padded
                    .layout;
                Some((layout.front as usize, layout.size as usize))
            })??;
            call.forward();
            call.change_answer(|start: usize| {
                if query == CL_MEM_ALLOC_SIZE_INTEL { size } else { start + padding }
            });
            Some(())
        }
        Args::clGetContextInfo { context, query: CL_CONTEXT_REFERENCE_COUNT, .. } => {
            let known = process::with(|process| {
                let id = process.state.objects.find_held(context)?;
                Some(process.check.guards.contexts.get(&id)?.0.clone())
            })??;
            let ours = known.own_references();
            call.forward();
            call.change_answer(|count: u32| count.saturating_sub(ours).max(1));
            Some(())
        }
        _ => None,
    }
}

/// For a guarded buffer, and for the sub-buffers and images over it.
fn query_buffer(call: &mut Intercepted, buffer: cl_mem, query: cl_uint) -> Option<()> {
    const ABOUT_HOST: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    let (padded, is_owner, parent, asked) = process::with(|process| {
        let (guards, objects) = (&process.check.guards, &process.state.objects);
        let id = objects.find(buffer)?;
        let (owner, parent) = (objects.memory(id)?.owner.unwrap_or(id), guards.parents.get(&id));
        let parent = parent.map(|parent| parent.buffer.live().handle().address() as usize);
        let padded = guards.guarded.get(&owner)?.padded.clone();
        Some((padded, owner == id, parent, objects.memory(id)?.flags))
    })??;
    // To the driver, it is a sub-buffer of the whole buffer.
    let is_cut_from_whole =
        padded.nesting == Some(Nesting::SubBuffer) && (is_owner || parent.is_some());
    call.forward();
    match query {
        CL_MEM_FLAGS if is_owner => call.change_answer(|_: u64| padded.flags),
        CL_MEM_FLAGS if is_cut_from_whole || padded.nesting == Some(Nesting::SharedPages) => {
            // A default that the driver has filled in for the whole buffer is passed on to its parts.
            let is_unasked = is_cut_from_whole && (asked | padded.flags) & DEVICE_ACCESS == 0;
            let inherited = ABOUT_HOST | if is_unasked { DEVICE_ACCESS } else { 0 };
            call.change_answer(|own: u64| own & !inherited | padded.flags & inherited)
        }
        CL_MEM_HOST_PTR if padded.nesting == Some(Nesting::SharedPages) => {
            call.change_answer(|_: usize| 0)
        }
        CL_MEM_ASSOCIATED_MEMOBJECT if is_cut_from_whole => {
            call.change_answer(|_: usize| parent.unwrap_or(0))
        }
        CL_MEM_OFFSET if is_cut_from_whole => {
            call.change_answer(|offset: usize| offset.saturating_sub(padded.layout.front as usize))
        }
        CL_MEM_SIZE if is_owner => call.change_answer(|_: usize| padded.layout.size as usize),
        // PoCL counts the mappings of a sub-buffer as its parent's.
        CL_MEM_MAP_COUNT if is_owner && is_cut_from_whole => {
            if let Store::Buffer(whole) = &padded.store {
                call.change_answer(|own: u32| own.max(whole.live().map_count().unwrap_or(0)))
            }
        }
        CL_MEM_REFERENCE_COUNT if is_owner => {
            let for_parts = process::with(|process| {
                let parents = process.check.guards.parents.values();
                parents.filter(|it| !it.is_counted && it.buffer.live().handle() == buffer).count()
            });
            let ours = for_parts.unwrap_or(0) as u32
                + u32::from(padded.nesting == Some(Nesting::Lengthened));
            call.change_answer(|count: u32| count.saturating_sub(ours))
        }
        _ => {}
    }
    Some(())
}
