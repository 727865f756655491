//! `trace`: records each call as it begins, so that one which never returns is known, and as it ends.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::call_record;
use crate::driver::Driver;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use ocl_loader_model::state::Intent;
use ocl_loader_process::sharing::now;

pub struct Trace;

impl Observer for Trace {
    /// The time at which the call has returned.
    type Task = u64;

    #[inline]
    fn plan(&mut self, call: &mut Intercepted, _: &Intent, shared: &mut Shared) -> Option<u64> {
        call_record::send_begin(&mut shared.outbox, &mut shared.model.objects, call, now());
        Some(0)
    }

    #[inline]
    fn examine(end: &mut u64, _: &mut Intercepted, _: &Driver) {
        *end = now();
    }

    #[inline]
    fn record(&mut self, end: &mut u64, seen: &mut Seen, shared: &mut Shared) {
        call_record::send_end(&mut shared.outbox, &mut shared.model.objects, seen.call, *end);
    }
}
