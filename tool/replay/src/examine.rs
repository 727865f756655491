//! Examines one launch for faults inside its kernel.
//!
//! The kernel is rewritten to check itself, and runs on the launch's own device. One run looks for
//! divergent barriers, if it may have any. The main run finds all else that is wrong whatever the
//! results are. Further runs change what a correct kernel cannot depend on: the order of its
//! work-items, and the bytes that nothing has written. If a result changes too, one more run finds
//! the line. A kernel that cannot be rewritten gets only the [`poison`](crate::poison).

use crate::messages::{Checks, Checkup};
use crate::poison::{Dependence, Effect, Experiment, POISONS};
use crate::{Failure, Origin, Poison, Run, Runner, Variation, pocl};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{Launch, Value};
use ocl_loader_capture::location::Location;
use ocl_loader_instrument::protocol::{Fault, FaultKind, SLOTS};
use ocl_loader_instrument::{Object, Parameter, Site, Traits, Variant};
use std::ops::Range;
use std::time::Duration;

const UNSTEADY: &str =
    "reads of unwritten memory are not looked for, since the results change from run to run";

/// What to look for.
#[derive(Clone, Copy)]
pub struct Scope {
    /// All that `--deep` finds.
    pub faults: bool,
    pub nan: bool,
}

/// A result that depends on bytes which the kernel must not read.
pub struct BadRead {
    pub origin: Origin,
    /// For an origin that is an object of the checked kernel.
    pub object: Option<Object>,
    pub effect: Effect,
    /// The reads of those bytes, as far as they are known.
    pub reads: Vec<Fault>,
}

#[derive(Default)]
pub struct Examination {
    pub faults: Vec<Fault>,
    pub bad_reads: Vec<BadRead>,
    /// The first result that changes with the order of the work-items, and the races behind it.
    pub global_races: Option<(Location, Vec<Fault>)>,
    pub missing_dimension: Option<Site>,
    /// For each item of memory, the bytes that are still unwritten after the launch, if that is known.
    pub left_unwritten: Vec<Vec<Range<u64>>>,
    /// What was not looked for, and why.
    pub gaps: Vec<String>,
    /// Whether one of the further runs has.
    pub has_timed_out: bool,
    /// Of the main run.
    pub time: Option<Duration>,
}

/// Whether what the kernel computes after this is no longer what it would have computed unchecked.
fn spoils_results(fault: &Fault) -> bool {
    !matches!(
        fault.kind,
        FaultKind::ReadOnlyWritten { .. }
            | FaultKind::NanStored { .. }
            | FaultKind::NanConverted { .. }
            | FaultKind::InfinityStored { .. }
    )
}

fn is_divergence(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::DivergentBarrier { .. })
}

/// Mirrored ids are only right if all groups have one size.
fn has_uniform_groups(launch: &Launch) -> bool {
    let mut sides = launch.global_size.iter().zip(launch.local_size.iter().flatten());
    sides.all(|(all, group)| all.checked_rem(*group) == Some(0))
}

fn gaps_of(Checkup { log, tracked_groups }: &Checkup, traits: &Traits) -> Vec<String> {
    let mut gaps = traits.gaps.clone();
    if traits.tracks_local_races && *tracked_groups < log.groups {
        gaps.push(format!(
            "races are looked for in only {tracked_groups} of {} work-groups, for lack of room",
            log.groups
        ));
    }
    if traits.tracks_local_races && log.has_too_many_barriers {
        gaps.push("races are not looked for after a work-group's millionth barrier".into());
    }
    if let Some(Site { place, .. }) = &log.uncompared_store {
        gaps.push(format!(
            "several work-items store to the same local memory, and whether they store the same \
             value is not checked, at {place}"
        ));
    }
    if let Some(Site { place, .. }) = &log.undecided_read {
        gaps.push(format!(
            "a read of local memory may race, which only a device with 64-bit atomics can tell, \
             at {place}"
        ));
    }
    if let Some(Site { place, .. }) = &log.overlapping_copy {
        gaps.push(format!(
            "races with a copy that goes on after a wait for another are not looked for, at {place}"
        ));
    }
    if let Some(Site { place, .. }) = &log.unknown_pointer {
        gaps.push(format!(
            "an access through a pointer of unknown origin is not checked, at {place}"
        ));
    }
    gaps
}

pub struct Examiner<'a> {
    runner: &'a mut Runner,
    device: usize,
    folder: &'a Folder,
    /// The indices of the memory that may differ from one run to the next.
    outputs: Vec<usize>,
}

