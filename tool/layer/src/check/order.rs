//! The rules that follow from the model's order of commands alone.

#![forbid(unsafe_code)]

use super::launched;
use crate::call::Intercepted;
use crate::process::{self, Process};
use ocl_loader_model::api::*;
use ocl_loader_model::details::Mapping;
use ocl_loader_model::effect::{ArgumentSource, Creation};
use ocl_loader_model::hazards::{Access, Conflict, Use};
use ocl_loader_model::order::{CommandId, CommandInfo, Dependency};
use ocl_loader_model::rule::{Rule, Severity};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Effect, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};

/// A fault, unless a kernel's parameter turns out to be `const`. Only the driver knows that, so it is
/// judged outside the lock.
pub enum Suspicion {
    Unordered(Conflict),
    Mapped { mapping: Mapping, command: CommandInfo, access: Access },
}

impl Process {
    fn kernel_name(&self, command: &CommandInfo) -> Option<String> {
        self.state.objects.name(command.kernel?).map(Into::into)
    }

    /// Such as "kernel blur" or "clEnqueueReadBuffer".
    fn describe_command(&self, command: &CommandInfo) -> String {
        self.kernel_name(command)
            .map_or(command.function.name().into(), |name| format!("kernel {name}"))
    }

    fn created(&self, access: &Access) -> Option<Site> {
        Some(self.state.objects.get(access.object?)?.created)
    }
}

#[inline]
pub fn report_unflushed(process: &mut Process, call: &Intercepted, intent: &Intent) {
    let Some((_, needed)) = intent.unflushed else { return };
    let cause = format!(
        "this wait needs {} in queue{}, which has not been flushed; a driver that holds commands back hangs here",
        process.describe_command(&needed),
        needed.queue
    );
    let related = vec![("that command is enqueued at".into(), needed.caller.site)];
    let finding = Finding::new(Rule::UnflushedQueue, FindingKind::Order, intent.caller.site);
    process.report(call.function, Finding { cause: Some(cause), related, ..finding }, Some(call));
}

/// Reports what is plainly wrong with a call that has succeeded, and gives what may be.
#[inline]
pub fn after(
    process: &mut Process,
    call: &Intercepted,
    intent: &Intent,
    command: Option<CommandInfo>,
) -> Vec<Suspicion> {
    let finding = |rule, cause, related| Finding {
        cause: Some(cause),
        related,
        ..Finding::new(rule, FindingKind::Order, intent.caller.site)
    };
    report_unflushed(process, call, intent);
    if call.function == Function::clGetEventInfo {
        find_unflushed_poll(process, call);
    }
    if let Some(Use { command, access, .. }) = intent.still_in_use {
        let cause = format!(
            "{} uses this block, and the program has not waited for that",
            process.describe_command(&command)
        );
        let related = vec![("that command is enqueued at".into(), command.caller.site)];
        let finding = Finding {
            created: process.created(&access),
            ..finding(Rule::FreeWhilePending, cause, related)
        };
        process.report(call.function, finding, Some(call));
    }
    if let Some((lost, command)) = intent.replaced_argument.zip(command) {
        let cause = format!(
            "this thread has set argument {}, and another thread has replaced it before any launch; unless that is meant, each thread needs a kernel object of its own",
            lost.index
        );
        let related = [("set at", lost.set_by.site), ("replaced at", lost.replaced_by.site)]
            .map(|(label, site)| (label.into(), site));
        let finding = finding(Rule::ArgumentRace, cause, related.into());
        process.report(
            call.function,
            Finding {
                severity: Severity::Warning,
                kernel: process.kernel_name(&command),
                ..finding
            },
            Some(call),
        );
    }
    if intent.mapped.is_empty() && process.state.conflicts.certain.is_empty() {
        return Vec::new();
    }
    let mapped = intent.mapped.iter().filter_map(|&(mapping, index)| {
        Some(Suspicion::Mapped { mapping, command: command?, access: intent.accesses[index] })
    });
    mapped.chain(process.state.conflicts.certain.drain(..).map(Suspicion::Unordered)).collect()
}

/// The command whose status the program has last asked for, the newest at that time, and how often.
#[derive(Default)]
pub struct Polls((CommandId, CommandId), u32);

