//! The rules about waiting: for results, for queues that nobody has flushed, and before a free.

use crate::Case;
use crate::words::{command_name, kernel_name};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{ArgumentSource, Creation};
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::hazards::{Access, Use};
use ocl_loader_model::order::{CommandId, CommandInfo, Dependency};
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_model::{Effect, Region, State};

/// What is wrong with a call that is about to be made, and may crash.
pub fn before(case: &Case) -> Option<Finding> {
    unawaited_read(case).or_else(|| transfer_past_block(case))
}

/// What is wrong with a call that the driver has accepted.
pub fn after(case: &Case, findings: &mut Vec<Finding>) {
    for rule in [free_while_pending, argument_race, unflushed_wait] {
        if let Some(finding) = rule(case) {
            findings.push(finding);
        }
    }
}

fn created(case: &Case, access: &Access) -> Option<ocl_loader_model::Site> {
    Some(case.objects().get(access.object?)?.created)
}

fn unawaited_read(case: &Case) -> Option<Finding> {
    let taken = match *case.effect {
        Effect::SetArgument { value: ArgumentSource::Bytes { size, value }, .. } => {
            Region::linear(value.0, size)
        }
        Effect::Create(Creation::Buffer { flags, size, host_ptr, .. })
            if flags & CL_MEM_COPY_HOST_PTR != 0 =>
        {
            Region::linear(host_ptr.0, size)
        }
        _ => return None,
    };
    let order = &case.state.order;
    // While the read waits for a user event, the program knows that the old bytes are still there.
    let read = case.state.host_history.newest(order).find(|pending| {
        pending.access.is_write
            && pending.access.region.overlaps(&taken)
            && !order.may_be_held_back(pending.id)
    })?;
    let function = read.command.function.name();
    let cause = format!("this call takes bytes that a non-blocking {function} is yet to deliver");
    Some(Finding {
        kernel: None,
        related: vec![("that read is enqueued at".into(), read.command.caller.site)],
        ..case.finding(Rule::ResultNotAwaited, FindingKind::Order, cause)
    })
}

/// Few drivers check a transfer against the bounds of a block.
fn transfer_past_block(case: &Case) -> Option<Finding> {
    for access in case.intent.accesses.iter().filter(|access| access.argument.is_none()) {
        let Some(block) = access.owner.and_then(|id| case.objects().memory(id)) else { continue };
        let excess = access.region.end().saturating_sub(block.region.end());
        if block.sharing.is_some() && excess > 0 {
            let (verb, size) =
                (if access.is_write { "writes" } else { "reads" }, block.region.bytes());
            let cause = format!(
                "the command {verb} {excess} bytes past the end of a block that has {size}"
            );
            let finding = case.finding(Rule::BufferOverrun, FindingKind::Memory, cause);
            return Some(Finding { created: created(case, access), ..finding });
        }
    }
    None
}

/// Only a warning, since a thread may be about to flush, even one that has made no call so far.
fn unflushed_wait(case: &Case) -> Option<Finding> {
    let (_, needed) = case.intent.unflushed?;
    let cause = format!(
        "this wait needs {} in queue{}, which has not been flushed; unless another thread does that, a driver that holds commands back hangs here",
        command_name(case.objects(), &needed),
        needed.queue
    );
    Some(Finding {
        severity: Severity::Warning,
        related: vec![("that command is enqueued at".into(), needed.caller.site)],
        ..case.finding(Rule::UnflushedQueue, FindingKind::Order, cause)
    })
}

fn free_while_pending(case: &Case) -> Option<Finding> {
    let Use { command, access, .. } = case.intent.still_in_use?;
    let user = command_name(case.objects(), &command);
    let cause = format!("{user} uses this block, and the program has not waited for that");
    Some(Finding {
        created: created(case, &access),
        related: vec![("that command is enqueued at".into(), command.caller.site)],
        ..case.finding(Rule::FreeWhilePending, FindingKind::Order, cause)
    })
}

fn argument_race(case: &Case) -> Option<Finding> {
    let lost = case.intent.replaced_argument?;
    let cause = format!(
        "this thread has set argument {}, and another thread has replaced it before any launch; unless that is meant, each thread needs a kernel object of its own",
        lost.index
    );
    Some(Finding {
        severity: Severity::Warning,
        related: vec![
            ("set at".into(), lost.set_by.site),
            ("replaced at".into(), lost.replaced_by.site),
        ],
        ..case.finding(Rule::ArgumentRace, FindingKind::Order, cause)
    })
}

/// The command whose status this call has asked for, if no flush has sent it to its device.
pub fn polled_without_flush(case: &Case) -> Option<(CommandId, CommandInfo)> {
    let Args::clGetEventInfo { event, query: CL_EVENT_COMMAND_EXECUTION_STATUS, .. } =
        case.call.args()
    else {
        return None;
    };
    let Dependency::Command(id) = case.state.dependency(event.address()) else { return None };
    let order = &case.state.order;
    if !order.is_unflushed(id) || order.may_be_held_back(id) {
        return None;
    }
    Some((id, *order.info(id)?))
}

/// The finding for a program that polls an unflushed command in a loop.
pub fn unflushed_poll(state: &State, command: &CommandInfo) -> Finding {
    let cause = format!(
        "the program polls this command's status, and has not flushed queue{}; with a driver that holds commands back, a loop that waits so never ends",
        command.queue
    );
    warning_about(state, command, Rule::UnflushedQueue, cause)
}

/// For when the program ends. Whether it has used those bytes, we cannot see.
pub fn reads_never_awaited(state: &State) -> Vec<Finding> {
    let cause = "the program ends without ever having waited for this non-blocking read; if it has used the result, that was too early";
    let reads = state.host_history.pending(&state.order).filter(|it| it.access.is_write);
    reads
        .map(|it| warning_about(state, &it.command, Rule::ResultNotAwaited, cause.into()))
        .collect()
}

fn warning_about(state: &State, command: &CommandInfo, rule: Rule, cause: String) -> Finding {
    Finding {
        severity: Severity::Warning,
        earlier_function: Some(command.function),
        kernel: kernel_name(&state.objects, command),
        cause: Some(cause),
        ..Finding::new(rule, FindingKind::Order, command.caller.site)
    }
}
