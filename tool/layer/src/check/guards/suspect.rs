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
    pub(super) earlier_argument: Option<KernelArgument>,
    /// The argument's bytes, counted from the first of the object that owns them.
    pub region: Region,
    /// Another argument of the launch that lies in that object, with its bytes.
    pub(super) other_part: Option<(KernelArgument, Region)>,
    pub(super) kind: Kind,
    /// Whether the host may touch those bytes without a map.
    pub is_open_to_host: bool,
    pub(super) created: Site,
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
            other_part: None,
            kind: object.handle.kind,
            is_open_to_host: !owner.host_ptr.is_null()
                || matches!(owner.sharing, Some(Sharing::FineGrained | Sharing::WithHost)),
            created: object.created,
        })
    }

    /// Whether a report on a later launch can stand for this one too.
    pub fn is_like(&self, later: &Self) -> bool {
        let identity = |it: &Self| {
            (
                it.command.caller.site,
                it.argument.program,
                it.argument.kernel,
                it.region,
                it.other_part,
            )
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

    /// Of the launch's arguments in one object, this keeps those next to its two guards.
    pub fn or_other_part(self, other: &Self) -> Self {
        let (own, new) = ((self.argument, self.region), (other.argument, other.region));
        let (argument, region) = if new.1.end() > own.1.end() { new } else { own };
        let lowest = self.other_part.into_iter().chain([own, new]).min_by_key(|part| part.1.start);
        Self { argument, region, other_part: lowest.filter(|part| part.1 != region), ..self }
    }

    /// With the argument that is nearest to these bytes.
    fn nearest_to(self, bytes: &Range<i64>) -> Self {
        let gap =
            |part: Region| (bytes.start - part.end() as i64).max(part.start as i64 - bytes.end);
        match self.other_part.filter(|(_, other)| gap(*other) < gap(self.region)) {
            Some((argument, region)) => Self { argument, region, earlier_argument: None, ..self },
            None => self,
        }
    }

    fn kernel_name(&self) -> Option<String> {
        process::with(|process| process.state.objects.name(self.command.kernel?).map(String::from))?
    }

    /// Reports what this launch has done to its argument. `describe` gets the argument's label, and
    /// the size of its elements.
    pub fn report(&self, rule: Rule, describe: impl FnOnce(String, u64) -> String) {
        // In a command buffer with several kernels, any of them may have done it.
        let name = self.kernel_name();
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
    pub fn report_overrun(&self, rivals: &[Self], changed: Range<i64>, seen: Range<i64>) {
        let mut all =
            Vec::from_iter([self].into_iter().chain(rivals).map(|it| it.nearest_to(&changed)));
        let may_write = |it: &Self| {
            !launched::parameter(it.argument).is_some_and(|parameter| parameter.is_read_only)
        };
        if all.len() > 1 && all.iter().any(may_write) {
            all.retain(may_write);
        }
        all.sort_by_key(|it| it.argument.index.is_none());
        let (blamed, doubts) = (all[0], all[0].doubts(&all[1..]));
        let (start, end, size) =
            (blamed.region.start as i64, blamed.region.end() as i64, blamed.region.bytes());
        let (side, distance, limit) = match changed.start < start {
            true => ("before the start", start - changed.start, start - seen.start),
            false => ("past the end", changed.end - end, seen.end - end),
        };
        blamed.report(Rule::BufferOverrun, |label, element_size| {
            // A write often leaves some bytes of an element as they were.
            let offset = if changed.start < start { 0 } else { size };
            let distance = ((offset + distance as u64).next_multiple_of(element_size) - offset).min(limit as u64);
            let at_least = if distance + 4 > limit as u64 { "at least " } else { "" };
            let (unit, noun) = (if distance == 1 { "byte" } else { "bytes" }, blamed.kind.noun());
            format!("the kernel writes {at_least}{distance} {unit} {side} of {label}, whose {noun} has {size} bytes{doubts}")
        });
    }

    /// The words for all else that could have written next to the argument.
    fn doubts(&self, rivals: &[Self]) -> String {
        let mut others = Vec::from_iter(rivals.iter().filter_map(Self::kernel_name));
        others.sort();
        others.dedup();
        others.retain(|name| Some(name) != self.kernel_name().as_ref());
        others
            .iter_mut()
            .for_each(|name| *name = format!("kernel {name}, which can run at the same time,"));
        process::with(|process| {
            let is_reachable = self.kind.is_block() && process.check.guards.indirect.has_skipped;
            others
                .extend(is_reachable.then(|| "an earlier kernel that may reach any block".into()));
            let is_unseen = process.state.objects.has_unseen_functions;
            others.extend(is_unseen.then(|| "a command that is not seen".into()));
        });
        let or_host = if self.is_open_to_host { OR_THE_HOST } else { "" };
        match others.join(" or ") {
            others if others.is_empty() => or_host.into(),
            others => format!("; or else {others} has done that{or_host}"),
        }
    }
}
