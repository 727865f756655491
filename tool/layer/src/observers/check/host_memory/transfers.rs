//! The host's side of a non-blocking transfer. A source must not change until the transfer has ended,
//! and a destination must not be freed.

use super::MOST_WATCHED;
use super::fingerprint::fingerprint;
use crate::memory::CallMemory;
use crate::shared::Shared;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::hazards::Access;
use ocl_loader_model::order::{CommandId, CommandInfo, Retired};
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_model::{Answer, Pointer, Region, State};

struct Transfer {
    id: CommandId,
    command: CommandInfo,
    region: Region,
    /// `None` for a destination.
    fingerprint: Option<u64>,
    /// Whether it has waited for a user event ever since the fingerprint was taken.
    is_held_back: bool,
}

#[derive(Default)]
pub struct Transfers(Vec<Transfer>);

impl Transfers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Starts to watch the host's memory that a pending command reads or writes in `access`.
    pub fn watch(&mut self, id: CommandId, access: &Access, memory: &CallMemory, model: &State) {
        let (region, Some(&command)) = (access.region, model.order.info(id)) else { return };
        if self.0.len() >= MOST_WATCHED || region.bytes() == 0 {
            return;
        }
        let mut transfer = Transfer {
            id,
            command,
            region,
            fingerprint: None,
            is_held_back: model.order.may_be_held_back(id),
        };
        if !access.is_write {
            let overwrites = |other: &Access| other.is_write && other.region.overlaps(&region);
            if model.host_history.has_pending(&model.order, overwrites) != Answer::No {
                return;
            }
            let Some(fingerprint) = fingerprint(region, memory) else { return };
            transfer.fingerprint = Some(fingerprint);
        }
        self.0.push(transfer);
    }

    /// Stops watching the memory that a device may change from now on. It is compared one last
    /// time, since any change so far is the host's.
    pub fn stop_watching(
        &mut self,
        may_change: impl Fn(&Region) -> bool,
        memory: &CallMemory,
        shared: &mut Shared,
    ) {
        self.0.retain(|transfer| {
            let stops = may_change(&transfer.region);
            if stops {
                transfer.compare(memory, shared);
            }
            !stops
        });
    }

    /// A user event is being set. The sources of the transfers that it lets run must stay as they
    /// are from now on, so a later change is an error and no longer a warning.
    pub fn note_user_event(&mut self, memory: &CallMemory, shared: &mut Shared) {
        for transfer in &mut self.0 {
            if transfer.is_held_back && !shared.model.order.may_be_held_back(transfer.id) {
                if transfer.is_readable(memory) {
                    transfer.compare(memory, shared);
                    if transfer.fingerprint.is_some() {
                        transfer.fingerprint = fingerprint(transfer.region, memory);
                    }
                }
                transfer.is_held_back = false;
            }
        }
    }

    /// Reports a transfer whose memory has been unmapped, before a call that lets the driver crash
    /// on it. Each test is a system call, so it takes only the newest transfers.
    pub fn find_freed(&mut self, memory: &CallMemory, shared: &mut Shared) {
        let is_freed =
            |transfer: &Transfer| !transfer.is_held_back && !transfer.is_readable(memory);
        if let Some(from_end) = self.0.iter().rev().take(4).position(is_freed) {
            let transfer = self.0.remove(self.0.len() - 1 - from_end);
            shared.report(transfer.finding("freed"), None);
        }
    }

    #[inline]
    pub fn command_retired(&mut self, retired: &Retired, memory: &CallMemory, shared: &mut Shared) {
        self.0.retain(|transfer| {
            if transfer.id == retired.id && retired.has_ended {
                transfer.compare(memory, shared);
            }
            transfer.id != retired.id
        });
    }
}

impl Transfer {
    fn is_readable(&self, memory: &CallMemory) -> bool {
        memory.is_readable(Pointer(self.region.start), 1)
    }

    /// Reports a source that is not as it was.
    fn compare(&self, memory: &CallMemory, shared: &mut Shared) {
        let Some(earlier) = self.fingerprint else { return };
        match fingerprint(self.region, memory) {
            Some(now) if now == earlier => {}
            Some(_) => shared.report(self.finding("changed"), None),
            None => shared.report(self.finding("freed"), None),
        }
    }

    fn finding(&self, verb: &str) -> Finding {
        let side = if self.fingerprint.is_some() { "source" } else { "destination" };
        let (severity, when) = if self.is_held_back {
            let when = "while that waited for a user event; that works only where the driver does not copy the bytes at once";
            (Severity::Warning, when)
        } else {
            (Severity::Error, "before it knew that the transfer had ended")
        };
        Finding {
            severity,
            earlier_function: Some(self.command.function),
            cause: Some(format!(
                "the host has {verb} the {side} of this non-blocking transfer {when}"
            )),
            ..Finding::new(Rule::HostMemoryChanged, FindingKind::Order, self.command.caller.site)
        }
    }
}
