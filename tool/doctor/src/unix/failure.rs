//! Why a driver fails or has no device. The possible causes are tried in turn: the hardware, the driver's
//! variables and cache, the libraries that it opens, and the causes in the kernel and the firmware.

use super::causes;
use super::hardware::{self, CARDS, Presence};
use crate::findings::{Finding, Status, filters};
use crate::knowledge::{self, Cause, DRIVERS, Driver, Workaround};
use crate::system::FailingDriver;
use anyhow::Result;
use ocl_loader_probe::verdict::Verdict;
use ocl_loader_process::scratch::Scratch;
use ocl_loader_terminal::shell;

impl FailingDriver<'_> {
    /// Its row among the well-known drivers.
    pub(super) fn driver(&self) -> Option<&'static Driver> {
        let by_platform = |driver: &&Driver| {
            self.trial.platforms.iter().any(|platform| platform.name == driver.name)
        };
        knowledge::driver_by_library(self.candidate.library())
            .or_else(|| DRIVERS.iter().find(by_platform))
    }

    pub(super) fn explain(&self, symptom: Finding) -> Result<Finding> {
        let mut finding = if self.trial.death.is_some() {
            symptom
        } else {
            symptom.with_printed(&self.trial.printed)
        };
        let finds_nothing = finding.verdict.means_no_device() && finding.devices.is_empty();
        match (finding.verdict, self.driver()) {
            (Verdict::NotADriver, _) => return self.explain_no_driver(finding),
            (Verdict::Crash | Verdict::KernelFailed | Verdict::MissingDependency, _) => {}
            (_, Some(driver)) if finds_nothing => {
                if self.coverage.has_unused_hardware_for(driver) {
                    finding.status = Status::Problem;
                }
                match self.explain_by_hardware(driver, finding) {
                    Ok(explained) => return Ok(explained),
                    Err(unexplained) => finding = unexplained,
                }
            }
            _ if finds_nothing => {}
            _ => return Ok(finding),
        }

        let loads = finding.verdict != Verdict::MissingDependency;
        if let (Some(driver), true) = (self.driver(), loads) {
            if filters::blame(&mut finding, driver.filters, self.candidate, &self.prober)? {
                return Ok(finding);
            }
            if let Some(variable) = self.curing_cache_variable(driver)? {
                let message = format!("{}, since it cannot use its cache folder", finding.message);
                let fix = format!(
                    "export {variable}=\"$(mktemp -d)\"  # or any folder that you may write to"
                );
                return Ok(finding
                    .recast(Verdict::NoCacheFolder, message)
                    .with_status(Status::Problem)
                    .fix(fix));
            }
        }
        let mut finding = self.explain_by_libraries(finding)?;
        if !finds_nothing || finding.fix.is_some() {
            return Ok(finding);
        }
        if let Some(driver) = self.driver() {
            if let Some(workaround) = self.workaround(driver)? {
                let settings =
                    workaround.variables.iter().map(|(name, value)| shell::export(name, value));
                let message = format!("{}; it shows a device with a variable set", finding.message);
                let finding =
                    finding.recast(Verdict::NotEnabled, message).detail(workaround.reason);
                return Ok(finding.fix(Vec::from_iter(settings).join(" && ")));
            }
            if let Some(cause) = self.cause(driver) {
                return Ok(causes::explain(cause, finding));
            }
            finding.details.extend(general_advice(driver).map(String::from));
        }
        Ok(finding)
    }

    /// The variable for the driver's cache, if it works once that names a fresh folder.
    fn curing_cache_variable(&self, driver: &Driver) -> Result<Option<&'static str>> {
        let Some((variable, scratch)) = driver.cache_variable.zip(Scratch::new().ok()) else {
            return Ok(None);
        };
        let prober = self.prober.setting(variable, Some(scratch.0.as_os_str()));
        Ok(prober.alone(self.candidate)?.works(self.candidate.id).then_some(variable))
    }

    /// The first of the driver's workarounds with which it works.
    fn workaround(&self, driver: &Driver) -> Result<Option<&'static Workaround>> {
        for workaround in driver.workarounds {
            let prober =
                workaround.variables.iter().fold(self.prober.clone(), |prober, (name, value)| {
                    prober.setting(name, Some(value.as_ref()))
                });
            if workaround.gfx_family.is_none_or(hardware::has_gfx_family)
                && prober.alone(self.candidate)?.works(self.candidate.id)
            {
                return Ok(Some(workaround));
            }
        }
        Ok(None)
    }

    /// A cause in the firmware or the kernel. There is none if another driver shows the GPU.
    pub(super) fn cause(&self, driver: &Driver) -> Option<&'static Cause> {
        if self.coverage.has_unused_hardware_for(driver)
            || hardware::presence(driver) == Presence::Absent
        {
            causes::of_driver(driver, &self.trial.printed)
        } else {
            None
        }
    }

    /// For a library that is no driver. Some vendors ship a whole OpenCL without ICD support under
    /// a loader's name, and that works if it is preloaded.
    fn explain_no_driver(&self, finding: Finding) -> Result<Finding> {
        if self.prober.through(self.candidate.library())?.platforms.is_empty() {
            return Ok(finding);
        }
        let preload = shell::prepend("LD_PRELOAD", self.candidate.library());
        Ok(finding.detail(format_args!("it is a whole OpenCL without cl_khr_icd, which programs can use only directly: {preload}")))
    }
}

/// The advice to install another driver, if one of the cards needs that. Then this driver's own.
fn general_advice(driver: &Driver) -> impl Iterator<Item = &'static str> {
    let is_needed_instead = |other: &&Driver| {
        other.name != driver.name
            && other.needs == driver.needs
            && CARDS.iter().any(|card| card.is_only_for(other))
    };
    // A driver for only some models advises to install itself, which the user has done.
    let own = if driver.models.is_empty() { driver.advice } else { None };
    DRIVERS.iter().filter(is_needed_instead).filter_map(|other| other.advice).chain(own)
}
