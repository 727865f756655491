//! What becomes of a guard when the program gives up its memory, or its context.
//!
//! A program may release a buffer as soon as the kernel is enqueued, as pyopencl does with every
//! intermediate result. Our reference then keeps it until its guard is read. That must neither use up
//! the device's memory nor delay a destructor callback, so otherwise the buffer is listed as unread.

#![forbid(unsafe_code)]

use super::reading::OwnQueue;
use super::{Content, Guards};
use crate::call::Intercepted;
use crate::driver::{Driver, Kept};
use crate::events;
use crate::shared::Shared;
use ocl_loader_model::api::*;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Effect, ObjectId, Objects};
use ocl_loader_wire::Unguarded;
use std::sync::Arc;

/// The released buffers that we keep take at most this, and at most a sixteenth of the device's memory.
const MOST_RELEASED_BYTES: u64 = 256 << 20;

/// What we have held, and are to give up outside the lock.
#[derive(Default)]
pub struct ToRelease {
    pub events: Vec<Kept<cl_event>>,
    pub buffers: Vec<Kept<cl_mem>>,
    pub queues: Vec<OwnQueue>,
    /// For each block that the call frees: the write of its pattern, and its readers.
    freed_blocks: Vec<(Content, Arc<()>)>,
}

impl ToRelease {
    pub(super) fn add_content(&mut self, content: Content) {
        if let Content::Enqueued(write) = content {
            self.events.push(write.event);
        }
    }

    /// To be called before the driver gets the call.
    #[inline]
    pub fn settle_before(&mut self, call: &mut Intercepted, driver: &Driver) {
        for (content, readers) in std::mem::take(&mut self.freed_blocks) {
            let is_direct = !matches!(call.effect, Effect::Enqueue(_));
            // The write is in front of a launch, so it is still pending only if that was refused, or if
            // the free is one that waits anyway.
            if let Content::Enqueued(write) = &content {
                if is_direct && call.caller.may_wait {
                    write.event.live(driver).wait();
                }
            }
            self.add_content(content);
            // Another thread's read may need the thread that runs this callback. A leak harms less.
            if Arc::strong_count(&readers) > 1 && is_direct && !call.caller.may_wait {
                call.answer(CL_SUCCESS);
                continue;
            }
            while Arc::strong_count(&readers) > 1 {
                std::thread::yield_now();
            }
        }
        self.release(driver);
    }

    #[inline]
    pub fn release(&mut self, driver: &Driver) {
        self.events.drain(..).for_each(|event| event.release(driver));
        self.buffers.drain(..).for_each(|buffer| buffer.release(driver));
        self.queues.drain(..).for_each(|queue| queue.release(driver));
    }
}

impl Guards {
    #[inline]
    pub(super) fn plan_releases(
        &mut self,
        call: &Intercepted,
        intent: &Intent,
        to_release: &mut ToRelease,
        shared: &mut Shared,
    ) {
        for id in intent.provisional.released() {
            let objects = &shared.model.objects;
            match objects.get(id).filter(|object| !object.is_referenced()).map(|it| it.handle.kind)
            {
                Some(Kind::Mem) => self.release_buffer(id, to_release, shared),
                Some(Kind::Svm | Kind::Usm) => {
                    self.give_up_reading(id, to_release, shared);
                    if let Some(guard) = self.guards.remove(&id) {
                        // A kernel may still get it, if the free waits for a user event.
                        self.reasons.insert(id, Unguarded::NotRead);
                        self.contexts
                            .entry(guard.context)
                            .and_modify(|it| _ = it.unlisted_blocks.remove(&id));
                        to_release.freed_blocks.push((guard.content, guard.readers));
                    }
                }
                _ => {}
            }
            // A context lasts until the program has released both it and all that it has made in it.
            let objects = &shared.model.objects;
            let is_gone = |context: &ObjectId| !objects.is_held(*context);
            if let Some(context) = objects.context_of(id).filter(is_gone) {
                self.close_context(context, to_release, shared);
            }
        }
        // A released buffer can still get a destructor callback, while a sub-buffer holds it.
        if let Effect::SetDestructorCallback = call.effect {
            let id = call.first::<cl_mem>().and_then(|buffer| shared.model.objects.find(buffer));
            if let Some(id) = id.filter(|id| self.guards.get(id).is_some_and(|it| it.is_kept_alive))
            {
                self.give_up_reading(id, to_release, shared);
                self.after_last_read(id, &shared.model.objects);
            }
        }
        self.forget_gone(to_release);
        // Our queue would show in the counts of its context and its device.
        if events::asks_for_reference_count(call) {
            for context in
                self.contexts.values_mut().filter(|it| it.queues.is_empty() && it.unread.is_empty())
            {
                to_release.queues.push(std::mem::take(&mut context.own_queue));
            }
        }
    }

