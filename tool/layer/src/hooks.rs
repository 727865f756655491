//! A function for each slot, which hands its call to the mode in force.

use crate::call::{Call, from_word, to_word};
use crate::queues::QUEUES;
use crate::session::session;
use crate::{check, process, profile, trace, vendor};
use ocl_loader_model::constants::*;
use ocl_loader_model::record::Mode;
use ocl_loader_process::inside::is_last_thread;

fn intercept(call: &mut Call) {
    // The exit may have stopped a thread while it held one of our locks.
    if is_last_thread() && (process::is_held() || QUEUES.is_held() || check::is_held()) {
        return call.forward();
    }
    match session().mode {
        Mode::Check => check::around(call),
        Mode::Trace => trace::around(call),
        mode => profile::around(call, mode == Mode::Timeline),
    }
    vendor::notice_look_up(call);
}

macro_rules! hooks {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        pub fn hook(slot: Slot) -> Option<Function> {
            $(#[allow(clippy::unused_unit)]
            unsafe extern "system" fn $name($($parameter: $type),*) -> $result {
                // SAFETY: the program's own call.
                let mut call = unsafe { Call::new(Slot::$name, &[$(to_word($parameter)),*]) };
                intercept(&mut call);
                // SAFETY: what the next layer returned, or an error code, or NULL.
                unsafe { from_word(call.result) }
            })*
            Function::new([$($name as *const c_void),*][slot as usize])
        }
    };
}

entry_points!(hooks);
