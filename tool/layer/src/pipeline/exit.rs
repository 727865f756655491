//! What the layer does when the program exits.

use super::facts::Detail;
use super::{lock, polling};
use crate::call::Intercepted;
use crate::driver::{self, Driver};
use ocl_loader_model::Effect;
use ocl_loader_model::effect::Creation;
use ocl_loader_wire::Notice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Our exit handlers must run while the driver still works, and `atexit` runs the newest first. So
/// we register them just after the calls in which a driver may have registered its own.
#[inline]
pub fn register_handlers(call: &Intercepted, detail: Detail) {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    match call.effect {
        Effect::Create(Creation::Queue { .. }) if !IS_REGISTERED.swap(true, Relaxed) => {
            crate::exit::register(at_exit)
        }
        Effect::Build { .. } if detail == Detail::All => driver::end_private_builds_at_exit(),
        _ => {}
    }
}

extern "C" fn at_exit() {
    if !lock::is_started() {
        return;
    }
    // SAFETY: the C library has called us.
    let driver = &mut unsafe { Driver::new() };
    if crate::exit::can_call_driver() {
        let reads = lock::with(driver, |it| Some(it.observers.guards()?.due_reads(&it.shared)));
        if let Some(mut reads) = reads.flatten() {
            reads.run(driver);
            lock::with(driver, |it| {
                if let Some(guards) = it.observers.guards() {
                    guards.report_reads(reads, &mut it.shared);
                }
            });
        }
        polling::poll(driver, true);
    }
    lock::with(driver, |process| {
        process.observers.exit(&mut process.shared);
        process.shared.outbox.notice(&Notice::Exiting);
    });
}
