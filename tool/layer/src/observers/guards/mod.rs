//! Finds kernels that write past the end of their memory.
//!
//! Each buffer and block is [allocated a little longer](allocation) than the program has asked. The
//! program gets the driver's own handle or address, and [must not notice](sizes) the difference. The
//! extra bytes are its *guard*. They get a [pattern] before the memory's [first launch](launches).
//!
//! The guards are [read](reading) whenever the program has learnt that all its kernels in a context
//! have ended. That is done through a queue of our own, so no read is ever behind a command of the
//! program's, and none outlasts the call. Until then we hold a reference to each buffer that a kernel
//! has had, also [if the program releases it](releases).

mod allocation;
mod launches;
mod pattern;
mod reading;
mod releases;
mod sizes;

use crate::call::Intercepted;
use crate::driver::{Driver, Kept};
use crate::memory::CallMemory;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use allocation::Allocation;
use launches::Launch;
use ocl_loader_model::api::*;
use ocl_loader_model::hazards::KernelArgument;
use ocl_loader_model::objects::Change;
use ocl_loader_model::order::{CommandId, Retired};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Effect, ObjectId, Site};
use ocl_loader_rules::overruns::Suspect;
use ocl_loader_wire::{Notice, Outbox, Unguarded};
use pattern::Pattern;
use reading::{OwnQueue, Reads};
use releases::ToRelease;
use rustc_hash::{FxHashMap, FxHashSet};
use sizes::Correction;
use slotmap::SecondaryMap;
use std::sync::Arc;

/// The guard of one buffer or block.
struct Guard {
    /// Of the memory. A block's is its address.
    handle: AnyHandle,
    /// What the program has asked for, and so where the guard starts.
    size: u64,
    created: Site,
    context: ObjectId,
    pattern: Pattern,
    content: Content,
    /// The launches since it was last read.
    suspects: Vec<Suspect>,
    /// While there are suspects, our reference to a buffer.
    buffer: Option<Kept<cl_mem>>,
    /// Whether the program has released the buffer, so that it counts in [`Context::released_bytes`].
    is_kept_alive: bool,
    /// A read that is under way has a clone of this. A block cannot be retained, so its free waits.
    readers: Arc<()>,
    /// Whether the host can have written there too.
    is_open_to_host: bool,
    /// Whether a kernel that is not among the suspects can have.
    has_other_kernels: bool,
}

/// Whether a guard holds its pattern.
enum Content {
    Missing,
    /// A launch in some thread is about to enqueue the write.
    AboutToBeEnqueued,
    Enqueued(PatternWrite),
    Written,
}

/// The command that writes a pattern.
struct PatternWrite {
    event: Kept<cl_event>,
    /// The launch that it was put in front of, unless the driver has refused that.
    launch: Option<CommandId>,
    /// The number of its queue, if that is in order.
    in_order_queue: Option<u64>,
}

/// What guards need for one context.
#[derive(Default)]
struct Context {
    own_queue: OwnQueue,
    /// The numbers of the program's queues that have had launches since the guards were last read.
    queues: FxHashSet<u64>,
    /// Those that a test runner's earlier phases have left busy. They delay only the guards of their
    /// own launches, or one test that never waits would leave all later ones unchecked.
    earlier_queues: FxHashSet<u64>,
    /// The memory whose guards have suspects.
    unread: Vec<ObjectId>,
    /// The size of the buffers among that which the program has released.
    released_bytes: u64,
    /// Whether a kernel has run that may follow a pointer into any block.
    has_indirect_kernel: bool,
    /// The blocks that such a kernel has not yet been told of as unguarded.
    unlisted_blocks: FxHashSet<ObjectId>,
}

#[derive(Default)]
pub struct Guards {
    guards: FxHashMap<ObjectId, Guard>,
    contexts: FxHashMap<ObjectId, Context>,
    /// Why other memory has no guard.
    reasons: SecondaryMap<ObjectId, Unguarded>,
    /// The memory that the tool has been told of as unguarded.
    listed: SecondaryMap<ObjectId, ()>,
    /// The memory that nothing holds any more, until the call that has released it is planned.
    gone: Vec<ObjectId>,
    /// Whether the program has learnt of some command's end since we last looked for guards to read.
    may_be_idle: bool,
    /// Counts the guards, which gives neighbours different patterns.
    count: u64,
}

