//! Puts guards around new memory. Wherever that fails, the program's call is forwarded as it is, and
//! so gets the driver's own answer.

use super::context::{Nesting, OfCall};
use super::padded::{Layout, NARROW, Padded};
use super::{Guard, Guards};
use crate::call::Intercepted;
use crate::driver::{Block, HostPages, Owned, Store};
use crate::memory::pointer_to;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Sharing;
use ocl_loader_model::{ObjectId, ProgramMemory};
use ocl_loader_wire::Unguarded;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const DEVICE_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const ACCESS: u64 = DEVICE_ACCESS | HOST_ACCESS;
/// Up to this size, the first content of a buffer goes through a copy that has the guards too.
const LARGEST_COPY: u64 = 4 << 20;

/// Whether any block has guards, and so starts before the address that the program has.
pub static HAS_PADDED_BLOCKS: AtomicBool = AtomicBool::new(false);

/// What has become of new memory.
pub enum Created {
    Padded {
        padded: Padded,
        is_filled: bool,
    },
    /// A buffer whose guards are those of the block that it lies in.
    OverBlock(Padded),
    /// A sub-buffer of a guarded buffer.
    Part(Parent),
    Unguarded(Unguarded),
}

/// Our reference to a guarded buffer, on behalf of one of the program's sub-buffers.
pub struct Parent {
    pub buffer: Owned<cl_mem>,
    /// Whether the driver would have shown that reference in the buffer's count. NVIDIA's does not.
    pub is_counted: bool,
}

impl Guards {
    pub fn add(&mut self, id: ObjectId, created: Created) {
        match created {
            Created::Padded { padded, is_filled } => {
                self.indirect.unreported.extend(padded.nesting.is_none().then_some(id));
                self.guarded.insert(id, Guard::new(padded, is_filled));
            }
            Created::OverBlock(padded) => {
                self.add(id, Created::Padded { padded, is_filled: false });
                self.add(id, Created::Unguarded(Unguarded::HostPointer));
            }
            Created::Part(parent) => _ = self.parents.insert(id, parent),
            Created::Unguarded(reason) => _ = self.unguarded.insert(id, reason),
        }
    }
}

