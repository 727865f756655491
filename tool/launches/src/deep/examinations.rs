//! Examines launches one after another, and remembers what need not be tried again.

use super::findings::{self, KernelFinding};
use super::nan;
use crate::types::apply_declared_types;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::Launch;
use ocl_loader_replay::examine::{Examination, Examiner, Scope};
use ocl_loader_replay::{Failure, Inspection, Runner};
use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

/// A kernel with its code and its device.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KernelIdentity(String);

impl KernelIdentity {
    pub fn of(launch: &Launch) -> Self {
        Self(format!("{:?}", (&launch.kernel, &launch.program, &launch.device)))
    }
}

struct KnownKernel {
    inspection: Result<Inspection, Failure>,
    /// Why it does not run with checks, if that holds for all its launches.
    refusal: Option<Failure>,
    has_timed_out: bool,
}

/// What has come of one launch.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<KernelFinding>,
    /// Why the kernel could not check itself.
    pub unchecked: Option<Failure>,
    /// Why it then did not run with fill patterns either.
    pub not_replayed: Option<Failure>,
    /// What was not looked for, and why.
    pub gaps: Vec<String>,
    /// For each item of memory, the bytes that are still unwritten after the launch, if that is known.
    pub left_unwritten: Vec<Vec<Range<u64>>>,
    /// Whether the kernel may append to a list, whose rest it then rightly leaves unwritten.
    pub uses_atomics: bool,
    /// Of the checked kernel.
    pub time: Option<Duration>,
}

pub struct Examinations {
    pub runner: Runner,
    scope: Scope,
    kernels: HashMap<(KernelIdentity, usize), KnownKernel>,
}

impl Examinations {
    pub fn new(mut runner: Runner, finds_faults: bool, finds_nan: bool) -> Self {
        runner.prepare_for_checks();
        let scope = Scope { faults: finds_faults, nan: finds_nan };
        Self { runner, scope, kernels: HashMap::new() }
    }

    /// Also gives the launch the types that clang tells.
    pub fn examine(&mut self, folder: &mut Folder, device: usize) -> Outcome {
        let key = (KernelIdentity::of(&folder.launch), device);
        let known = self.kernels.entry(key).or_insert_with(|| KnownKernel {
            inspection: self.runner.inspect(folder, device),
            refusal: None,
            has_timed_out: false,
        });
        let mut outcome = Outcome::default();
        if let Ok(Inspection { parameters, checks }) = &known.inspection {
            outcome.uses_atomics = checks.as_ref().is_ok_and(|(traits, _)| traits.uses_atomics);
            apply_declared_types(&mut folder.launch, parameters);
            if self.scope.faults {
                outcome.findings.extend(findings::aliased_image(&folder.launch, parameters));
            }
        }
        let scope = self.scope;
        let parameters = known.inspection.as_ref().map_or(&[][..], |it| &it.parameters);
        let mut examiner = Examiner::new(&mut self.runner, device, folder, parameters);
        let examination = match known.check(&mut examiner, scope) {
            Ok(examination) => examination,
            Err(failure) => {
                outcome.unchecked = Some(failure);
                if scope.faults {
                    known.fall_back(&mut examiner, &mut outcome)
                } else {
                    Examination::default()
                }
            }
        };
        known.has_timed_out |= examination.has_timed_out;
        if scope.faults {
            outcome.findings.extend(findings::describe(&folder.launch, &examination));
        }
        if scope.nan {
            match nan::describe(folder, &examination.faults) {
                Ok(finding) => outcome.findings.extend(finding),
                Err(doubt) => outcome.gaps.push(format!("{doubt:#}")),
            }
        }
        outcome.gaps.extend(examination.gaps);
        Outcome { left_unwritten: examination.left_unwritten, time: examination.time, ..outcome }
    }
}

impl KnownKernel {
    fn ensure_in_time(&self) -> Result<(), Failure> {
        if self.has_timed_out {
            return Err(Failure::because(
                "a replay of this kernel has timed out, so it is not tried again",
            ));
        }
        Ok(())
    }

    fn check(&mut self, examiner: &mut Examiner, scope: Scope) -> Result<Examination, Failure> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        self.ensure_in_time()?;
        let inspection = self.inspection.as_ref().map_err(Failure::clone)?;
        let (traits, objects) = inspection.checks.as_ref().map_err(|why| Failure::because(why))?;
        examiner.with_checks(traits, objects, scope).inspect_err(|failure| {
            if failure.is_in_kernel {
                self.has_timed_out = failure.is_timeout;
            } else if failure.is_in_build {
                self.refusal = Some(failure.clone());
            }
        })
    }

    fn fall_back(&mut self, examiner: &mut Examiner, outcome: &mut Outcome) -> Examination {
        let replayed = self.ensure_in_time().and_then(|()| examiner.with_poison_alone());
        replayed.unwrap_or_else(|failure| {
            self.has_timed_out |= failure.is_timeout;
            outcome.not_replayed = Some(failure);
            Examination::default()
        })
    }
}
