//! The rules `unordered-commands` and `use-while-mapped`.
//!
//! The model finds each use of memory that could clash. Here the kernels' parameters decide whether
//! it does, since a kernel only reads what it declares `const`.

use crate::words::{argument_name, command_name, kernel_name, parameter_of};
use ocl_loader_model::Objects;
use ocl_loader_model::details::Mapping;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::hazards::{Access, Hazard, Obstacle, Use};
use ocl_loader_model::rule::{Rule, Severity};

const DEPENDS: &str = "; that is a fault if the kernel touches those bytes";

pub fn finding(objects: &Objects, hazard: &Hazard) -> Option<Finding> {
    let Hazard { earlier, later, .. } = hazard;
    let finding = match earlier {
        Obstacle::Command(earlier) => unordered(objects, earlier, hazard)?,
        Obstacle::Mapping(mapping) => while_mapped(objects, mapping, later)?,
    };
    let parameter = later.access.argument.and_then(|argument| parameter_of(objects, argument));
    Some(Finding {
        earlier_function: Some(later.command.function),
        kernel: kernel_name(objects, &later.command),
        argument: parameter.map(|parameter| parameter.name.clone()),
        created: later.access.object.and_then(|id| Some(objects.get(id)?.created)),
        ..finding
    })
}

/// Whether the access can write. `None` for a kernel whose parameters are not known.
fn writes(objects: &Objects, access: &Access) -> Option<bool> {
    match access.argument {
        Some(argument) if access.is_write => Some(!parameter_of(objects, argument)?.is_read_only),
        _ => Some(access.is_write),
    }
}

/// Such as "reads", or "may write argument 0 (int* out)".
fn action(objects: &Objects, access: &Access) -> String {
    let verb = if writes(objects, access) == Some(false) { "read" } else { "write" };
    match access.argument {
        Some(argument) => format!("may {verb} {}", argument_name(objects, argument)),
        None => format!("{verb}s"),
    }
}

/// Such as "clEnqueueReadBuffer in queue1 reads bytes 0 to 64".
fn describe(objects: &Objects, Use { command, access, .. }: &Use) -> String {
    let bytes = match access.owner.and_then(|owner| objects.memory(owner)) {
        _ if access.argument.is_some() => String::new(),
        None => format!(" {} bytes of the host", access.region.bytes()),
        Some(memory) if memory.pixel_size > 0 => " pixels of the image".into(),
        Some(memory) => {
            let [start, end] =
                [access.region.start, access.region.end()].map(|at| at - memory.region.start);
            format!(" bytes {start} to {end}")
        }
    };
    let (name, action) = (command_name(objects, command), action(objects, access));
    format!("{name} in queue{} {action}{bytes}", command.queue)
}

fn unordered(objects: &Objects, earlier: &Use, hazard: &Hazard) -> Option<Finding> {
    let Hazard { ref later, may_be_signalled, .. } = *hazard;
    let kernels = [earlier, later].iter().filter(|side| side.access.argument.is_some()).count();
    // Kernels often share their inputs, so two of which nothing is known are let pass.
    let may_write = |side: &Use| writes(objects, &side.access).unwrap_or(kernels < 2);
    if !may_write(earlier) && !may_write(later) {
        return None;
    }
    let cure = if earlier.command.queue == later.command.queue {
        "the queue is out of order, so the later needs the earlier one's event in its wait list, or a barrier before it"
    } else {
        "the later needs the earlier one's event in its wait list"
    };
    let (severity, condition) = if kernels > 0 {
        (Severity::Warning, DEPENDS)
    } else if may_be_signalled {
        (Severity::Warning, ", unless a kernel has told the host of the earlier one's end")
    } else {
        (Severity::Error, "")
    };
    let (first, second) = (describe(objects, earlier), describe(objects, later));
    Some(Finding {
        severity,
        cause: Some(format!(
            "{first}, and {second}, with nothing to order them{condition}; {cure}"
        )),
        related: vec![("the earlier command is enqueued at".into(), earlier.command.caller.site)],
        ..Finding::new(Rule::UnorderedCommands, FindingKind::Order, later.command.caller.site)
    })
}

fn while_mapped(objects: &Objects, mapping: &Mapping, user: &Use) -> Option<Finding> {
    let access = &user.access;
    if !mapping.is_for_writing && writes(objects, access) != Some(true) {
        return None;
    }
    // A kernel need not touch a block that is only listed for it.
    let is_certain = access.argument.is_none_or(|argument| {
        argument.index.is_some() && mapping.is_for_writing && mapping.region.covers(&access.region)
    });
    let (severity, condition) =
        if is_certain { (Severity::Error, "") } else { (Severity::Warning, DEPENDS) };
    let purpose = if mapping.is_for_writing { "writing" } else { "reading" };
    let memory = if access.argument.is_some() { ", which" } else { " memory that" };
    let action = action(objects, access);
    Some(Finding {
        severity,
        cause: Some(format!(
            "the command {action}{memory} the host has mapped for {purpose}{condition}"
        )),
        related: vec![("mapped at".into(), mapping.site)],
        ..Finding::new(Rule::UseWhileMapped, FindingKind::Memory, user.command.caller.site)
    })
}
