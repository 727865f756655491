//! Forwards the calls that guards have a bearing on, so that the program cannot tell that they are there.

use super::Errands;
use super::context::Nesting;
use super::creation::{self, DEVICE_ACCESS, HAS_PADDED_BLOCKS};
use super::padded::Padded;
use crate::call::Intercepted;
use crate::driver::Store;
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use std::sync::Arc;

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
            super::frees::free(call, errands)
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
        Args::clGetMemObjectInfo { memobj, query: CL_MEM_PROPERTIES, .. } => {
            padded(memobj).filter(|padded| padded.has_empty_properties)?;
            call.answer_query(&0_u64.to_ne_bytes());
            Some(())
        }
        Args::clGetMemAllocInfoINTEL { ptr, query, .. } => query_block(call, ptr, query),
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

/// For an address in a guarded block, or in its guards.
fn query_block(call: &mut Intercepted, address: Pointer, query: cl_uint) -> Option<()> {
    let block = process::with(|process| {
        let objects = &process.state.objects;
        let id = objects
            .block_near(address.0)
            .filter(|id| process.check.guards.guarded.contains_key(id))?;
        Some(objects.memory(id)?.region)
    })??;
    let mut args = call.args();
    if let (Args::clGetMemAllocInfoINTEL { ptr, .. }, false) =
        (&mut args, (block.start..block.end()).contains(&address.0))
    {
        // The driver is to answer as for any address that it does not know.
        *ptr = pointer_to(HAS_PADDED_BLOCKS.as_ptr());
        // SAFETY: this query does not follow the address.
        unsafe { call.forward_as(args) };
        return Some(());
    }
    call.forward();
    match query {
        CL_MEM_ALLOC_BASE_PTR_INTEL => call.change_answer(|_: usize| block.start as usize),
        CL_MEM_ALLOC_SIZE_INTEL => call.change_answer(|_: usize| block.bytes() as usize),
        _ => {}
    }
    Some(())
}

/// For a guarded buffer, and for the sub-buffers and images over it.
fn query_buffer(call: &mut Intercepted, buffer: cl_mem, query: cl_uint) -> Option<()> {
    const ABOUT_HOST: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    let (padded, is_owner, parent, (asked, host_ptr)) = process::with(|process| {
        let (guards, objects) = (&process.check.guards, &process.state.objects);
        let id = objects.find(buffer)?;
        let (owner, parent) = (objects.memory(id)?.owner.unwrap_or(id), guards.parents.get(&id));
        let parent = parent.map(|parent| parent.buffer.live().handle().address() as usize);
        let padded = guards.guarded.get(&owner)?.padded.clone();
        let own = objects.memory(id)?;
        Some((padded, owner == id, parent, (own.flags, own.host_ptr)))
    })??;
    // To the driver, it is a sub-buffer of the whole buffer.
    let is_cut_from_whole =
        padded.nesting == Some(Nesting::SubBuffer) && (is_owner || parent.is_some());
    call.forward();
    match query {
        CL_MEM_FLAGS if is_owner => call.change_answer(|_: u64| padded.flags),
        CL_MEM_FLAGS
            if is_cut_from_whole
                || padded.nesting == Some(Nesting::SharedPages)
                || !padded.has_own_guards() =>
        {
            // A default that the driver has filled in for the whole buffer is passed on to its parts.
            let is_unasked = is_cut_from_whole && (asked | padded.flags) & DEVICE_ACCESS == 0;
            let inherited = ABOUT_HOST | if is_unasked { DEVICE_ACCESS } else { 0 };
            call.change_answer(|own: u64| own & !inherited | padded.flags & inherited)
        }
        CL_MEM_HOST_PTR if is_owner && !host_ptr.is_null() => {
            call.change_answer(|_: usize| host_ptr.0 as usize)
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
