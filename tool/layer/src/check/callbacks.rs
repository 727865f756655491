//! Stands between the driver and the program's callbacks for events.
//!
//! In such a callback the program learns that a command has ended, and may use an event that it has
//! released.

use crate::call::{Intercepted, from_word};
use crate::memory::{CallMemory, pointer_to};
use crate::process;
use crate::thread::THREAD;
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::order::Dependency;

#[derive(Clone, Copy)]
struct Callback {
    notify: Pointer,
    user_data: Pointer,
    event: ObjectId,
    /// What has ended when it runs. `None` for a callback for an earlier state.
    ended: Option<Dependency>,
}

fn count_hold(event: ObjectId, change: i32) {
    process::with(|process| process.state.objects.count_hold(event, change));
}

/// Forwards a `clSetEventCallback`.
pub fn forward(call: &mut Intercepted) {
    let mut args = call.args();
    let Args::clSetEventCallback { event, command_exec_callback_type, notify, user_data } =
        &mut args
    else {
        return call.forward();
    };
    let callback = process::with(|process| {
        let ended =
            (*command_exec_callback_type == 0).then(|| process.state.dependency(event.address()));
        let event = process.state.objects.find(*event).filter(|_| !notify.is_null())?;
        process.state.objects.count_hold(event, 1);
        Some(Callback { notify: *notify, user_data: *user_data, event, ended })
    });
    let Some(callback) = callback.flatten() else { return call.forward() };
    let boxed = Box::into_raw(Box::new(callback));
    (*notify, *user_data) = (Pointer(run as *const c_void as usize as u64), pointer_to(boxed));
    // SAFETY: a function of the right type, with its data. It never runs if the call has failed.
    unsafe {
        call.forward_as(args);
        if !call.has_succeeded() {
            count_hold(Box::from_raw(boxed).event, -1);
        }
    }
}

/// # Safety
/// `callback` is from [`forward`], and the driver calls each callback once.
unsafe extern "system" fn run(event: cl_event, status: cl_int, callback: *mut c_void) {
    // SAFETY: the caller's promise.
    let callback = *unsafe { Box::from_raw(callback.cast::<Callback>()) };
    THREAD.with(|thread| {
        thread.in_callback(|| {
            let errno = errno::errno();
            callback.ended.inspect(|ended| learn_end_of(*ended));
            errno::set_errno(errno);
            // SAFETY: the program's own function, with its own data.
            unsafe {
                let notify: EventCallback = from_word(callback.notify.0);
                notify.inspect(|notify| notify(event, status, callback.user_data.0 as *mut c_void));
            }
        })
    });
    let errno = errno::errno();
    count_hold(callback.event, -1);
    errno::set_errno(errno);
}

fn learn_end_of(ended: Dependency) {
    // SAFETY: only the memory of transfers is read, which the program has to keep until now.
    let memory = unsafe { CallMemory::without_stack() };
    process::with(|process| {
        process.state.learn_end_of(ended);
        super::take_retired(process, &memory);
    });
    super::guards::look_directly(&memory);
}