pub fn buffer(
    call: &mut Intercepted,
    flags: u64,
    size: u64,
    host_ptr: Pointer,
    properties: Pointer,
) -> Created {
    let has_empty_properties = call.memory.read::<u64>(properties) == Some(0);
    let is_plain = (properties.is_null() || has_empty_properties)
        && flags & !(ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0
        && [DEVICE_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1)
        && host_ptr.is_null() == (flags & CL_MEM_COPY_HOST_PTR == 0);
    let made = match is_plain {
        true => padded_buffer(call, flags, size, host_ptr, has_empty_properties),
        false if flags & CL_MEM_USE_HOST_PTR != 0 => {
            match super::over_block::buffer(call, flags, size, host_ptr, has_empty_properties) {
                Some(created) => return created,
                None => Err(Unguarded::HostPointer),
            }
        }
        false => Err(Unguarded::Properties),
    };
    match made {
        Ok((buffer, created)) => {
            // SAFETY: a buffer with the size, the flags and the content that were asked for.
            unsafe { call.answer_with(buffer.into_handle().address()) };
            created
        }
        Err(reason) => {
            call.forward();
            Created::Unguarded(reason)
        }
    }
}

fn padded_buffer(
    call: &Intercepted,
    flags: u64,
    size: u64,
    host_ptr: Pointer,
    has_empty_properties: bool,
) -> Result<(Owned<cl_mem>, Created), Unguarded> {
    let context = OfCall::new(call)?;
    let nesting = context.nesting()?;
    let layout = context.layout(size, 1, nesting != Nesting::Lengthened)?;
    if nesting == Nesting::Lengthened && flags & HOST_ACCESS != 0 {
        return Err(Unguarded::Properties);
    }
    let flags = context.reported_flags(flags).ok_or(Unguarded::Refused)?;
    let content = (!host_ptr.is_null()).then(|| {
        // SAFETY: the driver would read these bytes now, so a bad pointer ends the program anyway.
        unsafe { std::slice::from_raw_parts(host_ptr.0 as usize as *const u8, size as usize) }
    });
    // NVIDIA would bring a first content to the device only when we look, and so wipe out the traces.
    let is_filled = nesting == Nesting::SharedPages;
    let made = match nesting {
        Nesting::SharedPages => in_shared_pages(&context, &layout, flags, content),
        Nesting::SubBuffer => as_sub_buffer(&context, &layout, flags, content),
        Nesting::Lengthened => {
            whole_buffer(&context, &layout, flags & !CL_MEM_COPY_HOST_PTR, content)
                .and_then(|whole| Some((Store::Buffer(Owned::retain(whole.live())?), whole)))
        }
    };
    let (store, buffer) = made.ok_or(Unguarded::Refused)?;
    let padded = Padded {
        store,
        layout,
        flags,
        has_empty_properties,
        is_cpu_block: false,
        nesting: Some(nesting),
        staging: context.staging(),
        _context: Some(context.known),
    };
    Ok((buffer, Created::Padded { padded, is_filled }))
}

/// The whole memory, which we must be able to read and write, and the program's buffer.
type Buffers = (Store, Owned<cl_mem>);

fn in_shared_pages(
    context: &OfCall,
    layout: &Layout,
    flags: u64,
    content: Option<&[u8]>,
) -> Option<Buffers> {
    let (start, end) = (layout.front as usize, (layout.front + layout.size) as usize);
    let (front, back) = layout.pattern().split_at(start);
    let mut pages = HostPages::new(end + back.len(), NARROW as usize)?;
    for (offset, bytes) in [(0, front), (start, content.unwrap_or_default()), (end, back)] {
        pages.write(offset, bytes);
    }
    let pages = Arc::new(pages);
    let buffer = context.live.new_buffer_in(flags & ACCESS, &pages, start..end)?;
    Some((Store::Pages(pages), buffer))
}

fn whole_buffer(
    context: &OfCall,
    layout: &Layout,
    flags: u64,
    content: Option<&[u8]>,
) -> Option<Owned<cl_mem>> {
    let (front, back) = layout.pattern().split_at(layout.front as usize);
    let copy = content
        .filter(|_| layout.size <= LARGEST_COPY)
        .map(|content| [front, content, back].concat());
    let whole = context.live.new_buffer(flags, layout.whole_size() as usize, copy.as_deref())?;
    if let Some(content) = content.filter(|_| copy.is_none()) {
        context.live.new_queue()?.write(whole.live(), front.len(), content)?;
    }
    Some(whole)
}

fn as_sub_buffer(
    context: &OfCall,
    layout: &Layout,
    flags: u64,
    content: Option<&[u8]>,
) -> Option<Buffers> {
    // A sub-buffer inherits the access, if it names none.
    let access = if flags & DEVICE_ACCESS == 0 { 0 } else { CL_MEM_READ_WRITE };
    let whole = whole_buffer(context, layout, flags & CL_MEM_ALLOC_HOST_PTR | access, content)?;
    let buffer = count_references(context, || {
        whole.live().new_sub_buffer(flags & ACCESS, layout.front as usize, layout.size as usize)
    })?;
    Some((Store::Buffer(whole), buffer))
}

/// Learns, the first time, whether the second buffer holds a reference to the context.
pub fn count_references(
    context: &OfCall,
    make: impl FnOnce() -> Option<Owned<cl_mem>>,
) -> Option<Owned<cl_mem>> {
    let known = &context.known.extra_references;
    let before = known.get().is_none().then(|| context.live.reference_count());
    let buffer = make()?;
    before.inspect(|before| _ = known.set((context.live.reference_count() > *before).into()));
    Some(buffer)
}

/// Whether a sub-buffer with these flags may do more than its parent.
fn widens_access(parent: u64, flags: u64) -> bool {
    let widens = |group: u64, widest: u64, narrowest: u64| {
        let (parent, own) = (parent & group, flags & group);
        ![0, widest].contains(&parent) && ![0, parent, narrowest].contains(&own)
    };
    widens(DEVICE_ACCESS, CL_MEM_READ_WRITE, 0) || widens(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)
}

/// A sub-buffer cannot have one of its own, so the program's is cut from the whole buffer. The limits of
/// the guarded one are then ours to enforce.
pub fn sub_buffer(
    call: &mut Intercepted,
    padded: &Padded,
    origin: u64,
    size: u64,
) -> Option<Created> {
    let mut args = call.args();
    let (Args::clCreateSubBuffer { buffer, flags, buffer_create_info, .. }, Store::Buffer(whole)) =
        (&mut args, &padded.store)
    else {
        return None;
    };
    let parent = call
        .live(*buffer)
        .filter(|_| padded.nesting == Some(Nesting::SubBuffer))
        .and_then(Owned::retain);
    if origin.saturating_add(size) > padded.layout.size || widens_access(padded.flags, *flags) {
        call.answer(CL_INVALID_VALUE);
        return None;
    }
    for group in [DEVICE_ACCESS, HOST_ACCESS] {
        *flags |= if *flags & group == 0 { padded.flags & group } else { 0 };
    }
    let mut region = [origin + padded.layout.front, size].map(|bytes| bytes as usize);
    *buffer = whole.live().handle();
    if !buffer_create_info.is_null() {
        *buffer_create_info = pointer_to(&raw mut region);
    }
    let references = whole.live().reference_count();
    // SAFETY: a live buffer, and the same bytes as the program means.
    unsafe { call.forward_as(args) };
    let is_counted = whole.live().reference_count() > references;
    let buffer = parent.filter(|_| call.has_succeeded())?;
    Some(Created::Part(Parent { buffer, is_counted }))
}

/// The driver would let an image reach into the guard of a buffer that we have lengthened.
pub fn image(call: &mut Intercepted, padded: &Padded) {
    call.forward();
    let mut size = None;
    call.each_made::<cl_mem>(|image| size = image.size());
    if padded.nesting == Some(Nesting::Lengthened) && size > Some(padded.layout.size) {
        // SAFETY: the program has not got this reference, and now never does.
        drop(unsafe { Owned::new(cl_mem::from_address(call.result)) });
        call.answer(CL_INVALID_IMAGE_DESCRIPTOR);
    }
}

pub fn block(call: &mut Intercepted, sharing: Sharing, size: u64, alignment: u32) -> Created {
    let made = padded_block(call, sharing, size, alignment);
    made.map(|padded| Created::Padded { padded, is_filled: false }).unwrap_or_else(|reason| {
        call.forward();
        Created::Unguarded(reason)
    })
}

fn padded_block(
    call: &mut Intercepted,
    sharing: Sharing,
    size: u64,
    alignment: u32,
) -> Result<Padded, Unguarded> {
    let context = OfCall::new(call)?;
    let layout = context.layout(size, alignment.into(), true)?;
    let is_cpu_block = context.is_cpu();
    let unified = (sharing.kind() == Kind::Usm)
        .then(|| context.unified_functions().ok_or(Unguarded::Refused));
    let (unified, context, mut args) = (unified.transpose()?, context.live.handle(), call.args());
    match &mut args {
        Args::clSVMAlloc { size, .. }
        | Args::clHostMemAllocINTEL { size, .. }
        | Args::clDeviceMemAllocINTEL { size, .. }
        | Args::clSharedMemAllocINTEL { size, .. } => *size = layout.whole_size(),
        _ => return Err(Unguarded::Properties),
    }
    // SAFETY: only the size differs. The program gets as many bytes as it asked for, with the same
    // alignment, and its frees come to us.
    unsafe {
        call.forward_as(args);
        call.is_accepted().then_some(()).ok_or(Unguarded::Refused)?;
        let block = Block::new(context, call.result, layout.whole_size(), unified);
        call.replace_result(Pointer(block.start + layout.front));
        HAS_PADDED_BLOCKS.store(true, Relaxed);
        Ok(Padded {
            store: Store::Block(block),
            layout,
            flags: 0,
            has_empty_properties: false,
            is_cpu_block,
            nesting: None,
            staging: None,
            _context: None,
        })
    }
}
