//! Puts guards around new memory. Wherever that fails, the program's call is forwarded as it is, and
//! so gets the driver's own answer.

use super::padded::{Layout, Padded, WIDE};
use super::{Guard, Guards};
use crate::call::Intercepted;
use crate::driver::{Block, Live, Owned, Store, UnifiedFunctions};
use crate::memory::pointer_to;
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Sharing;
use ocl_loader_model::order::CommandId;
use ocl_loader_model::{ObjectId, Objects};
use ocl_loader_wire::Unguarded;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

const DEVICE_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
/// Up to this size, the first content of a buffer goes through a copy that has the guards too.
const LARGEST_COPY: u64 = 4 << 20;

/// Whether any block has guards, and so starts before the address that the program has.
pub static HAS_PADDED_BLOCKS: AtomicBool = AtomicBool::new(false);

/// What we need to know of a context.
pub struct Context {
    /// `None` if it has several devices. The driver may then move a buffer and its sub-buffer apart.
    limits: Option<Limits>,
    /// How many references to the context a sub-buffer adds, once that has been seen.
    pub references_of_sub_buffer: OnceLock<u32>,
    unified: OnceLock<Option<UnifiedFunctions>>,
}

#[derive(Clone, Copy)]
struct Limits {
    alignment: u64,
    largest: u64,
}

/// What has become of new memory.
pub enum Created {
    Padded {
        padded: Padded,
        is_filled: bool,
    },
    /// A sub-buffer of this guarded buffer.
    Part(Owned<cl_mem>),
    Unguarded(Unguarded),
}

impl Guards {
    pub fn add(&mut self, id: ObjectId, created: Created) {
        match created {
            Created::Padded { padded, is_filled } => {
                let (filled_for, last_look) =
                    (is_filled.then(CommandId::default), Default::default());
                self.guarded.insert(
                    id,
                    Guard { padded: padded.into(), filled_for, epoch: 0, suspect: None, last_look },
                );
            }
            Created::Part(parent) => _ = self.parents.insert(id, parent),
            Created::Unguarded(reason) => _ = self.unguarded.insert(id, reason),
        }
    }

    pub(super) fn padded(
        &self,
        objects: &Objects,
        handle: impl Into<AnyHandle>,
    ) -> Option<Arc<Padded>> {
        Some(self.guarded.get(&objects.find_held(handle)?)?.padded.clone())
    }
}

fn context_of(call: &Intercepted) -> Option<(Live<'_, cl_context>, Arc<Context>)> {
    let live = call.live_argument::<cl_context>()?;
    let (id, known) = process::with(|process| {
        let id = process.state.objects.find_held(live.handle())?;
        Some((id, process.check.guards.contexts.get(&id).cloned()))
    })??;
    let context = known.or_else(|| {
        let limits = <[_; 1]>::try_from(live.devices()).ok().and_then(|[device]| {
            Some(Limits {
                alignment: u64::from(device.alignment_in_bits()?) / 8,
                largest: device.largest_allocation()?,
            })
        });
        let context = Arc::new(Context {
            limits,
            references_of_sub_buffer: OnceLock::new(),
            unified: OnceLock::new(),
        });
        process::with(|process| {
            let (contexts, objects) = (&mut process.check.guards.contexts, &process.state.objects);
            contexts.retain(|id, _| objects.get(*id).is_some_and(|context| context.is_held()));
            contexts.entry(id).or_insert(context).clone()
        })
    })?;
    Some((live, context))
}

fn layout_for(context: &Context, size: u64, alignment: u64) -> Result<Layout, Unguarded> {
    let limits = context.limits.ok_or(Unguarded::SeveralDevices)?;
    let alignment =
        Some(alignment.max(limits.alignment)).filter(|alignment| WIDE % alignment.max(&1) == 0);
    let layout =
        Layout::new(size, alignment.ok_or(Unguarded::Properties)?).ok_or(Unguarded::TooMany)?;
    if size > 0 && size.saturating_add(2 * layout.padding) <= limits.largest {
        Ok(layout)
    } else {
        Err(Unguarded::TooLarge)
    }
}

