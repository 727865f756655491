//! Calls that the driver refuses, and commands that fail after it has accepted them.

#![forbid(unsafe_code)]

use super::findings::report_call;
use super::{causes, parameters, probing};
use crate::call::Intercepted;
use crate::driver::Live;
use crate::events::{self, Watcher};
use crate::{process, sites};
use ocl_loader_model::Effect;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::rule::Rule;
use ocl_loader_wire::{Finding, FindingKind};

#[inline]
pub fn has_failed(call: &Intercepted) -> bool {
    // `clSVMAlloc` has no status.
    !call.has_succeeded()
        || (call.result == 0 && matches!(call.effect, Effect::Create(Creation::Block { .. })))
}

#[cold]
pub fn report(call: &Intercepted) {
    if probing::is_probing(call) {
        return;
    }
    let (rule, cause) = causes::explain(call);
    let parameter = match call.effect {
        Effect::SetArgument { kernel, index, .. } => {
            call.live(kernel).and_then(|kernel| parameters::of_kernel(kernel, index))
        }
        _ => None,
    };
    let argument = parameter.map(|parameter| parameter.name);
    let finding = Finding::new(rule, FindingKind::FailedCall, sites::here());
    report_call(call, Finding { cause, argument, log: causes::build_log(call), ..finding });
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
        let command = self.0;
        if status < 0 {
            process::with(|process| {
                let finding = Finding {
                    status,
                    kernel: command
                        .kernel
                        .and_then(|name| process.state.objects.name(name))
                        .map(Into::into),
                    cause: Some(
                        "it failed on the device, or an event that it waited for did".into(),
                    ),
                    ..Finding::new(
                        Rule::FailedCommand,
                        FindingKind::FailedCommand,
                        command.caller.site,
                    )
                };
                process.report(command.function, finding, None);
            });
        }
    }
}
