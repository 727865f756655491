//! Stands between the driver and the program's callbacks.
//!
//! In a callback the program learns that commands have ended, and may use an object that it has
//! released. So the model must hear of it first.

use super::lock;
use crate::call::Intercepted;
use crate::driver::{Driver, from_word};
use crate::memory::{CallMemory, pointer_to};
use crate::thread::THREAD;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Command, Work};
use ocl_loader_model::order::Dependency;
use ocl_loader_model::{Effect, ObjectId, State};

/// What it means that a callback runs.
#[derive(Clone, Copy)]
enum Occasion {
    /// An event has reached this status. The model holds the event until then.
    Event {
        id: ObjectId,
        dependency: Dependency,
        status: cl_int,
    },
    MemoryDestroyed(ObjectId),
    /// A context is destroyed, or an SVM free has come to run. Any command may have ended by then.
    Other,
}

struct Callback {
    function: Pointer,
    user_data: Pointer,
    occasion: Occasion,
}

/// A callback that the driver has been given in place of the program's.
pub struct Wrapped(*mut Callback);

/// Has the driver call us in place of the program, if this call gives it a callback that matters.
#[inline]
pub fn wrap(call: &mut Intercepted, model: &mut State) -> Option<Wrapped> {
    match call.effect {
        _ if model.ignores_commands => None,
        Effect::SetEventCallback { .. }
        | Effect::SetDestructorCallback
        | Effect::Enqueue(Command { work: Work::Free { .. }, .. }) => wrap_callback(call, model),
        _ => None,
    }
}

#[cold]
fn wrap_callback(call: &mut Intercepted, model: &mut State) -> Option<Wrapped> {
    let mut args = call.args();
    let (function, user_data, ours, occasion) = match &mut args {
        Args::clSetEventCallback {
            event,
            command_exec_callback_type: status,
            notify,
            user_data,
        } => {
            let (id, dependency) = (model.objects.find(*event)?, model.dependency(event.address()));
            let occasion = Occasion::Event { id, dependency, status: *status };
            (notify, user_data, on_event as *const c_void, occasion)
        }
        Args::clSetMemObjectDestructorCallback { memobj, notify, user_data } => {
            let occasion =
                model.objects.find(*memobj).map_or(Occasion::Other, Occasion::MemoryDestroyed);
            (notify, user_data, on_destruction as *const c_void, occasion)
        }
        Args::clSetContextDestructorCallback { notify, user_data, .. } => {
            (notify, user_data, on_destruction as *const c_void, Occasion::Other)
        }
        Args::clEnqueueSVMFree { queue, free_func, user_data, .. } if !free_func.is_null() => {
            // The callback gets the queue, also if the program has released that.
            model.objects.lend((*queue).into());
            (free_func, user_data, on_free as *const c_void, Occasion::Other)
        }
        _ => return None,
    };
    if function.is_null() {
        return None;
    }
    if let Occasion::Event { id, .. } = occasion {
        model.objects.count_hold(id, 1);
    }
    let callback = Callback { function: *function, user_data: *user_data, occasion };
    let callback = Box::into_raw(Box::new(callback));
    (*function, *user_data) = (pointer_to(ours.cast_mut()), pointer_to(callback));
    // SAFETY: a function of the type that the call takes, with the data that it expects.
    unsafe { call.forward_with(args) };
    Some(Wrapped(callback))
}

impl Wrapped {
    /// Undoes [`wrap`] if the call has failed. Otherwise the callback frees itself when it runs.
    #[cold]
    pub fn drop_if_refused(self, call: &Intercepted, model: &mut State) {
        if !call.has_succeeded() {
            // SAFETY: the driver never runs the callback of a call that has failed.
            let callback = unsafe { Box::from_raw(self.0) };
            if let Occasion::Event { id, .. } = callback.occasion {
                model.objects.count_hold(id, -1);
            }
        }
    }
}

/// Tells the model, and then has `call_program` run the program's function with its data.
///
/// # Safety
/// The driver has called us with this data from [`wrap`], and does so only once.
unsafe fn run(data: *mut c_void, call_program: impl FnOnce(u64, *mut c_void)) {
    let errno = errno::errno();
    // SAFETY: the caller's promise. Only the memory of transfers is read, which the program has to keep
    // until it learns of their end.
    let (callback, mut driver, memory) = unsafe {
        (*Box::from_raw(data.cast::<Callback>()), Driver::new(), CallMemory::without_stack())
    };
    lock::with(&mut driver, |process| {
        let model = &mut process.shared.model;
        match callback.occasion {
            Occasion::Event { dependency, status, .. } => model.learn_status_of(dependency, status),
            Occasion::MemoryDestroyed(id) => model.learn_end_of_users(id),
            Occasion::Other => model.order.forget_all(),
        }
        process.notify_observers(&memory);
    });
    errno::set_errno(errno);
    THREAD.with(|thread| {
        let _in_callback = thread.enter_callback();
        call_program(callback.function.0, callback.user_data.0 as *mut c_void);
    });
    if let Occasion::Event { id, .. } = callback.occasion {
        let errno = errno::errno();
        lock::with(&mut driver, |process| process.shared.model.objects.count_hold(id, -1));
        errno::set_errno(errno);
    }
}

/// Defines a callback for the driver. It has the parameters of the program's, with the data last.
macro_rules! callbacks {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        unsafe extern "system-unwind" fn $name($($parameter: $type,)* data: *mut c_void) {
            type Program = unsafe extern "system-unwind" fn($($type,)* *mut c_void);
            // SAFETY: the driver has called us, and the program's function has this type.
            unsafe { run(data, |function, data| from_word::<Program>(function)($($parameter,)* data)) }
        }
    )*};
}

callbacks! {
    on_event(event: cl_event, status: cl_int);
    on_destruction(object: *mut c_void);
    on_free(queue: cl_command_queue, count: cl_uint, blocks: *mut *mut c_void);
}
