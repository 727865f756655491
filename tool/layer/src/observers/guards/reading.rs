//! Reads the guards once the program has learnt that its kernels have ended.

use super::launches::locate;
use super::pattern::{GUARD_SIZE, Pattern};
use super::{Content, Guards};
use crate::driver::{Driver, Kept, Live};
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::program::Build;
use ocl_loader_model::{Answer, ObjectId};
use ocl_loader_rules::overruns::{self, Damage, Suspect};
use ocl_loader_wire::Unguarded;
use std::sync::{Arc, OnceLock};

/// Our queue in one context. It is made when it is first needed, and goes with the last clone of this.
#[derive(Clone, Default)]
pub struct OwnQueue(Arc<OnceLock<Kept<cl_command_queue>>>);

impl OwnQueue {
    pub fn open_beside(&self, queue: Live<cl_command_queue>, driver: &Driver) {
        if self.0.get().is_none() {
            // Another thread may be quicker.
            if let Some(Err(surplus)) = queue.sibling().map(|new| self.0.set(new.keep())) {
                surplus.release(driver);
            }
        }
    }

    pub fn release(self, driver: &Driver) {
        if let Some(queue) = Arc::into_inner(self.0).and_then(OnceLock::into_inner) {
            queue.release(driver);
        }
    }
}

/// The guards that one call reads.
#[derive(Default)]
pub struct Reads(Vec<Read>);

struct Read {
    id: ObjectId,
    handle: AnyHandle,
    size: u64,
    pattern: Pattern,
    /// All of a finding but how far the damage goes.
    damage: Damage,
    /// The builds whose kernels' parameters a finding would need.
    builds: Vec<Arc<Build>>,
    /// `None` once the read is done.
    held: Option<HeldObjects>,
    has_failed: bool,
}

/// What a read holds until it is done.
struct HeldObjects {
    queue: OwnQueue,
    buffer: Option<Kept<cl_mem>>,
    /// The write of the pattern, unless that is known to have succeeded.
    write: Option<Kept<cl_event>>,
    _reader: Arc<()>,
}

impl Guards {
    /// Takes the guards that have suspects, in the contexts where no kernel is running any more.
    #[inline]
    pub fn due_reads(&mut self, shared: &Shared) -> Reads {
        if std::mem::take(&mut self.may_be_idle) {
            self.take_reads(shared)
        } else {
            Reads::default()
        }
    }

    fn take_reads(&mut self, shared: &Shared) -> Reads {
        let (model, mut due) = (&shared.model, Vec::new());
        for context in self.contexts.values_mut() {
            let is_busy = |queue: &u64| model.order.has_launch_in(*queue) != Answer::No;
            context.queues.retain(is_busy);
            context.earlier_queues.retain(is_busy);
            if context.queues.is_empty() {
                // Our read could end up behind a transfer of the same memory that the host holds back.
                let is_held_back = |id: &ObjectId| {
                    let history = model.history(Some(*id));
                    history.is_some_and(|it| {
                        it.newest(&model.order).any(|it| model.order.may_be_held_back(it.id))
                    })
                };
                let may_be_running =
                    |it: &Suspect| context.earlier_queues.contains(&it.command.queue);
                let is_in_use = |id: &ObjectId| {
                    let guard = self.guards.get(id);
                    is_held_back(id)
                        || guard.is_some_and(|it| it.suspects.iter().any(may_be_running))
                };
                let (in_use, idle): (Vec<_>, Vec<_>) =
                    context.unread.drain(..).partition(is_in_use);
                context.unread = in_use;
                due.extend(idle);
            }
        }
        Reads(due.into_iter().filter_map(|id| self.take_read(id, shared)).collect())
    }