impl<'a> Examiner<'a> {
    /// `parameters` is empty if they are not known.
    pub fn new(
        runner: &'a mut Runner,
        device: usize,
        folder: &'a Folder,
        parameters: &[Parameter],
    ) -> Self {
        let launch = &folder.launch;
        let may_differ = |index: &usize| {
            let arguments = launch.arguments_in(*index);
            let is_input =
                |argument: &usize| parameters.get(*argument).is_some_and(|it| it.is_input);
            arguments.is_empty()
                || !arguments.iter().all(is_input)
                || !launch.memory[*index].unwritten.is_empty()
        };
        Self {
            runner,
            device,
            folder,
            outputs: (0..launch.memory.len()).filter(may_differ).collect(),
        }
    }

    fn run(&mut self, poison: Poison, checks: Checks, wants_memory: bool) -> Result<Run, Failure> {
        let variation = Some(Variation::Poison(poison));
        let wanted = if wants_memory { &self.outputs[..] } else { &[] };
        self.runner.run_with(self.folder, self.device, variation, Some(checks), wanted)
    }

    fn experiment<'b>(&'b mut self, checks: Option<Checks>, baseline: &'b Run) -> Experiment<'b> {
        let (device, folder) = (self.device, self.folder);
        Experiment {
            runner: self.runner,
            device,
            folder,
            checks,
            outputs: &self.outputs,
            baseline,
            left_unwritten: Vec::new(),
        }
    }

    /// With the kernel as it is. That finds only the reads near a buffer, or of unwritten global
    /// memory, on which a result depends.
    pub fn with_poison_alone(&mut self) -> Result<Examination, Failure> {
        let zeros = Some(Variation::Poison(Poison::default()));
        let baseline = self.runner.run(self.folder, self.device, zeros)?;
        let mut experiment = self.experiment(None, &baseline);
        let found = experiment.find_dependences(&[])?.ok_or(Failure::because(UNSTEADY))?;
        let bad_read = |Dependence { poison, effect }| {
            Some(BadRead { origin: poison.only?, object: None, effect, reads: Vec::new() })
        };
        Ok(Examination {
            bad_reads: found.into_iter().filter_map(bad_read).collect(),
            left_unwritten: experiment.left_unwritten,
            ..Examination::default()
        })
    }

    /// `traits` and `objects` are from [`Runner::inspect`].
    pub fn with_checks(
        &mut self,
        traits: &Traits,
        objects: &[Object],
        scope: Scope,
    ) -> Result<Examination, Failure> {
        let launch = &self.folder.launch;
        let has_unwritten = !traits.filled_objects.is_empty()
            || launch.memory.iter().any(|memory| !memory.unwritten.is_empty());
        let varies_filler = scope.faults && has_unwritten;
        let varies_order = scope.faults && !traits.depends_on_order && has_uniform_groups(launch);

        let mut examination = Examination::default();
        if scope.faults && traits.needs_votes {
            self.find_divergent_barriers(&mut examination)?;
            // Without votes, such a kernel may hang.
            if !examination.faults.is_empty() {
                return Ok(examination);
            }
        }

        let variant = Variant { finds_nan: scope.nan, ..Variant::default() };
        let tracks_races = scope.faults && traits.tracks_local_races;
        let mut checks = Checks { variant, tracks_races, is_mirrored: false };
        let wants_memory = varies_filler || varies_order;
        let mut first = self.run(Poison::default(), checks, wants_memory);
        if self.may_be_miscompiled(&first, traits) {
            let unoptimized =
                Checks { variant: Variant { is_unoptimized: true, ..variant }, ..checks };
            match self.run(Poison::default(), unoptimized, wants_memory) {
                Ok(run) => (first, checks) = (Ok(run), unoptimized),
                Err(failure) => examination.has_timed_out |= failure.is_timeout,
            }
        }
        let first = first?;
        if scope.faults {
            examination.gaps.extend(gaps_of(&first.checkup, traits));
        }
        examination.faults = first.checkup.log.faults.clone();
        examination.missing_dimension = first.checkup.log.missing_dimension.clone();
        examination.time = first.time;
        if examination.faults.iter().any(spoils_results) {
            return Ok(examination);
        }

        checks.tracks_races = false;
        if varies_order {
            match self.find_global_races(checks, &first) {
                Ok(races) => examination.global_races = races,
                Err(failure) => examination.add_gap("races in global memory", failure),
            }
        }
        if varies_filler {
            if let Err(failure) =
                self.find_bad_reads(checks, &first, traits, objects, &mut examination)
            {
                examination.add_gap("reads of unwritten memory", failure);
            }
        }
        Ok(examination)
    }

