//! Saves launches, for `capture`, `compare`, `check --deep` and `check --nan`.
//!
//! For a launch that is [selected](selection), it waits until the device could start it, [saves](saving)
//! the inputs that the [plan] lists, forwards the launch, waits again, and saves the results. So a launch
//! that crashes or hangs is on the disk by then.
//!
//! The program did not ask to wait, and the device may be waiting for the program. So each wait has a
//! time-out, and a launch that the host holds back, or that is in a command buffer, is only listed.

mod builds;
mod following;
mod launch;
mod plan;
mod saving;
mod selection;

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use builds::BuildTask;
use following::Following;
use launch::LaunchTask;
use ocl_loader_model::Effect;
use ocl_loader_model::api::Function;
use ocl_loader_model::effect::Work;
use ocl_loader_model::objects::Change;
use ocl_loader_model::order::CommandId;
use ocl_loader_model::state::Intent;
use ocl_loader_process::inside::without_cancellation;
use ocl_loader_wire::Outbox;
use ocl_loader_wire::launches::{CaptureSettings, Passed};
use saving::Saving;
use selection::Selector;
use std::sync::OnceLock;

static SETTINGS: OnceLock<CaptureSettings> = OnceLock::new();

pub fn read_settings() {
    if let Some(settings) = CaptureSettings::passed() {
        _ = SETTINGS.set(settings);
    }
}

fn settings() -> &'static CaptureSettings {
    SETTINGS.get().expect("nothing here runs unless a capture is on")
}

#[derive(Default)]
pub struct Capture {
    selector: Selector,
    following: Following,
    failed_builds: u64,
    /// The launch for which a wait has last timed out. While it is pending, other waits would too.
    stalled: Option<CommandId>,
}

pub enum Task {
    Build(Box<BuildTask>),
    Launch(Box<LaunchTask>),
    /// Any other command, which may use memory that is followed.
    Command,
}

impl Capture {
    pub fn new() -> Option<Self> {
        SETTINGS.get().map(|_| Self::default())
    }

    /// Why we must not wait for a launch, if that is so.
    fn obstacle(
        &self,
        call: &Intercepted,
        intent: &Intent,
        shared: &Shared,
    ) -> Option<&'static str> {
        let order = &shared.model.order;
        let waits_for_semaphore =
            || order.pending().any(|(_, it)| it.function == Function::clEnqueueWaitSemaphoresKHR);
        if let Effect::Record { .. } = call.effect {
            Some("it is recorded in a command buffer")
        } else if intent.may_be_held_back {
            Some("it waits for a user event")
        } else if !call.caller.may_wait {
            Some("it is enqueued in a callback")
        } else if waits_for_semaphore() {
            Some("it may wait for a semaphore")
        } else if self.stalled.is_some_and(|id| order.info(id).is_some()) {
            Some("an earlier launch was still running after --timeout")
        } else {
            None
        }
    }
}

impl Observer for Capture {
    type Task = Task;

    #[inline]
    fn needs_site(&self, call: &Intercepted, _: &Shared) -> bool {
        let may_read_back =
            matches!(call.effect.work(), Some(Work::Transfer(_) | Work::Map { .. }));
        call.effect.launch().is_some()
            || call.effect.builds()
            || (may_read_back && settings().follows_unwritten)
    }

    #[inline]
    fn plan(
        &mut self,
        call: &mut Intercepted,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<Task> {
        if let Some(build) = &intent.provisional.build {
            let task = BuildTask::new(build.clone(), call, self.failed_builds + 1, shared);
            return Some(Task::Build(Box::new(task)));
        }
        let work = call.effect.work()?;
        if let Work::Launch(launch) = work {
            if let Some(selected) = self.selector.count(call, launch, &shared.model.objects) {
                let obstacle = self.obstacle(call, intent, shared);
                return Some(Task::Launch(Box::new(LaunchTask::new(
                    selected, obstacle, call, shared,
                ))));
            }
        }
        let is_concerned =
            settings().follows_unwritten && self.following.is_concerned(work, &intent.accesses);
        if is_concerned { Some(Task::Command) } else { None }
    }

    // The program does not expect to be cancelled while we write files.
    fn prepare(task: &mut Task, call: &mut Intercepted, driver: &Driver) {
        without_cancellation(|| match task {
            Task::Build(task) => task.prepare(call, driver),
            Task::Launch(task) => task.save_inputs(call, driver),
            Task::Command => {}
        })
    }

    fn examine(task: &mut Task, call: &mut Intercepted, driver: &Driver) {
        without_cancellation(|| match task {
            Task::Build(task) => task.examine(call, driver),
            Task::Launch(task) => task.save_results(call, driver),
            Task::Command => {}
        })
    }

    fn record(&mut self, task: &mut Task, seen: &mut Seen, shared: &mut Shared) {
        match task {
            Task::Build(task) => self.failed_builds += u64::from(task.has_failed),
            Task::Launch(task) => {
                if !seen.call.has_succeeded() {
                    self.selector.uncount(&task.selected);
                }
                if task.has_timed_out {
                    self.stalled = seen.intent.id;
                }
                if task.is_suspect {
                    self.selector.count_suspect(&task.selected);
                }
            }
            Task::Command => {}
        }
        if settings().follows_unwritten && seen.call.has_succeeded() {
            let saving = if let Task::Launch(task) = task { task.saving.as_ref() } else { None };
            match saving.and_then(Saving::kept_memory) {
                Some((folder, memory)) => self.following.note_launch(folder, memory, seen, shared),
                None => self.following.note_command(seen, shared),
            }
        }
    }

    fn object_changed(&mut self, change: &Change, _: &mut Outbox) {
        if let Change::Allocated { id, is_allocated: false, .. } = change {
            self.following.forget(*id);
        }
    }

    /// The tool has examined the launches so far, and has removed their folders. A stalled launch is
    /// forgotten too, since its test may never wait for it.
    fn phase_begins(&mut self) {
        (self.selector, self.following, self.stalled) = Default::default();
    }

    /// A folder that is not kept goes only now that the tool has been told. Otherwise the next launch
    /// could get one of the same name first.
    fn complete(task: &mut Task, _: &Intercepted, _: &Driver) -> bool {
        without_cancellation(|| match task {
            Task::Build(task) => task.saving = None,
            Task::Launch(task) => task.saving = None,
            Task::Command => {}
        });
        false
    }
}
