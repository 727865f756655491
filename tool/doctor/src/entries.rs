//! A finding for each driver and layer: probed alone, then all together, then the layers on top.

use super::clash::{Clash, does_worse};
use crate::findings::entry::Entry;
use crate::findings::{Finding, Status, judge};
use crate::knowledge;
use crate::system::{Coverage, FailingDriver, Native, System};
use anyhow::Result;
use ocl_loader_discovery::LoadStatus;
use ocl_loader_os::Omission;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::view::{Shown, View};
use ocl_loader_probe::{Candidate, Id, Outcome, Prober, Trial};
use ocl_loader_terminal::shell;
use std::collections::BTreeMap;

/// A slower start is timed again, since the first may have measured the disk and not the driver.
const SUSPICIOUS_MILLISECONDS: f64 = 100.0;

/// The probes from which every entry is judged.
pub struct Examination<'a> {
    setup: &'a Setup,
    prober: &'a Prober,
    /// The probe of each driver on its own, with no kernel run.
    alone: BTreeMap<Id, Trial>,
    pub survey: Survey,
    pub coverage: Coverage,
}

fn time_alone(candidate: &Candidate, prober: &Prober) -> Result<Trial> {
    let mut trial = prober.alone(candidate)?;
    if trial.death.is_none()
        && trial
            .start
            .as_ref()
            .is_some_and(|start| start.cost.milliseconds > SUSPICIOUS_MILLISECONDS)
    {
        trial.start = prober.alone(candidate)?.start.or(trial.start);
    }
    Ok(trial)
}

