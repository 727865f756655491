//! Finds the bad reads that matter, by running a launch with other bytes where it must not read.
//!
//! Results that change with those bytes depend on them. A second run with the first bytes tells that
//! from a kernel whose results change anyway. Correct kernels do read unwritten memory, and drop the
//! value, so a read alone would prove nothing.

use crate::messages::Checks;
use crate::{Failure, Origin, Poison, Run, Runner, Stretch, Variation};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::format::Memory;
use ocl_loader_capture::location::Location;
use std::ops::Range;

/// Runs with these are held against one with zeros. 0xFF makes a NaN or -1, which a maximum would
/// ignore, and 0x7B a huge number. Each run has both bytes, so that a result which was copied from
/// the padding does not look like memory that is still unwritten.
pub(crate) const POISONS: [Poison; 2] = [
    Poison { outside: 0xFF, unwritten: 0x7B, only: None },
    Poison { outside: 0x7B, unwritten: 0xFF, only: None },
];
/// Memory is compared in blocks of this size, and byte by byte only where that is needed.
const BLOCK: usize = 256;
/// Of the pieces of an object that a kernel leaves unwritten, later ones count as written.
const MOST_RANGES: usize = 1 << 14;

/// Bytes that the results depend on.
pub struct Dependence {
    /// The poison that shows it, with a single origin.
    pub poison: Poison,
    pub effect: Effect,
}

pub enum Effect {
    /// The first result that changes. `is_copy` says that the bytes are only moved, as padding may be.
    Changes {
        result: Location,
        is_copy: bool,
    },
    Crashes(Failure),
}

pub(crate) struct Experiment<'a> {
    pub runner: &'a mut Runner,
    pub device: usize,
    pub folder: &'a Folder,
    /// `None` for a kernel that runs as it is. Its buffers are padded instead.
    pub checks: Option<Checks>,
    /// The indices of the memory that may change.
    pub outputs: &'a [usize],
    /// With zeros for poison.
    pub baseline: &'a Run,
    /// For each item of memory, the bytes that are still unwritten after the launch.
    pub left_unwritten: Vec<Vec<Range<u64>>>,
}

/// The bytes that differ between two runs, in order. It leaves out the unwritten bytes that still
/// have their filler, and adds those to `untouched`.
fn changed_bytes<'a>(
    memory: &'a Memory,
    [usual, poisoned]: [&'a [u8]; 2],
    filler: u8,
    untouched: &'a mut Vec<Range<u64>>,
) -> impl Iterator<Item = usize> + 'a {
    let mut add = move |range: Range<usize>| {
        let (range, has_room) =
            (range.start as u64..range.end as u64, untouched.len() < MOST_RANGES);
        match untouched.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ if has_room => untouched.push(range),
            _ => {}
        }
    };
    (0..usual.len()).step_by(BLOCK).flat_map(move |start| {
        let block = start..usual.len().min(start + BLOCK);
        let (old, new) = (&usual[block.clone()], &poisoned[block.clone()]);
        let mut changed = Vec::new();
        if old == new {
            return changed;
        }
        if *old == [0; BLOCK] && *new == [filler; BLOCK] && memory.is_all_unwritten(block.clone()) {
            add(block);
            return changed;
        }
        for byte in block.filter(|byte| usual[*byte] != poisoned[*byte]) {
            if (usual[byte], poisoned[byte]) == (0, filler) && memory.is_unwritten(byte) {
                add(byte..byte + 1);
            } else {
                changed.push(byte);
            }
        }
        changed
    })
}

impl Experiment<'_> {
    /// How a run with this poison differs from the baseline.
    pub fn compare(&mut self, run: &Run, poison: Poison) -> Option<Effect> {
        let launch = &self.folder.launch;
        let mut left_unwritten = vec![Vec::new(); launch.memory.len()];
        for (index, memory) in self.outputs.iter().map(|index| (*index, &launch.memory[*index])) {
            let (usual, poisoned) = (&*self.baseline.memory[index], &*run.memory[index]);
            let element = memory.known_element().unwrap_or(Element::BYTE);
            let (filler, untouched) =
                (poison.byte_for(index, Stretch::Unwritten), &mut left_unwritten[index]);
            let mut changed = changed_bytes(memory, [usual, poisoned], filler, untouched)
                .filter(|byte| !memory.is_padding(*byte))
                .peekable();
            if let Some(&first) = changed.peek() {
                let is_copy =
                    changed.all(|byte| (usual[byte], poisoned[byte]) == (0, poison.unwritten));
                let result = launch.locate(index, first as u64, element);
                return Some(Effect::Changes { result, is_copy });
            }
        }
        if poison.only.is_none() && poison.unwritten != 0 {
            self.left_unwritten = left_unwritten;
        }
        None
    }

    fn effect_of(&mut self, poison: Poison) -> Result<Option<Effect>, Failure> {
        let variation = Some(Variation::Poison(poison));
        match self.runner.run_with(self.folder, self.device, variation, self.checks, self.outputs) {
            // A time-out proves nothing, since the kernel may only be slow.
            Err(failure) if failure.is_in_kernel && !failure.is_timeout => {
                Ok(Some(Effect::Crashes(failure)))
            }
            run => Ok(self.compare(&run?, poison)),
        }
    }

    fn is_repeatable(&mut self) -> Result<bool, Failure> {
        Ok(self.effect_of(Poison::default())?.is_none())
    }

    /// Finds the first of these objects that has an effect, by halving.
    fn find_object(&mut self, all: Poison, mut objects: &[u32]) -> Result<Option<Origin>, Failure> {
        while let [first, _, ..] = objects {
            let (front, back) = objects.split_at(objects.len() / 2);
            let only = Some(Origin::Objects(*first, back[0]));
            objects = if self.effect_of(Poison { only, ..all })?.is_some() { front } else { back };
        }
        Ok(objects.first().map(|object| Origin::Objects(*object, object + 1)))
    }

    /// Poisons one origin at a time.
    fn find_causes(&mut self, all: Poison, objects: &[u32]) -> Result<Vec<Dependence>, Failure> {
        let mut origins = Vec::from_iter(self.find_object(all, objects)?);
        for (index, memory) in self.folder.launch.memory.iter().enumerate() {
            if self.checks.is_none() && !memory.is_image() {
                origins.extend(
                    [Stretch::PastEnd, Stretch::BeforeStart].map(|it| Origin::Memory(index, it)),
                );
            }
            if !memory.unwritten.is_empty() {
                origins.push(Origin::Memory(index, Stretch::Unwritten));
            }
        }
        let mut found = Vec::new();
        for origin in origins {
            let poison = Poison { only: Some(origin), ..all };
            // Twice, since a race that is seldom lost must not be taken for the poison's doing.
            if self.effect_of(poison)?.is_some() {
                found.extend(self.effect_of(poison)?.map(|effect| Dependence { poison, effect }));
            }
        }
        Ok(found)
    }

    /// `objects` are those of a checked kernel that get a filler, in order. Gives `None` for a kernel
    /// whose results change from run to run anyway.
    pub fn find_dependences(
        &mut self,
        objects: &[u32],
    ) -> Result<Option<Vec<Dependence>>, Failure> {
        for poison in POISONS {
            if self.effect_of(poison)?.is_none() {
                continue;
            }
            if self.is_repeatable()? {
                let found = self.find_causes(poison, objects)?;
                if !found.is_empty() && self.is_repeatable()? && self.is_repeatable()? {
                    return Ok(Some(found));
                }
            }
            return Ok(None);
        }
        Ok(Some(Vec::new()))
    }
}
