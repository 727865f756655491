//! The one way of a call through the layer, and the only user of the lock.
//!
//! | Step | Lock | What happens |
//! | --- | --- | --- |
//! | Validate | held | A call with a released object is stopped. The model sees any other, and the observers plan |
//! | Prepare | free | The observers change its arguments, and enqueue what must come first |
//! | Forward | free | The driver gets the call. The observers examine its answer, and new objects are asked about |
//! | Record | held | The model sees the answer, and the observers send their records |
//! | Complete | free | Events are polled, and guards are read. Any finding is reported under the lock |
//!
//! Besides the [hooks], there are two more ways in: [callbacks] from the driver, and the [exit].

mod callbacks;
mod exit;
mod extensions;
mod facts;
pub mod hooks;
mod lock;
mod polling;
mod process;
mod validation;

pub use lock::{note_gap, start};

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::{self, Watched};
use crate::observer::Seen;
use crate::observers::Tasks;
use crate::sites::Unknown;
use callbacks::Wrapped;
use facts::Detail;
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Caller, Effect};
use process::Process;

/// What the pipeline keeps of one call between its steps.
#[derive(Default)]
struct Progress {
    intent: Intent,
    tasks: Tasks,
    detail: Detail,
    /// Set once the released objects in the call have turned out to be none.
    is_cleared: bool,
    is_poll_due: bool,
    /// The watched event that the call gives a callback.
    event_with_callback: Option<Watched>,
    wrapped_callback: Option<Wrapped>,
}

/// What must be settled outside the lock before a call can be validated.
enum Unsettled {
    Site(Unknown),
    Misuses(validation::Suspicion),
    /// The call gives an event a callback, and another thread may be asking for that event's status.
    Poll,
}

#[inline]
fn run(call: &mut Intercepted, driver: &mut Driver) {
    let progress = &mut Progress::default();
    loop {
        match lock::with(driver, |process| process.validate(call, progress)) {
            // The layer has given up.
            None => return call.forward(driver),
            Some(Ok(())) => break,
            Some(Err(Unsettled::Site(unknown))) => learn_site(call, unknown, driver),
            Some(Err(Unsettled::Poll)) => std::thread::yield_now(),
            Some(Err(Unsettled::Misuses(suspicion))) => {
                if validation::stop(call, suspicion, driver) {
                    return;
                }
                progress.is_cleared = true;
            }
        }
    }
    prepare(call, progress, driver);
    let facts = forward(call, progress, driver);
    if lock::with(driver, |process| process.record(call, progress, &facts)).is_some() {
        complete(call, progress, &facts, driver);
    }
}

impl Process {
    #[inline]
    fn validate(
        &mut self,
        call: &mut Intercepted,
        progress: &mut Progress,
    ) -> Result<(), Unsettled> {
        if call.site.is_none() && self.observers.need_site(call, &self.shared) {
            call.site = Some(self.recognise_site(call).map_err(Unsettled::Site)?);
        }
        if !self.shared.model.ignores_commands {
            validation::note_subject(call, &self.shared.model.objects);
        }
        if self.stops_misuse && !progress.is_cleared {
            let misuses = self.shared.model.objects.misuses(call, &call.effect, &call.memory);
            if !misuses.is_empty() {
                return Err(Unsettled::Misuses(validation::Suspicion::new(
                    misuses,
                    call,
                    &self.shared,
                )));
            }
        }
        if let Effect::SetEventCallback { event, .. } = call.effect {
            // Inside another call, that poll may be this thread's own.
            if self.shared.events.is_being_polled() && !call.caller.is_nested {
                return Err(Unsettled::Poll);
            }
            progress.event_with_callback = self.shared.events.take(event);
        }
        self.observers.amend(call, &mut self.shared);

        let model = &mut self.shared.model;
        progress.detail = Detail::needed(call, model);
        progress.wrapped_callback = callbacks::wrap(call, model);
        progress.intent.caller =
            Caller { thread: call.caller.thread, site: call.site.unwrap_or_default() };
        model.before(call, &call.effect, &call.memory, &mut progress.intent);
        self.publish(&call.memory);
        self.observers.plan(&mut progress.tasks, call, &progress.intent, &mut self.shared);
        progress.is_poll_due = self.shared.events.is_poll_due_before(call);
        Ok(())
    }

    #[inline]
    fn record(&mut self, call: &mut Intercepted, progress: &mut Progress, facts: &[Fact]) {
        let (model, intent) = (&mut self.shared.model, &mut progress.intent);
        model.objects.has_unseen_functions = extensions::has_unseen_functions();
        model.after(call, &call.effect, &call.memory, intent, facts);
        if let Some(wrapped) = progress.wrapped_callback.take() {
            wrapped.drop_if_refused(call, model);
        }
        self.publish(&call.memory);
        self.observers.record(
            &mut progress.tasks,
            &mut Seen { call, intent, facts },
            &mut self.shared,
        );
        self.send_notices(call);
        polling::hide_our_reference(call, &self.shared.events);
        progress.is_poll_due = self.shared.events.is_poll_due_after(call);
    }
}

#[inline]
fn prepare(call: &mut Intercepted, progress: &mut Progress, driver: &mut Driver) {
    if let Some(watched) = progress.event_with_callback.take() {
        polling::hand_to_callback(watched, driver);
    }
    if progress.is_poll_due {
        polling::poll(driver, events::asks_for_reference_count(call));
    }
    progress.tasks.prepare(call, driver);
    // The driver may crash in this call, and the tool must have heard of a saved launch by then.
    if !call.notices.is_empty() {
        lock::with(driver, |process| process.send_notices(call));
    }
}

#[inline]
fn forward(call: &mut Intercepted, progress: &mut Progress, driver: &Driver) -> Vec<Fact> {
    call.forward(driver);
    progress.tasks.examine(call, driver);
    match call.effect {
        Effect::SetArgument { value: ArgumentSource::Bytes { value, .. }, .. }
            if call.is_accepted() =>
        {
            // SAFETY: the driver has just read the value.
            unsafe { call.memory.trust(value) }
        }
        Effect::LookUp { platform, name } => {
            extensions::after_look_up(call, platform, name, driver)
        }
        _ => exit::register_handlers(call, progress.detail),
    }
    facts::gather(call, progress.detail, driver)
}

#[inline]
fn complete(call: &mut Intercepted, progress: &mut Progress, facts: &[Fact], driver: &mut Driver) {
    if progress.is_poll_due {
        polling::poll(driver, false);
    }
    if progress.tasks.complete(call, driver) {
        find_site(call, driver);
        let seen = &mut Seen { call, intent: &progress.intent, facts };
        lock::with(driver, |it| it.observers.report(&mut progress.tasks, seen, &mut it.shared));
    }
}

/// For a call whose site is needed after all, for a finding.
#[cold]
fn find_site(call: &mut Intercepted, driver: &mut Driver) {
    if call.site.is_none() {
        match lock::with(driver, |process| process.recognise_site(call)) {
            Some(Err(unknown)) => learn_site(call, unknown, driver),
            site => call.site = site.and_then(Result::ok),
        }
    }
}

#[cold]
fn learn_site(call: &mut Intercepted, unknown: Unknown, driver: &mut Driver) {
    let unwound = unknown.unwind();
    call.site = lock::with(driver, |process| process.sites.remember(&unwound)).flatten();
    if call.site.is_none() {
        let frames = unwound.describe();
        call.site = lock::with(driver, |it| it.sites.add(&unwound, frames, &mut it.shared.outbox));
    }
}
