//! Makes new memory longer. If the driver refuses that, it gets the program's call as it was.

use super::pattern::{GUARD_SIZE, Pattern};
use super::{Content, Guard, Guards};
use crate::call::Intercepted;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::limits::ContextLimits;
use ocl_loader_model::{Effect, Objects, ProgramMemory};
use ocl_loader_wire::Unguarded;

/// Together they take 256 MiB.
const MOST_GUARDS: usize = 1 << 14;

/// The flags that say nothing about where a buffer lies or how it is laid out.
const PLAIN_FLAGS: u64 = CL_MEM_READ_WRITE
    | CL_MEM_WRITE_ONLY
    | CL_MEM_ALLOC_HOST_PTR
    | CL_MEM_COPY_HOST_PTR
    | CL_MEM_HOST_READ_ONLY
    | CL_MEM_HOST_WRITE_ONLY
    | CL_MEM_HOST_NO_ACCESS;

/// A call that makes a buffer or a block that kernels may write to.
pub struct Allocation {
    kind: Kind,
    size: u64,
    /// The bytes that the driver is to copy into it, or NULL.
    first_content: Pointer,
    /// The pattern of its guard, or why it gets none.
    guard: Result<Pattern, Unguarded>,
}

fn check_size(size: u64, context: &ContextLimits) -> Result<(), Unguarded> {
    // With several devices, a command of ours on one could disturb the program's work on another.
    let [device] = &context.devices[..] else { return Err(Unguarded::SeveralDevices) };
    let crosses = |limit: u64| size <= limit && size.saturating_add(GUARD_SIZE) > limit;
    let is_too_large = size.saturating_add(GUARD_SIZE) > device.largest_allocation;
    // The buffer may become a `constant` argument, which a driver may refuse above that limit.
    if size == 0 || is_too_large || crosses(device.largest_constant_buffer) {
        return Err(Unguarded::TooLarge);
    }
    Ok(())
}

impl Guards {
    pub(super) fn plan_allocation(
        &mut self,
        call: &Intercepted,
        objects: &Objects,
    ) -> Option<Allocation> {
        let Effect::Create(creation) = call.effect else { return None };
        let (kind, flags, size, first_content, is_plain) = match creation {
            Creation::Buffer { flags, size, host_ptr, properties } => {
                let has_properties =
                    !properties.is_null() && call.memory.read::<u64>(properties) != Some(0);
                let has_fitting_pointer = host_ptr.is_null() == (flags & CL_MEM_COPY_HOST_PTR == 0);
                let is_plain = flags & !PLAIN_FLAGS == 0 && !has_properties && has_fitting_pointer;
                (Kind::Mem, flags, size, host_ptr, is_plain)
            }
            Creation::Block { sharing, flags, size, .. } => {
                (sharing.kind(), flags, size, Pointer::NULL, true)
            }
            _ => return None,
        };
        if flags & CL_MEM_READ_ONLY != 0 {
            return None;
        }
        let context = objects.limits_of(objects.find_held(call.subject()?)?)?;
        self.count += 1;
        let guard = if flags & CL_MEM_USE_HOST_PTR != 0 {
            Err(Unguarded::HostPointer)
        } else if !is_plain {
            Err(Unguarded::Properties)
        } else if self.guards.len() >= MOST_GUARDS {
            Err(Unguarded::TooMany)
        } else {
            check_size(size, context).map(|()| Pattern::with_number(self.count))
        };
        Some(Allocation { kind, size, first_content, guard })
    }

    /// Enters the memory that the call has made, if it has.
    pub(super) fn add(&mut self, allocation: &Allocation, call: &Intercepted, objects: &Objects) {
        let handle = AnyHandle { kind: allocation.kind, address: call.result };
        let Some(id) = objects.find_held(handle) else { return };
        let Some((object, context)) = objects.get(id).zip(objects.context_of(id)) else { return };
        let pattern = match allocation.guard {
            Ok(pattern) if call.was_changed() => pattern,
            unguarded => {
                self.reasons.insert(id, unguarded.err().unwrap_or(Unguarded::Refused));
                return;
            }
        };
        let guard = Guard {
            handle,
            size: allocation.size,
            created: object.created,
            context,
            pattern,
            content: if allocation.first_content.is_null() {
                Content::Missing
            } else {
                Content::Written
            },
            suspects: Vec::new(),
            buffer: None,
            is_kept_alive: false,
            readers: Default::default(),
            is_open_to_host: objects.memory(id).is_some_and(|memory| memory.is_shared_with_host()),
            has_other_kernels: false,
        };
        self.guards.insert(id, guard);
        if handle.kind.is_block() {
            self.contexts.entry(context).or_default().unlisted_blocks.insert(id);
        }
    }
}

impl Allocation {
    pub fn lengthen(&self, call: &mut Intercepted) {
        let (Ok(pattern), mut args) = (self.guard, call.args()) else { return };
        match &mut args {
            Args::clCreateBuffer { size, host_ptr, .. }
            | Args::clCreateBufferWithProperties { size, host_ptr, .. }
            | Args::clCreateBufferWithPropertiesINTEL { size, host_ptr, .. } => {
                *size += GUARD_SIZE;
                if !self.first_content.is_null() {
                    let Some(content) = self.longer_content(pattern) else { return };
                    *host_ptr = call.store(content);
                }
            }
            Args::clSVMAlloc { size, .. }
            | Args::clHostMemAllocINTEL { size, .. }
            | Args::clDeviceMemAllocINTEL { size, .. }
            | Args::clSharedMemAllocINTEL { size, .. } => *size += GUARD_SIZE,
            _ => return,
        }
        // SAFETY: the same call for more bytes, with a first content of that size.
        unsafe { call.try_first(args) };
    }

    /// `None` if there is no memory for it.
    fn longer_content(&self, pattern: Pattern) -> Option<Vec<u8>> {
        let (mut content, start) = (Vec::new(), self.first_content.0 as usize as *const u8);
        content.try_reserve_exact((self.size + GUARD_SIZE) as usize).ok()?;
        // SAFETY: the driver would read these bytes now, so a bad pointer ends the program anyway.
        content.extend_from_slice(unsafe { std::slice::from_raw_parts(start, self.size as usize) });
        content.extend_from_slice(pattern.bytes());
        Some(content)
    }
}
