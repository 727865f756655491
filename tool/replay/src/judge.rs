//! Compares the results of a replay with the captured ones.

use crate::freedoms::Freedoms;
use crate::{Failure, Run, Runner, Variation};
use anyhow::Result;
use ocl_loader_capture::compare::{Agreement, Difference, Results, Tolerance, compare};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{Device, Language};
use serde::Serialize;

/// How many more runs on each device look for results that vary from run to run.
const RERUNS: usize = 3;

const FILTERED: &str =
    "the results agree without linear filtering, whose precision OpenCL leaves to the driver";
const FIRST_IS_GONE: &str =
    "the results differ, but the program's own device was not found again to confirm that";
const VARIES_ON_BOTH: &str = "the results vary from run to run on both devices";
const NOT_REPEATED: &str = "even on the program's own device, a replay gives other results; the \
    kernel may depend on something that is not saved, such as an address or bytes outside a buffer";

/// One item of a launch's memory in which two runs have left different results.
#[derive(Serialize)]
pub struct Disagreement {
    /// The item's index.
    #[serde(skip)]
    pub memory: usize,
    #[serde(flatten)]
    pub difference: Difference,
    /// Why both results may be right. `None` for a difference that is certain.
    pub doubt: Option<String>,
    /// Set if the results vary from run to run on one of two devices, and not on the other.
    pub varies: Option<Variance>,
}

/// How two runs on one device differ.
#[derive(Serialize)]
pub struct Variance {
    pub device: Device,
    #[serde(flatten)]
    pub difference: Difference,
}

#[derive(Default)]
pub struct Comparison {
    /// Whether all memory is the same, bit for bit.
    pub is_identical: bool,
    pub disagreements: Vec<Disagreement>,
}

impl Comparison {
    /// Whether some difference is beyond doubt.
    pub fn differs(&self) -> bool {
        self.disagreements.iter().any(|found| found.doubt.is_none())
    }

    /// The difference in the memory with this index, if that is beyond doubt.
    fn certain_in(&self, memory: usize) -> Option<&Difference> {
        let is_it = |found: &&Disagreement| found.memory == memory && found.doubt.is_none();
        self.disagreements.iter().find(is_it).map(|found| &found.difference)
    }
}

pub enum Verdict {
    Compared(Comparison),
    /// On the second device.
    Crashes(Failure),
}

/// A device, by its index, and the runner that has it.
pub struct Target<'a> {
    pub runner: &'a mut Runner,
    pub device: usize,
}

impl Target<'_> {
    fn run(&mut self, folder: &Folder, variation: Option<Variation>) -> Result<Run, Failure> {
        self.runner.run(folder, self.device, variation)
    }

    fn variance(&self, difference: &Difference) -> Variance {
        Variance {
            device: self.runner.devices[self.device].clone(),
            difference: difference.clone(),
        }
    }
}

