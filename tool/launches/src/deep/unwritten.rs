//! Bytes that are still unwritten after a launch: a later launch may read them, or the host.
//!
//! The replay of a launch tells which bytes it leaves unwritten, and the layer who uses them next.

use super::findings::KernelFinding;
use crate::collector::{Saved, Usage};
use ocl_loader_capture::element::Element;
use ocl_loader_capture::format::Launch;
use ocl_loader_model::rule::Rule;
use ocl_loader_wire::launches::{Reader, SavedMemory};
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

type Ranges = Vec<Range<u64>>;

/// A shorter gap in memory of an unknown type may be the padding of a structure.
const SHORTEST_GAP: u64 = 16;

/// What two sorted lists of ranges have in common.
fn intersection(first: &[Range<u64>], second: &[Range<u64>]) -> Ranges {
    let overlaps = first.iter().flat_map(|one| {
        let from = second.partition_point(|other| other.end <= one.start);
        let near = second[from..].iter().take_while(|other| other.start < one.end);
        near.map(|other| one.start.max(other.start)..one.end.min(other.end))
    });
    overlaps.filter(|range| !range.is_empty()).collect()
}

/// Sorts the ranges, and joins those that touch.
fn joined(mut ranges: Ranges) -> Ranges {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

fn count(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end.saturating_sub(range.start)).sum()
}

/// The folder's name is all that can be trusted of a path from the program.
fn name_of(folder: impl AsRef<Path>) -> PathBuf {
    folder.as_ref().file_name().unwrap_or_default().into()
}

pub struct UnwrittenBytes {
    /// By the folder of the launch that may have left the bytes.
    usages: HashMap<Option<PathBuf>, Vec<Usage>>,
    /// What launches that are yet to be examined get from earlier ones: an index of memory and its bytes.
    inherited: HashMap<PathBuf, Vec<(usize, Ranges)>>,
}

impl UnwrittenBytes {
    pub fn new(all: Vec<Usage>) -> Self {
        let mut usages = HashMap::<_, Vec<_>>::new();
        for usage in all {
            let folder = usage.what.earlier.as_ref().map(|earlier| name_of(&earlier.folder));
            usages.entry(folder).or_default().push(usage);
        }
        Self { usages, inherited: HashMap::new() }
    }

    /// The host's reads of memory that no command at all had written, each with its call.
    pub fn blank_reads(&mut self) -> Vec<(Saved, KernelFinding)> {
        let describe = |Usage { what, call }: Usage| {
            let (bytes, first) = (count(&what.ranges), what.ranges.first()?.start);
            let cause = format!(
                "the host reads {bytes} bytes that nothing has written, from its byte {first} on"
            );
            Some((call, KernelFinding::warning(Rule::UnwrittenResult, cause)))
        };
        self.usages.remove(&None).into_iter().flatten().filter_map(describe).collect()
    }

    /// Adds the bytes that earlier launches have left unwritten to those that the layer knew of.
    pub fn before(&mut self, saved: &Saved, launch: &mut Launch) {
        for (index, ranges) in self.inherited.remove(&name_of(&saved.path)).unwrap_or_default() {
            if let Some(memory) = launch.memory.get_mut(index) {
                let all = joined([&memory.unwritten[..], &ranges].concat());
                memory.unwritten = intersection(&all, std::slice::from_ref(&(0..memory.size)));
            }
        }
    }

    /// `left` has the bytes that the launch leaves unwritten, for each item of its memory. Gives the
    /// host's reads of those, each with its call.
    pub fn after(
        &mut self,
        saved: &Saved,
        launch: &Launch,
        left: &[Ranges],
    ) -> Vec<(Saved, KernelFinding)> {
        let mut findings = Vec::new();
        for Usage { what, call } in
            self.usages.remove(&Some(name_of(&saved.path))).unwrap_or_default()
        {
            let Some(SavedMemory { index, .. }) = what.earlier else { continue };
            let ranges =
                intersection(&joined(what.ranges), left.get(index).map_or(&[], Vec::as_slice));
            match what.reader {
                Reader::Launch { memory, shift } => {
                    let shifted = |at: u64| at.saturating_add_signed(shift);
                    let ranges =
                        ranges.iter().map(|range| shifted(range.start)..shifted(range.end));
                    let heir = self.inherited.entry(name_of(memory.folder)).or_default();
                    heir.push((memory.index, ranges.collect()));
                }
                Reader::Host { .. } => findings
                    .extend(describe_read_back(launch, index, ranges).map(|found| (call, found))),
            }
        }
        findings
    }
}

/// Whether the launch has a result of one integer. That is as a rule the length of a list, whose
/// rest it then rightly leaves unwritten.
pub fn has_counter(launch: &Launch) -> bool {
    launch.memory.iter().enumerate().any(|(index, memory)| {
        let is_integer = |it: Element| !it.scalar.is_float() && it.size() == memory.size;
        let is_writable = |argument: &usize| !launch.arguments[*argument].is_read_only;
        memory.known_element().is_some_and(is_integer)
            && launch.arguments_in(index).iter().any(is_writable)
    })
}

fn describe_read_back(launch: &Launch, index: usize, mut ranges: Ranges) -> Option<KernelFinding> {
    let memory = launch.memory.get(index)?;
    let element = memory.known_element();
    let shortest = element.map_or(SHORTEST_GAP, Element::size);
    ranges.retain(|range| range.end - range.start >= shortest);
    let first = launch.locate(index, ranges.first()?.start, element.unwrap_or(Element::BYTE));
    let cause = format!(
        "the host reads {} bytes that neither this launch nor anything else has written, from {first} on",
        count(&ranges)
    );
    Some(KernelFinding {
        argument: Some(first.name),
        ..KernelFinding::warning(Rule::UnwrittenResult, cause)
    })
}
