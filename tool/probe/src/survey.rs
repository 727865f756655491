//! Finds the drivers and layers that crash or hang a process, and probes what is left without them.

use crate::prober::{Candidate, Death, Id, Loader, Prober, Trial};
use crate::setup::Setup;
use crate::verdict::Verdict;
use anyhow::{Result, ensure};
use ocl_loader_os::Variable;
use ocl_loader_process::installation;
use ocl_loader_process::paths::is_same_file;
use ocl_loader_terminal::output;
use ocl_loader_terminal::shell;
use std::collections::BTreeMap;

pub struct Survey {
    /// The probe of all the remaining entries together.
    pub trial: Trial,
    /// The entries that were left out, and how each had ended a probe.
    pub deaths: BTreeMap<Id, Death>,
}

type Probe<'a> = &'a dyn Fn(&[Candidate]) -> Result<Trial>;

/// Probes the candidates together, and again without the culprit for as long as the child dies.
fn probe_until_none_dies(candidates: &[Candidate], probe: Probe) -> Result<Survey> {
    let (mut deaths, mut crashed) = (BTreeMap::new(), Vec::new());
    let left = |deaths: &BTreeMap<Id, Death>| {
        Vec::from_iter(
            candidates.iter().filter(|candidate| !deaths.contains_key(&candidate.id)).cloned(),
        )
    };
    let mut trial = probe(candidates)?;
    while let Some(death) = trial.death.take() {
        let culprit = blame(&death, &left(&deaths), probe)?;
        if death.verdict == Verdict::Crash {
            crashed.push(culprit);
        }
        deaths.insert(culprit, death);
        trial = probe(&left(&deaths))?;
    }
    // Memory that one driver corrupts can bring down an innocent one first. So each driver that
    // was blamed before the last one gets another try.
    for earlier in crashed.into_iter().rev().skip(1) {
        let mut fewer = deaths.clone();
        fewer.remove(&earlier);
        let retrial = probe(&left(&fewer))?;
        if retrial.death.is_none() {
            (trial, deaths) = (retrial, fewer);
        }
    }
    Ok(Survey { trial, deaths })
}

fn blame(death: &Death, candidates: &[Candidate], probe: Probe) -> Result<Id> {
    if let Some(candidate) = candidates.iter().find(|candidate| Some(candidate.id) == death.culprit)
    {
        return Ok(candidate.id);
    }
    ensure!(!candidates.is_empty(), "the probe {}: {}", death.text, death.printed.join("; "));
    // No entry was running, as in a crash at exit. The culprit is the last of the shortest prefix
    // of the list that still dies.
    let survives =
        |last: &usize| probe(&candidates[..=*last]).is_ok_and(|trial| trial.death.is_none());
    Ok(candidates[Vec::from_iter(0..candidates.len() - 1).partition_point(survives)].id)
}

impl Survey {
    pub fn of(setup: &Setup, prober: &Prober) -> Result<Self> {
        Self::of_drivers(&setup.driver_candidates(), prober)?.with_layers(setup, prober)
    }

    pub fn of_drivers(drivers: &[Candidate], prober: &Prober) -> Result<Self> {
        probe_until_none_dies(drivers, &|drivers| prober.drivers(drivers))
    }

    pub fn with_layers(mut self, setup: &Setup, prober: &Prober) -> Result<Self> {
        let layers = setup.layer_candidates();
        if layers.is_empty() {
            return Ok(self);
        }
        let (drivers, broken): (Vec<_>, Vec<_>) = setup
            .driver_candidates()
            .into_iter()
            .partition(|candidate| self.trial.outcomes.contains_key(&candidate.id));
        let disabling = setup.disabling(broken.iter().map(|candidate| candidate.id));
        let prober = prober.with_kernel(false).setting(Variable::Disable.name(), Some(&disabling));
        let prober = prober.setting(Variable::Inherit.name(), Some("1".as_ref()));
        let mut layered =
            probe_until_none_dies(&layers, &|layers| prober.layers(&drivers, layers))?;
        self.trial.layered = layered.trial.layered;
        self.trial.outcomes.append(&mut layered.trial.outcomes.split_off(&setup.layers.start));
        self.deaths.append(&mut layered.deaths);
        Ok(self)
    }

    pub fn warn_of_deaths(&self, setup: &Setup) {
        for (id, death) in &self.deaths {
            let (name, doctor) = (setup.name(*id).to_string_lossy(), shell::tool("doctor"));
            output::warning(format_args!(
                "{name} {}, and takes every OpenCL program with it; run `{doctor}`",
                death.text
            ));
        }
    }
}

/// Does `work`, and meanwhile tries the loader that programs get, unless that is the tool's own.
pub fn beside_other_loader<T>(
    setup: &Setup,
    prober: &Prober,
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, Option<Trial>)> {
    let is_own = |loader: &&Loader| {
        installation::loader().is_ok_and(|own| is_same_file(&own, loader.file()))
    };
    let other = setup.loader.as_ref().filter(|loader| !is_own(loader));
    let prober = prober.with_kernel(prober.run_kernel && setup.has_other_loader());
    std::thread::scope(|scope| {
        let trial = other.map(|loader| scope.spawn(|| prober.through(loader.file())));
        let result = work()?;
        Ok((result, trial.and_then(|trial| trial.join().ok()).transpose()?))
    })
}
