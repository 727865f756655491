//! What a command does to the state.

use super::accesses::WRITING_MAP;
use super::{Intent, State};
use crate::api::*;
use crate::details::{Details, Mapping, Queue};
use crate::effect::{Command, Storage, Work};
use crate::hazards::{Access, Hazard, Obstacle, Use};
use crate::order::{CommandId, CommandInfo, Dependency, Role};
use crate::{Call, ObjectId, Objects, ProgramMemory};

/// A program with more mappings of one object has lost track of them, and so may we.
const MOST_MAPPINGS: usize = 256;

impl Objects {
    /// The queue that a command goes to.
    #[inline]
    pub fn queue_of(&self, command: &Command) -> Option<ObjectId> {
        match command.work {
            Work::CommandBuffer(handle) if command.queue == cl_command_queue::NULL => {
                self.get(self.find(handle)?)?.details.command_buffer()?.queue
            }
            _ => self.find(command.queue),
        }
    }

    /// The name of the kernel that some work launches. A command buffer is named after its kernels.
    #[inline]
    pub fn kernel_name_of(&mut self, work: &Work) -> Option<crate::details::NameId> {
        match *work {
            Work::Launch(launch) => Some(self.kernel(self.find(launch.kernel)?)?.name),
            Work::CommandBuffer(handle) => {
                let kernels = &self.get(self.find(handle)?)?.details.command_buffer()?.kernels;
                let names = Vec::from_iter(kernels.iter().filter_map(|name| self.name(*name)));
                if names.is_empty() {
                    return None;
                }
                Some(self.name_id(&format!("{} (command buffer)", names.join(", "))))
            }
            _ => None,
        }
    }
}

impl State {
    /// Works out what a command waits for, which bytes it touches, and what conflicts with that.
    #[inline]
    pub(super) fn plan_command(
        &mut self,
        call: &Call,
        command: &Command,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) {
        let kernel = self.objects.kernel_name_of(&command.work);
        let Some(queue) = self.objects.queue_of(command).and_then(|id| self.objects.get(id)) else {
            return;
        };
        let Some(&Queue { is_in_order, .. }) = queue.details.queue() else { return };
        let info = CommandInfo {
            function: call.function,
            caller: intent.caller,
            queue: queue.number,
            is_in_order,
            kernel,
        };
        if command.is_blocking {
            self.order.flush(info.queue);
        }
        let mut waits = Vec::new();
        command.waits.for_each(memory, |event| waits.push(self.dependency(event)));
        let role = match command.work {
            Work::Marker => Role::Marker,
            Work::Barrier => Role::Barrier,
            Work::WaitSemaphores(semaphores) => {
                semaphores.for_each(memory, |semaphore| {
                    let signal = self.replace_signal(semaphore, None);
                    waits.push(signal.map_or(Dependency::Unknown, Dependency::Command));
                });
                Role::Work
            }
            _ => Role::Work,
        };
        let plan = self.order.plan(info, role, &waits);

        let is_empty = matches!(command.work, Work::Launch(launch) if launch.is_empty(memory));
        if !is_empty {
            intent.reaches_further = self.accesses(&command.work, memory, &mut intent.accesses);
        }
        self.find_obstacles(&command.work, &plan, intent);
        intent.may_be_held_back = self.order.may_plan_be_held_back(&plan);
        (intent.command, intent.plan) = (Some(info), Some(plan));
    }

    fn replace_signal(&mut self, semaphore: u64, new: Option<CommandId>) -> Option<CommandId> {
        match self.details_mut(cl_semaphore_khr::from_address(semaphore))? {
            Details::Semaphore(signal) => std::mem::replace(signal, new),
            _ => None,
        }
    }

