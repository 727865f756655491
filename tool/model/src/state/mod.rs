//! All that the model knows of one process: its objects, and the commands that are pending.

mod accesses;
mod arguments;
mod commands;
mod hazards;
mod learning;
mod writes;

pub use accesses::WRITING_MAP;

use crate::api::*;
use crate::details::{Details, Event, ReplacedArgument};
use crate::effect::{Creation, Work};
use crate::hazards::{Access, Hazard, History, Obstacle, Use};
use crate::objects::{Fact, Provisional};
use crate::order::{CommandId, CommandInfo, Dependency, Order, Plan};
use crate::{Answer, Call, Caller, Effect, Objects, ProgramMemory};

#[derive(Default)]
pub struct State {
    /// Whether only objects are followed, which is all that `trace` and `profile` need.
    pub ignores_commands: bool,
    pub objects: Objects,
    pub order: Order,
    /// For all memory of the host that is in no block of SVM or unified memory.
    pub host_history: History,
    /// The negative status that the program has last given to a user event.
    pub cancellation: Option<cl_int>,
    /// The newest command that can tell the host, with no call, that those before it have ended.
    last_signalling: CommandId,
    /// The hazards that are not certain until a user event has been set.
    held_back_hazards: Vec<Hazard>,
    /// Kept so that setting an argument allocates nothing.
    spare_bytes: Vec<u8>,
    unseen_writes: writes::UnseenWrites,
}

/// What the model has worked out about one call, for the rules and the layer's observers. The
/// [`Effect`] follows from the arguments alone, while this depends on the state.
///
/// [`State::before`] fills in most of it, and [`State::after`] the rest.
#[derive(Default)]
pub struct Intent {
    pub caller: Caller,
    pub provisional: Provisional,
    /// The newest command when the call began.
    newest: CommandId,
    /// The command that the call enqueues, if its queue is known, and its id once it is accepted.
    pub command: Option<CommandInfo>,
    pub id: Option<CommandId>,
    plan: Option<Plan>,
    /// Whether that command may have to wait for a user event that has not been set.
    pub may_be_held_back: bool,
    pub accesses: Vec<Access>,
    /// Whether it may touch memory beyond its accesses.
    pub reaches_further: bool,
    /// What conflicts with each access. These become hazards if the driver accepts the command.
    obstacles: Vec<(Obstacle, Access)>,
    /// The hazards that have become certain with this call.
    pub hazards: Vec<Hazard>,
    /// The events whose end the program learns when the call returns.
    pub awaited: Vec<Dependency>,
    /// A command that the wait needs, in a queue that has not been flushed.
    pub unflushed: Option<(CommandId, CommandInfo)>,
    /// A pending command that uses the block which the call frees.
    pub still_in_use: Option<Use>,
    /// An argument of the launch that another thread has replaced.
    pub replaced_argument: Option<ReplacedArgument>,
    /// Whether the call sets a user event that has been set before.
    pub sets_event_again: bool,
}

impl Intent {
    /// Whether this command has ended when the one that the call is about to enqueue starts.
    pub fn comes_after(&self, id: CommandId, order: &Order) -> Answer {
        self.plan.as_ref().map_or(Answer::Unknown, |plan| order.is_before(id, plan))
    }
}

impl State {
    /// To be called before the driver gets a call, with a new `intent`.
    #[inline]
    pub fn before(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) {
        if !self.ignores_commands {
            self.follow_commands(call, effect, memory, intent);
        } else if let Some(work @ Work::CommandBuffer(_)) = effect.work() {
            // Its name may be new, and the tool must hear of that before any record has it.
            self.objects.kernel_name_of(work);
        }
        self.objects.before(call, effect, memory, intent.caller.site, &mut intent.provisional);
        // Until the user event in front of a `clEnqueueSVMFree` is set, the blocks may still be used.
        if intent.may_be_held_back {
            intent.provisional.released().for_each(|block| self.objects.lend_by_id(block));
        }
    }

