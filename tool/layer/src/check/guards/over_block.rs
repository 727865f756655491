//! A buffer that the program makes over a block with guards.
//!
//! A driver knows a block by its first byte, and the program's address lies further in. A CPU works at
//! that address directly. A GPU may take it for plain memory of the host, or even for that first byte.
//! There we make a buffer over the whole block, and give the program a sub-buffer of that.

use super::context::{Nesting, OfCall};
use super::creation::{ACCESS, Created, count_references};
use super::padded::Padded;
use crate::call::Intercepted;
use crate::driver::{Owned, Store};
use crate::process::{self, Process};
use ocl_loader_model::api::*;
use ocl_loader_wire::Unguarded;
use std::sync::Arc;

/// The guarded block that the program knows by this address.
fn block_at(process: &Process, address: Pointer) -> Option<(Kind, &Arc<Padded>)> {
    let id = process.state.objects.block_at(address.0)?;
    let handle = process.state.objects.get(id)?.handle;
    let guard = process.check.guards.guarded.get(&id).filter(|_| handle.address == address.0)?;
    Some((handle.kind, &guard.padded))
}

/// Forwards a call with `CL_MEM_USE_HOST_PTR`. `None` if it is not over such a block, and is still to be made.
pub fn buffer(
    call: &mut Intercepted,
    flags: u64,
    size: u64,
    host_ptr: Pointer,
    has_empty_properties: bool,
) -> Option<Created> {
    let block = process::with(|process| Some(block_at(process, host_ptr)?.1.clone()))??;
    let (Store::Block(store), layout) = (&block.store, block.layout.with_size(size)) else {
        return None;
    };
    let mut args = call.args();
    let (Args::clCreateBuffer { size: whole_size, host_ptr, .. }
    | Args::clCreateBufferWithProperties { size: whole_size, host_ptr, .. }) = &mut args
    else {
        return None;
    };
    // It is too large for the whole block just when the program's is for its own part.
    *whole_size = size.checked_add(layout.front + layout.back).filter(|_| size > 0)?;
    *host_ptr = Pointer(store.start);
    // SAFETY: the same block, with its guards. The new reference is ours.
    let whole = unsafe {
        call.forward_as(args);
        Owned::new(cl_mem::from_address(call.result))
    };
    let Some(whole) = whole else { return Some(Created::Unguarded(Unguarded::Refused)) };

    let nesting = OfCall::new(call).and_then(|context| context.nesting()).ok()?;
    // Intel's CPU driver makes a buffer over SVM a sub-buffer of the block. If that does not start at
    // the block's first byte, the driver misplaces the sub-buffers that the program cuts from it.
    let needs_sub_buffer = nesting == Nesting::SubBuffer
        || (nesting == Nesting::SharedPages && whole.live().parent().is_some());
    needs_sub_buffer.then_some(())?;
    let context = OfCall::new(call).ok()?;
    let cut = || whole.live().new_sub_buffer(flags & ACCESS, layout.front as usize, size as usize);
    let part = count_references(&context, cut)?;
    let padded = Padded {
        staging: None,
        has_empty_properties,
        is_cpu_block: false,
        flags: whole.live().flags()?,
        store: Store::Buffer(whole),
        layout,
        nesting: Some(Nesting::SubBuffer),
        _context: Some(context.known),
    };
    // SAFETY: a buffer with the bytes and the flags that were asked for.
    unsafe { call.answer_with(part.into_handle().address()) };
    Some(Created::OverBlock(padded))
}

/// Forwards a query for `CL_MEM_USES_SVM_POINTER`, if it is about such a buffer.
pub fn query_uses_svm(call: &mut Intercepted, buffer: cl_mem) -> Option<()> {
    let kind = process::with(|process| {
        let objects = &process.state.objects;
        Some(block_at(process, objects.memory(objects.find(buffer)?)?.host_ptr)?.0)
    })??;
    (kind == Kind::Svm).then_some(())?;
    call.forward();
    call.change_answer(|_: cl_bool| 1);
    Some(())
}
