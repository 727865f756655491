//! `check`: applies the [rules](ocl_loader_rules) to each call, and gathers the evidence for a
//! finding while its objects still exist.

#![forbid(unsafe_code)]

mod activity;
mod host_memory;

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::{self, Ended, Ticket, Watched};
use crate::memory::CallMemory;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use host_memory::HostMemory;
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::finding::Finding;
use ocl_loader_model::hazards::Obstacle;
use ocl_loader_model::objects::Change;
use ocl_loader_model::order::{CommandId, CommandInfo, Retired};
use ocl_loader_model::program::Build;
use ocl_loader_model::state::Intent;
use ocl_loader_rules::refusals::Evidence;
use ocl_loader_rules::{Case, calls, hazards, order, refusals};
use ocl_loader_wire::Outbox;
use ocl_loader_wire::record::Held;
use slotmap::SlotMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Check {
    host_memory: HostMemory,
    /// The commands whose events are watched, in case they fail.
    watched: SlotMap<Ticket, CommandInfo>,
    polls: Polls,
    first_thread: Option<u32>,
    /// Whether a second thread has made a call.
    has_threads: bool,
}

/// What is yet to be reported about one call.
#[derive(Default)]
pub struct Task {
    findings: Vec<Finding>,
    is_refused: bool,
    has_hazards: bool,
    /// The builds to repeat in private, since a finding needs the parameters of their kernels.
    builds: Vec<Arc<Build>>,
    evidence: Option<Box<Evidence>>,
}

/// How often in a row the program has asked for the status of one unflushed command.
#[derive(Default)]
struct Polls {
    /// That command, and the newest one at the time. If either changes, the count starts again.
    commands: (CommandId, CommandId),
    count: u32,
}

/// Whether the call may never return.
#[inline]
fn may_block(effect: &Effect) -> bool {
    effect.waits() || matches!(effect, Effect::BlockingFree(_))
}

/// Whether to watch the command's event, to report it if the command fails later.
///
/// On some drivers an event costs as much as the command. Without an event or a wait list, a command
/// can fail only on the device, and then the next wait fails too, which we do see.
#[inline]
fn is_worth_watching(call: &Intercepted) -> bool {
    let Effect::Enqueue(command) = &call.effect else { return false };
    let has_event = call.signature().event_ret.is_some_and(|index| call.words[index] != 0);
    events::can_be_watched(&call.effect)
        && !command.is_blocking
        && (has_event || command.waits.count > 0)
}

impl Observer for Check {
    type Task = Task;

    /// These are the calls that a later finding may have to point to.
    #[inline]
    fn needs_site(&self, call: &Intercepted, shared: &Shared) -> bool {
        match call.effect {
            Effect::SetArgument { kernel, index, .. }
                if self.has_threads || self.is_new_thread(call) =>
            {
                let objects = &shared.model.objects;
                let kernel = objects.find(kernel).and_then(|kernel| objects.kernel(kernel));
                let earlier = kernel.and_then(|kernel| kernel.arguments.get(index as usize));
                earlier.is_some_and(|argument| argument.set_by.thread != call.caller.thread)
            }
            Effect::Release(_) => true,
            ref effect => effect.creates() || may_block(effect),
        }
    }

