//! What is left for programs, once all that takes the process down is taken out.

use crate::probe::{Death, Item, Prober, Trial};
use crate::setup::{Id, Setup};
use crate::{output, shell};
use anyhow::{Result, bail};
use std::collections::BTreeMap;

pub struct Survey {
    /// Of the survivors together.
    pub trial: Trial,
    pub deaths: BTreeMap<Id, Death>,
}

/// Probes the items together, and again without the culprit for as long as the child dies.
fn settle(mut items: Vec<Item>, probe: &dyn Fn(&[Item]) -> Result<Trial>) -> Result<Survey> {
    let mut deaths = BTreeMap::new();
    loop {
        let mut trial = probe(&items)?;
        let Some(death) = trial.death.take() else { return Ok(Survey { trial, deaths }) };
        let culprit = match items.iter().position(|item| Some(item.id) == death.culprit) {
            Some(culprit) => culprit,
            None if items.is_empty() => {
                bail!("the probe {}: {}", death.text, death.last_words.unwrap_or_default())
            }
            // It died at exit, say: blame the first item that is enough for that.
            None => {
                let survives =
                    |last: &usize| probe(&items[..=*last]).is_ok_and(|trial| trial.death.is_none());
                Vec::from_iter(0..items.len() - 1).partition_point(survives)
            }
        };
        deaths.insert(items.remove(culprit).id, death);
    }
}

impl Survey {
    pub fn of(setup: &Setup, prober: Prober) -> Result<Self> {
        Self::of_drivers(setup.items(&setup.drivers), prober)?.with_layers(setup, prober)
    }

    pub fn of_drivers(drivers: Vec<Item>, prober: Prober) -> Result<Self> {
        settle(drivers, &|drivers| prober.drivers(drivers))
    }

    pub fn with_layers(mut self, setup: &Setup, prober: Prober) -> Result<Self> {
        let layers = setup.items(&setup.layers);
        if layers.is_empty() {
            return Ok(self);
        }
        let (drivers, broken): (Vec<_>, Vec<_>) = setup
            .items(&setup.drivers)
            .into_iter()
            .partition(|item| self.trial.outcomes.contains_key(&item.id));
        let disabling = setup.disabling(broken.iter().map(|item| item.id));
        let prober = Prober { run_kernel: false, ..prober };
        let mut layered =
            settle(layers, &|layers| prober.start(&drivers, layers, Some(&disabling)))?;
        self.trial.seen = layered.trial.seen;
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
