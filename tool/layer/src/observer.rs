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

    /// The model has seen the call. Without a task, the observer sees no more of it.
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

    /// The last step. Here the call always has its site.
    fn report(&mut self, task: &mut Self::Task, seen: &mut Seen, shared: &mut Shared) {}

    /// An object has come or gone.
    #[inline]
    fn object_changed(&mut self, change: &Change, outbox: &mut Outbox) {}

    /// These commands are no longer pending. The program has not heard of that yet.
    #[inline]
    fn commands_retired(&mut self, retired: &[Retired], memory: &CallMemory, shared: &mut Shared) {}

    /// A command has ended whose event this observer has had watched.
    #[inline]
    fn command_ended(&mut self, ended: &Ended, shared: &mut Shared) {}

    /// The process is ending.
    fn exit(&mut self, shared: &mut Shared) {}
}

/// A call that has returned, with what the model and the driver have said about it.
pub struct Seen<'a> {
    pub call: &'a mut Intercepted,
    pub intent: &'a Intent,
    pub facts: &'a [Fact],
}
