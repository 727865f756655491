//! A call of the program's, with the waits and the event that a capture adds to it.

use super::reader::read_failure;
use crate::call::Intercepted;
use crate::driver::{Live, Owned, Piece};
use crate::memory::pointer_to;
use crate::process::{self, Process};
use anyhow::{Context, Result};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Command;
use ocl_loader_model::order::{CommandInfo, Role};
use ocl_loader_model::{Caller, List, Words};

/// A call on its way to the driver. Its words meet the function's contract, and so do the changes
/// that its methods make to them.
pub struct Outgoing<'a> {
    pub call: &'a mut Intercepted,
    words: Words,
    /// Added to the wait list.
    waits: Vec<Owned<cl_event>>,
}

impl<'a> Outgoing<'a> {
    /// # Safety
    /// As for [`Intercepted::forward_to_driver`].
    #[inline]
    pub unsafe fn new(call: &'a mut Intercepted, words: Words) -> Self {
        Self { call, words, waits: Vec::new() }
    }

    pub fn words(&self) -> &Words {
        &self.words
    }

    /// Has the command wait for this too.
    pub fn wait_for(&mut self, event: Live<cl_event>) {
        self.waits.extend(Owned::retain(event));
    }

    /// Calls `send` with words whose wait list has the program's events and ours.
    fn with_waits<T>(&mut self, send: impl FnOnce(&mut Intercepted, Words) -> T) -> T {
        let (mut words, mut list) = (self.words, Vec::new());
        if let Some(index) = self.call.signature().waits.filter(|_| !self.waits.is_empty()) {
            let theirs =
                List::new(Pointer(words[index]), words[index - 1]).to_vec(&self.call.memory);
            // A list that cannot be read stays as it is, for the driver to refuse.
            if theirs.len() as u64 == words[index - 1] {
                let ours = self.waits.iter().map(|event| event.live().handle().address());
                list.extend(theirs.into_iter().chain(ours).map(|event| event as usize));
                (words[index - 1], words[index]) =
                    (list.len() as u64, pointer_to(list.as_mut_ptr()).0);
            }
        }
        send(self.call, words)
    }

    pub fn send(&mut self) {
        // SAFETY: see the type.
        self.with_waits(|call, words| unsafe { call.forward_to_driver(words) })
    }

    /// Also gives a reference of ours to the command's event.
    pub fn send_for_event(&mut self) -> Option<Owned<cl_event>> {
        let (index, mut ours) = (self.call.signature().event_ret?, cl_event::NULL);
        let theirs = self.words[index];
        if theirs == 0 {
            self.words[index] = pointer_to(&raw mut ours).0;
        }
        self.send();
        self.words[index] = theirs;
        self.call.has_succeeded().then_some(())?;
        // SAFETY: the driver has just put a new reference there, which nobody has had yet.
        unsafe {
            if theirs == 0 {
                Owned::new(ours)
            } else {
                Owned::retain(Live::new(*(theirs as usize as *const cl_event)))
            }
        }
    }

    /// Enqueues a [probe](Live::enqueue_probe) that ends when this command could start.
    pub fn probe(&mut self, queue: Live<cl_command_queue>) -> Result<(Piece, Owned<cl_event>)> {
        let index = self.call.signature().waits.context("it has no wait list")?;
        // SAFETY: see the type.
        let probe = self.with_waits(|_, words| unsafe {
            queue.enqueue_probe(words[index - 1] as u32, Pointer(words[index]))
        });
        probe.map_err(read_failure)
    }

    /// The command's queue, and whether the command is *gated*: it waits, maybe through others, for
    /// a user event or a semaphore.
    pub fn queue(&self, command: &Command) -> Option<(Owned<cl_command_queue>, bool)> {
        let (id, is_gated) = process::with(|Process { state, .. }| {
            let id = state.objects.queue_of(command)?;
            let (queue, mut waits) = (state.objects.get(id)?, Vec::new());
            command.waits.for_each(&self.call.memory, |event| waits.push(state.dependency(event)));
            let (function, is_in_order) = (self.call.function, queue.details.queue()?.is_in_order);
            let info = CommandInfo {
                function,
                caller: Caller::default(),
                queue: queue.number,
                is_in_order,
                kernel: None,
            };
            let waits_for_semaphore = state
                .order
                .pending()
                .any(|(_, info)| info.function == Function::clEnqueueWaitSemaphoresKHR);
            Some((
                id,
                waits_for_semaphore
                    || state.order.is_plan_gated(&state.order.plan(info, Role::Work, &waits)),
            ))
        })??;
        Some((Owned::retain_tracked(id)?, is_gated))
    }
}
