//! Holds the results of a replay against the captured ones.

use crate::{Failure, Run, Runner};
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
    /// The results differ, and OpenCL allows that for this reason.
    Undefined(&'static str),
    NotCompared(Failure),
}

/// Two devices, each with the runner that has it.
pub struct Pair<'a> {
    /// The one that the launch was captured on, unless that is gone.
    pub first: Option<(&'a mut Runner, usize)>,
    pub second: (&'a mut Runner, usize),
}

/// Whether the second device gives what the first one gave the program.
pub fn between_devices(folder: &Folder, mut pair: Pair, tolerance: f64) -> Verdict {
    let verdict = judge(folder, &mut pair, tolerance).unwrap_or_else(Verdict::NotCompared);
    if matches!(verdict, Verdict::Differs(_)) {
        pair.second.0.rest();
    }
    verdict
}

fn judge(folder: &Folder, pair: &mut Pair, tolerance: f64) -> Result<Verdict, Failure> {
    let undecided = |reason: &str| Err(anyhow::anyhow!("{reason}").into());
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
    let (mut real, mut excuse) = (Vec::new(), "");
    for (index, difference) in differences {
        match unstable.iter().any(|(other, _)| *other == index) {
            true => excuse = "the kernel differs from itself on one device",
            false => match find_excuse(folder, index, &run)? {
                Some(found) => excuse = found,
                None => real.push(difference),
            },
        }
    }
    Ok(if real.is_empty() { Verdict::Undefined(excuse) } else { Verdict::Differs(real) })
}

/// Whether a source names an atomic function that gives each work-item its turn, outside its comments.
fn calls_atomic(source: &[u8]) -> bool {
    const OPERATIONS: [&str; 9] =
        ["add", "sub", "inc", "dec", "xchg", "cmpxchg", "fetch", "exchange", "compare"];
    let source = String::from_utf8_lossy(source);
    let outside_blocks = source.split("*/").filter_map(|part| part.split("/*").next());
    let code = outside_blocks.flat_map(str::lines).filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_')).any(
        |word| {
            let mut parts = word.split('_');
            matches!(parts.next(), Some("atomic" | "atom"))
                && parts.next().is_some_and(|part| OPERATIONS.contains(&part))
        },
    )
}

/// A freedom that OpenCL gives to a driver, and that explains the whole difference in this memory.
fn find_excuse(folder: &Folder, index: usize, run: &Run) -> Result<Option<&'static str>> {
    let memory = &folder.launch.memory[index];
    let (before, after) = (folder.before(memory)?, folder.after(memory)?);
    let versions = Versions { before: &before, expected: &after, actual: &run.memory[index] };
    let uses_atomics = folder.code()?.iter().any(|code| {
        calls_atomic(&code.content) || code.includes.iter().any(|(_, text)| calls_atomic(text))
    });
    Ok(if uses_atomics && versions.are_permutations() {
        Some("the results are the same values in another order, as atomics may give")
    } else if memory.element.is_none() && versions.differ_only_in_gaps() {
        Some(
            "the results differ only in bytes that one device skips, such as a structure's padding",
        )
    } else {
        None
    })
}
