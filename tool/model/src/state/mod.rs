//! All that the model knows of one process: its objects, and the commands that are pending.

mod accesses;
mod arguments;
mod commands;
mod writes;

pub use accesses::WRITING_MAP;

use crate::api::*;
use crate::details::{Details, Mapping, ReplacedArgument};
use crate::effect::{Creation, Work};
use crate::hazards::{Access, Conflicts, History, Use};
use crate::objects::{Fact, Releases};
use crate::order::{CommandId, CommandInfo, Dependency, Order, Plan};
use crate::{Call, Caller, Effect, Objects, ProgramMemory};

#[derive(Default)]
pub struct State {
    pub objects: Objects,
    pub order: Order,
    pub conflicts: Conflicts,
    /// For all memory of the host that is in no block of SVM or unified memory.
    pub host_history: History,
    /// Whether some device takes any pointer of the host as a kernel's argument.
    pub takes_host_pointers: bool,
    /// Kept so that setting an argument allocates nothing.
    spare_bytes: Vec<u8>,
    unseen_writes: writes::UnseenWrites,
}

/// What a call is about to do, and what is wrong with that. It counts only if the call succeeds.
#[derive(Default)]
pub struct Intent {
    pub caller: Caller,
    releases: Releases,
    plan: Option<Plan>,
    /// Of the command that the call enqueues.
    pub accesses: Vec<Access>,
    /// Whether that command may touch memory beyond its accesses.
    pub reaches_further: bool,
    /// Pending accesses that collide with the access at this index.
    collisions: Vec<(Use, usize)>,
    /// Mappings that forbid the access at this index.
    pub mapped: Vec<(Mapping, usize)>,
    /// The commands whose end the program learns when the call returns.
    pub awaited: Vec<Dependency>,
    /// A command that the wait needs, in a queue that has not been flushed.
    pub unflushed: Option<(CommandId, CommandInfo)>,
    /// A pending command that uses the block which the call frees.
    pub still_in_use: Option<Use>,
    /// An argument of the launch that another thread has replaced.
    pub replaced_argument: Option<ReplacedArgument>,
}

impl Intent {
    /// The command that the call enqueues, if its queue is known.
    #[inline]
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }
}

impl State {
    /// To be called before the driver gets a call.
    #[inline]
    pub fn before(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        caller: Caller,
    ) -> Intent {
        let mut intent = Intent { caller, ..Intent::default() };
        match *effect {
            Effect::Enqueue(ref command) => {
                // The callback may run before this call has returned.
                self.expect_free_callback(&command.work, memory, true);
                self.plan(call, command, memory, &mut intent);
            }
            Effect::Flush(queue) => _ = self.flush(queue.into()),
            Effect::Release(queue @ AnyHandle { kind: Kind::Queue, .. }) => _ = self.flush(queue),
            Effect::Finish(queue) => {
                let last = self.flush(queue.into()).map(|queue| self.order.last_commands(queue));
                intent.awaited.extend(last.into_iter().flatten().map(Dependency::Command));
            }
            Effect::WaitForEvents(events) => {
                events.for_each(memory, |event| intent.awaited.push(self.dependency(event)));
                for id in commands_among(&intent.awaited) {
                    self.order
                        .info(id)
                        .map(|info| info.queue)
                        .inspect(|queue| self.order.flush(*queue));
                }
            }
            Effect::Release(block) if block.kind.is_block() => {
                let known = self.objects.find(block).and_then(|block| self.objects.memory(block));
                let is_by_callback = known.is_some_and(|block| block.awaits_free_callback);
                intent.still_in_use = self.pending_uses(block).pop().filter(|_| !is_by_callback);
            }
            Effect::BlockingFree(block) => {
                let uses = self.pending_uses(block).into_iter();
                intent.awaited.extend(uses.map(|pending| Dependency::Command(pending.id)));
            }
            // The commands that it lets go may end, and be known to, before this call returns.
            Effect::SetUserEvent(event) => {
                if let Dependency::UserEvent(number) = self.dependency(event.address()) {
                    self.order.set_user_event(number);
                    self.conflicts.review(&self.order);
                }
            }
            _ => {}
        }
        if effect.waits() {
            let of_plan = intent.plan().and_then(|plan| self.order.unflushed_before_plan(plan));
            let mut awaited = commands_among(&intent.awaited);
            let needed = of_plan.or_else(|| awaited.find_map(|id| self.order.unflushed_before(id)));
            intent.unflushed = needed.and_then(|id| Some((id, *self.order.info(id)?)));
        }
        intent.releases = self.objects.before(effect, memory, caller.site);
        intent
    }

