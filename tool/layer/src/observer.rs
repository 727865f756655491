//! What `check`, `trace`, `profile` and the others have in common.

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::Ended;
use crate::memory::CallMemory;
use crate::shared::Shared;
use ocl_loader_model::objects::{Change, Fact};
use ocl_loader_model::order::Retired;
use ocl_loader_model::state::Intent;
use ocl_loader_wire::Outbox;

/// Takes part in each call, at the steps that the [pipeline](crate::pipeline) has.
///
/// The methods with `self` run under the layer's lock, and get no [`Driver`]. The others run outside
/// it, and get no state. So a [`Self::Task`] carries what one step has decided to the next.
#[allow(unused_variables)]
pub trait Observer {
    type Task;

    /// Whether [`Intercepted::site`] is needed for this call. Finding that takes time.
    #[inline]
    fn needs_site(&self, call: &Intercepted, shared: &Shared) -> bool {
        false
    }

    /// Decides what to do about a call, which the model has just seen. With `None`, the five steps
    /// below are skipped for this observer.
    fn plan(
        &mut self,
        call: &mut Intercepted,
        intent: &Intent,
        shared: &mut Shared,
    ) -> Option<Self::Task>;

    /// The driver is about to get the call.
    #[inline]
    fn prepare(task: &mut Self::Task, call: &mut Intercepted, driver: &Driver) {}

    /// The driver has answered.
    #[inline]
    fn examine(task: &mut Self::Task, call: &mut Intercepted, driver: &Driver) {}

    /// The model has seen the answer.
    #[inline]
    fn record(&mut self, task: &mut Self::Task, seen: &mut Seen, shared: &mut Shared) {}

    /// For work that needs both the model's view of the answer and the driver. Gives whether there
    /// is something to [`report`](Self::report).
    #[inline]
    fn complete(task: &mut Self::Task, call: &Intercepted, driver: &Driver) -> bool {
        false
    }

    /// The last step, if any observer's `complete` has asked for it. Here the call has its site.
    fn report(&mut self, task: &mut Self::Task, seen: &mut Seen, shared: &mut Shared) {}

    /// An object has come or gone.
    #[inline]
    fn object_changed(&mut self, change: &Change, outbox: &mut Outbox) {}

    /// The program is about to learn that these commands have ended, or the model has forgotten
    /// them. The call or callback that tells the program has not reached it yet.
    #[inline]
    fn commands_retired(&mut self, retired: &[Retired], memory: &CallMemory, shared: &mut Shared) {}

    /// The driver says that a command has ended, whose event was given to `Events::watch`. The
    /// program may not know that yet.
    #[inline]
    fn command_ended(&mut self, ended: &Ended, shared: &mut Shared) {}

    /// A [test runner](ocl_loader_wire::test_runner) has begun a phase.
    fn phase_begins(&mut self) {}

    /// The process is ending.
    fn exit(&mut self, shared: &mut Shared) {}
}

/// A call that has returned, with what the model and the driver have said about it.
pub struct Seen<'a> {
    pub call: &'a mut Intercepted,
    pub intent: &'a Intent,
    pub facts: &'a [Fact],
}
