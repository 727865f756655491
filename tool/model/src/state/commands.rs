//! What a command does to the state.

use super::accesses::WRITING_MAP;
use super::{Intent, State};
use crate::api::*;
use crate::details::{Details, Mapping};
use crate::effect::{Command, Storage, Work};
use crate::hazards::{Conflict, Use};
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
                let name = (!names.is_empty())
                    .then(|| format!("{} (command buffer)", names.join(", ")))?;
                Some(self.name_id(&name))
            }
            _ => None,
        }
    }
}

fn is_empty_launch(call: &Call, command: &Command, memory: &impl ProgramMemory) -> bool {
    let Work::Launch(launch) = command.work else { return false };
    let sizes = || memory.read_sizes(launch.global_size, launch.dimensions, 1);
    call.function != Function::clEnqueueTask && sizes().is_none_or(|sizes| sizes.contains(&0))
}

impl State {
    #[inline]
    pub(super) fn plan(
        &mut self,
        call: &Call,
        command: &Command,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) -> Option<()> {
        let kernel = self.objects.kernel_name_of(&command.work);
        let queue = self.objects.get(self.objects.queue_of(command)?)?;
        let is_in_order = queue.details.queue()?.is_in_order;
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

        intent.reaches_further = self.accesses(&command.work, memory, &mut intent.accesses);
        let has_concurrent_work = self.order.has_concurrent_work(&info);
        // The sizes may be slow to read, so that waits until it could spare a false conflict.
        if (has_concurrent_work || !is_in_order) && is_empty_launch(call, command, memory) {
            intent.accesses.clear();
        }
        let is_about_mapping =
            matches!(command.work, Work::Map { .. } | Work::Unmap { .. } | Work::Free { .. });
        for (index, access) in intent.accesses.iter().enumerate() {
            if let Some(history) = self.history(access.owner).filter(|_| has_concurrent_work) {
                let collisions = history.unordered(access, &plan, &self.order);
                let is_fault = |earlier: &Use| {
                    !self.allows_concurrent(&earlier.access) && !self.allows_concurrent(access)
                };
                intent
                    .collisions
                    .extend(collisions.filter(is_fault).map(|earlier| (earlier, index)));
            }
            let Some(owner) = access.owner.and_then(|owner| self.objects.memory(owner)) else {
                continue;
            };
            // A mapped block is as good as any memory of the host for a transfer.
            if is_about_mapping || (owner.sharing.is_some() && access.argument.is_none()) {
                continue;
            }
            let forbids = |mapping: &&Mapping| {
                (mapping.is_for_writing || access.is_write)
                    && mapping.region.overlaps(&access.region)
                    && self.order.is_before(mapping.command, &plan)
            };
            intent
                .mapped
                .extend(owner.mappings.iter().find(forbids).map(|mapping| (*mapping, index)));
        }
        intent.plan = Some(plan);
        Some(())
    }

    fn replace_signal(&mut self, semaphore: u64, new: Option<CommandId>) -> Option<CommandId> {
        match self.details_mut(cl_semaphore_khr::from_address(semaphore))? {
            Details::Semaphore(signal) => std::mem::replace(signal, new),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn enqueue(
        &mut self,
        call: &Call,
        command: &Command,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) -> Option<CommandId> {
        let Some(plan) = intent.plan.take() else {
            // We have not seen its queue made, so it may have waited for anything.
            command.is_blocking.then(|| self.order.learn_unknown());
            return None;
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
            history.into_iter().for_each(|history| history.add(id, *access, &plan, &self.order));
        }
        // While the call blocked, another thread may have waited for the earlier command and only
        // then have let this one go.
        if plan.waits_for_user_event() {
            intent.collisions.retain(|(earlier, _)| self.order.info(earlier.id).is_some());
        }
        if command.is_blocking {
            self.order.enqueue_ended(plan)
        } else {
            self.order.enqueue(plan)
        };
        for (earlier, index) in intent.collisions.drain(..) {
            let later = Use { id, command: info, access: intent.accesses[index] };
            self.conflicts.add(Conflict { earlier, later }, &self.order);
        }
        if let Some(event) = call.event(memory).and_then(|event| self.details_mut(event)) {
            *event = Details::Event(Dependency::Command(id));
        }
        match command.work {
            Work::Launch(launch) => {
                intent.replaced_argument = self.launch_arguments(launch.kernel, info.caller.thread)
            }
            Work::Map { region, flags } => {
                let pointer = match region.from?.storage {
                    Storage::Pointer(pointer) => pointer,
                    _ => Pointer(call.result),
                };
                let mapping = intent.accesses.first().and_then(|access| {
                    let (region, site, is_for_writing) =
                        (access.region, info.caller.site, flags & WRITING_MAP != 0);
                    Some(Mapping {
                        object: access.object?,
                        pointer,
                        region,
                        is_for_writing,
                        command: id,
                        site,
                    })
                });
                mapping.and_then(|mapping| self.map(mapping));
            }
            Work::Unmap { storage, pointer } => _ = self.unmap(storage, pointer),
            Work::SignalSemaphores(semaphores) => semaphores
                .for_each(memory, |semaphore| _ = self.replace_signal(semaphore, Some(id))),
            _ => {}
        }
        Some(id)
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

    fn map(&mut self, mapping: Mapping) -> Option<()> {
        self.count_mapping(mapping.object, 1);
        let mappings = self.mappings_mut(mapping.object)?;
        (mappings.len() < MOST_MAPPINGS).then(|| mappings.push(mapping))
    }

    fn unmap(&mut self, storage: Storage, pointer: Pointer) -> Option<()> {
        let Mapping { object, command, .. } = *self.mapping(storage, pointer)?;
        self.mappings_mut(object)?.retain(|mapping| mapping.command != command);
        self.count_mapping(object, -1);
        Some(())
    }

    pub(super) fn record(
        &mut self,
        command_buffer: cl_command_buffer_khr,
        work: &Work,
        memory: &impl ProgramMemory,
    ) -> Option<()> {
        let mut accesses = Vec::new();
        let reaches_further = self.accesses(work, memory, &mut accesses);
        let recorded = self.details_mut(command_buffer)?.command_buffer_mut()?;
        recorded.reaches_further |= reaches_further;
        // A loop that is recorded repeats its accesses soon.
        accesses
            .retain(|access| !recorded.accesses.iter().rev().take(64).any(|known| known == access));
        recorded.accesses.append(&mut accesses);
        Some(())
    }
}
