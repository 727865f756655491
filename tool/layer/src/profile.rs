//! Records the times of commands, builds and waits.

#![forbid(unsafe_code)]

use crate::ask::{Ask, Live, digest};
use crate::call::Call;
use crate::commands;
use crate::queues::Pending;
use crate::session::session;
use crate::{disguise, process};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::record::{Command, Mode, Note, Tag};
use ocl_loader_model::signature::Signature;
use ocl_loader_process::sharing::now;

/// Without a timeline, other functions are not even hooked.
pub fn needs(signature: &Signature) -> bool {
    use Slot::*;
    commands::is_work(signature)
        || signature.is_build()
        || disguise::forwarder(signature.slot).is_some()
        || signature.index_of("func_name").is_some()
        || matches!(signature.slot, clFinish | clWaitForEvents | clGetEventInfo)
        || matches!(signature.slot, clReleaseCommandQueue | clReleaseContext)
        || matches!(signature.slot, clCreateKernel | clCreateKernelsInProgram | clCloneKernel)
}

/// What a command that has been accepted moves.
fn bytes_moved(call: &Call) -> Option<u64> {
    call.launched_kernel().is_none().then_some(())?;
    call.get("size").or_else(|| {
        let region = call.get("region").map(|_| call.list("region"))?;
        let is_image = |parameter: &_| ["image", "src_image", "dst_image"].contains(parameter);
        let image = call
            .signature
            .parameters
            .iter()
            .map(|parameter| parameter.name)
            .position(|name| is_image(&name));
        let element = match image {
            Some(image) => Live::accepted_by(call, image)?.number(CL_IMAGE_ELEMENT_SIZE)?,
            None => 1,
        };
        region.into_iter().try_fold(element, u64::checked_mul)
    })
}

fn record_build(call: &Call, nanoseconds: u64) {
    let mut program = Live::accepted_by(call, 0).filter(|_| call.slot() != Slot::clLinkProgram);
    Live::each_made_by(call, 0, Kind::Program, |linked| program = Some(linked));
    // With a callback the build may still be running, and a query would wait for it.
    let program = program.filter(|_| call.get("notify") == Some(0));
    let kernels = program.and_then(|program| program.text(CL_PROGRAM_KERNEL_NAMES));
    let (digest, kernels) = (program.map_or(0, digest), kernels.unwrap_or_default());
    process::note(&Note::Build { digest, kernels, nanoseconds });
}

pub fn around(call: &mut Call, has_timeline: bool) {
    let is_timed = has_timeline || call.waits() || call.signature.is_build();
    let clock = || if is_timed { now() } else { 0 };
    let (begin, mut filled, mut event) = (clock(), 0, None);
    if commands::is_work(call.signature) {
        event = commands::forward(call);
    } else if let Some(forward) = disguise::forwarder(call.slot()) {
        forward(call);
    } else if call.slot() == Slot::clCreateKernelsInProgram {
        call.forward_and_count(&mut filled);
    } else {
        call.forward();
    }
    let end = clock();
    if is_timed {
        process::send(Tag::Span, call.slot(), |record| {
            record.extend([begin, end, call.waits().into()])
        });
    }
    if let Some(event) = event {
        let (bytes, call_times) =
            (bytes_moved(call).unwrap_or(0), [process::thread().into(), begin, end]);
        commands::watch(
            call,
            event,
            0,
            Command { bytes, call: call_times, ..Command::default() },
            settle,
        );
    } else if call.signature.is_build() {
        record_build(call, end - begin);
    }
    commands::after(call, filled);
}

/// Records the command if it has ended, or if there will be no other chance.
#[inline]
fn settle(pending: &Pending, is_last: bool) -> bool {
    let (event, mut command) = (pending.event.live, pending.command);
    let time = |query| event.number(query).unwrap_or(0);
    let mut end = time(CL_PROFILING_COMMAND_END);
    if end == 0 {
        if pending.status() > 0 && !is_last {
            return false;
        }
        // It may have ended between the two questions.
        end = time(CL_PROFILING_COMMAND_END);
    }
    let queued =
        if session().mode == Mode::Timeline { time(CL_PROFILING_COMMAND_QUEUED) } else { 0 };
    command.times = [queued, time(CL_PROFILING_COMMAND_START), end];
    process::send(Tag::Command, pending.slot, |record| record.extend(command.pack()));
    true
}
