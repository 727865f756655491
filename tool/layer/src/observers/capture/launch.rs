//! The saving of one launch: its inputs before the driver gets it, and its results afterwards.

use super::plan::{Plan, Snapshot};
use super::saving::{Saving, Subject};
use super::selection::Selected;
use super::settings;
use crate::call::Intercepted;
use crate::driver::{Driver, Kept, Live, Unowned};
use crate::shared::Shared;
use anyhow::{Context, Error, Result, anyhow, bail};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;

pub struct LaunchTask {
    pub selected: Selected,
    subject: Subject,
    /// `None` once it is used.
    snapshot: Option<Snapshot>,
    /// The queues of the commands in its wait list. The program may have meant to flush them later.
    awaited_queues: Vec<Unowned<cl_command_queue>>,
    own_queue: Option<Kept<cl_command_queue>>,
    pub saving: Option<Saving>,
    /// Why it is not saved. That is told only if the driver accepts it.
    failure: Option<Error>,
    pub has_timed_out: bool,
    /// Whether it may have made a NaN or an infinity.
    pub is_suspect: bool,
}

impl LaunchTask {
    pub fn new(
        selected: Selected,
        obstacle: Option<&'static str>,
        call: &Intercepted,
        shared: &Shared,
    ) -> Self {
        let (objects, mut awaited_queues) = (&shared.model.objects, Vec::new());
        if let Effect::Enqueue(command) = &call.effect {
            command.waits.for_each(&call.memory, |event| {
                let event =
                    objects.find_held(cl_event::from_address(event)).and_then(|id| objects.get(id));
                let queue = event.and_then(|event| objects.get(event.details.event()?.queue?));
                if let Some(queue) = queue.filter(|queue| queue.is_referenced()) {
                    // SAFETY: the program holds it, and its command's event until the call returns.
                    awaited_queues.push(unsafe {
                        Unowned::new(cl_command_queue::from_address(queue.handle.address))
                    });
                }
            });
        }
        let Selected { name, number, is_kept, kernel, .. } = &selected;
        Self {
            subject: Subject::new(Some(name.clone()), *number, *is_kept, call, shared),
            snapshot: if obstacle.is_none() { Snapshot::of(*kernel, &shared.model) } else { None },
            failure: obstacle.map(Error::msg),
            selected,
            awaited_queues,
            own_queue: None,
            saving: None,
            has_timed_out: false,
            is_suspect: false,
        }
    }

    pub fn save_inputs(&mut self, call: &mut Intercepted, driver: &Driver) {
        if self.failure.is_none() {
            self.failure = self.try_to_save_inputs(call, driver).err();
            call.ask_for_event();
        }
    }

    fn try_to_save_inputs(&mut self, call: &mut Intercepted, driver: &Driver) -> Result<()> {
        let Effect::Enqueue(command) = call.effect else { bail!("it is not enqueued") };
        let queue = call.live::<cl_command_queue>(driver).context("its queue is not known")?;
        let snapshot = self.snapshot.take().context("its program was not seen being built")?;
        let plan = Plan::of_launch(snapshot, call, queue, driver)?;

        self.awaited_queues.iter().for_each(|queue| queue.live(driver).flush());
        // SAFETY: the program's own wait list.
        let probe = unsafe { queue.enqueue_probe(command.waits) };
        let probe = probe.map_err(|error| anyhow!("the driver refuses its wait list: {error}"))?;
        match self.wait_for(probe.live(), queue) {
            Some(Ok(())) => {}
            Some(Err(error)) => bail!("a command before it has failed: {error}"),
            None => bail!("the commands before it were still running after --timeout"),
        }
        let own_queue = queue.sibling().context("the driver gives no second queue")?;
        let saving = self.saving.insert(Saving::begin(&self.subject, plan, call)?);
        saving.save_inputs(own_queue.live())?;
        self.own_queue = Some(own_queue.keep());
        Ok(())
    }

    /// `None` after a time-out.
    fn wait_for(
        &mut self,
        event: Live<cl_event>,
        queue: Live<cl_command_queue>,
    ) -> Option<Result<(), ErrorCode>> {
        queue.flush();
        let outcome = event.outcome_within(settings().patience);
        self.has_timed_out |= outcome.is_none();
        outcome
    }

    pub fn save_results(&mut self, call: &mut Intercepted, driver: &Driver) {
        if let Some(own_queue) = self.own_queue.take() {
            if call.has_succeeded() {
                self.failure = self.try_to_save_results(own_queue.live(driver), call, driver).err();
            }
            own_queue.release(driver);
        }
        if let Some(saving) = &self.saving {
            saving.withdraw_unless_kept(call);
        }
        if let (Some(error), true) = (self.failure.take(), call.has_succeeded()) {
            self.subject.tell_not_saved(&error, call);
        }
    }

    fn try_to_save_results(
        &mut self,
        own_queue: Live<cl_command_queue>,
        call: &mut Intercepted,
        driver: &Driver,
    ) -> Result<()> {
        // A launch that fails or hangs is worth keeping, with no results.
        let mut has_results = false;
        if let (Some(queue), Some(event), true) =
            (call.live(driver), call.own_event(driver), settings().needs_results())
        {
            has_results = matches!(self.wait_for(event, queue), Some(Ok(())));
        }
        let Some(saving) = &mut self.saving else { return Ok(()) };
        if has_results {
            saving.save_results(own_queue)?;
        }
        saving.keep_if_wanted();
        if settings().finds_nan {
            self.is_suspect = saving.search_for_nan(self.selected.may_keep_suspect, call)?;
            saving.keep_if_wanted();
        }
        Ok(())
    }
}
