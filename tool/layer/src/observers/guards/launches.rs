//! What a launch does to the guards of its memory: it becomes a suspect, and may need the pattern first.

use super::pattern::{GUARD_SIZE, Pattern};
use super::reading::OwnQueue;
use super::releases::ToRelease;
use super::{Content, Guard, Guards, PatternWrite};
use crate::call::Intercepted;
use crate::driver::{Driver, Kept, Live, Piece, Unowned};
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Work};
use ocl_loader_model::hazards::{Access, KernelArgument};
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::state::{Intent, WRITING_MAP};
use ocl_loader_model::{Answer, Effect, ObjectId, Objects};
use ocl_loader_rules::overruns::Suspect;
use ocl_loader_wire::Unguarded;

/// So many different launches are kept for one guard.
const MOST_SUSPECTS: usize = 16;

/// A launch or a command buffer that has guarded memory.
pub struct Launch {
    context: ObjectId,
    queue: Unowned<cl_command_queue>,
    is_in_order: bool,
    own_queue: OwnQueue,
    arguments: Vec<GuardedArgument>,
}

struct GuardedArgument {
    owner: ObjectId,
    handle: AnyHandle,
    size: u64,
    suspect: Suspect,
    /// Set if this launch has to write it.
    pattern: Option<Pattern>,
    /// What [`Launch::prepare`] has got.
    write: Option<Kept<cl_event>>,
    buffer: Option<Kept<cl_mem>>,
}

/// Where the guard of some memory lies on its device.
///
/// # Safety
/// The memory has this size and a guard, belongs to the queue's context, and stays while the result is used.
pub unsafe fn locate(memory: AnyHandle, size: u64, queue: Live<cl_command_queue>) -> Option<Piece> {
    // SAFETY: the caller's promise.
    let mut pieces = unsafe {
        if memory.kind.is_block() {
            Piece::of_block(memory.address + size, GUARD_SIZE, queue.block_copy(memory.kind)?)
        } else {
            Piece::of_buffer(Unowned::new(cl_mem::from_address(memory.address)), size, GUARD_SIZE)
        }
    };
    pieces.pop()
}