    /// Enters a planned command that the driver has accepted.
    #[inline]
    pub(super) fn enqueue(
        &mut self,
        call: &Call,
        command: &Command,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) {
        let Some(plan) = intent.plan.take() else {
            // We have not seen its queue made, so it may have waited for anything.
            if command.is_blocking {
                self.order.forget_all();
            }
            return;
        };
        let (id, info) = (CommandId(self.order.newest().0 + 1), plan.info);
        for access in &intent.accesses {
            let history = match access.owner {
                Some(owner) => self
                    .objects
                    .details_mut(owner)
                    .and_then(|owner| Some(&mut owner.memory_mut()?.history)),
                None => Some(&mut self.host_history),
            };
            if let Some(history) = history {
                history.add(id, *access, &plan, &self.order);
            }
        }
        // While the call blocked, another thread may have removed an obstacle, and only then have let
        // this command go.
        if plan.waits_for_user_event() {
            intent.obstacles.retain(|(obstacle, access)| self.still_stands(obstacle, access));
        }
        if command.is_blocking {
            self.order.enqueue_ended(plan)
        } else {
            self.order.enqueue(plan)
        };
        intent.id = Some(id);
        for (earlier, access) in intent.obstacles.drain(..) {
            let later = Use { id, command: info, access };
            let may_be_signalled =
                matches!(earlier, Obstacle::Command(earlier) if earlier.id < self.last_signalling);
            self.add_hazard(Hazard { earlier, later, may_be_signalled }, &mut intent.hazards);
        }
        if matches!(command.work, Work::NativeKernel)
            || intent.accesses.iter().any(|access| self.allows_concurrent(access))
        {
            self.last_signalling = id;
        }
        if let Some(event) = call.event(memory).and_then(|it| self.details_mut(it)?.event_mut()) {
            event.dependency = Dependency::Command(id);
        }
        match command.work {
            Work::Launch(launch) => {
                intent.replaced_argument = self.launch_arguments(launch.kernel, info.caller.thread)
            }
            Work::Map { region, flags } => {
                let pointer = match region.from.map(|from| from.storage) {
                    Some(Storage::Pointer(pointer)) => pointer,
                    _ => Pointer(call.result),
                };
                if let Some(&Access { object: Some(object), region, .. }) = intent.accesses.first()
                {
                    let (site, is_for_writing) = (info.caller.site, flags & WRITING_MAP != 0);
                    self.map(Mapping {
                        object,
                        pointer,
                        region,
                        is_for_writing,
                        command: id,
                        site,
                    });
                }
            }
            Work::Unmap { storage, pointer } => self.unmap(storage, pointer),
            Work::SignalSemaphores(semaphores) => semaphores
                .for_each(memory, |semaphore| _ = self.replace_signal(semaphore, Some(id))),
            _ => {}
        }
    }

    fn mappings_mut(&mut self, object: ObjectId) -> Option<&mut Vec<Mapping>> {
        let owner = self.objects.memory(object)?.owner.unwrap_or(object);
        Some(&mut self.objects.details_mut(owner)?.memory_mut()?.mappings)
    }

    /// A mapping keeps a memory object alive, though not a block.
    fn count_mapping(&mut self, object: ObjectId, change: i32) {
        if self.objects.memory(object).is_some_and(|memory| memory.sharing.is_none()) {
            self.objects.count_hold(object, change);
        }
    }

    fn map(&mut self, mapping: Mapping) {
        self.count_mapping(mapping.object, 1);
        let Some(mappings) = self.mappings_mut(mapping.object) else { return };
        if mappings.len() < MOST_MAPPINGS {
            mappings.push(mapping);
        }
    }

    fn unmap(&mut self, storage: Storage, pointer: Pointer) {
        let Some(&Mapping { object, command, .. }) = self.mapping(storage, pointer) else { return };
        let Some(mappings) = self.mappings_mut(object) else { return };
        mappings.retain(|mapping| mapping.command != command);
        self.count_mapping(object, -1);
    }

    pub(super) fn record_in_command_buffer(
        &mut self,
        command_buffer: cl_command_buffer_khr,
        work: &Work,
        memory: &impl ProgramMemory,
    ) {
        let mut accesses = Vec::new();
        let reaches_further = self.accesses(work, memory, &mut accesses);
        let details = self.details_mut(command_buffer);
        let Some(recorded) = details.and_then(Details::command_buffer_mut) else { return };
        recorded.reaches_further |= reaches_further;
        // A loop records the same accesses again and again, so the newest few are enough to compare
        // with.
        accesses
            .retain(|access| !recorded.accesses.iter().rev().take(64).any(|known| known == access));
        recorded.accesses.append(&mut accesses);
    }
}