    #[inline]
    fn follow_commands(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
    ) {
        intent.newest = self.order.newest();
        match *effect {
            Effect::Enqueue(ref command) => self.plan_command(call, command, memory, intent),
            Effect::Flush(queue) => _ = self.flush(queue.into()),
            Effect::Release(queue @ AnyHandle { kind: Kind::Queue, .. }) => _ = self.flush(queue),
            Effect::Finish(queue) => {
                let last = self.flush(queue.into()).map(|queue| self.order.last_commands(queue));
                intent.awaited.extend(last.into_iter().flatten().map(Dependency::Command));
            }
            Effect::WaitForEvents(events) => {
                events.for_each(memory, |event| intent.awaited.push(self.dependency(event)));
                for id in commands_among(&intent.awaited) {
                    if let Some(&CommandInfo { queue, .. }) = self.order.info(id) {
                        self.order.flush(queue);
                    }
                }
            }
            Effect::Release(block) if block.kind.is_block() => {
                // A pending `clEnqueueSVMFree` has a callback, and has left the freeing to the program.
                let mut uses = self.pending_uses(block).into_iter();
                intent.still_in_use =
                    uses.rfind(|it| it.command.function != Function::clEnqueueSVMFree);
            }
            Effect::BlockingFree(block) => {
                let uses = self.pending_uses(block).into_iter();
                intent.awaited.extend(uses.map(|pending| Dependency::Command(pending.id)));
            }
            // This cannot wait until the call returns. By then the commands that it lets run may
            // have ended, and a callback may have told the program so.
            Effect::SetUserEvent { event, status: status @ ..=0 } => {
                self.set_user_event(event, status, intent)
            }
            _ => {}
        }
        if effect.waits() {
            let of_plan = intent.plan.as_ref().and_then(|it| self.order.unflushed_before_plan(it));
            let mut awaited = commands_among(&intent.awaited);
            let needed = of_plan.or_else(|| awaited.find_map(|id| self.order.unflushed_before(id)));
            intent.unflushed = needed.and_then(|id| Some((id, *self.order.info(id)?)));
        }
    }

    /// To be called when the driver has answered.
    #[inline]
    pub fn after(
        &mut self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
        intent: &mut Intent,
        facts: &[Fact],
    ) {
        self.objects.after(call, effect, memory, intent.caller.site, &intent.provisional, facts);
        if self.ignores_commands {
            return;
        }
        // Another thread may have flushed meanwhile.
        intent.unflushed.take_if(|(id, _)| !self.order.is_unflushed(*id));
        // A wait fails if a command has, and the program has learnt of their end all the same.
        if call.has_succeeded() || call.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST {
            intent.awaited.iter().for_each(|awaited| self.learn_end_of(*awaited));
        }
        if !call.has_succeeded() {
            return;
        }
        match *effect {
            Effect::Enqueue(ref command) => {
                self.note_writes(&command.work, intent);
                self.enqueue(call, command, memory, intent);
            }
            Effect::SetArgument { kernel, index, value } => {
                self.set_argument(kernel, index, value, memory, intent.caller);
            }
            Effect::SetExecInfo { kernel, pointers } => {
                self.set_exec_info(kernel, pointers, memory);
            }
            Effect::Record { command_buffer, ref work } => {
                self.record_in_command_buffer(command_buffer, work, memory);
            }
            Effect::UpdateCommands(command_buffer) => {
                let details = self.details_mut(command_buffer);
                if let Some(recorded) = details.and_then(Details::command_buffer_mut) {
                    (recorded.accesses, recorded.reaches_further) = (Vec::new(), true);
                }
            }
            Effect::Create(Creation::UserEvent) => {
                let dependency = Dependency::UserEvent(self.order.new_user_event());
                if let Some(details) = self.details_mut(cl_event::from_address(call.result)) {
                    *details = Details::Event(Event { dependency, queue: None });
                }
            }
            Effect::Create(creation) => _ = self.note_new_memory(call, creation),
            Effect::Finish(queue) => self.learn_of_finish(queue, intent),
            Effect::Nothing => self.learn_from_query(call, memory),
            _ => {}
        }
    }

    #[inline]
    fn details_mut(&mut self, handle: impl Into<AnyHandle>) -> Option<&mut Details> {
        self.objects.details_mut(self.objects.find(handle)?)
    }

    /// What the event with this handle stands for.
    #[inline]
    pub fn dependency(&self, event: u64) -> Dependency {
        let id = self.objects.find(cl_event::from_address(event));
        let event = id.and_then(|id| self.objects.get(id)?.details.event());
        event.map_or(Dependency::Unknown, |event| event.dependency)
    }

    fn set_user_event(&mut self, event: cl_event, status: cl_int, intent: &mut Intent) {
        let Dependency::UserEvent(number) = self.dependency(event.address()) else { return };
        intent.sets_event_again = !self.order.is_unset(number);
        if status < 0 {
            // Drivers differ on which commands that ends, so none is known to be pending any more.
            self.cancellation = Some(status);
            self.order.forget_all();
        }
        self.order.set_user_event(number);
        self.review_hazards(&mut intent.hazards);
    }

    /// Gives the queue's number.
    #[inline]
    fn flush(&mut self, queue: AnyHandle) -> Option<u64> {
        let number = self.objects.get(self.objects.find(queue)?)?.number;
        self.order.flush(number);
        Some(number)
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
