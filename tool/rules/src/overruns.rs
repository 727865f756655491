//! The rule `buffer-overrun`, for a guard that has changed.
//!
//! That proves a write past the end of the memory. It does not tell which of the launches since the
//! guard was last read has made it, so the finding names them all.

use crate::words::{argument_name, parameter_of};
use ocl_loader_model::api::Kind;
use ocl_loader_model::finding::{Finding, FindingKind};
use ocl_loader_model::hazards::KernelArgument;
use ocl_loader_model::order::CommandInfo;
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Objects, Site};

/// A launch that has had the memory as an argument since its guard was last read.
#[derive(Clone, Copy)]
pub struct Suspect {
    pub command: CommandInfo,
    pub argument: KernelArgument,
    /// The size of the argument, and how many bytes of the guarded memory follow it. Those are not
    /// 0 only for a sub-buffer.
    pub size: u64,
    pub bytes_behind: u64,
}

/// A guard that no longer holds its pattern.
pub struct Damage {
    pub kind: Kind,
    pub created: Site,
    /// How far into the guard the last changed byte lies, counted from 1.
    pub extent: u64,
    pub guard_size: u64,
    /// The oldest first.
    pub suspects: Vec<Suspect>,
    /// What else could have written there, such as "the host".
    pub other_writers: Vec<&'static str>,
}

/// Keeps the suspects that pass the test, or all if none does.
fn narrow(suspects: &mut Vec<Suspect>, is_likely: impl Fn(&Suspect) -> bool) {
    if suspects.iter().any(&is_likely) {
        suspects.retain(is_likely);
    }
}

pub fn finding(objects: &Objects, damage: Damage) -> Option<Finding> {
    let Damage { kind, created, extent, guard_size, mut suspects, other_writers } = damage;
    // A kernel can cast `const` away, so such an argument is blamed only for want of another.
    narrow(&mut suspects, |it| {
        parameter_of(objects, it.argument).is_none_or(|it| !it.is_read_only)
    });
    let first = *suspects.iter().min_by_key(|suspect| suspect.bytes_behind)?;
    let parameter = parameter_of(objects, first.argument);

    // A write often leaves some bytes of an element as they were.
    let element_size = parameter.and_then(|it| it.element_size).unwrap_or(1);
    let end = (first.size + first.bytes_behind + extent).next_multiple_of(element_size);
    let most = first.bytes_behind + guard_size;
    let distance = (end - first.size).min(most);
    // Damage in the last four bytes of the guard may well go on past it.
    let at_least = if distance + 4 > most { "at least " } else { "" };
    let unit = if distance == 1 { "byte" } else { "bytes" };

    let (mut arguments, mut others, mut related) = (Vec::new(), Vec::new(), Vec::new());
    for suspect in &suspects {
        let (site, kernel) = (suspect.command.caller.site, suspect.argument.kernel);
        if (site, kernel) == (first.command.caller.site, first.argument.kernel) {
            if suspect.bytes_behind == first.bytes_behind {
                arguments.push(argument_name(objects, suspect.argument));
            }
            continue;
        }
        let name = format!("kernel {}", objects.name(kernel).unwrap_or_default());
        let place = (format!("or {name}, launched at"), site);
        if !related.contains(&place) {
            related.push(place);
        }
        if kernel != first.argument.kernel && !others.contains(&name) {
            others.push(name);
        }
    }
    let is_certain = related.is_empty();
    others.extend(other_writers.into_iter().map(String::from));

    let mut cause = format!(
        "the kernel writes {at_least}{distance} {unit} past the end of {}, whose {} has {} bytes",
        arguments.join(" or "),
        kind.noun(),
        first.size
    );
    if !others.is_empty() {
        cause += &format!("; or else {} has done that", others.join(" or "));
    }
    if !is_certain {
        cause += "; several launches have had this memory, and `check --deep` tells them apart";
    }
    Some(Finding {
        earlier_function: Some(first.command.function),
        kernel: objects.name(first.argument.kernel).map(Into::into),
        argument: if arguments.len() == 1 { parameter.map(|it| it.name.clone()) } else { None },
        cause: Some(cause),
        created: Some(created),
        related,
        ..Finding::new(Rule::BufferOverrun, FindingKind::Memory, first.command.caller.site)
    })
}