/// What is to be done about guards in one call.
#[derive(Default)]
pub struct Task {
    allocation: Option<Allocation>,
    correction: Option<Correction>,
    launch: Option<Launch>,
    reads: Reads,
    to_release: ToRelease,
}

impl Observer for Guards {
    type Task = Box<Task>;

    #[inline]
    fn plan(
        &mut self,
        call: &mut Intercepted,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<Box<Task>> {
        // These are most of all calls, and have no bearing on guards.
        if let Effect::SetArgument { .. } | Effect::Retain(_) | Effect::Flush(_) = call.effect {
            return None;
        }
        let mut task = Box::<Task>::default();
        // A callback may have told the program of the end of its kernels, and this call may be a free.
        if call.caller.may_wait {
            task.reads = self.due_reads(shared);
        }
        self.plan_releases(call, intent, &mut task.to_release, shared);
        task.allocation = self.plan_allocation(call, &shared.model.objects);
        task.correction = self.keep_within_size(call, &shared.model);
        self.note_other_writers(call, intent, &shared.model.objects);
        task.launch = self.plan_launch(call, intent, shared);
        Some(task)
    }

    fn prepare(task: &mut Box<Task>, call: &mut Intercepted, driver: &Driver) {
        task.reads.run(driver);
        task.to_release.settle_before(call, driver);
        if let Some(allocation) = &task.allocation {
            allocation.lengthen(call);
        }
        if let Some(launch) = &mut task.launch {
            launch.prepare(call, driver);
        }
    }

    fn examine(task: &mut Box<Task>, call: &mut Intercepted, driver: &Driver) {
        if let Some(correction) = &task.correction {
            correction.apply(call, driver);
        }
    }

    fn record(&mut self, task: &mut Box<Task>, seen: &mut Seen, shared: &mut Shared) {
        self.report_reads(std::mem::take(&mut task.reads), shared);
        if let Some(allocation) = &task.allocation {
            self.add(allocation, seen.call, &shared.model.objects);
        }
        if let Some(launch) = task.launch.take() {
            self.record_launch(launch, seen.intent, &mut task.to_release, shared);
        }
        self.forget_gone(&mut task.to_release);
        // A `clFinish` also ends the commands that the model has forgotten, and so does not retire.
        self.may_be_idle |= matches!(seen.call.effect, Effect::Finish(_));
        if seen.call.caller.may_wait {
            task.reads = self.due_reads(shared);
        }
    }

    fn complete(task: &mut Box<Task>, _: &Intercepted, driver: &Driver) -> bool {
        task.to_release.release(driver);
        task.reads.run(driver);
        task.reads.needs_report()
    }

    fn report(&mut self, task: &mut Box<Task>, _: &mut Seen, shared: &mut Shared) {
        self.report_reads(std::mem::take(&mut task.reads), shared);
    }

    #[inline]
    fn object_changed(&mut self, change: &Change, _: &mut Outbox) {
        if let Change::Allocated { id, is_allocated: false, .. } = *change {
            self.gone.push(id);
        }
    }

    #[inline]
    fn commands_retired(&mut self, _: &[Retired], _: &CallMemory, _: &mut Shared) {
        self.may_be_idle = true;
    }

    fn phase_begins(&mut self) {
        for context in self.contexts.values_mut() {
            context.earlier_queues.extend(context.queues.drain());
        }
    }

    fn exit(&mut self, shared: &mut Shared) {
        // The driver may be unusable by now, so our references are left to it.
        let to_release = &mut ToRelease::default();
        for id in Vec::from_iter(self.contexts.keys().copied()) {
            self.close_context(id, to_release, shared);
        }
    }
}

impl Guards {
    /// Tells the tool, once, that a kernel could have overrun this memory without our noticing.
    fn list_unguarded(
        &mut self,
        id: ObjectId,
        argument: KernelArgument,
        reason: Unguarded,
        shared: &mut Shared,
    ) {
        if self.listed.insert(id, ()).is_none() {
            let created =
                shared.model.objects.get(id).map(|object| object.created).unwrap_or_default();
            let (kernel, index) = (argument.kernel.0, argument.index);
            shared.outbox.notice(&Notice::Unguarded { reason, created, kernel, index });
        }
    }
}
