//! Holds the results of a replay against the captured ones.

use crate::freedoms::Disagreement;
use crate::{Failure, Run, Runner, Variation};
use anyhow::Result;
use ocl_loader_capture::compare::{Agreement, Difference, Versions, compare};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Language;

/// How many more runs look for a kernel that differs from itself, on each device.
const RERUNS: usize = 3;

/// What one run has left, beside what was expected.
pub struct Comparison {
    pub is_identical: bool,
    /// One for each item of memory that differs by more than the tolerance, with the item's index.
    pub differences: Vec<(usize, Difference)>,
}

/// `reference` takes the place of the captured results.
fn compare_runs(
    folder: &Folder,
    reference: Option<&Run>,
    run: &Run,
    tolerance: f64,
) -> Result<Comparison> {
    let mut comparison = Comparison { is_identical: true, differences: Vec::new() };
    for (index, memory) in folder.launch.memory.iter().enumerate() {
        let (before, after) = (folder.before(memory)?, folder.after(memory)?);
        let expected = reference.map_or(&after, |reference| &reference.memory[index]);
        let versions = Versions { before: &before, expected, actual: &run.memory[index] };
        let agreement = compare(&folder.launch, index, versions, tolerance);
        comparison.is_identical &= agreement == Agreement::Identical;
        if let Agreement::Differs(difference) = agreement {
            comparison.differences.push((index, difference));
        }
    }
    Ok(comparison)
}

pub fn against_capture(folder: &Folder, run: &Run, tolerance: f64) -> Result<Comparison> {
    compare_runs(folder, None, run, tolerance)
}

pub enum Verdict {
    Identical,
    WithinTolerance,
    Differs(Vec<Difference>),
    /// On the second device.
    Crashes(Failure),
}

/// Two devices, each with the runner that has it.
pub struct Pair<'a> {
    /// The one that the launch was captured on, unless that is gone.
    pub first: Option<(&'a mut Runner, usize)>,
    pub second: (&'a mut Runner, usize),
}

impl Pair<'_> {
    /// The runs on the first and the second device, as far as they succeed.
    pub(crate) fn run(&mut self, folder: &Folder, variation: Variation) -> [Option<Run>; 2] {
        [self.first.as_mut(), Some(&mut self.second)].map(|side| {
            let (runner, device) = side?;
            let run = runner.run(folder, *device, Some(variation)).ok();
            // The kernel was not written for this, and may have damaged its worker.
            runner.end_worker();
            run
        })
    }
}

/// Whether the second device gives what the first one gave the program, or else why that cannot be
/// told. That includes results which differ in a way that OpenCL allows.
pub fn between_devices(
    folder: &Folder,
    mut pair: Pair,
    tolerance: f64,
) -> Result<Verdict, Failure> {
    let verdict = judge(folder, &mut pair, tolerance)?;
    // The cause may be a write outside a buffer.
    if matches!(verdict, Verdict::Differs(_)) {
        pair.second.0.end_worker();
    }
    Ok(verdict)
}

fn judge(folder: &Folder, pair: &mut Pair, tolerance: f64) -> Result<Verdict, Failure> {
    let undecided = |reason| Err(Failure::because(reason));
    let ((runner, device), launch) = (&mut pair.second, &folder.launch);
    if !launch.has_results {
        return undecided("the launch did not end in the program");
    }
    let is_binary = launch.program.units.iter().any(|unit| unit.language == Language::Binary);
    if is_binary && runner.devices[*device].platform != launch.device.platform {
        return undecided(
            "the program loaded it as a binary, which fits no other driver; turn off its cache of builds",
        );
    }
    let run = match runner.run(folder, *device, None) {
        // A time-out proves nothing, since the second device may only be slow.
        Err(failure) if failure.is_in_kernel && !failure.is_timeout => {
            return Ok(Verdict::Crashes(failure));
        }
        run => run?,
    };
    let Comparison { is_identical, differences } = against_capture(folder, &run, tolerance)?;
    if launch.memory.is_empty() {
        return undecided("it has no buffer or image for results");
    }
    if differences.is_empty() {
        return Ok(if is_identical { Verdict::Identical } else { Verdict::WithinTolerance });
    }

    // Memory in which a kernel differs from itself proves nothing, but the rest of it still does.
    let mut unstable = Vec::new();
    for _ in 0..RERUNS {
        let again = runner.run(folder, *device, None)?;
        unstable.extend(compare_runs(folder, Some(&run), &again, tolerance)?.differences);
        if let Some((first, device)) = &mut pair.first {
            unstable.extend(
                against_capture(folder, &first.run(folder, *device, None)?, tolerance)?.differences,
            );
        }
    }
    let (mut real, mut last_excuse) = (Vec::new(), None);
    for (index, difference) in differences {
        let excuse = match unstable.iter().any(|(other, _)| *other == index) {
            true => Some("the kernel differs from itself on one device"),
            false => Disagreement::new(folder, index, &run, tolerance)?.excuse(pair),
        };
        match excuse {
            Some(_) => last_excuse = excuse,
            None => real.push(difference),
        }
    }
    match last_excuse {
        Some(excuse) if real.is_empty() => Err(Failure::because(excuse)),
        _ => Ok(Verdict::Differs(real)),
    }
}