    fn take_read(&mut self, id: ObjectId, shared: &Shared) -> Option<Read> {
        let (guard, objects) = (self.guards.get_mut(&id)?, &shared.model.objects);
        let context = self.contexts.get_mut(&guard.context)?;
        let suspects = std::mem::take(&mut guard.suspects);
        if suspects.is_empty() {
            return None;
        }
        let mut other_writers = Vec::new();
        if guard.has_other_kernels || (guard.handle.kind.is_block() && context.has_indirect_kernel)
        {
            other_writers.push("another kernel that can reach this memory");
        }
        if objects.has_unseen_functions {
            other_writers.push("a command that is not seen");
        }
        if guard.is_open_to_host {
            other_writers.push("the host");
        }
        let (write, has_pattern) = match std::mem::replace(&mut guard.content, Content::Written) {
            Content::Enqueued(write) => (Some(write.event), true),
            Content::Written => (None, true),
            lacking => {
                guard.content = lacking;
                (None, false)
            }
        };
        let (queue, buffer) = (context.own_queue.clone(), guard.buffer.take());
        let read = Read {
            id,
            handle: guard.handle,
            size: guard.size,
            pattern: guard.pattern,
            builds: suspects
                .iter()
                .filter_map(|it| shared.build_lacking_parameters(it.argument))
                .collect(),
            damage: Damage {
                kind: guard.handle.kind,
                created: guard.created,
                extent: 0,
                guard_size: GUARD_SIZE,
                suspects,
                other_writers,
            },
            held: Some(HeldObjects { queue, buffer, write, _reader: guard.readers.clone() }),
            has_failed: !has_pattern,
        };
        self.after_last_read(id, objects);
        Some(read)
    }

    pub fn report_reads(&mut self, reads: Reads, shared: &mut Shared) {
        for mut read in reads.0.into_iter().filter(Read::needs_report) {
            if let Some(guard) = self.guards.get_mut(&read.id) {
                // Another thread may have launched a kernel on this memory while we were reading.
                read.damage.suspects.extend(&guard.suspects);
                if let Content::Written = guard.content {
                    guard.content = Content::Missing;
                }
            }
            if read.has_failed {
                self.list_unguarded(
                    read.id,
                    read.damage.suspects[0].argument,
                    Unguarded::Refused,
                    shared,
                );
            } else if let Some(finding) = overruns::finding(&shared.model.objects, read.damage) {
                shared.report(finding, None);
            }
        }
    }
}

impl Reads {
    #[inline]
    pub fn run(&mut self, driver: &Driver) {
        let room = &mut Vec::new();
        for read in &mut self.0 {
            let Some(held) = read.held.take() else { continue };
            read.has_failed = read.has_failed || read.run(&held, room, driver).is_none();
            held.write.into_iter().for_each(|event| event.release(driver));
            held.buffer.into_iter().for_each(|buffer| buffer.release(driver));
            held.queue.release(driver);
        }
    }

    #[inline]
    pub fn needs_report(&self) -> bool {
        self.0.iter().any(Read::needs_report)
    }
}

impl Read {
    fn needs_report(&self) -> bool {
        self.has_failed || self.damage.extent > 0
    }

    /// `None` if the guard cannot be read, or may never have got its pattern.
    fn run(&mut self, held: &HeldObjects, room: &mut Vec<u8>, driver: &Driver) -> Option<()> {
        let queue = held.queue.0.get()?.live(driver);
        if let Some(write) = held.write.as_ref().map(|write| write.live(driver)) {
            // rusticl can call the write running, although the kernel behind it has ended.
            write.wait();
            if write.status() != Some(CL_SUCCESS) {
                return None;
            }
        }
        // SAFETY: we have a reference to a buffer, and the free of a block waits for its readers.
        let guard = unsafe { locate(self.handle, self.size, queue) }?;
        if let Some(extent) = self.pattern.extent_of_damage(queue.read(&guard, room).ok()?) {
            self.damage.extent = extent;
            let context = queue.context()?;
            self.builds.iter().for_each(|build| context.learn_parameters(build));
        }
        Some(())
    }
}
