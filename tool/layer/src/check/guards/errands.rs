//! What has to be done about guards before and after each call.
//!
//! It is decided under the layer's lock, noted as [`Errands`], and done outside the lock.

use super::creation::{Created, Parent};
use super::look::Look;
use super::padded::Padded;
use super::snapshot::{self, Snapshot};
use super::{Guard, Guards, Suspect, indirect};
use crate::call::Intercepted;
use crate::driver::{Live, Owned};
use crate::events;
use crate::memory::pointer_to;
use crate::process::{self, Process};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Creation, Work};
use ocl_loader_model::hazards::{Access, KernelArgument};
use ocl_loader_model::order::{CommandId, Plan};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Effect, ObjectId};
use ocl_loader_wire::{Notice, Unguarded};
use std::sync::Arc;

/// A queue of the program.
#[derive(Clone, Copy)]
pub struct Queue {
    pub handle: cl_command_queue,
    pub number: u64,
    pub is_in_order: bool,
}

#[derive(Default)]
pub struct Errands {
    /// The looks that were put off and are now due, and their queue.
    due: Vec<Look>,
    due_queue: Option<Queue>,

    // For a launch.
    queue: Option<Queue>,
    fills: Vec<Arc<Padded>>,
    /// Events of ours that it has to wait for.
    waits: Vec<Arc<Owned<cl_event>>>,
    /// The guarded objects that it has, each once.
    suspects: Vec<(ObjectId, Suspect)>,
    /// Earlier launches that may run at the same time on those objects.
    rivals: Vec<(ObjectId, Suspect)>,
    /// Whether their looks follow at once.
    is_eager: bool,
    looks: Vec<Look>,
    snapshots: Vec<Snapshot>,

    pub(super) created: Option<Created>,
    /// Whether a transfer reaches into a guard, and the driver cannot know that.
    pub(super) is_out_of_bounds: bool,
    /// The guarded blocks that the call frees.
    pub(super) freed: Vec<(ObjectId, Arc<Padded>)>,
    /// To be dropped outside the lock.
    dropped: Vec<(Option<Guard>, Option<Parent>)>,
}

impl Guards {
    /// Makes the look at one object due, if it has been put off.
    fn take_suspect(&mut self, id: ObjectId, errands: &mut Errands) {
        let Some(guard) = self.guarded.get_mut(&id) else { return };
        if let Some(suspect) = guard.suspect.take() {
            errands.due.push(Look::new(id, guard, suspect, Vec::new()));
            self.borrowers += usize::from(errands.due_queue.is_none());
            errands.due_queue = self.suspects_queue;
        }
    }

    fn take_suspects(&mut self, errands: &mut Errands) {
        std::mem::take(&mut self.suspected)
            .into_iter()
            .for_each(|id| self.take_suspect(id, errands));
    }
}

impl Process {
    pub(super) fn note_unguarded(
        &mut self,
        id: ObjectId,
        argument: KernelArgument,
        reason: Unguarded,
    ) {
        if let Some(object) =
            self.state.objects.get(id).filter(|_| self.check.guards.reported.insert(id))
        {
            let created = object.created;
            self.send_changes();
            self.outbox.notice(&Notice::Unguarded {
                reason,
                created,
                kernel: argument.kernel.0,
                index: argument.index,
            });
        }
    }
}

impl Errands {
    /// To be called under the lock, before the model counts what the call releases.
    #[inline]
    pub fn note_frees(&mut self, process: &Process, call: &Intercepted) {
        let (guards, objects) = (&process.check.guards, &process.state.objects);
        let mut note = |address| {
            let id = objects
                .block_at(address)
                .filter(|id| objects.get(*id).is_some_and(|block| block.handle.address == address));
            self.freed
                .extend(id.and_then(|id| Some((id, guards.guarded.get(&id)?.padded.clone()))));
        };
        match call.effect {
            Effect::Release(block) | Effect::BlockingFree(block) if block.kind.is_block() => {
                note(block.address)
            }
            Effect::Enqueue(Command { work: Work::Free { blocks, .. }, .. }) => {
                blocks.for_each(&call.memory, note)
            }
            _ => {}
        }
    }