    fn release_buffer(&mut self, id: ObjectId, to_release: &mut ToRelease, shared: &mut Shared) {
        let objects = &shared.model.objects;
        let Some(guard) = self.guards.get_mut(&id).filter(|guard| !guard.suspects.is_empty())
        else {
            return;
        };
        let Some(context) = self.contexts.get_mut(&guard.context) else { return };
        let device = objects.limits_of(id).and_then(|limits| limits.devices.first());
        let room = device.map_or(0, |device| MOST_RELEASED_BYTES.min(device.global_memory / 16));
        let has_destructor = objects.memory(id).is_some_and(|memory| memory.has_destructor);
        if has_destructor || context.released_bytes + guard.size > room {
            self.give_up_reading(id, to_release, shared);
        } else if !guard.is_kept_alive {
            (guard.is_kept_alive, context.released_bytes) =
                (true, context.released_bytes + guard.size);
        }
    }

    /// Lists a guard that has suspects as not read, and lets go of its buffer.
    fn give_up_reading(&mut self, id: ObjectId, to_release: &mut ToRelease, shared: &mut Shared) {
        let Some(guard) = self.guards.get_mut(&id) else { return };
        to_release.buffers.extend(guard.buffer.take());
        if let Some(suspect) = std::mem::take(&mut guard.suspects).first() {
            guard.has_other_kernels = true;
            // It is most likely among the last, and a program may have many.
            if let Some(context) = self.contexts.get_mut(&guard.context) {
                if let Some(index) = context.unread.iter().rposition(|unread| *unread == id) {
                    context.unread.remove(index);
                }
            }
            self.list_unguarded(id, suspect.argument, Unguarded::NotRead, shared);
        }
    }

    /// For a guard whose suspects have been taken.
    pub(super) fn after_last_read(&mut self, id: ObjectId, objects: &Objects) {
        let Some(guard) = self.guards.get_mut(&id) else { return };
        if std::mem::take(&mut guard.is_kept_alive) {
            self.contexts.entry(guard.context).and_modify(|it| it.released_bytes -= guard.size);
        }
        if !objects.is_held(id) {
            self.gone.push(id);
        }
    }

    /// Drops the guards of the buffers that nothing holds any more, unless they are yet to be read.
    #[inline]
    pub(super) fn forget_gone(&mut self, to_release: &mut ToRelease) {
        while let Some(id) = self.gone.pop() {
            if self.guards.get(&id).is_some_and(|guard| guard.suspects.is_empty()) {
                if let Some(guard) = self.guards.remove(&id) {
                    to_release.add_content(guard.content);
                }
            }
        }
    }

    pub(super) fn close_context(
        &mut self,
        id: ObjectId,
        to_release: &mut ToRelease,
        shared: &mut Shared,
    ) {
        let Some(context) = self.contexts.remove(&id) else { return };
        for memory in context.unread {
            self.give_up_reading(memory, to_release, shared);
            self.gone.push(memory);
        }
        to_release.queues.push(context.own_queue);
    }
}