pub fn buffer(
    call: &mut Intercepted,
    flags: u64,
    size: u64,
    host_ptr: Pointer,
    properties: Pointer,
) -> Created {
    let is_plain = properties.is_null()
        && flags & !(DEVICE_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)
            == 0
        && [DEVICE_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1)
        && host_ptr.is_null() == (flags & CL_MEM_COPY_HOST_PTR == 0);
    let made = match is_plain {
        true => padded_buffer(call, flags, size, host_ptr),
        false if flags & CL_MEM_USE_HOST_PTR != 0 => Err(Unguarded::HostPointer),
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
) -> Result<(Owned<cl_mem>, Created), Unguarded> {
    let (live, context) = context_of(call).ok_or(Unguarded::Refused)?;
    let layout = layout_for(&context, size, 1)?;
    let (padding, size, whole_size) =
        (layout.padding as usize, size as usize, layout.whole_size() as usize);
    // We must be able to read and write all of it. The sub-buffer has the program's own limits.
    let whole_flags = flags & CL_MEM_ALLOC_HOST_PTR
        | if flags & DEVICE_ACCESS == 0 { 0 } else { CL_MEM_READ_WRITE };
    let content = (!host_ptr.is_null()).then(|| {
        // SAFETY: the driver would read these bytes now, so a bad pointer ends the program anyway.
        unsafe { std::slice::from_raw_parts(host_ptr.0 as usize as *const u8, size) }
    });
    let is_filled = content.is_some() && layout.size <= LARGEST_COPY;
    let make = || {
        let (front, back) = layout.pattern().split_at(padding);
        let copy = content.filter(|_| is_filled).map(|content| [front, content, back].concat());
        let whole = live.new_buffer(whole_flags, whole_size, copy.as_deref())?;
        if let Some(content) = content.filter(|_| !is_filled) {
            live.write_now(*live.devices().first()?, whole.live(), padding, content)?;
        }
        let references = context
            .references_of_sub_buffer
            .get()
            .is_none()
            .then(|| live.reference_count())
            .flatten();
        let buffer =
            whole.live().new_sub_buffer(flags & (DEVICE_ACCESS | HOST_ACCESS), padding, size)?;
        if let Some(before) = references {
            context
                .references_of_sub_buffer
                .get_or_init(|| (live.reference_count() > Some(before)).into());
        }
        Some((whole, buffer))
    };
    let (whole, buffer) = make().ok_or(Unguarded::Refused)?;
    // Some drivers fill in the default where the program has named no access.
    let default_access = if flags & DEVICE_ACCESS == 0 {
        whole.live().flags().unwrap_or(0) & DEVICE_ACCESS
    } else {
        0
    };
    let padded = Padded {
        store: Store::Buffer(whole),
        layout,
        flags: flags | default_access,
        _context: Some(context),
    };
    Ok((buffer, Created::Padded { padded, is_filled }))
}

/// Whether a sub-buffer with these flags may do more than its parent.
fn widens_access(parent: u64, flags: u64) -> bool {
    let widens = |group: u64, widest: u64, narrowest: u64| {
        let (parent, own) = (parent & group, flags & group);
        ![0, widest].contains(&parent) && ![0, parent, narrowest].contains(&own)
    };
    widens(DEVICE_ACCESS, CL_MEM_READ_WRITE, 0) || widens(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)
}

/// A sub-buffer cannot have one of its own, so the program's is cut from the whole buffer.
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
    let parent = call.live(*buffer).and_then(Owned::retain);
    if origin.saturating_add(size) > padded.layout.size || widens_access(padded.flags, *flags) {
        call.answer(CL_INVALID_VALUE);
        return None;
    }
    for group in [DEVICE_ACCESS, HOST_ACCESS] {
        *flags |= if *flags & group == 0 { padded.flags & group } else { 0 };
    }
    let mut region = [origin + padded.layout.padding, size].map(|bytes| bytes as usize);
    *buffer = whole.live().handle();
    if !buffer_create_info.is_null() {
        *buffer_create_info = pointer_to(&raw mut region);
    }
    // SAFETY: a live buffer, and the same bytes as the program means.
    unsafe { call.forward_as(args) };
    parent.filter(|_| call.has_succeeded()).map(Created::Part)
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
    let (live, context) = context_of(call).ok_or(Unguarded::Refused)?;
    let layout = layout_for(&context, size, alignment.into())?;
    let look_up = || live.devices().first()?.platform()?.unified_functions();
    let unified = (sharing.kind() == Kind::Usm)
        .then(|| context.unified.get_or_init(look_up).ok_or(Unguarded::Refused));
    let (unified, context, mut args) = (unified.transpose()?, live.handle(), call.args());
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
        call.replace_result(Pointer(block.start + layout.padding));
        HAS_PADDED_BLOCKS.store(true, Relaxed);
        Ok(Padded { store: Store::Block(block), layout, flags: 0, _context: None })
    }
}