    /// Whether a fault or a crash may be the doing of an old [`pocl`], which gets such kernels right
    /// if it does not optimize. That is too slow for every launch.
    fn may_be_miscompiled(&self, run: &Result<Run, Failure>, traits: &Traits) -> bool {
        let has_gone_wrong = match run {
            Ok(run) => run.checkup.log.faults.iter().any(spoils_results),
            Err(failure) => failure.is_in_kernel && !failure.is_timeout,
        };
        let device = &self.runner.devices[self.device];
        has_gone_wrong && traits.needs_votes && pocl::has_safer_method(device) == Some(false)
    }

    fn find_divergent_barriers(&mut self, examination: &mut Examination) -> Result<(), Failure> {
        let variant = Variant { takes_votes: true, ..Variant::default() };
        let checks = Checks { variant, tracks_races: false, is_mirrored: false };
        let log = match self.run(Poison::default(), checks, false) {
            Ok(run) => run.checkup.log,
            Err(failure) if failure.is_timeout => return Err(failure),
            Err(failure) => {
                examination.add_gap("divergent barriers", failure);
                return Ok(());
            }
        };
        // Outvoted work-items run code that is not theirs, so no other fault of this run counts.
        examination.faults = log.faults.into_iter().filter(is_divergence).collect();
        if let (true, Some(Site { place, .. })) = (examination.faults.is_empty(), log.split) {
            examination.gaps.push(format!(
                "divergent barriers are not looked for, since work-items part ways at {place}"
            ));
        }
        Ok(())
    }

    fn explain(&mut self, poison: Poison, checks: Checks) -> Result<Vec<Fault>, Failure> {
        let variant = Variant { explains: true, ..checks.variant };
        Ok(self.run(poison, Checks { variant, ..checks }, false)?.checkup.log.faults)
    }

    fn find_global_races(
        &mut self,
        checks: Checks,
        baseline: &Run,
    ) -> Result<Option<(Location, Vec<Fault>)>, Failure> {
        let zeros = Poison::default();
        let mirrored = self.run(zeros, Checks { is_mirrored: true, ..checks }, true)?;
        let effect = self.experiment(Some(checks), baseline).compare(&mirrored, zeros);
        let Some(Effect::Changes { result, .. }) = effect else { return Ok(None) };
        let mut races = self.explain(zeros, Checks { tracks_races: true, ..checks })?;
        races.retain(|fault| matches!(fault.kind, FaultKind::Race { .. }));
        Ok(Some((result, races)))
    }

    /// For a kernel whose results tell nothing, since they change anyway.
    fn may_read_unwritten(
        &mut self,
        checks: Checks,
        traits: &Traits,
        objects: &[Object],
    ) -> Result<bool, Failure> {
        let (faults, launch) = (self.explain(POISONS[0], checks)?, &self.folder.launch);
        // Other memory may well hold the filler's byte.
        let has_unwritten_bytes = |object: &Object| match object
            .argument
            .map(|it| &launch.arguments[it].value)
        {
            Some(Value::Memory { memory, .. }) => !launch.memory[*memory].unwritten.is_empty(),
            _ => traits.filled_objects.iter().any(|filled| objects[*filled as usize] == *object),
        };
        let is_log_full = faults.len() == SLOTS;
        Ok(is_log_full
            || faults.iter().any(|it| it.object.as_ref().is_none_or(has_unwritten_bytes)))
    }

    fn find_bad_reads(
        &mut self,
        checks: Checks,
        baseline: &Run,
        traits: &Traits,
        objects: &[Object],
        examination: &mut Examination,
    ) -> Result<(), Failure> {
        let mut experiment = self.experiment(Some(checks), baseline);
        let Some(found) = experiment.find_dependences(&traits.filled_objects)? else {
            if self.may_read_unwritten(checks, traits, objects)? {
                examination.gaps.push(UNSTEADY.into());
            }
            return Ok(());
        };
        examination.left_unwritten = experiment.left_unwritten;
        for Dependence { poison, effect } in found {
            let Some(origin) = poison.only else { continue };
            let object = match origin {
                Origin::Objects(number, _) => objects.get(number as usize).cloned(),
                Origin::Memory(..) => None,
            };
            // The finding holds without its lines.
            let mut reads = self.explain(poison, checks).unwrap_or_default();
            reads.retain(|fault| matches!(fault.kind, FaultKind::UnwrittenRead { .. }));
            examination.bad_reads.push(BadRead { origin, object, effect, reads });
        }
        Ok(())
    }
}

impl Examination {
    fn add_gap(&mut self, what: &str, failure: Failure) {
        self.has_timed_out |= failure.is_timeout;
        self.gaps.push(format!("{what} are not looked for, since {}", failure.reason));
    }
}