/// Judges the runs of one launch.
pub struct Judge<'a> {
    folder: &'a Folder,
    tolerance: Tolerance,
    pub freedoms: Freedoms<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(folder: &'a Folder, tolerance: Tolerance) -> Result<Self> {
        Ok(Self { folder, tolerance, freedoms: Freedoms::of(folder)? })
    }

    pub fn against_capture(&self, run: &Run) -> Result<Comparison> {
        self.compare(None, run)
    }

    /// `reference` takes the place of the captured results.
    fn compare(&self, reference: Option<&Run>, run: &Run) -> Result<Comparison> {
        let launch = &self.folder.launch;
        let mut comparison = Comparison { is_identical: true, disagreements: Vec::new() };
        for (index, memory) in launch.memory.iter().enumerate() {
            let captured = self.folder.after(memory)?;
            let expected = reference.map_or(&captured, |reference| &reference.memory[index]);
            let results = Results { expected, actual: &run.memory[index] };
            let agreement = compare(launch, index, results, self.tolerance);
            comparison.is_identical &= agreement == Agreement::Identical;
            if let Agreement::Differs(difference) = agreement {
                let doubt = self.freedoms.doubt(index, results, &difference, self.tolerance)?;
                let found =
                    Disagreement { memory: index, difference: *difference, doubt, varies: None };
                comparison.disagreements.push(found);
            }
        }
        Ok(comparison)
    }

    /// Whether the second device gives what the first one gave the program, or else why the launch
    /// cannot be compared. `first` is `None` if the program's device cannot be found again.
    pub fn between_devices(
        &self,
        first: Option<Target>,
        mut second: Target,
    ) -> Result<Verdict, Failure> {
        let launch = &self.folder.launch;
        if !launch.has_results {
            return Err(Failure::because("the launch did not end in the program"));
        }
        let is_binary = launch.program.units.iter().any(|unit| unit.language == Language::Binary);
        if is_binary && second.runner.devices[second.device].platform != launch.device.platform {
            return Err(Failure::because(
                "the program loaded it as a binary, which fits no other driver; turn off its cache of builds",
            ));
        }
        let run = match second.run(self.folder, None) {
            // A time-out proves nothing, since the second device may only be slow.
            Err(failure) if failure.is_in_kernel && !failure.is_timeout => {
                return Ok(Verdict::Crashes(failure));
            }
            run => run?,
        };
        if launch.memory.is_empty() {
            return Err(Failure::because("it has no buffer or image for results"));
        }
        let mut comparison = self.against_capture(&run)?;
        if comparison.differs() {
            let mut first = first.ok_or(Failure::because(FIRST_IS_GONE))?;
            let confirmed = self.confirm(&mut comparison, &run, &mut first, &mut second);
            // The kernel may have written outside a buffer, and so damaged its worker.
            first.runner.end_worker();
            second.runner.end_worker();
            confirmed?;
        }
        Ok(Verdict::Compared(comparison))
    }

    /// How each further run on a device differs from this one.
    fn rerun(&self, target: &mut Target, earlier: &Run) -> Result<Vec<Comparison>, Failure> {
        let mut rerun = |_| Ok(self.compare(Some(earlier), &target.run(self.folder, None)?)?);
        (0..RERUNS).map(&mut rerun).collect()
    }

    /// Runs the launch again on both devices, to learn whether each difference comes from the devices.
    /// `on_second` is the run that has differed from the capture.
    fn confirm(
        &self,
        comparison: &mut Comparison,
        on_second: &Run,
        first: &mut Target,
        second: &mut Target,
    ) -> Result<(), Failure> {
        let on_first = first.run(self.folder, None)?;
        let repeated = self.against_capture(&on_first)?;
        let reruns = [self.rerun(first, &on_first)?, self.rerun(second, on_second)?];
        let unfiltered = self.compare_unfiltered(first, second);
        for found in comparison.disagreements.iter_mut().filter(|found| found.doubt.is_none()) {
            let memory = found.memory;
            let variances =
                reruns.each_ref().map(|runs| runs.iter().find_map(|run| run.certain_in(memory)));
            let agrees = |run: &Comparison| run.disagreements.iter().all(|it| it.memory != memory);
            match variances {
                [Some(_), Some(_)] => found.doubt = Some(VARIES_ON_BOTH.into()),
                [Some(difference), None] => found.varies = Some(first.variance(difference)),
                [None, _] if repeated.certain_in(memory).is_some() => {
                    found.doubt = Some(NOT_REPEATED.into())
                }
                [None, Some(difference)] => found.varies = Some(second.variance(difference)),
                [None, None] if unfiltered.as_ref().is_some_and(agrees) => {
                    found.doubt = Some(FILTERED.into())
                }
                [None, None] => {}
            }
        }
        Ok(())
    }

    /// Compares the devices with each sampler taking the nearest pixel, since many of them blend
    /// pixels with weights of only 8 bits. `None` for a kernel that blends none, or cannot run so.
    fn compare_unfiltered(&self, first: &mut Target, second: &mut Target) -> Option<Comparison> {
        if !self.freedoms.may_filter() {
            return None;
        }
        let on_first = first.run(self.folder, Some(Variation::Unfiltered)).ok()?;
        let on_second = second.run(self.folder, Some(Variation::Unfiltered)).ok()?;
        self.compare(Some(&on_first), &on_second).ok()
    }
}