impl Guards {
    pub(super) fn plan_launch(
        &mut self,
        call: &Intercepted,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<Launch> {
        let (Effect::Enqueue(enqueued), Some(command)) = (&call.effect, &intent.command) else {
            return None;
        };
        // Only launches and command buffers have a kernel.
        command.kernel?;
        let objects = &shared.model.objects;
        let queue = objects.get(objects.queue_of(enqueued)?).filter(|queue| queue.is_held())?;
        let (context, queue) =
            (queue.parent?, cl_command_queue::from_address(queue.handle.address));
        self.contexts.entry(context).or_default().queues.insert(command.queue);

        let mut arguments = Vec::new();
        for access in intent.accesses.iter().filter(|access| access.is_write) {
            let Some((argument, object)) = access.argument.zip(access.object) else { continue };
            match self.plan_argument(access, argument, command, context, shared) {
                Ok(guarded) => {
                    if guarded.suspect.bytes_behind > 0 {
                        self.list_unguarded(object, argument, Unguarded::SubBuffer, shared);
                    }
                    if guarded.pattern.is_none()
                        && !self.guards[&guarded.owner].content.is_ready_for(intent, shared)
                    {
                        self.list_unguarded(object, argument, Unguarded::Unordered, shared);
                    }
                    arguments.push(guarded);
                }
                Err(reason) => self.list_unguarded(object, argument, reason, shared),
            }
        }
        if let Work::Launch(launch) = enqueued.work {
            if intent.reaches_further {
                self.note_indirect_kernel(launch.kernel, context, intent, shared);
            }
        }
        if arguments.is_empty() {
            return None;
        }
        let own_queue = self.contexts.get(&context)?.own_queue.clone();
        // SAFETY: the model has found it held, and the program keeps it until the call returns.
        let queue = unsafe { Unowned::new(queue) };
        Some(Launch { context, queue, is_in_order: command.is_in_order, own_queue, arguments })
    }

    fn plan_argument(
        &mut self,
        access: &Access,
        argument: KernelArgument,
        command: &CommandInfo,
        context: ObjectId,
        shared: &Shared,
    ) -> Result<GuardedArgument, Unguarded> {
        let (objects, order) = (&shared.model.objects, &shared.model.order);
        let (Some(object), Some(owner)) = (access.object, access.owner) else {
            return Err(Unguarded::Refused);
        };
        if objects.memory(object).is_some_and(|memory| memory.pixel_size > 0) {
            return Err(Unguarded::Image);
        }
        let Some(guard) = self.guards.get_mut(&owner) else {
            return Err(self.reasons.get(owner).copied().unwrap_or(Unguarded::Properties));
        };
        // The driver is about to refuse such a launch.
        if guard.context != context {
            return Err(Unguarded::Refused);
        }
        // A buffer that only its sub-buffers hold may no longer be named in a call.
        if !objects.get(owner).is_some_and(|owner| owner.is_referenced()) {
            guard.has_other_kernels = true;
            return Err(Unguarded::SubBuffer);
        }
        let mut pattern = None;
        if let Content::Missing = guard.content {
            if order.may_queue_be_held_back(*command) {
                return Err(Unguarded::HeldBack);
            }
            (pattern, guard.content) = (Some(guard.pattern), Content::AboutToBeEnqueued);
        }
        let end = objects.memory(owner).map_or(0, |memory| memory.region.end());
        let (size, bytes_behind) = (access.region.bytes(), end.saturating_sub(access.region.end()));
        let suspect = Suspect { command: *command, argument, size, bytes_behind };
        let (handle, size) = (guard.handle, guard.size);
        Ok(GuardedArgument { owner, handle, size, suspect, pattern, write: None, buffer: None })
    }

    /// The kernels of SYCL may follow a pointer into any block. Reading all guards after each wait would
    /// take quadratic time, so the blocks that are not arguments are listed as unguarded.
    fn note_indirect_kernel(
        &mut self,
        kernel: cl_kernel,
        context: ObjectId,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<()> {
        let objects = &shared.model.objects;
        let id = objects.find(kernel)?;
        let kernel = objects.kernel(id).filter(|kernel| kernel.reaches_any_block)?.name;
        let argument = KernelArgument { program: objects.get(id)?.parent, kernel, index: None };
        let context = self.contexts.get_mut(&context)?;
        context.has_indirect_kernel = true;
        let is_argument =
            |block: &ObjectId| intent.accesses.iter().any(|it| it.owner == Some(*block));
        let others;
        (context.unlisted_blocks, others) = context.unlisted_blocks.drain().partition(is_argument);
        for block in others {
            self.list_unguarded(block, argument, Unguarded::Indirect, shared);
        }
        Some(())
    }

    pub(super) fn record_launch(
        &mut self,
        launch: Launch,
        intent: &Intent,
        to_release: &mut ToRelease,
        shared: &mut Shared,
    ) {
        to_release.queues.push(launch.own_queue);
        for argument in launch.arguments {
            let GuardedArgument { owner, suspect, pattern, write, mut buffer, .. } = argument;
            let Some(guard) = self.guards.get_mut(&owner) else {
                to_release.events.extend(write);
                to_release.buffers.extend(buffer);
                continue;
            };
            if pattern.is_some() {
                let in_order_queue = intent.command.filter(|it| it.is_in_order).map(|it| it.queue);
                let content = write.map_or(Content::Missing, |event| {
                    Content::Enqueued(PatternWrite { event, launch: intent.id, in_order_queue })
                });
                to_release.add_content(std::mem::replace(&mut guard.content, content));
            }
            let is_ready = !matches!(guard.content, Content::Missing)
                && (guard.handle.kind.is_block() || buffer.is_some());
            if intent.id.is_some() && is_ready {
                if guard.suspects.is_empty() {
                    guard.buffer = buffer.take();
                    self.contexts.entry(launch.context).or_default().unread.push(owner);
                }
                guard.add_suspect(suspect);
            } else if intent.id.is_some() {
                self.list_unguarded(owner, suspect.argument, Unguarded::Refused, shared);
            }
            to_release.buffers.extend(buffer);
        }
        // Another thread may have read the guards since this launch was planned.
        if let (Some(context), Some(command)) =
            (self.contexts.get_mut(&launch.context), intent.command)
        {
            context.queues.insert(command.queue);
        }
    }

    /// Notes the other ways in which a guard can change, so that no kernel is blamed alone for that.
    pub(super) fn note_other_writers(
        &mut self,
        call: &Intercepted,
        intent: &Intent,
        objects: &Objects,
    ) {
        match (&call.effect, call.effect.work()) {
            (&Effect::Create(Creation::Buffer { flags, host_ptr, .. }), _)
                if flags & CL_MEM_USE_HOST_PTR != 0 =>
            {
                if let Some(block) =
                    objects.block_at(host_ptr.0).and_then(|id| self.guards.get_mut(&id))
                {
                    block.has_other_kernels = true;
                }
            }
            (_, Some(Work::Map { flags, .. })) if flags & WRITING_MAP != 0 => {
                if let Some(guard) =
                    intent.accesses.first().and_then(|it| self.guards.get_mut(&it.owner?))
                {
                    guard.is_open_to_host = true;
                }
            }
            // A transfer past the end of a block has a finding of its own.
            (_, Some(Work::Transfer(_))) => {
                for access in intent.accesses.iter().filter(|access| access.is_write) {
                    let Some(guard) = access.owner.and_then(|id| self.guards.get_mut(&id)) else {
                        continue;
                    };
                    let is_past = guard.handle.kind.is_block()
                        && access.region.end() > guard.handle.address + guard.size;
                    if is_past && matches!(guard.content, Content::Written) {
                        guard.content = Content::Missing;
                    }
                }
            }
            _ => {}
        }
    }
}

impl Content {
    /// Whether the pattern is certainly there when the planned launch starts. Having the launch wait
    /// for it would add an order that the program has not asked for.
    fn is_ready_for(&self, intent: &Intent, shared: &Shared) -> bool {
        match self {
            Self::Written => true,
            Self::Enqueued(write) => {
                let is_behind = |id| intent.comes_after(id, &shared.model.order) == Answer::Yes;
                write.in_order_queue == intent.command.map(|command| command.queue)
                    || write.launch.is_some_and(is_behind)
            }
            Self::Missing | Self::AboutToBeEnqueued => false,
        }
    }
}

impl Guard {
    fn add_suspect(&mut self, new: Suspect) {
        let key = |it: &Suspect| (it.command.caller.site, it.argument, it.size, it.bytes_behind);
        if self.suspects.iter().any(|known| key(known) == key(&new)) {
            return;
        }
        if self.suspects.len() < MOST_SUSPECTS {
            self.suspects.push(new);
        } else {
            self.has_other_kernels = true;
        }
    }
}

impl Launch {
    /// Retains the buffers, and enqueues the patterns that are missing.
    pub fn prepare(&mut self, call: &mut Intercepted, driver: &Driver) {
        let queue = self.queue.live(driver);
        self.own_queue.open_beside(queue, driver);
        for argument in &mut self.arguments {
            let handle = argument.handle;
            // SAFETY: the program keeps the memory of a launch at least until that is enqueued. A buffer
            // then stays for our command, and the free of a block waits for that. The event stays with
            // the argument until the call is recorded.
            unsafe {
                if handle.kind == Kind::Mem {
                    let buffer = driver.assume_live(cl_mem::from_address(handle.address));
                    argument.buffer = buffer.retain().map(|buffer| buffer.keep());
                }
                let Some(pattern) = argument.pattern else { continue };
                let Some(guard) = locate(handle, argument.size, queue) else { continue };
                let Ok(write) = queue.write(&guard, pattern.bytes()) else { continue };
                if !self.is_in_order {
                    call.wait_for(write.live());
                }
                argument.write = Some(write.keep());
            }
        }
    }
}