/// A query flushes nothing. A few may be glances, and many in a row are a loop that waits.
fn find_unflushed_poll(process: &mut Process, call: &Intercepted) -> Option<()> {
    const OF_A_LOOP: u32 = 8;
    let Args::clGetEventInfo { event, query: CL_EVENT_COMMAND_EXECUTION_STATUS, .. } = call.args()
    else {
        return None;
    };
    let Dependency::Command(id) = process.state.dependency(event.address()) else { return None };
    let order = &process.state.order;
    let command = *order.info(id).filter(|_| order.is_unflushed(id) && !order.is_gated(id))?;
    let (Polls(last, count), now) = (&mut process.check.polls, (id, order.newest()));
    *count = if std::mem::replace(last, now) == now { count.saturating_add(1) } else { 1 };
    (*count == OF_A_LOOP).then_some(())?;
    let cause = format!(
        "the program polls this command's status, and has not flushed queue{}; with a driver that holds commands back, a loop that waits so never ends",
        command.queue
    );
    let finding = Finding {
        severity: Severity::Warning,
        kernel: process.kernel_name(&command),
        cause: Some(cause),
        ..Finding::new(Rule::UnflushedQueue, FindingKind::Order, command.caller.site)
    };
    process.report(command.function, finding, None);
    Some(())
}

