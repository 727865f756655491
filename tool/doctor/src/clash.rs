//! Drivers that work alone but not together.

use crate::findings::Finding;
use crate::findings::entry::{Entry, needing_our_loader};
use crate::knowledge::is_simulator;
use crate::system::{Native, System};
use anyhow::Result;
use ocl_loader_os::Variable;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_probe::{Candidate, Device, Id, Prober, Trial};
use ocl_loader_terminal::shell;
use std::collections::BTreeMap;

/// Whether less of the driver works in `trial` than in `before`.
pub fn does_worse(trial: &Trial, before: &Trial, id: Id) -> bool {
    let what_works = |trial: &Trial| {
        (trial.platforms_of(id).count(), trial.devices_of(id).count(), trial.works(id))
    };
    trial.death.is_some()
        || (trial.verdict_of(id) != Some(Verdict::Duplicate)
            && what_works(trial) < what_works(before))
}

pub struct Clash<'a> {
    pub setup: &'a Setup,
    pub prober: Prober,
    /// In loading order.
    pub drivers: Vec<Candidate>,
    /// The probe of all the drivers.
    pub together: &'a Trial,
    /// The probe of each driver on its own, with no kernel run.
    pub each_alone: &'a BTreeMap<Id, Trial>,
    /// The driver that suffers, and its probe without the others.
    pub id: Id,
    pub alone: &'a Trial,
}

impl Clash<'_> {
    /// `symptom` is what became of the driver among the others.
    pub fn explain(&self, symptom: Finding) -> Result<Finding> {
        let other = self.conflicting_driver()?;
        let name = other.map_or("the other drivers", |other| &other.name);
        let mut finding = Finding::problem(
            Verdict::Clash,
            format_args!("works alone, but not together with {name}"),
        );
        finding = finding.detail(format_args!("together: {}", symptom.message));
        finding.details.extend(symptom.details);
        let pattern = self.setup.pattern(self.id);
        if self.works_if_first()? {
            let rest = self.setup.settings.word(Variable::Select).unwrap_or("*");
            let first = shell::export(Variable::Select.name(), format!("{pattern},{rest}"));
            let finding = finding.detail("all drivers work if this one is loaded first");
            return Ok(needing_our_loader(self.setup, finding, first));
        }

        let run = format!("{}={}", shell::tool("run --drivers"), shell::quote(pattern));
        finding = finding
            .detail(format_args!("turn one off, or choose for each program: {run} -- PROGRAM"));
        // Without a fix from here, the last resort is to turn this driver off.
        if !self.has_gpu(self.id) {
            return Ok(finding);
        }
        match other {
            Some(other) if !self.has_gpu(other.id) => {
                let finding =
                    finding.detail(format_args!("this one has a GPU, so the fix turns {name} off"));
                Ok(Native::turn_off(Entry { setup: self.setup, id: other.id }, finding))
            }
            Some(_) => Ok(finding),
            None => self.keep_only_gpus(finding),
        }
    }

    /// For a clash that no single driver causes. Offers to leave out all that have no GPU, if that helps.
    fn keep_only_gpus(&self, finding: Finding) -> Result<Finding> {
        let (kept, others): (Vec<_>, Vec<_>) =
            self.drivers.iter().cloned().partition(|driver| self.has_gpu(driver.id));
        if does_worse(&self.prober.drivers(&kept)?, self.alone, self.id) {
            return Ok(finding);
        }
        let names = self.setup.disabling(others.iter().map(|driver| driver.id));
        let finding =
            finding.detail("this one has a GPU, so the fix turns off those that have none");
        Ok(needing_our_loader(self.setup, finding, shell::export(Variable::Disable.name(), names)))
    }

    fn has_gpu(&self, id: Id) -> bool {
        let is_simulator = self.setup.library(id).is_some_and(|library| is_simulator(&library));
        !is_simulator && self.each_alone[&id].devices_of(id).any(Device::is_gpu)
    }

    /// The first other driver that is enough to harm it.
    fn conflicting_driver(&self) -> Result<Option<&Candidate>> {
        for other in self.drivers.iter().filter(|other| other.id != self.id) {
            let pair =
                self.drivers.iter().filter(|candidate| [self.id, other.id].contains(&candidate.id));
            if does_worse(
                &self.prober.drivers(&Vec::from_iter(pair.cloned()))?,
                self.alone,
                self.id,
            ) {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// A driver that brings a newer copy of a shared library needs only to come first.
    fn works_if_first(&self) -> Result<bool> {
        let mut reordered = self.drivers.clone();
        reordered.sort_by_key(|candidate| candidate.id != self.id);
        let trial = self.prober.drivers(&reordered)?;
        Ok(!does_worse(&trial, self.alone, self.id)
            && self.drivers.iter().all(|other| !does_worse(&trial, self.together, other.id)))
    }
}
