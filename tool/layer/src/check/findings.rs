//! Sends each distinct finding to the tool once, and after that only counts it.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::process::{self, Process};
use crate::trace;
use ocl_loader_model::api::*;
use ocl_loader_wire::record::Repeat;
use ocl_loader_wire::{Finding, Notice};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The number of each finding, by a hash of what makes it distinct.
#[derive(Default)]
pub struct Findings(FxHashMap<u64, u64>);

fn identity(function: Function, finding: &Finding) -> u64 {
    // A loop that goes wrong has other sizes and offsets each time round.
    let cause = finding
        .cause
        .as_ref()
        .map(|cause| cause.replace(|letter: char| letter.is_ascii_digit(), ""));
    let Finding { rule, kind, status, site, kernel, argument, log, related, .. } = finding;
    BuildHasherDefault::<DefaultHasher>::new()
        .hash_one((function, rule, kind, status, site, kernel, argument, log, related, cause))
}

impl Process {
    /// `call` is shown with the finding, if that is about the current call.
    pub fn report(&mut self, function: Function, mut finding: Finding, call: Option<&Intercepted>) {
        let (known, identity) = (&mut self.check.findings.0, identity(function, &finding));
        if let Some(number) = known.get(&identity) {
            return self.outbox.send(function, &Repeat { finding: *number });
        }
        known.insert(identity, known.len() as u64 + 1);
        self.send_changes();
        if let Some(call) = call {
            trace::record_begin(self, call, 0);
            finding.thread = call.thread;
        }
        self.outbox.notice_about(function, &Notice::Finding(finding.into()));
        if crate::session::session().settings.may_stop {
            self.outbox.ask_whether_to_stop();
        }
    }
}

/// Reports a finding about the current call, with that call's status and kernel.
pub fn report_call(call: &Intercepted, finding: Finding) {
    process::with(|process| {
        let objects = &process.state.objects;
        let kernel =
            call.first::<cl_kernel>().and_then(|kernel| objects.kernel(objects.find_held(kernel)?));
        let kernel = kernel.and_then(|kernel| objects.name(kernel.name)).map(Into::into);
        process.report(
            call.function,
            Finding { status: call.status, kernel, ..finding },
            Some(call),
        );
    });
}
