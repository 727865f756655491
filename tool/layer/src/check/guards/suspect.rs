//! A launch that may have written where it must not, and the report on one that has.

#![forbid(unsafe_code)]

use crate::check::launched;
use crate::driver::KernelParameter;
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Sharing;
use ocl_loader_model::hazards::{Access, KernelArgument};
use ocl_loader_model::order::{CommandInfo, Plan};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Objects, Region, Site};
use ocl_loader_wire::{Finding, FindingKind};
use std::ops::Range;

pub const OR_THE_HOST: &str = "; or else the host has done that, which can reach this memory too";

/// A launch that has had some memory as an argument.
#[derive(Clone, Copy)]
pub struct Suspect {
    pub command: CommandInfo,
    pub argument: KernelArgument,
    /// Another that the memory has been since the last look, as in a loop that swaps two buffers.
    earlier_argument: Option<KernelArgument>,
    /// The argument's bytes, counted from the first of the object that owns them.
    pub region: Region,
    kind: Kind,
    /// Whether the host may touch those bytes without a map.
    pub is_open_to_host: bool,
    created: Site,
}

impl Suspect {
    pub fn new(objects: &Objects, plan: &Plan, access: &Access) -> Option<Self> {
        let (object, owner) = (objects.get(access.object?)?, objects.memory(access.owner?)?);
        let region =
            Region::linear(access.region.start - owner.region.start, access.region.bytes());
        Some(Self {
            command: plan.info,
            argument: access.argument?,
            earlier_argument: None,
            region,
            kind: object.handle.kind,
            is_open_to_host: !owner.host_ptr.is_null()
                || matches!(owner.sharing, Some(Sharing::FineGrained | Sharing::WithHost)),
            created: object.created,
        })
    }

    /// Whether a report on a later launch can stand for this one too.
    pub fn is_like(&self, later: &Self) -> bool {
        let identity = |it: &Self| {
            (it.command.caller.site, it.argument.program, it.argument.kernel, it.region)
        };
        identity(self) == identity(later)
            && self
                .earlier_argument
                .is_none_or(|earlier| [earlier, self.argument].contains(&later.argument))
    }

    pub fn following(self, earlier: Option<Self>) -> Self {
        let mut arguments =
            earlier.into_iter().flat_map(|it| [Some(it.argument), it.earlier_argument]).flatten();
        Self { earlier_argument: arguments.find(|argument| *argument != self.argument), ..self }
    }

    /// Reports what this launch has done to its argument. `describe` gets the argument's label, and
    /// the size of its elements.
    pub fn report(&self, rule: Rule, describe: impl FnOnce(String, u64) -> String) {
        // In a command buffer with several kernels, any of them may have done it.
        let name = process::with(|process| {
            process.state.objects.name(self.command.kernel?).map(String::from)
        })
        .flatten();
        let describe_argument = |argument| {
            let parameter = launched::parameter(argument);
            (launched::label(argument, parameter.as_ref()), parameter)
        };
        let mut candidates = Vec::from_iter(
            [self.argument].into_iter().chain(self.earlier_argument).map(describe_argument),
        );
        let may_write = |(_, parameter): &(String, Option<KernelParameter>)| {
            !parameter.as_ref().is_some_and(|parameter| parameter.is_read_only)
        };
        if candidates.iter().any(may_write) {
            candidates.retain(may_write);
        }
        candidates.sort_by(|(a, _), (b, _)| a.cmp(b));
        let label = Vec::from_iter(candidates.iter().map(|(label, _)| label.as_str())).join(" or ");
        let parameter =
            candidates.pop().filter(|_| candidates.is_empty()).and_then(|(_, parameter)| parameter);
        let element_size =
            parameter.as_ref().and_then(|parameter| parameter.element_size()).unwrap_or(1);
        let finding = Finding {
            kernel: name,
            cause: Some(describe(label, element_size as u64)),
            argument: parameter.map(|parameter| parameter.name),
            created: Some(self.created),
            ..Finding::new(rule, FindingKind::Memory, self.command.caller.site)
        };
        process::with(|process| process.report(self.command.function, finding, None));
    }

    /// Both ranges count from the first byte of the object that owns the argument's bytes. `seen` is
    /// all that was looked at.
    pub fn report_overrun(&self, changed: Range<i64>, seen: Range<i64>) {
        let (start, end, size) =
            (self.region.start as i64, self.region.end() as i64, self.region.bytes());
        let (side, distance, limit) = match changed.start < start {
            true => ("before the start", start - changed.start, start - seen.start),
            false => ("past the end", changed.end - end, seen.end - end),
        };
        self.report(Rule::BufferOverrun, |label, element_size| {
            // A write often leaves some bytes of an element as they were.
            let offset = if changed.start < start { 0 } else { size };
            let distance = ((offset + distance as u64).next_multiple_of(element_size) - offset).min(limit as u64);
            let at_least = if distance + 4 > limit as u64 { "at least " } else { "" };
            let (unit, noun) = (if distance == 1 { "byte" } else { "bytes" }, self.kind.noun());
            let or_host = if self.is_open_to_host { OR_THE_HOST } else { "" };
            format!("the kernel writes {at_least}{distance} {unit} {side} of {label}, whose {noun} has {size} bytes{or_host}")
        });
    }
}