    #[inline]
    fn plan(
        &mut self,
        call: &mut Intercepted,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<Task> {
        self.has_threads |= self.is_new_thread(call);
        self.first_thread.get_or_insert(call.caller.thread);
        let mut task = Task::default();
        if let Some(finding) = shared.judge(call, intent, &[], order::before) {
            // The call may crash, so this is told now unless the site is yet to be found.
            match call.site {
                Some(_) => shared.report(finding, Some(call)),
                None => task.findings.push(finding),
            }
        }
        self.host_memory.before(call, intent, shared);
        if let Some(command) = &intent.command {
            activity::launch_begins(call, command, shared);
        }
        if is_worth_watching(call) {
            call.ask_for_event();
        }
        if may_block(&call.effect) {
            activity::wait_begins(call, intent, self.has_threads, shared);
        }
        Some(task)
    }

    #[inline]
    fn record(&mut self, task: &mut Task, seen: &mut Seen, shared: &mut Shared) {
        let Seen { ref mut call, intent, facts } = *seen;
        if may_block(&call.effect) {
            activity::wait_ends(call, shared);
        }
        match (&intent.command, intent.id) {
            // The driver has refused the command.
            (Some(command), None) => activity::launch_ends(command, shared),
            (Some(command), Some(_)) if is_worth_watching(call) => {
                self.watch(call, command, shared)
            }
            _ => {}
        }
        self.host_memory.after(call, intent, shared);

        // `clSVMAlloc` has no status.
        let is_null_block =
            call.result == 0 && matches!(call.effect, Effect::Create(Creation::Block { .. }));
        task.is_refused = !call.has_succeeded() || is_null_block;
        if !task.is_refused {
            shared.judge(call, intent, facts, |case| self.judge_accepted(case, &mut task.findings));
        } else if matches!(call.effect, Effect::SetArgument { .. })
            || call.status == CL_INVALID_KERNEL_ARGS
        {
            task.builds.extend(shared.build_of_kernel_in(call));
        }
        for hazard in &intent.hazards {
            let earlier = match hazard.earlier {
                Obstacle::Command(earlier) => earlier.access.argument,
                Obstacle::Mapping(_) => None,
            };
            let arguments = [earlier, hazard.later.access.argument].into_iter().flatten();
            task.builds.extend(arguments.filter_map(|it| shared.build_lacking_parameters(it)));
            task.has_hazards = true;
        }
    }

    #[inline]
    fn complete(task: &mut Task, call: &Intercepted, driver: &Driver) -> bool {
        for build in &task.builds {
            if let Some(context) = call.context(driver) {
                context.learn_parameters(build);
            }
        }
        if task.is_refused {
            task.evidence = Some(Box::new(ask_about_refusal(call, driver)));
        }
        task.is_refused || task.has_hazards || !task.findings.is_empty()
    }

    fn report(&mut self, task: &mut Task, seen: &mut Seen, shared: &mut Shared) {
        let Seen { ref call, intent, facts } = *seen;
        if let Some(evidence) = task.evidence.take() {
            task.findings.extend(
                shared.judge(call, intent, facts, |case| refusals::finding(case, *evidence)),
            );
        }
        let objects = &shared.model.objects;
        task.findings.extend(intent.hazards.iter().filter_map(|it| hazards::finding(objects, it)));
        task.findings.drain(..).for_each(|finding| shared.report(finding, Some(call)));
    }

    #[inline]
    fn object_changed(&mut self, change: &Change, outbox: &mut Outbox) {
        if let Change::Referenced { kind, site, bytes, is_referenced } = *change {
            outbox.send_held(&Held::new(kind, site, bytes, is_referenced));
        }
    }

    #[inline]
    fn commands_retired(&mut self, retired: &[Retired], memory: &CallMemory, shared: &mut Shared) {
        for retired in retired {
            activity::launch_ends(&retired.info, shared);
            self.host_memory.command_retired(retired, memory, shared);
        }
    }

    #[inline]
    fn command_ended(&mut self, ended: &Ended, shared: &mut Shared) {
        let Some(command) = self.watched.remove(ended.ticket) else { return };
        if ended.status < 0 {
            shared.report(refusals::failed_command(&shared.model, &command, ended.status), None);
        }
    }

    fn exit(&mut self, shared: &mut Shared) {
        for finding in order::reads_never_awaited(&shared.model) {
            shared.report(finding, None);
        }
    }
}

impl Check {
    #[inline]
    fn is_new_thread(&self, call: &Intercepted) -> bool {
        self.first_thread.is_some_and(|first| first != call.caller.thread)
    }

    fn watch(&mut self, call: &mut Intercepted, command: &CommandInfo, shared: &mut Shared) {
        if let Some(event) = call.take_event() {
            let watched = Watched { event, ticket: self.watched.insert(*command), timing: None };
            shared.events.watch(command.queue, command.is_in_order, watched);
        }
    }

    #[inline]
    fn judge_accepted(&mut self, case: &Case, findings: &mut Vec<Finding>) {
        /// A program may ask a few times in passing. So many queries in a row are a loop that waits.
        const POLLS_OF_A_LOOP: u32 = 8;
        if let Some(finding) = calls::portability(case) {
            findings.push(finding);
        }
        order::after(case, findings);
        if let Some((id, command)) = order::polled_without_flush(case) {
            let commands = (id, case.state.order.newest());
            let earlier = if self.polls.commands == commands { self.polls.count } else { 0 };
            self.polls = Polls { commands, count: earlier.saturating_add(1) };
            if self.polls.count == POLLS_OF_A_LOOP {
                findings.push(order::unflushed_poll(case.state, &command));
            }
        }
    }
}

#[cold]
fn ask_about_refusal(call: &Intercepted, driver: &Driver) -> Evidence {
    let (program, mut evidence) = (call.live::<cl_program>(driver), Evidence::default());
    match (&call.effect, call.status) {
        (Effect::Build { .. }, _) => evidence.log = program.and_then(|it| it.build_logs()),
        (Effect::Create(Creation::Linked { .. }), _) => {
            evidence.log = call.made::<cl_program>(driver).pop().and_then(|it| it.build_logs())
        }
        (_, CL_INVALID_KERNEL_NAME) => {
            evidence.kernel_names = program.and_then(|it| it.kernel_names())
        }
        (_, CL_INVALID_VALUE) => evidence.answer_size = call.size_of_answer(driver),
        _ => {}
    }
    evidence
}
