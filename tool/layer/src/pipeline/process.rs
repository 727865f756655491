//! All that the layer keeps for one process. It is behind the [lock](super::lock).

use super::extensions;
use crate::call::Intercepted;
use crate::memory::CallMemory;
use crate::observers::Observers;
use crate::shared::Shared;
use crate::sites::{Sites, UnknownStack};
use ocl_loader_model::objects::Change;
use ocl_loader_model::{Site, State};
use ocl_loader_wire::{Mode, Notice, Outbox, Settings, test_runner};

pub(super) struct Process {
    pub shared: Shared,
    pub sites: Sites,
    pub observers: Observers,
    /// Whether a call with a released object is kept from the driver.
    pub stops_misuse: bool,
}

impl Process {
    pub fn new(settings: &Settings, mut outbox: Outbox) -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        outbox.notice(&Notice::Program(name.into()));
        if let Some(runner) = test_runner::inherited() {
            outbox.notice(&Notice::TestRunner(runner));
        }
        let mut model = State::default();
        model.ignores_commands = !matches!(settings.mode, Mode::Check | Mode::Capture);
        model.objects.has_unseen_functions = extensions::has_unseen_functions();
        Self {
            shared: Shared::new(model, outbox, settings.may_stop),
            sites: Sites::default(),
            observers: Observers::new(settings.mode),
            stops_misuse: settings.mode == Mode::Check,
        }
    }

    /// With new sites, no finding is a repeat of an earlier phase's, and the tool can tell from a
    /// command's site which test has enqueued it.
    #[cold]
    pub fn begin_phase(&mut self) {
        self.sites.forget_numbers();
        self.observers.phase_begins();
    }

    #[inline]
    pub fn recognise_site(&mut self, call: &Intercepted) -> Result<Site, UnknownStack> {
        // SAFETY: the frame is that of `intercept`, which runs for as long as the call does.
        unsafe { self.sites.recognise(call.caller.frame) }
    }

    /// Tells the observers what has changed in the model.
    #[inline]
    pub fn notify_observers(&mut self, memory: &CallMemory) {
        let model = &self.shared.model;
        if !model.objects.changes.is_empty() || !model.order.retired.is_empty() {
            self.notify_of_each_change(memory);
        }
    }

    #[inline(never)]
    fn notify_of_each_change(&mut self, memory: &CallMemory) {
        let Shared { model, outbox, .. } = &mut self.shared;
        for change in model.objects.changes.drain(..) {
            match change {
                Change::KernelName(name) => outbox.notice(&Notice::KernelName(name)),
                change => self.observers.object_changed(&change, outbox),
            }
        }
        if !model.order.retired.is_empty() {
            let mut retired = std::mem::take(&mut model.order.retired);
            self.observers.commands_retired(&retired, memory, &mut self.shared);
            // The list is put back for its capacity.
            retired.clear();
            self.shared.model.order.retired = retired;
        }
    }

    #[inline]
    pub fn send_notices(&mut self, call: &mut Intercepted) {
        if !call.notices.is_empty() {
            for notice in std::mem::take(&mut call.notices) {
                self.shared.outbox.notice_about(call.function, &notice);
            }
        }
    }
}