impl<'a> Examination<'a> {
    pub fn run(setup: &'a Setup, prober: &'a Prober) -> Result<Self> {
        let (drivers, quick) = (setup.driver_candidates(), prober.with_kernel(false));
        let alone =
            drivers.iter().map(|candidate| Ok((candidate.id, time_alone(candidate, &quick)?)));
        let alone: BTreeMap<Id, Trial> = alone.collect::<Result<_>>()?;
        // A driver that crashes alone may be a wrapper that needs the others, so it is tried with
        // them too. One that hangs is left out, as it would cost another timeout.
        let hang_of = |candidate: &Candidate| {
            let death = alone[&candidate.id].death.clone()?;
            (death.verdict == Verdict::Hang).then_some((candidate.id, death))
        };
        let responsive = Vec::from_iter(
            drivers.iter().filter(|candidate| hang_of(candidate).is_none()).cloned(),
        );
        let mut survey = Survey::of_drivers(&responsive, prober)?.with_layers(setup, prober)?;
        survey.deaths.extend(drivers.iter().filter_map(hang_of));

        // A GPU counts as having a driver if that shows it either alone or among the others.
        let shown = |candidate: &'_ Candidate| {
            let [among_others, on_its_own] = [&survey.trial, &alone[&candidate.id]]
                .map(|trial| Vec::from_iter(trial.devices_of(candidate.id)));
            std::cmp::max_by_key(among_others, on_its_own, Vec::len)
        };
        let coverage = Native::coverage(&Vec::from_iter(
            drivers.iter().map(|candidate| (candidate.library(), shown(candidate))),
        ));
        Ok(Self { setup, prober, alone, survey, coverage })
    }

    /// One finding for each entry, the drivers first.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let view = View::new(self.setup, &self.survey.trial);
        let findings = (0..self.setup.entries.len())
            .map(|id| self.judge(Entry { setup: self.setup, id }, &view));
        let mut findings = findings.collect::<Result<Vec<_>>>()?;
        for id in 0..findings.len() {
            let (entry, mut finding) =
                (Entry { setup: self.setup, id }, std::mem::take(&mut findings[id]));
            if finding.verdict == Verdict::OtherArchitecture && self.has_native_build(id, &findings)
            {
                finding = finding.with_status(Status::Note).fix(None);
            }
            // Turning a driver off gives up its devices, so that is not offered for one that is sound.
            if finding.is_problem() && finding.fix.is_none() && !finding.only_lacks_device() {
                finding =
                    Native::turn_off(entry, finding.detail("the last resort is to do without it"));
            }
            findings[id] = entry.label(finding);
        }
        Ok(findings)
    }

    /// Whether the same driver is also registered for our architecture, as is normal with multiarch.
    fn has_native_build(&self, id: Id, findings: &[Finding]) -> bool {
        let family = |id| self.setup.library(id).map(|library| knowledge::family(&library));
        let is_native =
            |other: &Id| *other != id && findings[*other].verdict != Verdict::OtherArchitecture;
        self.setup.drivers.clone().filter(is_native).any(|other| family(other) == family(id))
    }

    fn judge(&self, entry: Entry, view: &View) -> Result<Finding> {
        let id = entry.id;
        let candidate = match (self.setup.entries[id].to_open(), self.setup.candidate(id)) {
            (Ok(_), Some(candidate)) => candidate,
            (result, _) => {
                return Ok(judge_unopened(
                    entry,
                    &result.err().unwrap_or(LoadStatus::Omitted(Omission::TurnedOff)),
                ));
            }
        };
        let finding = match (self.alone.get(&id), self.survey.deaths.get(&id)) {
            (Some(alone), _) => self.judge_driver(entry, &candidate, alone, view)?,
            (None, Some(death)) => death.into(),
            (None, None) => judge::library(&self.survey.trial, &candidate, &|file, text| {
                Native::explain_load_error(entry, file, text)
            }),
        };
        let is_not_found = matches!(finding.verdict, Verdict::DeadPath | Verdict::NotOnSearchPath);
        Ok(if is_not_found { Native::explain_not_found(entry, finding) } else { finding })
    }

    fn judge_driver(
        &self,
        entry: Entry,
        candidate: &Candidate,
        alone: &Trial,
        view: &View,
    ) -> Result<Finding> {
        let (id, together, death) =
            (candidate.id, &self.survey.trial, self.survey.deaths.get(&candidate.id));
        let judge_in = |trial: &Trial| {
            judge::driver(trial, candidate, &|file, text| {
                Native::explain_load_error(entry, file, text)
            })
        };
        let symptom = death.map_or_else(|| judge_in(together), Finding::from);
        let is_kernels_fault = symptom.verdict == Verdict::KernelFailed
            || death.is_some_and(|death| death.is_after_listing);
        let prober = self.prober.with_kernel(is_kernels_fault && self.prober.run_kernel);
        let trial = if prober.run_kernel { &prober.alone(candidate)? } else { alone };

        let mut finding =
            if trial.death.is_none() && (death.is_some() || does_worse(together, trial, id)) {
                let survives_alone = |other: &Candidate| self.alone[&other.id].death.is_none();
                let drivers =
                    self.setup.driver_candidates().into_iter().filter(survives_alone).collect();
                Clash {
                    setup: self.setup,
                    prober,
                    drivers,
                    together,
                    each_alone: &self.alone,
                    id,
                    alone: trial,
                }
                .explain(symptom)?
            } else if together.works(id) || symptom.verdict == Verdict::Duplicate {
                symptom
            } else {
                let failing = FailingDriver { candidate, trial, prober, coverage: &self.coverage };
                Native::explain_failure(&failing, judge_in(trial))?
            };
        finding.devices = match together.devices_of(id).next() {
            Some(_) => together.devices_of(id).map(|device| view.show(device)).collect(),
            None => {
                finding.devices.into_iter().map(|device| Shown { index: None, ..device }).collect()
            }
        };
        let was_started = finding.verdict != Verdict::Duplicate
            && alone.verdict_of(id) != Some(Verdict::LoadFailed);
        if !was_started || alone.death.is_some() {
            return Ok(finding);
        }
        if let Some(start) = &alone.start {
            finding.cost = Some(start.cost);
            if !start.signals.is_empty() {
                finding = finding.detail(format_args!(
                    "it takes over the program's signals as it starts: {}",
                    start.signals.join(" ")
                ));
            }
        }
        Ok(finding)
    }

    /// Platforms that programs cannot tell apart.
    pub fn same_platforms(&self) -> Vec<Finding> {
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for platform in
            self.survey.trial.platforms.iter().filter(|platform| !platform.devices.is_empty())
        {
            let devices = Vec::from_iter(platform.devices.iter().map(|device| &device.name));
            let names = owners.entry((&platform.name, devices)).or_default();
            names.extend(platform.entry.map(|id| self.setup.name(id).to_string_lossy()));
            names.dedup();
        }
        let describe = |((platform, _), names): ((&String, _), Vec<_>)| {
            let message = format!(
                "{} give the same platform, {platform}, so programs see its devices twice",
                names.join(" and ")
            );
            Finding::note(Verdict::SamePlatform, message)
        };
        owners.into_iter().filter(|(_, names)| names.len() > 1).map(describe).collect()
    }
}

fn judge_unopened(entry: Entry, status: &LoadStatus) -> Finding {
    let finding = Finding::from(&Outcome::from(status));
    match status {
        LoadStatus::Omitted(omission) => Native::explain_omission(entry, omission, finding),
        LoadStatus::Deselected(variable) => finding.fix(shell::unset(variable.name())),
        _ => finding,
    }
}