    /// To be called under the lock, before the call is forwarded.
    #[inline]
    pub fn plan(&mut self, process: &mut Process, call: &Intercepted, intent: &Intent) {
        let guards = &mut process.check.guards;
        let could_learn = match call.effect {
            Effect::Release(handle) => {
                matches!(handle.kind, Kind::Queue | Kind::Context) || !self.freed.is_empty()
            }
            Effect::Flush(_) | Effect::SetEventCallback { .. } | Effect::BlockingFree(_) => true,
            Effect::Create(Creation::Queue { .. }) => true,
            Effect::Enqueue(Command { work: Work::Map { .. } | Work::Free { .. }, .. }) => true,
            Effect::Nothing => call.function == Function::clGetEventInfo,
            ref effect => effect.waits(),
        };
        // A look behind a command that waits for the host would hold up a blocking free.
        let is_gated = || intent.plan().is_some_and(|plan| process.state.order.is_plan_gated(plan));
        let has_waits = matches!(call.effect, Effect::Enqueue(command) if command.waits.count > 0);
        if !guards.suspected.is_empty() && (could_learn || (has_waits && is_gated())) {
            guards.take_suspects(self);
        }
        let (Effect::Enqueue(command), Some(plan)) = (&call.effect, intent.plan()) else { return };
        guards.snapshots.cancel_disturbed(plan, intent);
        let queue = process
            .state
            .objects
            .queue_of(command)
            .and_then(|queue| process.state.objects.get(queue));
        let Some(queue) = queue.filter(|queue| queue.is_held()) else { return };
        let (handle, context) =
            (cl_command_queue::from_address(queue.handle.address), queue.parent);
        self.queue =
            Some(Queue { handle, number: plan.info.queue, is_in_order: plan.info.is_in_order });
        self.is_eager = !plan.info.is_in_order || guards.queues.len() > 1;
        for access in &intent.accesses {
            let Some(owner) = access.owner else { continue };
            if access.argument.is_some() {
                // Otherwise the launch fails, and so would our commands.
                if process.state.objects.get(owner).is_some_and(|owner| owner.parent == context) {
                    self.plan_argument(process, plan, access, owner);
                    self.snapshots.extend(snapshot::plan(process, intent, access));
                }
                continue;
            }
            let Some(guard) = process.check.guards.guarded.get_mut(&owner) else { continue };
            self.is_out_of_bounds |=
                guard.padded.layout.front == 0 && access.region.end() > guard.padded.layout.size;
            if access.is_write && matches!(command.work, Work::Unmap { .. }) {
                // What the host has done to the guards is not to be blamed on a kernel.
                guard.filled_for = None;
            }
        }
        if let (Work::Launch(launch), true) = (command.work, intent.reaches_further) {
            indirect::note_launch(process, launch.kernel, &intent.accesses);
        }
    }

    #[inline]
    fn plan_argument(
        &mut self,
        process: &mut Process,
        plan: &Plan,
        access: &Access,
        id: ObjectId,
    ) -> Option<()> {
        let (guards, state, argument) =
            (&mut process.check.guards, &process.state, access.argument?);
        let Some(guard) = guards.guarded.get_mut(&id).filter(|guard| guard.padded.has_own_guards())
        else {
            return access.is_write.then(|| self.plan_unguarded(process, id, argument));
        };
        let suspect = access.is_write.then(|| Suspect::new(&state.objects, plan, access))??;
        if let Some((_, first)) = self.suspects.iter_mut().find(|(known, _)| *known == id) {
            *first = first.and(&suspect);
            return None;
        }
        let obstacle = match guard.filled_for {
            // The pattern may not be there yet.
            Some(first) if !state.order.is_before(first, plan) => Some(Unguarded::ConcurrentUse),
            _ => guards.looks.is_backlogged().then_some(Unguarded::Backlog),
        };
        let needs_fill = guard.filled_for.is_none();
        if state.order.is_before(guard.last_launch, plan) {
            // Or what this launch does could be blamed on the one before.
            self.waits.extend(guard.last_look.upgrade());
        } else {
            guard.has_had_rivals = true;
        }
        if guard.has_had_rivals {
            let rivals = guards.looks.add_rival(id, suspect, |id| state.order.is_before(id, plan));
            self.rivals.extend(rivals.into_iter().map(|rival| (id, rival)));
        }
        if obstacle.is_some()
            || needs_fill
            || guard.suspect.is_some_and(|earlier| !earlier.is_like(&suspect))
        {
            guards.take_suspect(id, self);
        }
        let guard = guards.guarded.get_mut(&id)?;
        if let Some(reason) = obstacle {
            // What this launch does is not to be blamed on the next.
            guard.filled_for = guard.filled_for.filter(|_| reason == Unguarded::ConcurrentUse);
            process.note_unguarded(id, argument, reason);
            return None;
        }
        if needs_fill {
            guard.epoch += 1;
            self.fills.push(guard.padded.clone());
        }
        self.suspects.push((id, suspect));
        if guard.padded.layout.front == 0 {
            process.note_unguarded(id, argument, Unguarded::Front);
        }
        Some(())
    }

