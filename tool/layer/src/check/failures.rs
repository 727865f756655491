//! Calls that the driver refuses or should have refused, and commands that fail later.

#![forbid(unsafe_code)]

use super::findings::report_call;
use super::rules::{self, Cause, known, refusals};
use super::{parameters, probing};
use crate::call::Intercepted;
use crate::driver::Live;
use crate::events::{self, Watcher};
use crate::{process, sites};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_wire::{Finding, FindingKind};

/// Notes a cancellation in advance, since other threads see its effects before the call returns.
#[inline]
pub fn before(call: &Intercepted) {
    if !matches!(call.effect, Effect::SetUserEvent(_)) {
        return;
    }
    if let Args::clSetUserEventStatus { execution_status: status @ ..0, .. } = call.args() {
        process::with(|process| process.check.known.cancellation = Some(status));
    }
}

/// Holds a call that has returned against the rules. The model must have seen it.
#[inline]
pub fn after(call: &Intercepted) {
    known::learn(call);
    // `clSVMAlloc` has no status.
    let is_null_block =
        call.result == 0 && matches!(call.effect, Effect::Create(Creation::Block { .. }));
    if !call.has_succeeded() || is_null_block {
        report_refused(call);
    } else if rules::apply_to(call) {
        let broken = process::with(|process| {
            let broken = rules::first_broken(process, call, None);
            known::note(process, call);
            broken
        });
        broken.flatten().inspect(|cause| report_accepted(call, cause));
    }
}

/// The name of the kernel's argument that the call sets.
fn argument_name(call: &Intercepted) -> Option<String> {
    let Effect::SetArgument { kernel, index, .. } = call.effect else { return None };
    Some(parameters::of_kernel(call.live(kernel)?, index)?.name)
}

#[cold]
fn report_accepted(call: &Intercepted, (rule, cause): &Cause) {
    let finding = Finding::new(*rule, FindingKind::Portability, sites::here());
    report_call(
        call,
        Finding { cause: Some(cause.clone()), argument: argument_name(call), ..finding },
    );
}

#[cold]
fn report_refused(call: &Intercepted) {
    if probing::is_probing(call) {
        return;
    }
    let is_about_arguments =
        matches!(call.effect, Effect::SetArgument { .. }) || call.status == CL_INVALID_KERNEL_ARGS;
    let kernel = call.live_argument::<cl_kernel>().filter(|_| is_about_arguments);
    let parameters = kernel.and_then(parameters::all);
    let broken = || {
        process::with(|process| {
            let is_failed_wait = call.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            let cancelled = process.check.known.cancellation.filter(|_| is_failed_wait);
            rules::first_broken(process, call, parameters.as_deref())
                .or_else(|| cancelled.map(cancellation))
        })?
    };
    let (rule, cause) =
        match refusals::specific(call).or_else(broken).or_else(|| refusals::earlier_crash(call)) {
            Some((rule, cause)) => (rule, Some(cause)),
            None => {
                let (rule, cause) = refusals::usual(call);
                (rule, cause.map(Into::into))
            }
        };
    let (argument, log) = (argument_name(call), refusals::build_log(call));
    let finding = Finding::new(rule, FindingKind::FailedCall, sites::here());
    report_call(call, Finding { severity: severity(rule), cause, argument, log, ..finding });
}

fn failure(status: cl_int) -> Cause {
    let cause = "it failed on the device, or an event that it waited for did";
    (Rule::FailedCommand, format!("its status is {status}: {cause}"))
}

fn cancellation(status: cl_int) -> Cause {
    let cause = format!(
        "the program has cancelled what this waits for, by setting a user event to {status}"
    );
    (Rule::CancelledCommand, cause)
}

/// The specification offers cancelling, so a program may mean it.
fn severity(rule: Rule) -> Severity {
    if rule == Rule::CancelledCommand { Severity::Warning } else { Severity::Error }
}

/// Some drivers charge as much for an event as for the command. Without an event or a wait list, a
/// command can fail only on the device, and the next wait then fails too.
#[inline]
pub fn is_worth_watching(call: &Intercepted) -> bool {
    let Effect::Enqueue(command) = &call.effect else { return false };
    let has_event = call.signature().event_ret.is_some_and(|index| call.words[index] != 0);
    events::can_be_watched(call) && !command.is_blocking && (has_event || command.waits.count > 0)
}

/// Reports a command that ends with an error.
pub struct LateFailure(pub CommandInfo);

impl Watcher for LateFailure {
    #[inline]
    fn poll(&mut self, event: Live<cl_event>) -> bool {
        let status = event.status().unwrap_or(0);
        self.ended(event, status);
        status <= 0
    }

    #[inline]
    fn ended(&mut self, _: Live<cl_event>, status: cl_int) {
        if status < 0 {
            self.report(status);
        }
    }
}

impl LateFailure {
    #[cold]
    fn report(&self, status: cl_int) {
        // Any negative number may stand for a failure. Drivers like this one, and do not mean the
        // error code that has the same value.
        const UNSPECIFIC: cl_int = -1;
        const WAIT_FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        let command = self.0;
        process::with(|process| {
            let is_passed_on = |given: &cl_int| [*given, UNSPECIFIC, WAIT_FAILED].contains(&status);
            let cancelled = process.check.known.cancellation.filter(is_passed_on);
            let (rule, cause) = cancelled.map_or_else(|| failure(status), cancellation);
            let is_error_code = cancelled.is_none() && status != UNSPECIFIC;
            let status = if is_error_code { status } else { WAIT_FAILED };
            let kernel = command.kernel.and_then(|name| process.state.objects.name(name));
            let finding = Finding {
                severity: severity(rule),
                status,
                kernel: kernel.map(Into::into),
                cause: Some(cause),
                ..Finding::new(rule, FindingKind::FailedCommand, command.caller.site)
            };
            process.report(command.function, finding, None);
        });
    }
}