    /// To be called when the driver has answered. Gives the command that the call has enqueued.
    #[inline]
    pub fn after(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
        facts: &[Fact],
    ) -> Option<CommandId> {
        let releases = std::mem::take(&mut intent.releases);
        self.objects.after(call, effect, memory, intent.caller.site, releases, facts);
        // Another thread may have flushed meanwhile.
        intent.unflushed.take_if(|(id, _)| !self.order.is_unflushed(*id));
        // A wait fails if a command has, and the program has learnt of their end all the same.
        if call.has_succeeded() || call.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST {
            intent.awaited.iter().for_each(|awaited| self.learn_end_of(*awaited));
        }
        if !call.has_succeeded() {
            self.expect_free_callback(effect.work()?, memory, false);
            return None;
        }
        match *effect {
            Effect::Enqueue(ref command) => {
                self.note_writes(&command.work, intent);
                return self.enqueue(call, command, memory, intent);
            }
            Effect::SetArgument { kernel, index, value } => {
                self.set_argument(kernel, index, value, memory, intent.caller)?
            }
            Effect::SetExecInfo { kernel, pointers } => {
                self.set_exec_info(kernel, pointers, memory)?
            }
            Effect::Record { command_buffer, ref work } => {
                self.record(command_buffer, work, memory)?
            }
            Effect::UpdateCommands(command_buffer) => {
                let recorded = self.details_mut(command_buffer)?.command_buffer_mut()?;
                (recorded.accesses, recorded.reaches_further) = (Vec::new(), true);
            }
            Effect::Create(Creation::UserEvent) => {
                let event = Dependency::UserEvent(self.order.new_user_event());
                *self.details_mut(call.returned_handle()?)? = Details::Event(event);
            }
            Effect::Create(creation) => self.note_new_memory(call, creation)?,
            Effect::Nothing => self.learn_from_query(call, memory)?,
            _ => {}
        }
        None
    }

    #[inline]
    fn details_mut(&mut self, handle: impl Into<AnyHandle>) -> Option<&mut Details> {
        self.objects.details_mut(self.objects.find(handle)?)
    }

    /// What the event with this handle stands for.
    #[inline]
    pub fn dependency(&self, event: u64) -> Dependency {
        let event = self.objects.find(cl_event::from_address(event));
        match event.and_then(|event| self.objects.get(event)).map(|event| &event.details) {
            Some(Details::Event(dependency)) => *dependency,
            _ => Dependency::Unknown,
        }
    }

    /// The program has learnt that an event is complete.
    #[inline]
    pub fn learn_end_of(&mut self, event: Dependency) {
        match event {
            Dependency::Command(id) => self.order.learn_end_of(id),
            Dependency::UserEvent(_) => {}
            Dependency::Unknown => self.order.learn_unknown(),
        }
    }

    fn learn_from_query(&mut self, call: &Call, memory: &impl ProgramMemory) -> Option<()> {
        match call.args() {
            Args::clGetEventInfo {
                event, query: CL_EVENT_COMMAND_EXECUTION_STATUS, value, ..
            } => (memory.read::<cl_int>(value)? <= 0)
                .then(|| self.learn_end_of(self.dependency(event.address()))),
            // The times are there only for a command that has ended.
            Args::clGetEventProfilingInfo { event, query: CL_PROFILING_COMMAND_END.., .. } => {
                self.learn_end_of(self.dependency(event.address()));
                None
            }
            Args::clSetCommandQueueProperty { queue, properties, enable, .. } => {
                let changes_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
                self.details_mut(queue).filter(|_| changes_order)?.queue_mut()?.is_in_order =
                    enable == 0;
                // The driver finishes the queue for that.
                self.order.learn_unknown();
                None
            }
            _ => None,
        }
    }

    /// Gives the queue's number.
    #[inline]
    fn flush(&mut self, queue: AnyHandle) -> Option<u64> {
        let number = self.objects.get(self.objects.find(queue)?)?.number;
        self.order.flush(number);
        Some(number)
    }

    #[inline]
    fn expect_free_callback(
        &mut self,
        work: &Work,
        memory: &impl ProgramMemory,
        is_expected: bool,
    ) {
        let Work::Free { blocks, has_callback: true } = work else { return };
        blocks.for_each(memory, |address| {
            let block = self.objects.block_at(address).and_then(|id| self.objects.details_mut(id));
            if let Some(block) = block.and_then(Details::memory_mut) {
                block.awaits_free_callback = is_expected;
            }
        });
    }

    fn pending_uses(&self, block: AnyHandle) -> Vec<Use> {
        let memory = self.objects.find_held(block).and_then(|block| self.objects.memory(block));
        memory.iter().flat_map(|memory| memory.history.pending(&self.order)).collect()
    }
}

fn commands_among(dependencies: &[Dependency]) -> impl Iterator<Item = CommandId> {
    dependencies.iter().filter_map(|dependency| match dependency {
        Dependency::Command(id) => Some(*id),
        _ => None,
    })
}