    fn plan_unguarded(&mut self, process: &mut Process, id: ObjectId, argument: KernelArgument) {
        let (guards, objects) = (&mut process.check.guards, &process.state.objects);
        // What the launch does to a block under the buffer is not to be blamed on the next.
        if let Some(block) =
            objects.memory(id).and_then(|buffer| objects.block_at(buffer.host_ptr.0))
        {
            guards.take_suspect(block, self);
            guards.guarded.entry(block).and_modify(|guard| guard.filled_for = None);
        }
        let reason = guards.unguarded.get(&id).copied().unwrap_or(Unguarded::Image);
        process.note_unguarded(id, argument, reason);
    }

    /// The launch's queue.
    fn live_queue<'a>(&self, _: &'a Intercepted) -> Option<(Queue, Live<'a, cl_command_queue>)> {
        // SAFETY: the call uses this queue, and the model has found it held.
        self.queue.map(|queue| (queue, unsafe { Live::new(queue.handle) }))
    }

    /// Enqueues what has to come before the call.
    #[inline]
    pub fn run_before(&mut self, call: &Intercepted) {
        self.run_due_looks(call);
        if matches!(call.effect, Effect::Release(AnyHandle { kind: Kind::Queue, .. })) {
            while process::with(|process| process.check.guards.borrowers > 0) == Some(true)
                && !call.is_nested
            {
                std::thread::yield_now();
            }
        }
        let Some((queue, live)) = self.live_queue(call) else { return };
        for padded in std::mem::take(&mut self.fills) {
            match live.write(
                &padded.store,
                padded.layout.guards(),
                padded.layout.pattern(),
                !queue.is_in_order,
            ) {
                Some(event) => self.waits.extend(event.map(Arc::new)),
                None => self.give_up_on_launch(),
            }
        }
        self.snapshots.retain_mut(|snapshot| snapshot.take_before(live));
    }

    #[cold]
    fn give_up_on_launch(&mut self) {
        let suspects = std::mem::take(&mut self.suspects);
        process::with(|process| {
            suspects.iter().for_each(|(id, suspect)| {
                process.note_unguarded(*id, suspect.back.argument, Unguarded::Refused)
            })
        });
    }

    #[inline]
    fn run_due_looks(&mut self, call: &Intercepted) {
        let Some(queue) = self.due_queue.take() else { return };
        // SAFETY: a release of this queue takes its suspects first, and then waits for the borrowers.
        let live = unsafe { Live::new(queue.handle) };
        self.due.drain(..).for_each(|look| look.enqueue(queue, live, None));
        // The program may have flushed before, and now only polls or waits for a callback.
        if matches!(call.effect, Effect::Nothing | Effect::SetEventCallback { .. }) {
            live.flush();
        }
        process::with(|process| process.check.guards.borrowers -= 1);
    }

    /// Whether a look has to wait for the launch's event.
    #[inline]
    pub fn needs_event(&self) -> bool {
        !self.suspects.is_empty() && self.queue.is_some_and(|queue| !queue.is_in_order)
    }

    /// Forwards a command. Gives its event if that is wanted, by the caller or by a look.
    #[inline]
    pub fn forward_command(
        &self,
        call: &mut Intercepted,
        command: &Command,
        wants_event: bool,
    ) -> Option<Owned<cl_event>> {
        let (mut words, mut waits) = (call.words, Vec::new());
        let is_list_good = command.waits.start.is_null() == (command.waits.count == 0);
        if let Some(index) =
            call.signature().waits.filter(|_| !self.waits.is_empty() && is_list_good)
        {
            command.waits.for_each(&call.memory, |event| waits.push(cl_event::from_address(event)));
            if waits.len() as u64 == command.waits.count {
                waits.extend(self.waits.iter().map(|event| event.live().handle()));
                (words[index - 1], words[index]) =
                    (waits.len() as u64, pointer_to(waits.as_mut_ptr()).0);
            }
        }
        // SAFETY: at most a longer wait list, of live events of the same context.
        unsafe {
            if wants_event || self.needs_event() {
                return events::forward_words_for_event(call, words);
            }
            call.forward_words(words);
        }
        None
    }

    /// To be called under the lock, once the model knows of the call. `id` is its command.
    #[inline]
    pub fn record(&mut self, process: &mut Process, call: &Intercepted, id: Option<CommandId>) {
        process.send_changes();
        let (guards, objects) = (&mut process.check.guards, &mut process.state.objects);
        if let Some(launch) = id {
            for (id, suspect) in self.suspects.drain(..) {
                let Some(guard) = guards.guarded.get_mut(&id) else { continue };
                guard.filled_for.get_or_insert(launch);
                guard.last_launch = launch;
                if self.is_eager {
                    let rivals = self.rivals.iter().filter(|(object, _)| *object == id);
                    let rivals = rivals.map(|(_, rival)| *rival).collect();
                    self.looks.push(Look::new(id, guard, suspect, rivals));
                } else if let Some(earlier) = &mut guard.suspect {
                    *earlier = suspect.and(earlier);
                } else {
                    guard.suspect = Some(suspect);
                    guards.suspected.push(id);
                    guards.suspects_queue = self.queue;
                }
            }
        }
        match call.effect {
            Effect::Create(Creation::Queue { .. })
            | Effect::Release(AnyHandle { kind: Kind::Queue, .. }) => {
                guards
                    .queues
                    .retain(|queue| objects.get(*queue).is_some_and(|queue| queue.is_held()));
                guards
                    .queues
                    .extend(call.returned_handle().and_then(|queue| objects.find_held(queue)));
            }
            Effect::Create(creation) if call.is_accepted() => {
                let is_block = matches!(creation, Creation::Block { .. });
                let id = if is_block {
                    objects.block_at(call.result)
                } else {
                    call.returned_handle().and_then(|made| objects.find(made))
                };
                if let Some((id, created)) = id.and_then(|id| Some((id, self.created.take()?))) {
                    guards.add(id, created);
                    guards
                        .guarded
                        .get(&id)
                        .map(|it| objects.set_margin(id, it.padded.layout.front));
                }
            }
            _ => {}
        }
        // Another thread's free may still fail, so a block is left to the call that frees it.
        let is_buffer =
            |id: &ObjectId| objects.get(*id).is_some_and(|object| !object.handle.kind.is_block());
        let freed = self.freed.iter().map(|(id, _)| *id).filter(|_| call.has_succeeded());
        if !guards.gone.is_empty() || !self.freed.is_empty() {
            guards
                .gone
                .iter()
                .for_each(|id| _ = (guards.unguarded.remove(id), guards.reported.remove(id)));
            for id in Vec::from_iter(guards.gone.drain(..).filter(is_buffer).chain(freed)) {
                guards.take_suspect(id, self);
                guards.indirect.unreported.remove(&id);
                self.dropped.push((guards.guarded.remove(&id), guards.parents.remove(&id)));
            }
        }
        // Each entry is an object that is suspected, or has been.
        if guards.suspected.len() > 2 * guards.guarded.len() + 64 {
            guards.take_suspects(self);
        }
    }

    /// Enqueues what has to come after the call. `event` is its command's.
    #[inline]
    pub fn run_after(mut self, call: &Intercepted, event: Option<Live<cl_event>>) {
        self.run_due_looks(call);
        let Some((queue, live)) = self.live_queue(call) else { return };
        for look in self.looks {
            look.enqueue(queue, live, event.filter(|_| !queue.is_in_order));
        }
        self.snapshots
            .into_iter()
            .for_each(|snapshot| snapshot.take_after(queue, live, call.has_succeeded()));
    }
}
