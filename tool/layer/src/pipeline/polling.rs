//! Finds out which of the [watched events](crate::events) have ended, and tells the observers.

use super::lock;
use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::{Ended, Events, Ticket, Timing, Watched};
use ocl_loader_model::api::*;

/// Without `is_thorough`, it may leave some events of an out-of-order queue for a later poll.
#[inline(never)]
pub fn poll(driver: &mut Driver, is_thorough: bool) {
    let Some(mut poll) = lock::with(driver, |process| process.shared.events.begin_poll()) else {
        return;
    };
    poll.ask(driver, is_thorough);
    lock::with(driver, |process| {
        process.shared.events.end_poll(&mut poll);
        for ended in &poll.ended {
            process.observers.command_ended(ended, &mut process.shared);
        }
    });
    // A release may run the program's callbacks, so it must come after the end of the poll.
    poll.finished.into_iter().for_each(|watched| watched.release(driver));
    poll.for_callbacks.into_iter().for_each(|watched| hand_to_callback(watched, driver));
}

/// Lets go of an event, and has the driver tell us of its end.
pub fn hand_to_callback(Watched { event, ticket, timing }: Watched, driver: &Driver) {
    unsafe extern "system" fn on_end(event: cl_event, status: cl_int, data: *mut c_void) {
        let errno = errno::errno();
        // SAFETY: the driver has called us, once, with the box that was made for this. It keeps an
        // event until its callbacks have returned.
        unsafe {
            let (driver, (ticket, timing)) =
                (&mut Driver::new(), *Box::from_raw(data.cast::<(Ticket, Option<Timing>)>()));
            let mut ended = Ended { ticket, status, ..Ended::default() };
            if let Some(timing) = timing {
                timing.read(driver.assume_live(event), driver, &mut ended);
                timing.release(driver);
            }
            lock::with(driver, |it| it.observers.command_ended(&ended, &mut it.shared));
        }
        errno::set_errno(errno);
    }
    let data = Box::into_raw(Box::new((ticket, timing)));
    // SAFETY: the function takes that box, and never runs if the driver refuses it.
    unsafe {
        if !event.live(driver).call_at_end(Some(on_end), data.cast()) {
            drop(Box::from_raw(data));
        }
    }
    event.release(driver);
}

/// Takes our reference out of the answer to `CL_EVENT_REFERENCE_COUNT`. Other calls stay as they
/// are.
#[inline]
pub fn hide_our_reference(call: &mut Intercepted, events: &Events) {
    if call.function != Function::clGetEventInfo {
        return;
    }
    if let Args::clGetEventInfo { event, query: CL_EVENT_REFERENCE_COUNT, .. } = call.args() {
        if events.holds(event) {
            call.change_answer(|count: u32| count.saturating_sub(1));
        }
    }
}
