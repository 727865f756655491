//! Finds the bad reads that matter, by running a launch with other bytes where it must not read.
//!
//! Results that change with those bytes depend on them. A second run with the first bytes tells that
//! from a kernel whose results change anyway.

use crate::{Failure, Poison, Run, Runner, Stretch, Variation};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::location::Location;

/// Runs with these are held against one with zeros. 0xFF makes a NaN or -1, which a maximum would
/// ignore, and 0x7B a huge number. Each run has both bytes, so that a result which was copied from
/// the padding does not look like memory that is still unwritten.
const POISONS: [Poison; 2] = [
    Poison { outside: 0xFF, unwritten: 0x7B, only: None },
    Poison { outside: 0x7B, unwritten: 0xFF, only: None },
];

/// A stretch of memory that the results depend on.
pub struct BadRead {
    pub stretch: Stretch,
    /// The first byte of the memory, or its first unwritten one.
    pub source: Location,
    pub size: u64,
    pub effect: Effect,
}

pub enum Effect {
    /// The first result that changes. `is_copy` says that the bytes are only moved, as padding may be.
    Changes {
        result: Location,
        is_copy: bool,
    },
    Breaks(Failure),
}

struct Experiment<'a> {
    runner: &'a mut Runner,
    device: usize,
    folder: &'a Folder,
    /// With zeros in every stretch.
    baseline: Run,
}

impl Experiment<'_> {
    /// What this poison does to the results.
    fn effect_of(&mut self, poison: Poison) -> Result<Option<Effect>, Failure> {
        let run = match self.runner.run(self.folder, self.device, Some(Variation::Poison(poison))) {
            Err(failure) if failure.is_in_kernel => return Ok(Some(Effect::Breaks(failure))),
            run => run?,
        };
        for (index, memory) in self.folder.launch.memory.iter().enumerate() {
            let (usual, poisoned) = (&*self.baseline.memory[index], &*run.memory[index]);
            if usual == poisoned {
                continue;
            }
            let element = memory.known_element().unwrap_or(Element::BYTE);
            let filler = poison.byte_for(index, Stretch::Unwritten);
            let is_still_filler = |byte: usize| {
                (usual[byte], poisoned[byte]) == (0, filler) && memory.is_unwritten(byte)
            };
            let bytes =
                element.numbers(usual).flat_map(|(start, number)| start..start + number.len());
            let mut changed = bytes
                .filter(|byte| usual[*byte] != poisoned[*byte] && !is_still_filler(*byte))
                .peekable();
            if let Some(&first) = changed.peek() {
                let is_copy =
                    changed.all(|byte| (usual[byte], poisoned[byte]) == (0, poison.unwritten));
                let result = self.folder.launch.locate(index, first as u64, element);
                return Ok(Some(Effect::Changes { result, is_copy }));
            }
        }
        Ok(None)
    }

    fn is_repeatable(&mut self) -> Result<bool, Failure> {
        Ok(self.effect_of(Poison::default())?.is_none())
    }

    /// Poisons one stretch at a time.
    fn find_causes(&mut self, all: Poison) -> Result<Vec<BadRead>, Failure> {
        let (launch, mut found) = (&self.folder.launch, Vec::new());
        for (index, memory) in launch.memory.iter().enumerate() {
            let outside = [Stretch::PastEnd, Stretch::BeforeStart].map(|stretch| (stretch, 0));
            let outside = outside.into_iter().filter(|_| !memory.is_image());
            let unwritten = memory.unwritten.first().map(|range| (Stretch::Unwritten, range.start));
            for (stretch, start) in outside.chain(unwritten) {
                let poison = Poison { only: Some((index, stretch)), ..all };
                // A race that is seldom lost must not be taken for the poison's doing.
                if self.effect_of(poison)?.is_none() {
                    continue;
                }
                let Some(effect) = self.effect_of(poison)? else { continue };
                let start = if stretch == Stretch::PastEnd { memory.size - 1 } else { start };
                let source =
                    launch.locate(index, start, memory.known_element().unwrap_or(Element::BYTE));
                found.push(BadRead { stretch, source, size: memory.size, effect });
            }
        }
        Ok(found)
    }
}

pub fn find_bad_reads(
    runner: &mut Runner,
    device: usize,
    folder: &Folder,
) -> Result<Vec<BadRead>, Failure> {
    let baseline = runner.run(folder, device, Some(Variation::Poison(Poison::default())))?;
    let mut experiment = Experiment { runner, device, folder, baseline };
    for poison in POISONS {
        if experiment.effect_of(poison)?.is_none() {
            continue;
        }
        if experiment.is_repeatable()? {
            let found = experiment.find_causes(poison)?;
            if !found.is_empty() && experiment.is_repeatable()? && experiment.is_repeatable()? {
                return Ok(found);
            }
        }
        return Err(Failure::because("the kernel differs from itself"));
    }
    Ok(Vec::new())
}