/// A pending read whose destination this call takes bytes from.
#[inline]
pub fn unawaited_read(process: &Process, call: &Intercepted) -> Option<Use> {
    let region = match call.effect {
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
    let mut pending = process.state.host_history.pending(&process.state.order);
    pending.find(|pending| pending.access.is_write && pending.access.region.overlaps(&region))
}

#[inline]
pub fn find_unawaited_read(process: &mut Process, call: &Intercepted, site: Site) {
    if let Some(Use { command, .. }) = unawaited_read(process, call) {
        let cause = format!(
            "this call takes bytes that a non-blocking {} is yet to deliver",
            command.function.name()
        );
        let finding = Finding::new(Rule::ResultNotAwaited, FindingKind::Order, site);
        let related = vec![("that read is enqueued at".into(), command.caller.site)];
        process.report(
            call.function,
            Finding { cause: Some(cause), related, ..finding },
            Some(call),
        );
    }
}

/// Whether the program has used those bytes, we cannot see.
pub fn report_reads_never_awaited(process: &mut Process) {
    let reads = process
        .state
        .host_history
        .pending(&process.state.order)
        .filter(|pending| pending.access.is_write);
    for Use { command, .. } in Vec::from_iter(reads) {
        let finding = Finding {
            severity: Severity::Warning,
            cause: Some("the program ends without ever having waited for this non-blocking read; if it has used the result, that was too early".into()),
            ..Finding::new(Rule::ResultNotAwaited, FindingKind::Order, command.caller.site)
        };
        process.report(command.function, finding, None);
    }
}

/// What a command does with some memory, once the qualifiers of a kernel's parameter are known.
struct Usage {
    /// `None` for a kernel whose parameters cannot be learnt.
    writes: Option<bool>,
    /// Such as "may write argument 0 (int* out)".
    words: String,
    argument: Option<String>,
}

impl Usage {
    fn of(access: &Access) -> Self {
        let Some(argument) = access.argument else {
            return Self {
                writes: Some(access.is_write),
                words: if access.is_write { "writes" } else { "reads" }.into(),
                argument: None,
            };
        };
        let parameter = launched::parameter(argument);
        let writes = if access.is_write {
            parameter.as_ref().map(|parameter| !parameter.is_read_only)
        } else {
            Some(false)
        };
        let words = format!(
            "may {} {}",
            if writes == Some(false) { "read" } else { "write" },
            launched::label(argument, parameter.as_ref())
        );
        Self { writes, words, argument: parameter.map(|parameter| parameter.name) }
    }
}

const DEPENDS: &str = "; that is a fault if the kernel touches those bytes";

impl Suspicion {
    #[cold]
    pub fn judge(self) {
        match self {
            Self::Unordered(conflict) => judge_conflict(conflict),
            Self::Mapped { mapping, command, access } => judge_mapped(mapping, command, access),
        };
    }
}

fn judge_conflict(Conflict { earlier, later }: Conflict) -> Option<()> {
    let [first, second] = [&earlier, &later].map(|side| Usage::of(&side.access));
    let kernels = [&earlier, &later].iter().filter(|side| side.access.argument.is_some()).count();
    // Kernels often share their inputs, so two of which nothing is known are let pass.
    let may_write = |usage: &Usage| usage.writes.unwrap_or(kernels < 2);
    (may_write(&first) || may_write(&second)).then_some(())?;
    process::with(|process| {
        let describe = |side: &Use, usage: &Usage| {
            let (start, end, name) = (
                side.access.region.start,
                side.access.region.end(),
                process.describe_command(&side.command),
            );
            let memory = side.access.owner.and_then(|owner| process.state.objects.memory(owner));
            let bytes = match memory {
                _ if side.access.argument.is_some() => String::new(),
                None => format!(" {} bytes of the host", side.access.region.bytes()),
                Some(memory) if memory.pixel_size > 0 => " pixels of the image".into(),
                Some(memory) => format!(
                    " bytes {} to {}",
                    start - memory.region.start,
                    end - memory.region.start
                ),
            };
            format!("{name} in queue{} {}{bytes}", side.command.queue, usage.words)
        };
        let cure = match earlier.command.queue == later.command.queue {
            true => {
                "the queue is out of order, so the later needs the earlier one's event in its wait list, or a barrier before it"
            }
            false => "the later needs the earlier one's event in its wait list",
        };
        let cause = format!(
            "{}, and {}, with nothing to order them{}; {cure}",
            describe(&earlier, &first),
            describe(&later, &second),
            if kernels > 0 { DEPENDS } else { "" }
        );
        let finding = Finding {
            severity: if kernels > 0 { Severity::Warning } else { Severity::Error },
            kernel: process.kernel_name(&later.command),
            argument: second.argument,
            cause: Some(cause),
            created: process.created(&later.access),
            related: vec![(
                "the earlier command is enqueued at".into(),
                earlier.command.caller.site,
            )],
            ..Finding::new(Rule::UnorderedCommands, FindingKind::Order, later.command.caller.site)
        };
        process.report(later.command.function, finding, None)
    })
}

fn judge_mapped(mapping: Mapping, command: CommandInfo, access: Access) -> Option<()> {
    let usage = Usage::of(&access);
    (mapping.is_for_writing || usage.writes == Some(true)).then_some(())?;
    let is_certain = access.argument.is_none()
        || (mapping.is_for_writing && mapping.region.covers(&access.region));
    let purpose = if mapping.is_for_writing { "writing" } else { "reading" };
    let memory = if access.argument.is_some() { ", which" } else { " memory that" };
    process::with(|process| {
        let cause = format!(
            "the command {}{memory} the host has mapped for {purpose}{}",
            usage.words,
            if is_certain { "" } else { DEPENDS }
        );
        let finding = Finding {
            severity: if is_certain { Severity::Error } else { Severity::Warning },
            kernel: process.kernel_name(&command),
            argument: usage.argument,
            cause: Some(cause),
            created: process.created(&access),
            related: vec![("mapped at".into(), mapping.site)],
            ..Finding::new(Rule::UseWhileMapped, FindingKind::Memory, command.caller.site)
        };
        process.report(command.function, finding, None)
    })
}

/// Few drivers check a transfer against the bounds of a block.
#[inline]
pub fn find_transfer_past_block(
    process: &mut Process,
    call: &Intercepted,
    intent: &Intent,
) -> Option<()> {
    let (access, block) =
        intent.accesses.iter().filter(|access| access.argument.is_none()).find_map(|access| {
            let block = process
                .state
                .objects
                .memory(access.owner?)
                .filter(|block| block.sharing.is_some())?;
            (access.region.end() > block.region.end()).then_some((access, block.region))
        })?;
    let verb = if access.is_write { "writes" } else { "reads" };
    let cause = format!(
        "the command {verb} {} bytes past the end of a block that has {}",
        access.region.end() - block.end(),
        block.bytes()
    );
    let finding = Finding::new(Rule::BufferOverrun, FindingKind::Memory, intent.caller.site);
    process.report(
        call.function,
        Finding { cause: Some(cause), created: process.created(access), ..finding },
        Some(call),
    );
    Some(())
}
