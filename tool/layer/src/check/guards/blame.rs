//! The report on bytes that have changed: which launch and argument it names, and what it doubts.

#![forbid(unsafe_code)]

use super::suspect::{Part, Suspect};
use crate::check::launched;
use crate::driver::KernelParameter;
use crate::process;
use ocl_loader_model::rule::Rule;
use ocl_loader_wire::{Finding, FindingKind};
use std::collections::BTreeSet;
use std::ops::Range;

const OR_THE_HOST: &str = "; or else the host has done that, which can reach this memory too";

impl Part {
    /// The labels and parameters of its arguments, less those that are `const`.
    fn writable_arguments(&self) -> Vec<(String, Option<KernelParameter>)> {
        let described = self.arguments().into_iter().map(|argument| {
            let parameter = launched::parameter(argument);
            (launched::label(argument, parameter.as_ref()), parameter)
        });
        unless_none(described.collect(), |(_, parameter)| may_write(parameter.as_ref()))
    }
}

fn may_write(parameter: Option<&KernelParameter>) -> bool {
    !parameter.is_some_and(|parameter| parameter.is_read_only)
}

/// The likely ones, or all if there are none. A kernel can cast `const` away.
fn unless_none<T>(mut all: Vec<T>, is_likely: impl Fn(&T) -> bool) -> Vec<T> {
    if all.len() > 1 && all.iter().any(&is_likely) {
        all.retain(is_likely);
    }
    all
}

impl Suspect {
    /// A command buffer is named after all its kernels, since any of them may have done it.
    fn kernel_name(&self) -> Option<String> {
        process::with(|process| process.state.objects.name(self.command.kernel?).map(String::from))?
    }

    /// `describe` gets the label of the part's argument, and the size of its elements.
    fn report(&self, part: &Part, rule: Rule, describe: impl FnOnce(String, u64) -> String) {
        let mut candidates = part.writable_arguments();
        let label = Vec::from_iter(candidates.iter().map(|(label, _)| label.as_str())).join(" or ");
        let parameter =
            candidates.pop().filter(|_| candidates.is_empty()).and_then(|(_, parameter)| parameter);
        let element_size =
            parameter.as_ref().and_then(|parameter| parameter.element_size()).unwrap_or(1);
        let or_host = if self.is_open_to_host { OR_THE_HOST } else { "" };
        let finding = Finding {
            kernel: self.kernel_name(),
            cause: Some(describe(label, element_size as u64) + or_host),
            argument: parameter.map(|parameter| parameter.name),
            created: Some(self.created),
            ..Finding::new(rule, FindingKind::Memory, self.command.caller.site)
        };
        process::with(|process| process.report(self.command.function, finding, None));
    }

    /// `first` counts from the argument's first byte.
    pub fn report_write_to_read_only(&self, first: u64) {
        self.report(&self.back, Rule::ReadOnlyWritten, |label, element_size| {
            let first = first / element_size * element_size;
            format!("the kernel writes to {label}, first at byte {first}, though its memory is CL_MEM_READ_ONLY")
        });
    }

    fn part_nearest_to(&self, bytes: &Range<i64>) -> &Part {
        let before = self.front.region.start as i64 - bytes.end;
        let past = bytes.start - self.back.region.end() as i64;
        if before >= 0 && (past < 0 || before < past) { &self.front } else { &self.back }
    }

    /// Both ranges count from the first byte of the object that owns the argument's bytes. `seen` is
    /// all that was looked at. `rivals` could run at the same time.
    pub fn report_overrun(&self, rivals: &[Self], changed: Range<i64>, seen: Range<i64>) {
        let all = unless_none([self].into_iter().chain(rivals).collect(), |suspect| {
            let arguments = suspect.part_nearest_to(&changed).writable_arguments();
            arguments.iter().any(|(_, parameter)| may_write(parameter.as_ref()))
        });
        let (blamed, doubts) = (all[0], all[0].doubts(&all[1..]));
        let part = blamed.part_nearest_to(&changed);
        let (start, end, size) =
            (part.region.start as i64, part.region.end() as i64, part.region.bytes());
        let (side, distance, limit) = match changed.start < start {
            true => ("before the start", start - changed.start, start - seen.start),
            false => ("past the end", changed.end - end, seen.end - end),
        };
        blamed.report(part, Rule::BufferOverrun, |label, element_size| {
            // A write often leaves some bytes of an element as they were.
            let offset = if changed.start < start { 0 } else { size };
            let distance = ((offset + distance as u64).next_multiple_of(element_size) - offset).min(limit as u64);
            let at_least = if distance + 4 > limit as u64 { "at least " } else { "" };
            let (unit, noun) = (if distance == 1 { "byte" } else { "bytes" }, blamed.kind.noun());
            format!("the kernel writes {at_least}{distance} {unit} {side} of {label}, whose {noun} has {size} bytes{doubts}")
        });
    }

    /// The words for the other commands that could have written there.
    fn doubts(&self, rivals: &[&Self]) -> String {
        let names = BTreeSet::from_iter(rivals.iter().filter_map(|rival| rival.kernel_name()));
        let names = names.into_iter().filter(|name| Some(name) != self.kernel_name().as_ref());
        let mut others = Vec::from_iter(
            names.map(|name| format!("kernel {name}, which can run at the same time,")),
        );
        process::with(|process| {
            let is_reachable = self.kind.is_block() && process.check.guards.indirect.has_run;
            others
                .extend(is_reachable.then(|| "an earlier kernel that may reach any block".into()));
            let is_unseen = process.state.objects.has_unseen_functions;
            others.extend(is_unseen.then(|| "a command that is not seen".into()));
        });
        match others.is_empty() {
            true => String::new(),
            false => format!("; or else {} has done that", others.join(" or ")),
        }
    }
}
