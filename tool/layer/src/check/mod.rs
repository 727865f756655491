//! Finds what a program does wrong, and gathers the evidence while the objects still exist.

mod causes;
mod kernel_arguments;
mod live;
mod objects;
mod probing;
mod sites;

use crate::ask::{Ask, digest};
use crate::call::Call;
use crate::per_process::PerProcess;
use crate::queues::Pending;
use crate::{commands, memory, process, trace};
use kernel_arguments::KernelArgument;
use live::live_argument;
use objects::{Misuse, OBJECTS, Via};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::record::{Command, Fault, FaultKind, Note, Tag};
use rustc_hash::FxHashMap;

/// The tool's number for each fault.
static FAULTS: PerProcess<FxHashMap<Identity, u64>> = PerProcess::new();

/// What makes two faults the same: the site, the function, the status, and what they are about.
type Identity = (u64, u8, cl_int, [u64; 2], Option<String>);

pub fn is_held() -> bool {
    OBJECTS.is_held()
        || sites::SITES.is_held()
        || kernel_arguments::BUILT.is_held()
        || FAULTS.is_held()
}

/// `describe` is called only the first time, since it may have to build a kernel.
fn report(slot: Slot, identity: Identity, describe: impl FnOnce() -> Fault) {
    let repeat = |number: &u64| process::send(Tag::Repeat, slot, |record| record.push(*number));
    if FAULTS.lock().get(&identity).map(repeat).is_some() {
        return;
    }
    let fault = Fault { site: identity.0, status: identity.2, ..describe() };
    let faults = &mut *FAULTS.lock();
    if faults.get(&identity).map(repeat).is_none() {
        faults.insert(identity, faults.len() as u64 + 1);
        process::note_about(slot, &Note::Fault(fault));
    }
}

fn report_call(call: &Call, describe: impl FnOnce() -> Fault) {
    let kernel = live_argument(call, Kind::Kernel);
    let built = live_argument(call, Kind::Program).filter(|_| call.signature.is_build());
    let detail = call.get("arg_index").or(call.get("query")).or(built.map(digest));
    let about = [kernel.map_or(0, process::name_number), detail.unwrap_or(0)];
    let text = call.get("kernel_name").and_then(memory::text);
    report(call.slot(), (sites::here(), call.slot() as u8, call.status, about, text), || {
        let argument = || Some(KernelArgument::of(kernel?, call.get("arg_index")?)?.name);
        let fault = describe();
        if let Some(kernel) = kernel {
            trace::record_name(kernel);
        }
        trace::record_begin(call);
        Fault {
            kernel: kernel.and_then(|kernel| kernel.text(CL_KERNEL_FUNCTION_NAME)),
            argument: fault.argument.or_else(argument),
            ..fault
        }
    });
}

/// False if it turns out to be none.
#[cold]
fn stop(call: &mut Call, misuse: Misuse) -> bool {
    let (noun, kernel) = (misuse.kind.noun(), live_argument(call, Kind::Kernel));
    let argument = |index| kernel.and_then(|kernel| KernelArgument::of(kernel, index));
    let (status, place, argument) = match misuse.via {
        Via::Parameter(index) => match call.signature.parameters[index].name {
            "waits" => (CL_INVALID_EVENT_WAIT_LIST, "in the wait list".into(), None),
            name => (misuse.kind.error(), format!("in `{name}`"), None),
        },
        Via::Argument(index) => {
            let argument = argument(index);
            // A number may equal an old address by chance.
            if argument.as_ref().is_some_and(KernelArgument::is_plain_value) {
                return false;
            }
            let status = if call.launched_kernel().is_some() {
                CL_INVALID_KERNEL_ARGS
            } else {
                misuse.kind.error()
            };
            (status, format!("in {}", kernel_arguments::label(index, argument.as_ref())), argument)
        }
    };
    call.answer(status);
    report_call(call, || Fault {
        kind: if misuse.is_release { FaultKind::DoubleRelease } else { FaultKind::UseAfterRelease },
        cause: Some(format!("the {noun} {place} has been released")),
        argument: argument.map(|argument| argument.name),
        history: Some(misuse.history),
        ..Fault::default()
    });
    true
}

pub fn around(call: &mut Call) {
    let signature = call.signature;
    let site = if signature.creates || signature.releases.is_some() { sites::here() } else { 0 };
    let misuse = OBJECTS.lock().admit(call, site);
    if misuse.is_some_and(|misuse| stop(call, misuse)) {
        return;
    }
    let mut filled = 0;
    if commands::is_work(signature) {
        if let Some(event) = commands::forward(call) {
            commands::watch(call, event, site, Command::default(), settle);
        }
    } else {
        call.forward_and_count(&mut filled);
    }
    objects::learn_from(call, filled, site);
    if !call.has_succeeded() && !probing::is_probing(call) {
        report_call(call, || Fault {
            cause: causes::explain(call),
            log: causes::build_log(call),
            ..Fault::default()
        });
    }
    commands::after(call, filled);
}

/// Whether the command has ended. One that has failed is reported.
#[inline]
fn settle(pending: &Pending, _is_last: bool) -> bool {
    let status = pending.status();
    if status < 0 {
        let (slot, kernel) = (pending.slot, pending.command.kernel);
        report(slot, (pending.site, slot as u8, status, [kernel, u64::MAX], None), || Fault {
            kind: FaultKind::FailedCommand,
            kernel: process::name_with_number(kernel),
            cause: Some("it failed on the device, or an event that it waited for did".into()),
            ..Fault::default()
        });
    }
    status <= 0
}
