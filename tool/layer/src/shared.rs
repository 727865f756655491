//! What all observers share under the lock: the model, the way to the tool, and the watched events.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::call_record;
use crate::events::Events;
use ocl_loader_model::api::*;
use ocl_loader_model::finding::Finding;
use ocl_loader_model::hazards::KernelArgument;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::program::{Build, stable_hash};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{ProgramMemory, Site, State};
use ocl_loader_rules::Case;
use ocl_loader_wire::record::Repeat;
use ocl_loader_wire::{Notice, Outbox};
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Shared {
    pub model: State,
    pub outbox: Outbox,
    pub events: Events,
    /// The number of each finding so far, by a hash of what makes it distinct.
    findings: FxHashMap<u64, u64>,
    /// Whether the tool is asked after each new finding if the program is to stop in a debugger.
    may_stop: bool,
}

/// Findings with the same identity are repeats of each other.
fn identity(function: Function, finding: &Finding) -> u64 {
    // A loop that goes wrong has other sizes and offsets each time round.
    let cause = finding.cause.as_ref().map(|it| it.replace(|c: char| c.is_ascii_digit(), ""));
    let Finding { rule, kind, status, site, kernel, argument, log, related, .. } = finding;
    stable_hash((function, rule, kind, status, site, kernel, argument, log, related, cause))
}

impl Shared {
    pub fn new(model: State, outbox: Outbox, may_stop: bool) -> Self {
        Self { model, outbox, events: Events::default(), findings: FxHashMap::default(), may_stop }
    }

    /// Sends a finding to the tool, or only its number if it is a repeat. The report shows `call`
    /// with it, unless the finding is about an earlier command.
    pub fn report(&mut self, mut finding: Finding, call: Option<&Intercepted>) {
        let call = if finding.earlier_function.is_some() { None } else { call };
        let Some(function) = finding.earlier_function.or(call.map(|call| call.function)) else {
            return;
        };
        if finding.site == Site::default() {
            finding.site = call.and_then(|call| call.site).unwrap_or_default();
        }
        let identity = identity(function, &finding);
        if let Some(number) = self.findings.get(&identity) {
            return self.outbox.send(function, &Repeat { finding: *number });
        }
        self.findings.insert(identity, self.findings.len() as u64 + 1);
        if let Some(call) = call {
            call_record::send_begin(&mut self.outbox, &mut self.model.objects, call, 0);
            finding.thread = call.caller.thread;
        }
        self.outbox.notice_about(function, &Notice::Finding(finding.into()));
        if self.may_stop {
            self.outbox.ask_whether_to_stop();
        }
    }

    /// Applies a rule to a call.
    #[inline]
    pub fn judge<T>(
        &self,
        call: &Intercepted,
        intent: &Intent,
        facts: &[Fact],
        rule: impl FnOnce(&Case) -> T,
    ) -> T {
        let read = &|from, into: &mut [u8]| call.memory.read_bytes(from, into);
        rule(&Case { call, effect: &call.effect, state: &self.model, intent, facts, read })
    }

    /// The build that has to be repeated in private before this argument's name and type are known.
    pub fn build_lacking_parameters(&self, argument: KernelArgument) -> Option<Arc<Build>> {
        let (objects, program) = (&self.model.objects, argument.program?);
        if objects.parameters(program, argument.kernel).is_some() {
            return None;
        }
        Some(objects.program(program)?.build.as_ref()?.original().clone())
    }

    /// [`Self::build_lacking_parameters`] for the kernel of a call.
    pub fn build_of_kernel_in(&self, call: &Intercepted) -> Option<Arc<Build>> {
        let objects = &self.model.objects;
        let kernel = objects.get(objects.find_held(call.first::<cl_kernel>()?)?)?;
        let (program, kernel) = (kernel.parent, kernel.details.kernel()?.name);
        self.build_lacking_parameters(KernelArgument { program, kernel, index: None })
    }
}
