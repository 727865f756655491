//! The one way of a call through the layer, and the only user of the lock. [`run`] has the steps.
//!
//! | Step | Lock | What happens | Methods of [`Observer`](crate::observer::Observer) |
//! | --- | --- | --- | --- |
//! | Validate | held | Under `check`, a call with a released object fails here. The model sees any other, and each observer decides what to do | `needs_site`, `plan` |
//! | Prepare | free | The observers change its arguments, and enqueue what must come first | `prepare` |
//! | Forward | free | The driver gets the call, and is then asked about the objects that it has created | `examine` |
//! | Record | held | The model sees the answer, and the observers send their records | `record` |
//! | Complete | free | Events are polled, and guards are read. The lock is taken again if there is a finding | `complete`, `report` |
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
use crate::sites::UnknownStack;
use callbacks::Wrapped;
use facts::Detail;
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Caller, Effect};
use process::Process;
use validation::PossibleMisuses;

/// What the pipeline keeps of one call between its steps.
#[derive(Default)]
struct CallState {
    intent: Intent,
    tasks: Tasks,
    detail: Detail,
    /// Set if what looked like a released object has turned out to be a number, or was not certain.
    is_misuse_ruled_out: bool,
    is_poll_due: bool,
    /// The event that the call gives a callback, if we were polling it. We must not poll it any
    /// more.
    event_with_callback: Option<Watched>,
    wrapped_callback: Option<Wrapped>,
}

/// Why validation has to leave the lock, and then start again.
enum Retry {
    /// The call comes from a new place in the program, and its stack must be unwound.
    NewSite(UnknownStack),
    /// The call may have a released object, and only the driver can tell for sure.
    PossibleMisuses(PossibleMisuses),
    /// The call gives an event a callback, and another thread may be asking for that event's status.
    PollUnderWay,
}

#[inline]
fn run(call: &mut Intercepted, driver: &mut Driver) {
    let state = &mut CallState::default();
    loop {
        match lock::with(driver, |process| process.validate(call, state)) {
            // The lock is stuck, or the tool is out of reach.
            None => return call.forward(driver),
            Some(Ok(())) => break,
            Some(Err(Retry::NewSite(stack))) => learn_site(call, stack, driver),
            Some(Err(Retry::PollUnderWay)) => std::thread::yield_now(),
            Some(Err(Retry::PossibleMisuses(misuses))) => {
                if validation::fail_if_certain(call, misuses, driver) {
                    return;
                }
                state.is_misuse_ruled_out = true;
            }
        }
    }
    prepare(call, state, driver);
    let facts = forward(call, state, driver);
    if lock::with(driver, |process| process.record(call, state, &facts)).is_some() {
        complete(call, state, &facts, driver);
    }
}

impl Process {
    #[inline]
    fn validate(&mut self, call: &mut Intercepted, state: &mut CallState) -> Result<(), Retry> {
        if self.shared.outbox.is_in_new_phase() {
            self.begin_phase();
        }
        if call.site.is_none() && self.observers.need_site(call, &self.shared) {
            call.site = Some(self.recognise_site(call).map_err(Retry::NewSite)?);
        }
        if !self.shared.model.ignores_commands {
            validation::note_subject(call, &self.shared.model.objects);
        }
        if self.stops_misuse && !state.is_misuse_ruled_out {
            let misuses = self.shared.model.objects.misuses(call, &call.effect, &call.memory);
            if !misuses.is_empty() {
                let misuses = PossibleMisuses::new(misuses, call, &self.shared);
                return Err(Retry::PossibleMisuses(misuses));
            }
        }
        if let Effect::SetEventCallback { event, .. } = call.effect {
            // A nested call must not wait: the poll may be further up this thread's own stack.
            if self.shared.events.is_being_polled() && !call.caller.is_nested {
                return Err(Retry::PollUnderWay);
            }
            state.event_with_callback = self.shared.events.take(event);
        }
        self.observers.amend(call, &mut self.shared);

        let model = &mut self.shared.model;
        state.detail = Detail::needed(call, model);
        state.wrapped_callback = callbacks::wrap(call, model);
        state.intent.caller =
            Caller { thread: call.caller.thread, site: call.site.unwrap_or_default() };
        model.before(call, &call.effect, &call.memory, &mut state.intent);
        self.notify_observers(&call.memory);
        self.observers.plan(&mut state.tasks, call, &state.intent, &mut self.shared);
        state.is_poll_due = self.shared.events.is_poll_due_before(call);
        Ok(())
    }

    #[inline]
    fn record(&mut self, call: &mut Intercepted, state: &mut CallState, facts: &[Fact]) {
        let (model, intent) = (&mut self.shared.model, &mut state.intent);
        model.objects.has_unseen_functions = extensions::has_unseen_functions();
        model.after(call, &call.effect, &call.memory, intent, facts);
        if let Some(wrapped) = state.wrapped_callback.take() {
            wrapped.drop_if_refused(call, model);
        }
        self.notify_observers(&call.memory);
        self.observers.record(
            &mut state.tasks,
            &mut Seen { call, intent, facts },
            &mut self.shared,
        );
        self.send_notices(call);
        polling::hide_our_reference(call, &self.shared.events);
        state.is_poll_due = self.shared.events.is_poll_due_after(call);
    }
}

#[inline]
fn prepare(call: &mut Intercepted, state: &mut CallState, driver: &mut Driver) {
    if let Some(watched) = state.event_with_callback.take() {
        polling::hand_to_callback(watched, driver);
    }
    if state.is_poll_due {
        polling::poll(driver, events::asks_for_reference_count(call));
    }
    state.tasks.prepare(call, driver);
    // The driver may crash in this call. If a capture has saved it, the tool must know that by then.
    if !call.notices.is_empty() {
        lock::with(driver, |process| process.send_notices(call));
    }
}

#[inline]
fn forward(call: &mut Intercepted, state: &mut CallState, driver: &Driver) -> Vec<Fact> {
    call.forward(driver);
    state.tasks.examine(call, driver);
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
        _ => exit::register_handlers(call, state.detail),
    }
    facts::gather(call, state.detail, driver)
}

#[inline]
fn complete(call: &mut Intercepted, state: &mut CallState, facts: &[Fact], driver: &mut Driver) {
    if state.is_poll_due {
        polling::poll(driver, false);
    }
    if state.tasks.complete(call, driver) {
        find_site(call, driver);
        let seen = &mut Seen { call, intent: &state.intent, facts };
        lock::with(driver, |it| it.observers.report(&mut state.tasks, seen, &mut it.shared));
    }
}

/// Most calls go without a site, since finding one takes time. This finds it for a call with a
/// finding.
#[cold]
fn find_site(call: &mut Intercepted, driver: &mut Driver) {
    if call.site.is_none() {
        match lock::with(driver, |process| process.recognise_site(call)) {
            Some(Ok(site)) => call.site = Some(site),
            Some(Err(stack)) => learn_site(call, stack, driver),
            None => {}
        }
    }
}

#[cold]
fn learn_site(call: &mut Intercepted, stack: UnknownStack, driver: &mut Driver) {
    let unwound = stack.unwind();
    call.site = lock::with(driver, |process| process.sites.remember(&unwound)).flatten();
    if call.site.is_none() {
        let frames = unwound.describe();
        call.site = lock::with(driver, |it| it.sites.add(&unwound, frames, &mut it.shared.outbox));
    }
}
