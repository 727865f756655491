//! The [observers](crate::observer::Observer), and the list of them that the pipeline goes through.

mod amend;
mod capture;
mod check;
mod guards;
mod profile;
mod trace;

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::events::Ended;
use crate::memory::CallMemory;
use crate::observer::{Observer, Seen};
use crate::shared::Shared;
use amend::Amend;
use capture::Capture;
use check::Check;
use guards::Guards;
use ocl_loader_model::api::Function;
use ocl_loader_model::objects::Change;
use ocl_loader_model::order::Retired;
use ocl_loader_model::state::Intent;
use ocl_loader_wire::{Mode, Outbox};
use profile::Profile;
use trace::Trace;

/// Reads the settings of captures and amendments, which can come with any [`Mode`].
/// To be called once, when the layer starts.
pub fn read_settings() {
    amend::read_settings();
    capture::read_settings();
}

/// Whether a function has to be hooked at all.
pub fn needs_hook(mode: Mode, function: Function) -> bool {
    mode != Mode::Profile || profile::needs_hook(function)
}

impl Observers {
    pub fn new(mode: Mode) -> Self {
        let mut all = Self { amend: Amend::new(), capture: Capture::new(), ..Self::default() };
        match mode {
            Mode::Check => {
                (all.guards, all.check) = (Some(Guards::default()), Some(Check::default()))
            }
            Mode::Trace => all.trace = Some(Trace),
            Mode::Profile | Mode::Timeline => {
                all.profile = Some(Profile::new(mode == Mode::Timeline))
            }
            Mode::Capture | Mode::Amend => {}
        }
        all
    }

    /// Applies `--replace` and `--build-options`. This comes before the model sees the call, so
    /// that the model and all observers see the source and the options that the driver gets.
    #[inline]
    pub fn amend(&mut self, call: &mut Intercepted, shared: &mut Shared) {
        if let Some(amend) = &mut self.amend {
            amend.change_arguments(call, shared);
        }
    }

    pub fn guards(&mut self) -> Option<&mut Guards> {
        self.guards.as_mut()
    }
}

/// Defines a step for each of the trait's methods, which calls that on every observer in force.
macro_rules! observers {
    ($($name:ident: $type:ty),*) => {
        #[derive(Default)]
        pub struct Observers {
            $($name: Option<$type>),*
        }

        /// The task of each observer, for one call.
        #[derive(Default)]
        pub struct Tasks {
            $($name: Option<<$type as Observer>::Task>),*
        }

        impl Observers {
            #[inline]
            pub fn need_site(&self, call: &Intercepted, shared: &Shared) -> bool {
                $(self.$name.as_ref().is_some_and(|it| it.needs_site(call, shared)))||*
            }

            #[inline]
            pub fn plan(&mut self, tasks: &mut Tasks, call: &mut Intercepted, intent: &Intent, shared: &mut Shared) {
                $(if let Some(observer) = &mut self.$name {
                    tasks.$name = observer.plan(call, intent, shared);
                })*
            }

            #[inline]
            pub fn record(&mut self, tasks: &mut Tasks, seen: &mut Seen, shared: &mut Shared) {
                $(if let (Some(observer), Some(task)) = (&mut self.$name, &mut tasks.$name) {
                    observer.record(task, seen, shared);
                })*
            }

            pub fn report(&mut self, tasks: &mut Tasks, seen: &mut Seen, shared: &mut Shared) {
                $(if let (Some(observer), Some(task)) = (&mut self.$name, &mut tasks.$name) {
                    observer.report(task, seen, shared);
                })*
            }

            #[inline]
            pub fn object_changed(&mut self, change: &Change, outbox: &mut Outbox) {
                $(if let Some(observer) = &mut self.$name {
                    observer.object_changed(change, outbox);
                })*
            }

            #[inline]
            pub fn commands_retired(&mut self, retired: &[Retired], memory: &CallMemory, shared: &mut Shared) {
                $(if let Some(observer) = &mut self.$name {
                    observer.commands_retired(retired, memory, shared);
                })*
            }

            /// Only `check` and `profile` watch events, and never together. So no tickets get mixed
            /// up.
            #[inline]
            pub fn command_ended(&mut self, ended: &Ended, shared: &mut Shared) {
                $(if let Some(observer) = &mut self.$name {
                    observer.command_ended(ended, shared);
                })*
            }

            pub fn phase_begins(&mut self) {
                $(if let Some(observer) = &mut self.$name {
                    observer.phase_begins();
                })*
            }

            pub fn exit(&mut self, shared: &mut Shared) {
                $(if let Some(observer) = &mut self.$name {
                    observer.exit(shared);
                })*
            }
        }

        impl Tasks {
            #[inline]
            pub fn prepare(&mut self, call: &mut Intercepted, driver: &Driver) {
                $(if let Some(task) = &mut self.$name {
                    <$type>::prepare(task, call, driver);
                })*
            }

            #[inline]
            pub fn examine(&mut self, call: &mut Intercepted, driver: &Driver) {
                $(if let Some(task) = &mut self.$name {
                    <$type>::examine(task, call, driver);
                })*
            }

            /// Gives whether any has something to report. The `|` lets all of them run.
            #[inline]
            pub fn complete(&mut self, call: &Intercepted, driver: &Driver) -> bool {
                $(self.$name.as_mut().is_some_and(|task| <$type>::complete(task, call, driver)))|*
            }
        }
    };
}

// In each step, the observers run in this order.
observers!(amend: Amend, capture: Capture, guards: Guards, check: Check, trace: Trace, profile: Profile);
